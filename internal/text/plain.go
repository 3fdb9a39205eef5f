package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

// escapeSequence matches whole terminal sequences, so that coloured tool output
// leaves no "[31m" behind. A string sequence (a title, a link) must end on its
// line: an unfinished one would otherwise hide everything after it.
var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\a\x1b\n]*(?:\a|\x1b\\)|[ -/]*[0-~])`)
})

// StripEscapes returns s without a terminal's escape sequences.
func StripEscapes(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return escapeSequence().ReplaceAllString(s, "")
}

// Valid returns s fit for a prompt: valid UTF-8 with no escape sequence and no
// control character but tab and newline. Carriage returns end lines.
func Valid(s string) string {
	s = StripEscapes(strings.ToValidUTF8(s, "\ufffd"))
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// Terminal returns s fit for a terminal: [Valid], and without the characters
// that reorder text on the screen. Newlines and tabs stay.
func Terminal(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
			return r
		case r == '\u2028' || r == '\u2029':
			return '\n'
		case r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, Valid(s))
}

// Visible spells out what [Terminal] would drop from a line, so that nothing
// hides code from the person who approves it.
func Visible(line string) string {
	var b strings.Builder
	for _, r := range line {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&b, "<%U>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Line is [Terminal] on one line, with each run of white space as one space.
// A line longer than limit runes is cut to that many, the last being "…".
// A limit of 0 cuts nothing.
func Line(s string, limit int) string {
	s = strings.Join(strings.Fields(Terminal(s)), " ")
	if limit <= 0 || utf8.RuneCountInString(s) <= limit {
		return s
	}
	return strings.TrimRight(string([]rune(s)[:limit-1]), " ") + "…"
}

// Count returns n with a regular English noun: "1 task", "2 tasks", "0 fixes".
func Count(n int, noun string) string {
	ends := func(suffix string) bool { return strings.HasSuffix(noun, suffix) }
	switch {
	case n == 1:
	case ends("s") || ends("x") || ends("ch") || ends("sh"):
		noun += "es"
	case ends("y") && !ends("ay") && !ends("ey") && !ends("oy"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Some joins the first most items, each as one short line, and counts the rest.
func Some(items []string, most int, separator string) string {
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, Line(item, 300))
	}
	if len(items) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(shown, separator)
}

// Seconds words a length of time: "1.5s", "2m10s".
func Seconds(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}
