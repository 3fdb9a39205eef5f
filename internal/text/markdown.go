package text

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// literal matches what [Markdown] sets as code: the author's own simple code
// spans, and whatever a forge turns into a link, a mention or an issue
// reference. Forges find those after rendering, so a backslash does not stop them.
var literal = sync.OnceValue(func() *regexp.Regexp {
	const address = `(?:[\w./:?#@%&=+~-]*[\w/])?`
	return regexp.MustCompile("`[^`|<]+`" + `|(?i:[a-z0-9+.-]*://|www\.)` + address + `|[\w.+/-]*@[\w.-]` + address +
		`|(?:[\w.-]+/[\w.-]+)?[#!]\d+|(?i:\bgh-\d+)`)
})

// blockStart matches up to the character that would make a line a heading, a list or a rule.
var blockStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[#+=-]|\d+[.)](?: |$))`)
})

// Markdown returns s as one line of inert Markdown that also fits a table cell:
// no HTML, emphasis, link, image, mention or issue reference. Ordinary prose,
// snake_case names and simple code spans come through unchanged.
func Markdown(s string) string {
	s = Line(s, 0)
	var b strings.Builder
	end := 0
	for _, m := range literal().FindAllStringIndex(s, -1) {
		if end > 0 && m[0] == end {
			b.WriteByte(' ') // Two spans that touch would read as one, with other delimiters.
		}
		escape(&b, s[end:m[0]])
		b.WriteString(Code(strings.Trim(s[m[0]:m[1]], "`")))
		end = m[1]
	}
	escape(&b, s[end:])
	out := b.String()
	start := strings.TrimRight(blockStart().FindString(out), " ")
	if start != "" {
		return out[:len(start)-1] + `\` + out[len(start)-1:]
	}
	return out
}

func escape(b *strings.Builder, s string) {
	runes := []rune(s)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		spaceNext := i+1 < len(runes) && runes[i+1] == ' '
		switch {
		case r == '<':
			b.WriteString("&lt;")
			continue
		case r == '_' && inWord(i-1) && inWord(i+1), r == '&' && spaceNext, r == '>' && i > 0:
			// These have no meaning where they stand.
		case strings.ContainsRune("\\`*_[]>|~&$", r):
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
}

// Code returns s, on one line, as a code span that s cannot leave.
// A table splits its cells at "|" even inside a span, so use [Markdown] there.
func Code(s string) string {
	s = strings.ReplaceAll(Terminal(s), "\n", " ")
	if strings.TrimSpace(s) == "" {
		return "` `"
	}
	ticks := strings.Repeat("`", longestTicks(s)+1)
	if strings.Trim(s, "` ") != s {
		s = " " + s + " " // The renderer takes one space off each end.
	}
	return ticks + s + ticks
}

// Fence returns s as a fenced block that s cannot leave, with no final newline.
// The block must start at the beginning of a line. lang may be empty.
func Fence(s, lang string) string {
	s = Valid(s)
	if s != "" && !strings.HasSuffix(s, "\n") {
		s += "\n"
	}
	ticks := strings.Repeat("`", max(3, longestTicks(s)+1))
	return ticks + Line(strings.ReplaceAll(lang, "`", ""), 0) + "\n" + s + ticks
}

func longestTicks(s string) int {
	longest := 0
	run := 0
	for i := range len(s) {
		run++
		if s[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
