package text

import (
	"strings"
	"unicode/utf8"
)

// SplitCommas splits s at the commas, Japanese ones included, that are outside brackets, braces and quotes.
func SplitCommas(s string) []string {
	var parts []string
	start := 0
	unclosed := map[rune]bool{} // spares a search to the end for each of many openers
	skipTo := 0
	for i, r := range s {
		if i < skipTo || unclosed[r] {
			continue
		}
		end := 0
		switch r {
		case ',', '，', '、':
			parts = append(parts, s[start:i])
			start = i + utf8.RuneLen(r)
		case '{':
			end = ClosingBracket(s[i:], '{', '}')
		case '[':
			end = ClosingBracket(s[i:], '[', ']')
		case '"', '\'':
			if strings.TrimSpace(s[start:i]) == "" {
				end = strings.IndexRune(s[i+1:], r) + 1
			}
		}
		if end < 0 {
			unclosed[r] = true
		}
		skipTo = i + end + 1
	}
	return append(parts, s[start:])
}

// ClosingBracket returns the offset of the bracket that closes s[0], or -1.
func ClosingBracket(s string, opener, closer byte) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case opener:
			depth++
		case closer:
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}
