package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	screen = 80 // the width of the text report, in terminal cells
	gutter = "  "
)

// A table prints rows whose columns may each take several lines.
type table struct {
	w      io.Writer
	widths []int
}

func (t table) row(columns ...[]string) {
	height := 0
	for _, lines := range columns {
		height = max(height, len(lines))
	}
	for y := range height {
		var b strings.Builder
		for x, lines := range columns {
			line := ""
			if y < len(lines) {
				line = lines[y]
			}
			b.WriteString(line + strings.Repeat(" ", max(0, t.widths[x]-cells(line))) + gutter)
		}
		fmt.Fprintln(t.w, strings.TrimRight(b.String(), " "))
	}
}

// hang wraps s to the screen after a label, and indents its further lines.
func hang(label, s string) string {
	n := cells(label)
	return label + strings.Join(wrap(s, screen-n), "\n"+strings.Repeat(" ", n))
}

// wrap makes s plain and breaks it into lines of at most limit cells: at a
// space or beside a double-width character, and within a word only if it must.
func wrap(s string, limit int) (lines []string) {
	for s = plain(s); s != ""; {
		cut := 0
		used := 0
		afterWide := false
		for i, r := range s {
			n := runeCells(r)
			if i > 0 && (r == ' ' || n > 0 && (n == 2 || afterWide) && !strings.ContainsRune(closers, r)) {
				cut = i
			}
			used += n
			if used > limit && i > 0 {
				if cut == 0 {
					cut = i
				}
				break
			}
			afterWide = n == 2
		}
		if used <= limit || cut == 0 {
			cut = len(s)
		}
		lines = append(lines, strings.TrimRight(s[:cut], " "))
		s = strings.TrimLeft(s[cut:], " ")
	}
	return lines
}

// closers are the marks that should not start a line.
const closers = "、。，．）」』！？ー,.)"

// cells is how wide a terminal draws s.
func cells(s string) (n int) {
	for _, r := range s {
		n += runeCells(r)
	}
	return n
}

func runeCells(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
		return 0
	}
	kind := width.LookupRune(r).Kind()
	if kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
