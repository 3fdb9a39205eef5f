package web

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/journal"
	"aes/internal/secret"
	"aes/internal/text"
)

const (
	maxFiles     = 300
	maxFileLines = 2000
	maxDiffLines = 20000
	maxLineRunes = 1000
)

// change is all of a run's work, committed or not.
type change struct {
	Files []file `json:"files"`
	// More counts the files that were left out.
	More int `json:"more"`
	// Notes are what reviewers found.
	Notes []note `json:"notes"`
}

type file struct {
	Path    string `json:"path"`
	From    string `json:"from"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary"`
	Cut     bool   `json:"cut"`
	Lines   []line `json:"lines"`
}

// line is a line of a diff. Its Op is "+", "-", " ", or "@" at the start of a hunk.
type line struct {
	Op   string `json:"op"`
	Old  int    `json:"old,omitempty"`
	New  int    `json:"new,omitempty"`
	Text string `json:"text"`
}

// note is a finding, with the line that holds its quote now, or 0.
type note struct {
	finding.Finding
	At int `json:"at"`
	// Past is set when a later review of the same work did not repeat it.
	Past bool `json:"past"`
}

func (s source) change(ctx context.Context, name string) (change, error) {
	c := change{Files: []file{}, Notes: []note{}}
	base, work, err := s.runs.Span(name)
	if err != nil || base == "" {
		return c, err
	}
	records, err := s.runs.Log(name)
	if err != nil {
		return c, err
	}
	repo := s.project.Repo
	from, err := repo.Resolve(base + "^{tree}")
	if err != nil {
		return c, err
	}
	to, err := repo.Resolve(work + "^{tree}")
	if err != nil {
		return c, err
	}
	diffs, err := repo.Diff(ctx, from, to)
	if err != nil {
		return c, err
	}
	c.Notes, c.More = notes(records), max(0, len(diffs)-maxFiles)
	left, withheld := maxDiffLines, []string{}
	for _, r := range records {
		withheld = append(withheld, policy.SecretFiles(r.Requests)...)
	}
	for _, d := range diffs[:len(diffs)-c.More] {
		f := file{Path: d.Path, From: d.Old.Path, Binary: d.Binary, Lines: []line{}}
		f.Added, f.Deleted = d.Lines()
		if f.Cut = left <= 0 || slices.Contains(withheld, d.Path); !f.Cut && len(d.Hunks) > 0 {
			before, after := s.content(d.Old), s.content(d.New)
			f.Lines, f.Cut = lines(d.Hunks, redactor(before+"\n"+after), min(left, maxFileLines))
			left -= len(f.Lines)
			c.locate(d.Path, before, after)
		}
		c.Files = append(c.Files, f)
	}
	return c, nil
}

// content is empty for the side that a file lacks.
func (s source) content(entry git.Entry) string {
	if entry == (git.Entry{}) {
		return ""
	}
	data, _ := s.project.Repo.Blob(entry) // a submodule has none
	return string(data)
}

func (c change) locate(path, before, after string) {
	for i, n := range c.Notes {
		switch {
		case n.Path != path:
		case n.Removed:
			c.Notes[i].At = finding.Locate(before, n.Quote, n.Line)
		default:
			c.Notes[i].At = finding.Locate(after, n.Quote, n.Line)
		}
	}
}

// notes returns each finding once, as it was last reported.
func notes(records []journal.Record) []note {
	all, seen, judged := []note{}, map[string]bool{}, map[string]bool{}
	for _, r := range slices.Backward(records) {
		if r.Type != journal.Reviewed {
			continue
		}
		for _, f := range r.Findings {
			if !seen[f.ID] {
				all, seen[f.ID] = append(all, note{Finding: f, Past: judged[r.Unit]}), true
			}
		}
		judged[r.Unit] = true
	}
	return all
}

func lines(hunks []*gitdiff.TextFragment, redact func(string) string, limit int) (all []line, cut bool) {
	for _, hunk := range hunks {
		before, after := int(hunk.OldPosition), int(hunk.NewPosition)
		all = append(all, line{Op: "@", Text: fmt.Sprintf("@@ -%d +%d @@", before, after)})
		for _, l := range hunk.Lines {
			if len(all) >= limit {
				return all, true
			}
			row := line{Op: l.Op.String(), Text: shown(redact(strings.TrimRight(l.Line, "\r\n")))}
			if l.Old() {
				row.Old, before = before, before+1
			}
			if l.New() {
				row.New, after = after, after+1
			}
			all = append(all, row)
		}
	}
	return all, false
}

// shown returns as much of a line as the page takes, with nothing in it that could hide code.
func shown(s string) string {
	if runes := []rune(s); len(runes) > maxLineRunes {
		s = string(runes[:maxLineRunes]) + "… (line cut)"
	}
	return text.Visible(s)
}

// redactor redacts single lines of source. One that lies inside a secret of
// several lines looks harmless alone, so a line shows only as redacting the whole leaves it.
func redactor(source string) func(string) string {
	redact, kept := secret.Redactor(source), map[string]bool{}
	for l := range strings.Lines(redact(source)) {
		kept[strings.TrimRight(l, "\r\n")] = true
	}
	return func(l string) string {
		if kept[l] {
			return l
		}
		if l = redact(l); kept[l] {
			return l
		}
		return "[redacted]"
	}
}
