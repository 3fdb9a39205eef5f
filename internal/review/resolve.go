package review

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/review/blind"
	"aes/internal/secret"
)

// The ways to resolve a finding. All but Fixed dismiss it.
const (
	Fixed   = "fixed"
	Issue   = "issue"
	WontFix = "wontfix"
	Wrong   = "wrong"
)

// Resolution is a person's decision on a finding.
type Resolution struct {
	V       int             `json:"v"`
	Finding finding.Finding `json:"finding"`
	As      string          `json:"as"`
	By      string          `json:"by"`
	Time    time.Time       `json:"time"`
	// Code is the whole lines that the finding quotes. A dismissal lasts while the file has them.
	Code string `json:"code,omitempty"`
	// Context is Code with its neighbours, which tells it from a twin in the same file.
	Context string `json:"context,omitempty"`
	URL     string `json:"url,omitempty"`
}

// Lookup returns the finding with an id, from the reviews of the last 30 days.
func Lookup(p *project.Project, id string) (Sighting, error) {
	var seen Sighting
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(id)), "f-")
	if _, err := hex.DecodeString(digits); err != nil || !storeOf(p).load("findings", "F-"+digits, &seen) {
		return seen, fmt.Errorf("no recent review has a finding %q: take its id from `aes review`", id)
	}
	return seen, nil
}

// Remember lets [Lookup] find findings that no review reported, on the change from base to tree.
func Remember(p *project.Project, findings []finding.Finding, base, tree string) error {
	return storeOf(p).remember(findings, base, tree)
}

// Resolve records a person's decision on a finding, in place of any earlier one.
func Resolve(p *project.Project, seen Sighting, r Resolution) error {
	f := seen.Finding
	r.V = 1
	r.Finding = f
	r.Time = time.Now().UTC().Truncate(time.Second)
	if f.Proved {
		lines := slices.Collect(strings.Lines(quotedFile(p.Repo, f, seen.Base, seen.Tree)))
		from := min(f.Line-1, len(lines))
		to := min(len(lines), from+1+strings.Count(strings.TrimSpace(f.Quote), "\n"))
		r.Code = strings.Join(lines[from:to], "")
		r.Context = strings.Join(lines[max(0, from-neighbours):to], "")
	}
	return storeOf(p).save("resolutions", seen.Finding.ID, r)
}

// neighbours is how many lines above a quote belong to its context.
const neighbours = 3

// quotedFile returns the version of its file that a finding quotes, fit to be stored.
func quotedFile(repo *git.Repo, f finding.Finding, base, tree string) string {
	if f.Removed {
		tree = base
	}
	return secret.Redact(blind.FileText(repo.Tree(tree), f.Path))
}

// Resolutions returns all that people have said of the repository's findings.
func Resolutions(p *project.Project) ([]Resolution, error) { return storeOf(p).resolutions() }

func (s store) resolutions() ([]Resolution, error) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, "resolutions")) // no folder, none
	var all []Resolution
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			var r Resolution
			if !s.load("resolutions", id, &r) {
				return nil, fmt.Errorf("%s cannot be read: delete it, and resolve that finding again", s.file("resolutions", id))
			}
			all = append(all, r)
		}
	}
	return all, nil
}

// dismiss marks the findings that a person has dismissed, however they are worded
// now and wherever their lines have moved, as long as those lines are unchanged.
func (j *job) dismiss(found []finding.Finding) error {
	if len(found) == 0 {
		return nil
	}
	resolutions, err := j.store.resolutions()
	for i := range found {
		f := &found[i]
		for _, r := range resolutions {
			if !r.dismisses(*f) {
				continue
			}
			if !f.Proved || r.covers(quotedFile(j.repo, *f, j.req.Base, j.req.Tree), f.Line) {
				f.Dismissed = r.As
				f.Demote("a person resolved it as " + r.As)
			}
		}
		for _, r := range j.req.Dismissals {
			if r.dismisses(*f) && (r.Finding.ID == f.ID || strings.Contains(quotedFile(j.repo, *f, j.req.Base, j.req.Tree), r.Finding.Quote)) {
				f.Dismissed = r.As
				f.Demote(r.By + " dismissed it on the pull request")
			}
		}
	}
	return err
}

// covers reports whether the resolved code, white space aside, is at a line of content.
func (r Resolution) covers(content string, line int) bool {
	squeeze := func(text string) (lines []string) {
		for l := range strings.Lines(text) {
			lines = append(lines, strings.Join(strings.Fields(l), ""))
		}
		return lines
	}
	have := squeeze(content)
	code := squeeze(r.Code)
	context := squeeze(r.Context)
	var ends []int
	for end := len(code); end <= len(have) && len(code) > 0; end++ {
		if slices.Equal(have[end-len(code):end], code) {
			ends = append(ends, end)
		}
	}
	return slices.ContainsFunc(ends, func(end int) bool {
		here := line >= end-len(code)-1 && line <= end+1
		return here && (len(ends) == 1 || slices.Equal(have[max(0, end-len(context)):end], context))
	})
}
