// Package tui shows a run live in a terminal, and asks a person in place.
package tui

import (
	"io"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"aes/internal/text"
)

// Terminal is a terminal with a person at it.
type Terminal struct {
	in, out *os.File
	palette
}

// Open returns nil unless both streams are a terminal that can be drawn on.
func Open(stdin io.Reader, stderr io.Writer) *Terminal {
	in, _ := stdin.(*os.File)
	out, _ := stderr.(*os.File)
	if in == nil || out == nil || !term.IsTerminal(in.Fd()) || !term.IsTerminal(out.Fd()) || !foreground(in) ||
		os.Getenv("TERM") == "dumb" || os.Getenv("CI") != "" {
		return nil
	}
	width, _, err := term.GetSize(out.Fd())
	if err != nil || width == 0 {
		return nil
	}
	return &Terminal{in, out, palette{colored: os.Getenv("NO_COLOR") == ""}}
}

func (t *Terminal) width() int {
	width, _, _ := term.GetSize(t.out.Fd()) // wrap has a floor
	return width
}

// program leaves signals to the caller, and names a profile because detecting one starts a process.
func (t *Terminal) program(m tea.Model) *tea.Program {
	return tea.NewProgram(m, tea.WithInput(t.in), tea.WithOutput(t.out), tea.WithoutSignalHandler(),
		tea.WithColorProfile(colorprofile.ANSI), tea.WithFPS(20))
}

// A style is one of the terminal's own, so it suits light and dark themes.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

type palette struct{ colored bool }

func (p palette) paint(s style, words string) string {
	if !p.colored || s == plain || words == "" {
		return words
	}
	return "\x1b[" + string(s) + "m" + words + "\x1b[m"
}

// wrap folds untrusted words into lines that start with first, and then with rest.
func (p palette) wrap(width int, first, rest string, s style, words string) []string {
	room := max(2, width-1-ansi.StringWidth(first))
	words = strings.ReplaceAll(text.Terminal(words), "\t", "    ")
	var lines []string
	for line := range strings.SplitSeq(ansi.Hardwrap(ansi.Wrap(words, room, ""), room, true), "\n") {
		lines = append(lines, first+p.paint(s, line))
		first = rest
	}
	return lines
}

// fit cuts each line to the window, since one that wraps would be left behind.
func fit(width int, lines []string) string {
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, max(1, width-1), "…")
	}
	return strings.Join(lines, "\n")
}

// pad cuts or fills untrusted words to a number of columns.
func pad(words string, columns int) string {
	words = ansi.Truncate(text.Line(words, 0), columns, "…")
	return words + strings.Repeat(" ", max(0, columns-ansi.StringWidth(words)))
}
