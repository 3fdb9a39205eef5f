package review

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/review/sarif"
	"aes/internal/secret"
	"aes/internal/text"
)

// Scan is a scanner's run, to be judged with the reviewers' findings.
type Scan struct {
	sarif.Run
	// dir is the folder of its log within the repository, or "".
	dir string
}

// Import reads SARIF logs. One that lies in the repository is hidden from
// agents from then on, since it quotes secrets and hidden files.
func (e *Engine) Import(names []string) ([]Scan, error) {
	var scans []Scan
	for _, name := range names {
		runs, err := sarif.ReadFile(name)
		if err != nil {
			return nil, err
		}
		dir := ""
		if full, err := filepath.Abs(name); err == nil {
			if inside, ok := within(e.repo.Dir, full); ok {
				dir = filepath.ToSlash(filepath.Dir(inside))
				e.cfg.Review.Hide = append(e.cfg.Review.Hide, literalGlob.Replace(inside))
			}
		}
		for _, run := range runs {
			scans = append(scans, Scan{run, dir})
		}
	}
	return scans, nil
}

var literalGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// The security-severities from which a result is high and critical, as in CVSS.
const (
	highScore     = 7
	criticalScore = 9
)

// How much of a scanner's result is kept, in characters and in lines of code.
const (
	maxTitle  = 200
	maxProse  = 1000
	maxQuoted = 5
)

var digits = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\d+\b`) })

// scanned turns the scanners' results into decided findings. It also returns the
// mask that takes the secrets that they found out of any text.
func (e *Engine) scanned(req Request, report *Report) (found []finding.Finding, mask *strings.Replacer) {
	code := newSources(e.repo, req.Tree)
	var all []placed
	for _, scan := range req.Scans {
		for _, result := range scan.Results {
			all = append(all, code.place(scan, result))
		}
	}
	mask = maskOf(all)
	changes := map[string]git.FileDiff{}
	for _, file := range report.Files {
		changes[file.Path] = file
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.Line, b.Line) })
	seen, twins := map[string]bool{}, map[string]int{}
	for _, p := range all {
		f := p.finding(mask)
		p.decide(&f, changes[f.Path])
		// A message may name lines, which move.
		identity := finding.Finding{Path: f.Path, Quote: f.Quote, Title: p.tool + "\x00" + f.Rule + "\x00" + digits().ReplaceAllString(f.Title, "")}
		if key := fmt.Sprint(f.Path, identity.Title, p.Message, p.Line, p.Column, p.Suppressed, f.Blocking); !seen[key] {
			seen[key] = true
			identity.Identify()
			twins[identity.ID]++
			identity.Title += fmt.Sprint("\x00", twins[identity.ID])
			identity.Identify()
			f.ID = identity.ID
			found = append(found, f)
		}
	}
	report.Scanners = scanners(req.Scans, found, mask)
	return found, mask
}

// finding words a result as a finding, with no secret in it.
func (p placed) finding(mask *strings.Replacer) finding.Finding {
	clean := func(s string, limit int) string {
		return text.Line(mask.Replace(p.file.redact(s[:min(len(s), 8*maxProse)])), limit)
	}
	f := finding.Finding{Path: p.Path, Line: p.Line, Rule: text.Line(p.Rule, maxTitle), Proved: p.flaw == "", Kind: finding.Other, Severity: finding.Info}
	if f.Proved {
		f.Quote = strings.Join(p.file.redacted[p.Line-1:min(p.EndLine, p.Line-1+maxQuoted, len(p.file.redacted))], "")
		f.Quote = cutRunes(strings.TrimRight(mask.Replace(f.Quote), "\n"), maxProse)
	}
	// Such a message may hold the secret in any form, or only a part of it.
	if p.isSecret() {
		p.Message, p.Fix, f.Kind = cmp.Or(p.Summary, "A secret is in the code"), "", finding.Security
	}
	message := cmp.Or(p.Message, p.Summary, p.Rule, "The scanner gave no message")
	if f.Title = clean(message, maxTitle); f.Title != clean(message, maxProse) {
		f.Trigger = clean(message, maxProse)
	}
	if about := cmp.Or(p.Description, p.Summary); about != message {
		f.Consequence = clean(about, maxProse)
	}
	f.Fix = clean(p.Fix, maxProse)
	if p.Score > 0 || slices.ContainsFunc(p.Tags, func(tag string) bool { return strings.EqualFold(tag, "security") }) {
		f.Kind = finding.Security
	}
	switch f.Blocking = p.Level == "error" || p.Score >= highScore; {
	case p.Score >= criticalScore, f.Blocking && f.Kind == finding.Security:
		f.Severity = finding.Critical
	case f.Blocking, p.Level == "warning":
		f.Severity = finding.Warning
	}
	if p.Suppressed {
		f.Blocking, f.Demoted = false, strings.TrimSuffix("the scanner has it suppressed: "+clean(p.Justification, maxTitle), ": ")
	}
	f.Reports = []finding.Report{{Reviewer: p.tool, Title: f.Title, Scanner: true}}
	return f
}

// Untouched is why a scanner's finding on older code does not block.
const Untouched = "the change did not touch this code"

// decide takes the block from a finding that is not shown to be the change's.
func (p placed) decide(f *finding.Finding, change git.FileDiff) {
	reason := p.flaw
	if reason == "" && !adds(change, p.Line, p.EndLine) {
		reason = Untouched
	}
	if reason != "" {
		f.Blocking, f.Demoted = false, cmp.Or(f.Demoted, reason)
	}
}

func cutRunes(s string, limit int) string {
	for i := range s {
		if limit--; limit < 0 {
			return s[:i]
		}
	}
	return s
}

// scanners sums up each tool, however many runs and logs it has.
func scanners(scans []Scan, found []finding.Finding, mask *strings.Replacer) []Scanner {
	all := []Scanner{}
	for _, scan := range scans {
		i := slices.IndexFunc(all, func(s Scanner) bool { return s.Name == scan.Tool })
		if i < 0 {
			i, all = len(all), append(all, Scanner{Name: scan.Tool, Findings: len(reportedBy(scan.Tool, found))})
		}
		all[i].Clear += scan.Clear
		all[i].Error = cmp.Or(all[i].Error, text.Line(mask.Replace(secret.Redact(scan.Failure)), maxProse))
	}
	return all
}

// reportedBy picks one tool's findings from those that are not merged yet.
func reportedBy(tool string, found []finding.Finding) (own []finding.Finding) {
	for _, f := range found {
		if f.Reports[0].Reviewer == tool {
			own = append(own, f)
		}
	}
	return own
}

// failedScan returns why a scan leaves the review incomplete, if one does.
func (r *Report) failedScan() error {
	for _, s := range r.Scanners {
		if s.Error != "" {
			return fmt.Errorf("scanner %s: %s", s.Name, s.Error)
		}
	}
	return nil
}
