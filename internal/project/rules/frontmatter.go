package rules

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"aes/internal/text"
)

// FrontMatter maps a lower-case key to the lines of its value.
//
// No YAML parser reads it, because the agents' own editors write front matter
// that is not YAML (globs: *.ts), and one such line would lose all the others.
type FrontMatter map[string][]string

// SplitFrontMatter separates a file's front matter, if any, from its body.
func SplitFrontMatter(content string) (FrontMatter, string) {
	first, rest, _ := strings.Cut(strings.TrimSpace(content), "\n")
	if !isDelimiter(first) {
		return nil, content
	}
	head := FrontMatter{}
	key := ""
	margin := -1
	prose := false
	for line := range strings.Lines(rest) {
		rest = rest[len(line):]
		trimmed := strings.TrimSpace(line)
		indent := utf8.RuneCountInString(line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))])
		name, value, isKey := cutKey(trimmed)
		switch {
		case indent <= max(margin, 0) && (isDelimiter(trimmed) || trimmed == "..."):
			if prose {
				return nil, content // two horizontal rules with text between them
			}
			return head, rest
		case trimmed == "" || trimmed[0] == '#':
		case isKey && (margin < 0 || indent <= margin):
			key = name
			margin = max(margin, indent)
			prose = false
			head[key] = []string{value}
		case key != "":
			head[key] = append(head[key], trimmed)
		default:
			prose = true
		}
	}
	return nil, content
}

func isDelimiter(line string) bool {
	line = strings.TrimSpace(line)
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

// cutKey splits "key: value". fileMatchPattern and file_match_pattern are one key.
func cutKey(line string) (key, value string, ok bool) {
	i := strings.IndexAny(line, ":：")
	if i < 0 {
		return "", "", false
	}
	key = unquote(line[:i])
	if key == "" || key[0] == '-' || strings.ContainsFunc(key, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-'
	}) {
		return "", "", false
	}
	_, width := utf8.DecodeRuneInString(line[i:])
	return fold(key), strings.TrimSpace(line[i+width:]), true
}

func fold(word string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(word, "-", ""), "_", ""))
}

// lines returns a value's lines without comments or a block marker such as ">-".
func (f FrontMatter) lines(key string) []string {
	var lines []string
	for i, line := range f[key] {
		line = stripComment(line)
		marker := i == 0 && strings.Trim(line, "|>+-") == ""
		if !marker && line != "~" && !strings.EqualFold(line, "null") {
			lines = append(lines, line)
		}
	}
	return lines
}

// Text returns a value as one line.
func (f FrontMatter) Text(key string) string { return unquote(strings.Join(f.lines(key), " ")) }

// Word returns a value in the form in which keywords are compared.
func (f FrontMatter) Word(key string) string { return fold(f.Text(key)) }

// List returns the globs of a YAML list, a comma string, or a mix of the two.
func (f FrontMatter) List(key string) []string {
	lines := f.lines(key)
	for i, line := range lines {
		if item, ok := strings.CutPrefix(line, "-"); ok && (item == "" || item != strings.TrimSpace(item)) {
			lines[i] = item
		}
	}
	return splitList(strings.Join(lines, ","), 3)
}

// splitList splits on the commas outside braces. It unwraps up to depth levels
// of brackets and quotes, as in ["*.ts, *.tsx"].
func splitList(s string, depth int) []string {
	var items []string
	for _, item := range text.SplitCommas(s) {
		item = strings.TrimSpace(item)
		inner := unquote(item)
		if inner == item && isFlowList(item) {
			inner = item[1 : len(item)-1]
		}
		switch {
		case inner != item && depth > 0:
			items = append(items, splitList(inner, depth-1)...)
		case item != "":
			items = append(items, item)
		}
	}
	return items
}

// isFlowList tells [*.c, *.h] from the glob [Mm]ain.[ch].
func isFlowList(s string) bool {
	return strings.HasPrefix(s, "[") && text.ClosingBracket(s, '[', ']') == len(s)-1
}

// stripComment removes a trailing " # comment" that is outside quotes.
func stripComment(line string) string {
	var quote rune
	previous := ' '
	for i, r := range line {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case (r == '"' || r == '\'') && strings.ContainsRune(" [,", previous):
			quote = r
		case r == '#' && unicode.IsSpace(previous):
			return strings.TrimSpace(line[:i])
		}
		previous = r
	}
	return line
}

func unquote(s string) string {
	s = strings.TrimSpace(s)
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}} {
		if rest, ok := strings.CutPrefix(s, pair[0]); ok {
			if inner, ok := strings.CutSuffix(rest, pair[1]); ok {
				return strings.TrimSpace(strings.ReplaceAll(inner, `\"`, `"`))
			}
		}
	}
	return s
}
