package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"aes/internal/check"
	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/text"
	"aes/internal/ui"
)

const (
	subjectColumns = 13
	narrow         = 60 // below this, columns are given up
	shownFindings  = 3
	codeLines      = 5
	diffLines      = 400
)

// step returns the lines that a record leaves in the scrollback.
func (p palette) step(width int, r journal.Record) []string {
	words := text.Line(ui.Step(r), 0)
	if words == "" {
		return nil
	}
	blockers := finding.Blockers(ui.Faults(r))
	mark := p.paint(faint, "·")
	tone := faint
	switch {
	case len(blockers) > 0:
		mark = p.paint(red, "✗")
		tone = red
	case r.Type == journal.Wait, r.Type == journal.Question, r.Outcome == journal.Asked:
		mark = p.paint(yellow, "!")
		tone = plain
	case slices.Contains([]journal.Type{journal.Commit, journal.Reviewed, journal.Published, journal.Approved, journal.Ran, journal.Probed, journal.Replayed}, r.Type),
		r.Type == journal.Verified && len(r.Checks) > 0:
		mark = p.paint(green, "✓")
		tone = plain
	}
	first := mark + " " + pad(ui.Subject(r), subjectColumns) + " "
	margin := strings.Repeat(" ", subjectColumns+3)
	if width < narrow {
		first = mark + " "
		margin = "  "
		words = ui.Subject(r) + ": " + words
	}
	lines := p.wrap(width, first, margin, tone, words)
	for i, f := range blockers[:min(len(blockers), shownFindings)] {
		if i > 0 {
			lines = append(lines, p.wrap(width, margin, margin, red, text.Line(f.Title+" "+f.Place(), 300))...)
		}
		lines = append(lines, p.evidence(width, margin, f)...)
	}
	return lines
}

// evidence shows a finding's code or output, and its fix.
func (p palette) evidence(width int, margin string, f finding.Finding) []string {
	var lines []string
	bar := margin + p.paint(faint, "│ ")
	if f.Quote != "" {
		quote := strings.Split(strings.TrimSpace(f.Quote), "\n")
		lines = p.wrap(width, bar, bar, yellow, strings.Join(quote[:min(len(quote), codeLines)], "\n"))
	}
	output := strings.TrimSpace(check.KeyLines(f.Output, codeLines))
	if output != "" {
		lines = append(lines, p.wrap(width, bar, bar, faint, output)...)
	}
	if f.Fix != "" {
		lines = append(lines, p.wrap(width, margin, margin, plain, "Fix: "+text.Line(f.Fix, 300))...)
	}
	return lines
}

// diff folds long lines instead of cutting them, and says what it leaves out.
func (p palette) diff(width int, patch, worktree string) []string {
	var lines []string
	inHunk := false
	for line := range strings.Lines(patch) {
		if len(lines) >= diffLines {
			return append(lines[:diffLines], p.wrap(width, "  ", "  ", yellow, fmt.Sprintf("The diff is cut at %d lines. Read the rest in %s", diffLines, worktree))...)
		}
		line = strings.TrimRight(line, "\r\n")
		tone := plain
		switch {
		case strings.HasPrefix(line, "diff --git "):
			line = fileName(line)
			tone = bold
			inHunk = false
		case strings.HasPrefix(line, "@@ "):
			tone = cyan
			inHunk = true
		case !inHunk && !strings.Contains(line, " mode ") && !strings.HasPrefix(line, "rename ") && line != "GIT binary patch":
			continue
		case !inHunk:
			tone = faint
		case strings.HasPrefix(line, "+"):
			tone = green
		case strings.HasPrefix(line, "-"):
			tone = red
		}
		lines = append(lines, p.wrap(width, "  "+p.paint(faint, "│ "), "  "+p.paint(faint, "┆ "), tone, text.Visible(line))...)
	}
	return lines
}

// fileName returns the new name in a diff's header, which git quotes unless it is ASCII.
func fileName(header string) string {
	if _, quoted, ok := strings.Cut(header, ` "b/`); ok {
		name, err := strconv.Unquote(`"` + quoted)
		if err == nil {
			return name
		}
	}
	_, name, _ := strings.Cut(header, " b/")
	return name
}

// Print shows a record while no view is open.
func (t *Terminal) Print(r journal.Record) {
	for _, line := range t.step(t.width(), r) {
		fmt.Fprintln(t.out, line)
	}
}
