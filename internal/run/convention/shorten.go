package convention

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"aes/internal/text"
)

var (
	// cutOff matches the end of a title that was cut in a word.
	cutOff = text.LazyPattern(`(?: [^ "]{0,30})?…("?)$`)
	// clauseStart matches what begins a clause that a subject can do without.
	clauseStart = text.LazyPattern(`[,;:.] | [-–—] | \(|[、。（]| (and|but|when|while|if|unless|so|because|since|which|instead|rather|without|after|before) `)
	// dangling matches the words with which a subject cannot end.
	dangling = text.LazyPattern(`(?i)( (a|an|the|and|or|but|of|to|in|on|at|by|for|from|with|into|as|is|are|that|its|their|when|if|not|only))+$|[をにがはのでとへも]$`)
	listItem = text.LazyPattern(`^ *([-*]|\d+\.) `)
)

// trimEnd takes the closing marks off a subject.
func trimEnd(subject string) string {
	return strings.TrimRight(cutOff().ReplaceAllString(subject, "$1"), " .。:,;、…")
}

// shorten ends a long subject where a clause does or, if that leaves too little, where a word does.
func shorten(subject string, limit int) string {
	runes := []rune(subject)
	if len(runes) <= limit {
		return subject
	}
	room := len(string(runes[:limit]))
	end := 0
	for _, at := range clauseStart().FindAllStringIndex(subject, -1) {
		if at[0] <= room && 5*at[0] >= 2*room && unclosed(subject[:at[0]]) < 0 {
			end = at[0]
		}
	}
	if end > 0 {
		return trimEnd(subject[:end])
	}
	short := string(runes[:lastWordEnd(runes, limit)])
	open := unclosed(short)
	if 2*open > len(short) {
		short = short[:open]
	} else if open >= 0 {
		_, size := utf8.DecodeRuneInString(short[open:])
		short = short[:open] + short[open+size:]
	}
	return trimEnd(dangling().ReplaceAllString(trimEnd(short), ""))
}

// lastWordEnd returns the last position up to limit at which a word ends, or limit. In Japanese a word ends with its kana.
func lastWordEnd(runes []rune, limit int) int {
	for i := limit; i > 0; i-- {
		if runes[i] == ' ' || unicode.Is(unicode.Hiragana, runes[i-1]) && !unicode.Is(unicode.Hiragana, runes[i]) {
			return i
		}
	}
	return limit
}

// unclosed returns the position of a quote or a bracket that a text leaves open, or -1.
func unclosed(s string) int {
	for _, quote := range []string{"`", `"`} {
		if strings.Count(s, quote)%2 == 1 {
			return strings.LastIndex(s, quote)
		}
	}
	for _, pair := range [][2]string{{"(", ")"}, {"「", "」"}, {"（", "）"}} {
		open := strings.LastIndex(s, pair[0])
		if open > strings.LastIndex(s, pair[1]) {
			return open
		}
	}
	return -1
}

// wrap breaks the lines that are longer than width, between words or between characters that need no space.
func wrap(body string, width int) string {
	var lines []string
	for line := range strings.SplitSeq(body, "\n") {
		indent := strings.Repeat(" ", min(len(listItem().FindString(line)), width/4))
		rest := []rune(line)
		for len(rest) > width {
			at := lineBreak(rest, width, len(indent))
			if at < 0 {
				break
			}
			lines = append(lines, strings.TrimRight(string(rest[:at]), " "))
			rest = []rune(indent + strings.TrimLeft(string(rest[at:]), " "))
		}
		lines = append(lines, string(rest))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// lineBreak returns the last place after indent and up to width at which a line may break, or else the first after that, or -1.
// No line may come to start with what git reads as a comment or as the end of the message.
func lineBreak(line []rune, width, indent int) int {
	best := -1
	for i := indent + 1; i < len(line)-1 && (i <= width || best < 0); i++ {
		between := line[i] == ' ' && !strings.ContainsRune(" #-", line[i+1]) || text.Unspaced(line[i]) && line[i-1] != ' '
		if between {
			best = i
		}
	}
	return best
}
