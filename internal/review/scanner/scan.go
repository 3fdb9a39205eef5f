// Package scanner turns what scanners report in SARIF logs into findings, placed in the
// tree under review and without the secrets that the scanners found.
package scanner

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
	"aes/internal/paths"
	"aes/internal/review/scanner/sarif"
	"aes/internal/secret"
	"aes/internal/text"
)

// Scan is a scanner's run, to be judged with the reviewers' findings.
type Scan struct {
	sarif.Run
	// dir is the folder of its log within the repository, or "".
	dir string
}

// Import reads SARIF logs. It also returns a glob for each log that lies in the repository
// at root. Those must be hidden from agents, since a log quotes secrets and hidden files.
func Import(root string, names []string) (scans []Scan, hide []string, err error) {
	for _, name := range names {
		runs, err := sarif.ReadFile(name)
		if err != nil {
			return nil, nil, err
		}
		dir := ""
		full, _ := filepath.Abs(name) // without it, the log counts as outside
		if inside, ok := within(root, full); ok {
			dir = filepath.ToSlash(filepath.Dir(inside))
			hide = append(hide, paths.Escape(inside))
		}
		for _, run := range runs {
			scans = append(scans, Scan{run, dir})
		}
	}
	return scans, hide, nil
}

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

// Results is what some scans say about a change.
type Results struct {
	// Findings are decided, and not merged.
	Findings []finding.Finding
	// Tools has an entry for each scanner, however many runs and logs it has. It is never nil.
	Tools []Tool
	// Mask takes the secrets that the scanners found out of any text.
	Mask *strings.Replacer
}

// Tool is one scanner's part in a review.
type Tool struct {
	Name     string `json:"name"`
	Findings int    `json:"findings"`
	// Clear counts its results that report no fault.
	Clear int `json:"clear"`
	// Error says why its findings may be only a part.
	Error string `json:"error,omitempty"`
}

// Read places the results of some scans in a tree, and decides which of them block the change to it.
func Read(repo *git.Repo, tree string, change []git.FileDiff, scans []Scan) Results {
	code := newSources(repo, tree)
	var all []placed
	for _, scan := range scans {
		for _, result := range scan.Results {
			all = append(all, code.place(scan, result))
		}
	}
	results := Results{Mask: maskOf(all)}
	files := map[string]git.FileDiff{}
	for _, file := range change {
		files[file.Path] = file
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.Line, b.Line) })
	seen := map[string]bool{}
	twins := map[string]int{}
	for _, p := range all {
		f := p.finding(results.Mask)
		p.decide(&f, files[f.Path])
		// A message may name lines, which move.
		identity := finding.Finding{Path: f.Path, Quote: f.Quote, Title: p.tool + "\x00" + f.Rule + "\x00" + digits().ReplaceAllString(f.Title, "")}
		key := fmt.Sprint(f.Path, identity.Title, p.Message, p.Line, p.Column, p.Suppressed, f.Blocking)
		if seen[key] {
			continue
		}
		seen[key] = true
		identity.Identify()
		twins[identity.ID]++
		identity.Title += fmt.Sprint("\x00", twins[identity.ID])
		identity.Identify()
		f.ID = identity.ID
		results.Findings = append(results.Findings, f)
	}
	results.Tools = results.tools(scans)
	return results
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
		p.Message = cmp.Or(p.Summary, "A secret is in the code")
		p.Fix = ""
		f.Kind = finding.Security
	}
	message := cmp.Or(p.Message, p.Summary, p.Rule, "The scanner gave no message")
	f.Title = clean(message, maxTitle)
	if f.Title != clean(message, maxProse) {
		f.Trigger = clean(message, maxProse)
	}
	about := cmp.Or(p.Description, p.Summary)
	if about != message {
		f.Consequence = clean(about, maxProse)
	}
	f.Fix = clean(p.Fix, maxProse)
	if p.Score > 0 || slices.ContainsFunc(p.Tags, func(tag string) bool { return strings.EqualFold(tag, "security") }) {
		f.Kind = finding.Security
	}
	f.Blocking = p.Level == sarif.LevelError || p.Score >= highScore
	switch {
	case p.Score >= criticalScore, f.Blocking && f.Kind == finding.Security:
		f.Severity = finding.Critical
	case f.Blocking, p.Level == "warning":
		f.Severity = finding.Warning
	}
	if p.Suppressed {
		f.Blocking = false
		f.Demoted = strings.TrimSuffix("the scanner has it suppressed: "+clean(p.Justification, maxTitle), ": ")
	}
	f.Reports = []finding.Report{{Reviewer: p.tool, Title: f.Title, Scanner: true}}
	return f
}

// Untouched is why a scanner's finding on older code does not block.
const Untouched = "the change did not touch this code"

// decide takes the block from a finding that is not shown to be the change's.
func (p placed) decide(f *finding.Finding, change git.FileDiff) {
	reason := p.flaw
	if reason == "" && !change.Adds(p.Line, p.EndLine) {
		reason = Untouched
	}
	if reason != "" {
		f.Blocking = false
		f.Demoted = cmp.Or(f.Demoted, reason)
	}
}

func cutRunes(s string, limit int) string {
	for i := range s {
		limit--
		if limit < 0 {
			return s[:i]
		}
	}
	return s
}

// tools sums up each scanner.
func (r Results) tools(scans []Scan) []Tool {
	all := []Tool{}
	for _, scan := range scans {
		i := slices.IndexFunc(all, func(t Tool) bool { return t.Name == scan.Tool })
		if i < 0 {
			i = len(all)
			all = append(all, Tool{Name: scan.Tool, Findings: len(r.By(scan.Tool))})
		}
		all[i].Clear += scan.Clear
		all[i].Error = cmp.Or(all[i].Error, text.Line(r.Mask.Replace(secret.Redact(scan.Failure)), maxProse))
	}
	return all
}

// By returns one scanner's findings.
func (r Results) By(tool string) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return f.Reports[0].Reviewer != tool })
}

// Failure returns why a scan leaves the review incomplete, or nil.
func (r Results) Failure() error {
	for _, tool := range r.Tools {
		if tool.Error != "" {
			return fmt.Errorf("scanner %s: %s", tool.Name, tool.Error)
		}
	}
	return nil
}
