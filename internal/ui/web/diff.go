package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/secret"
	"aes/internal/text"
	"aes/internal/ui/web/markup"
)

const (
	maxFiles     = 300
	maxFileLines = 2000
	maxDiffLines = 20000
	maxLineRunes = 1000

	maxColoured   = 200 << 10       // bytes of a file
	maxColourTime = 2 * time.Second // of one diff; later files stay plain
)

// The points of a run that its work can be compared with.
const (
	sinceBase     = "all"
	sinceAttempt  = "attempt"  // the start of the latest attempt
	sinceDecision = "decision" // what a person last approved or rejected
)

// change is a run's work, committed or not, since some point.
type change struct {
	// Since lists the points that the work can be compared with.
	Since []string `json:"since"`
	Files []file   `json:"files"`
	// More counts the files that were left out.
	More int `json:"more"`
	// Findings are what reviewers found.
	Findings []placed `json:"findings"`
}

type file struct {
	Path    string `json:"path"`
	From    string `json:"from"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary"`
	Cut     bool   `json:"cut"`
	// Withheld is set if the file may hold a secret, so that none of it is shown.
	Withheld bool `json:"withheld"`
	// Asked is set if a request for approval is about the file.
	Asked bool `json:"asked"`
	// Generated is set for a lock file, which people seldom read.
	Generated bool   `json:"generated"`
	Lines     []line `json:"lines"`
}

// line is a line of a diff. Its Op is "+", "-", " ", or "@" at the start of a hunk.
type line struct {
	Op     string         `json:"op"`
	Old    int            `json:"old,omitempty"`
	New    int            `json:"new,omitempty"`
	Text   string         `json:"-"`
	Tokens []markup.Token `json:"tokens"`
}

// placed is a finding, with the line that holds its quote now, or 0.
type placed struct {
	finding.Finding
	At int `json:"at"`
	// Past is set when a later review of the same work did not repeat it.
	Past bool `json:"past"`
}

// point is the work at some time, and the commit that it rested on.
type point struct {
	base string
	work string
}

// latestWork returns the commit or tree that holds all of a run's work. If a person
// is asked about it, that is the tree that was judged, which has their own edits too.
func latestWork(h *history.History) string {
	screen := h.Unit(h.OpenRequests.Unit).Screen
	if len(h.OpenRequests.Requests) > 0 && len(screen.Requests) > 0 {
		return screen.Tree
	}
	return cmp.Or(h.Pending.Tree, h.Head)
}

// points returns what a run's work can be compared with, and its history.
func points(records []journal.Record) (map[string]point, *history.History) {
	h := history.New()
	all := map[string]point{}
	for _, r := range records {
		switch {
		case r.Type == journal.Attempt && h.OpenAttempt != nil:
			all[sinceAttempt] = point{h.BaseCommit, h.OpenAttempt.Tree}
		case r.Type == journal.Approved, r.Type == journal.Rejected:
			all[sinceDecision] = point{h.BaseCommit, latestWork(h)}
		}
		h.Apply(r)
	}
	all[sinceBase] = point{h.BaseCommit, h.BaseCommit}
	return all, h
}

func (s source) tree(rev string) (string, error) {
	if rev == "" {
		return "", errors.New("the run has no branch yet")
	}
	tree, err := s.project.Repo.Resolve(rev + "^{tree}")
	if err == nil && tree == "" {
		err = fmt.Errorf("the repository no longer has %.8s", rev)
	}
	return tree, err
}

func (s source) change(ctx context.Context, name, since string) (change, error) {
	c := change{Since: []string{}, Files: []file{}, Findings: []placed{}}
	records, err := s.runs.Log(name)
	if err != nil {
		return c, err
	}
	known, h := points(records)
	if h.BaseCommit == "" {
		return c, nil
	}
	for _, key := range []string{sinceBase, sinceAttempt, sinceDecision} {
		if _, err := s.tree(known[key].work); err == nil {
			c.Since = append(c.Since, key)
		}
	}
	from, ok := known[since]
	if !ok {
		return c, errors.New("the run has no such point to compare with")
	}
	diffs, err := s.diff(ctx, from, point{h.BaseCommit, latestWork(h)})
	if err != nil {
		return c, err
	}
	c.Findings = reviewFindings(records)
	var asked, withheld []string
	for _, request := range h.OpenRequests.Requests {
		asked = append(asked, request.Files...)
	}
	for _, r := range records {
		withheld = append(withheld, policy.SecretFiles(r.Requests)...)
	}
	slices.SortStableFunc(diffs, func(a, b git.FileDiff) int { return c.rank(a.Path, asked) - c.rank(b.Path, asked) })
	c.More = max(0, len(diffs)-maxFiles)
	left := maxDiffLines
	colourUntil := time.Now().Add(maxColourTime)
	for _, d := range diffs[:len(diffs)-c.More] {
		f := file{
			Path: d.Path, From: d.Old.Path, Binary: d.Binary, Cut: left <= 0, Lines: []line{},
			Withheld: slices.Contains(withheld, d.Path), Asked: slices.Contains(asked, d.Path), Generated: paths.IsLockFile(d.Path),
		}
		f.Added, f.Deleted = d.Lines()
		if !f.Cut && !f.Withheld && len(d.Hunks) > 0 {
			before := s.content(d.Old)
			after := s.content(d.New)
			f.Lines, f.Cut = lines(d.Hunks, redactor(before+"\n"+after), min(left, maxFileLines))
			left -= len(f.Lines)
			c.locate(d.Path, before, after)
			if !f.Generated && time.Now().Before(colourUntil) {
				colour(f.Lines, s.tokens(d.Old, before), s.tokens(d.New, after))
			}
		}
		c.Files = append(c.Files, f)
	}
	return c, nil
}

// diff compares two points, without the files that only a merge of the base has changed.
func (s source) diff(ctx context.Context, from, to point) ([]git.FileDiff, error) {
	var trees []string
	for _, rev := range []string{from.base, from.work, to.base, to.work} {
		tree, err := s.tree(rev)
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree)
	}
	repo := s.project.Repo
	diffs, err := repo.Diff(ctx, trees[1], trees[3])
	if err != nil || from.base == to.base {
		return diffs, err
	}
	then, err := repo.ChangedPaths(trees[0], trees[1])
	if err != nil {
		return nil, err
	}
	now, err := repo.ChangedPaths(trees[2], trees[3])
	own := slices.Concat(then, now)
	return slices.DeleteFunc(diffs, func(d git.FileDiff) bool { return !slices.Contains(own, d.Path) }), err
}

// rank puts first the files that a person must read. The spec and the lessons, which live in dot folders, come late.
func (c change) rank(path string, asked []string) int {
	switch {
	case paths.IsLockFile(path):
		return 4
	case slices.Contains(asked, path):
		return 0
	case slices.ContainsFunc(c.Findings, func(f placed) bool { return f.Path == path }):
		return 1
	case strings.HasPrefix(path, "."):
		return 3
	}
	return 2
}

// tokens colours a version of a file, once, since a live run's diff is asked for at each step.
func (s source) tokens(entry git.Entry, content string) [][]markup.Token {
	if content == "" || len(content) > maxColoured {
		return nil
	}
	key := entry.Path + "\x00" + entry.ID
	if tokens, ok := s.colours[key]; ok {
		return tokens
	}
	if len(s.colours) >= 2*maxFiles {
		clear(s.colours)
	}
	s.colours[key] = markup.ColourFile(entry.Path, content)
	return s.colours[key]
}

// colour gives each line the tokens of its side of the change. A line that was redacted or cut stays plain.
func colour(rows []line, before, after [][]markup.Token) {
	for i, row := range rows {
		if row.New > 0 {
			rows[i].Tokens = markup.Line(after, row.New, row.Text)
		} else {
			rows[i].Tokens = markup.Line(before, row.Old, row.Text)
		}
	}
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
	for i, n := range c.Findings {
		switch {
		case n.Path != path:
		case n.Removed:
			c.Findings[i].At = finding.Locate(before, n.Quote, n.Line)
		default:
			c.Findings[i].At = finding.Locate(after, n.Quote, n.Line)
		}
	}
}

// reviewFindings returns each finding once, as it was last reported.
func reviewFindings(records []journal.Record) []placed {
	all := []placed{}
	seen := map[string]bool{}
	judged := map[string]bool{}
	for _, r := range slices.Backward(records) {
		if r.Type != journal.Reviewed {
			continue
		}
		for _, f := range r.Findings {
			if !seen[f.ID] {
				all = append(all, placed{Finding: f, Past: judged[r.Unit]})
				seen[f.ID] = true
			}
		}
		judged[r.Unit] = true
	}
	return all
}

func lines(hunks []*gitdiff.TextFragment, redact func(string) string, limit int) (all []line, cut bool) {
	for _, hunk := range hunks {
		before := int(hunk.OldPosition)
		after := int(hunk.NewPosition)
		all = append(all, plainLine("@", fmt.Sprintf("@@ -%d +%d @@", before, after)))
		for _, l := range hunk.Lines {
			if len(all) >= limit {
				return all, true
			}
			row := plainLine(l.Op.String(), shown(redact(strings.TrimRight(l.Line, "\r\n"))))
			if l.Old() {
				row.Old = before
				before++
			}
			if l.New() {
				row.New = after
				after++
			}
			all = append(all, row)
		}
	}
	return all, false
}

func plainLine(op, text string) line {
	return line{Op: op, Text: text, Tokens: []markup.Token{{"", text}}}
}

// shown returns as much of a line as the page takes, with nothing in it that could hide code.
func shown(s string) string {
	runes := []rune(s)
	if len(runes) > maxLineRunes {
		s = string(runes[:maxLineRunes]) + "… (line cut)"
	}
	return text.Visible(s)
}

// redactor redacts single lines of source. One that lies inside a secret of
// several lines looks harmless alone, so a line shows only as redacting the whole leaves it.
func redactor(source string) func(string) string {
	redact := secret.Redactor(source)
	kept := map[string]bool{}
	for l := range strings.Lines(redact(source)) {
		kept[strings.TrimRight(l, "\r\n")] = true
	}
	return func(l string) string {
		if kept[l] {
			return l
		}
		l = redact(l)
		if kept[l] {
			return l
		}
		return "[redacted]"
	}
}
