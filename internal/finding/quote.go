package finding

import (
	"regexp"
	"sort"
	"strings"
	"sync"
	"unicode"
)

// gutter matches the line number that prompts and file viewers put before code.
var gutter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\d+\s*(?:[|:→\t]|$)`) })

// squeeze drops what a quote may differ in: white space and backticks.
func squeeze(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '`' || r == '\ufeff' {
			return -1
		}
		return r
	}, s)
}

// readings returns what a quote may stand for, most literal first: the text
// itself, then without line numbers, then each side of it as a piece of diff.
func readings(quote string) []string {
	var plain, bare, after, before strings.Builder
	for line := range strings.Lines(strings.TrimSpace(quote)) {
		trimmed := strings.TrimSpace(line)
		if info, fence := strings.CutPrefix(trimmed, "```"); fence && !strings.ContainsAny(info, " `") || strings.HasPrefix(trimmed, "@@ ") {
			continue
		}
		plain.WriteString(line)
		line = gutter().ReplaceAllString(strings.TrimLeft(trimmed, "`"), "")
		line = strings.TrimSpace(strings.TrimPrefix(line, "|"))
		bare.WriteString(line)
		switch {
		case strings.HasPrefix(line, "+"):
			after.WriteString(line[1:])
		case strings.HasPrefix(line, "-"):
			before.WriteString(line[1:])
		default:
			after.WriteString(line)
			before.WriteString(line)
		}
	}
	return []string{squeeze(quote), squeeze(plain.String()), squeeze(bare.String()), squeeze(after.String()), squeeze(before.String())}
}

// Locate returns the line of content at which quote starts, or 0 if it is not
// there. Of several matches, the one nearest to the line near wins.
func Locate(content, quote string, near int) int {
	var flat strings.Builder
	var ends []int // where each line ends in flat
	for line := range strings.Lines(content) {
		flat.WriteString(squeeze(line))
		ends = append(ends, flat.Len())
	}
	for _, want := range readings(quote) {
		if want == "" {
			continue
		}
		best := 0
		for from := 0; ; {
			at := strings.Index(flat.String()[from:], want)
			if at < 0 {
				break
			}
			line := sort.SearchInts(ends, from+at+1) + 1
			if best == 0 || distance(line, near) < distance(best, near) {
				best = line
			}
			if line >= near {
				break
			}
			from = ends[line-1]
		}
		if best > 0 {
			return best
		}
	}
	return 0
}

func distance(a, b int) int { return max(a-b, b-a) }

// SameCode reports whether two findings quote overlapping text of one file.
func SameCode(a, b Finding) bool {
	x, y := squeeze(a.Quote), squeeze(b.Quote)
	return a.Path == b.Path && x != "" && y != "" && (strings.Contains(x, y) || strings.Contains(y, x))
}
