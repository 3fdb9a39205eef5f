// Package spec reads and updates the documents of a spec: its name, its
// requirements, its task list and cc-sdd's spec.json. It is pure: bytes come
// in and values go out, and nothing here touches a file or git.
package spec

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"aes/internal/text"
)

// line is one line of a Markdown document, with its place in the block structure.
//
// The structure is read here, not by a CommonMark parser, because plans are
// written for people and agents who read them raw. A strict parser silently
// loses a task that is indented too far, indented with full-width spaces, or
// placed right below an HTML tag, and a lost task would pass for finished work.
type line struct {
	number int    // From 1.
	raw    string // As written.
	indent int    // Columns before the first character, quote marks included.
	body   string // What follows the indent and any list or heading marker, without comments. Empty in a fence.
	offset int    // Where the text after the list marker starts in raw.
	marker string // The list marker, such as "-" or "2.", if the line starts an item.
	level  int    // The heading level, or 0.
	hidden bool   // The line is part of a fence, or continues a comment.
	opens  bool   // The line opens a fence.
}

func (l line) empty() bool { return strings.TrimSpace(l.raw) == "" }

// rule reports whether the line is a thematic break.
func (l line) rule() bool {
	s := strings.TrimSpace(l.raw)
	return len(s) >= 3 && strings.Trim(s, "-*_ ") == ""
}

// scan reads decoded text into lines, in time that is linear in its length.
func scan(doc string) []line {
	lines := make([]line, 0, strings.Count(doc, "\n")+1)
	for raw := range strings.SplitSeq(doc, "\n") {
		lines = append(lines, readLine(len(lines)+1, raw))
	}
	unwrap(lines)
	inList := false
	for i := 0; i < len(lines); i++ {
		l := &lines[i]
		if !l.empty() {
			inList = l.marker != "" || inList && l.indent > 0
		}
		if !inList && i+1 < len(lines) && (i == 0 || lines[i-1].body == "" || lines[i-1].level > 0) {
			underline(l, &lines[i+1])
		}
		end := i
		fence := fenceOf(l.body)
		if fence != "" && l.level == 0 {
			end = fenceEnd(lines, i, fence, inList)
			l.body = ""
			l.hidden = true
			l.opens = true
		} else if visible, open := cutComments(l.body); open {
			if last, ok := commentEnd(lines, i, visible == ""); ok {
				l.body = visible
				end = last
			}
		} else {
			l.body = visible
		}
		for i < end {
			i++
			lines[i] = line{number: lines[i].number, raw: lines[i].raw, indent: lines[i].indent, hidden: true}
		}
	}
	return lines
}

// underline makes l a heading if next is a row of "=" or "-" below it.
func underline(l, next *line) {
	row := strings.TrimSpace(next.raw)
	if len(row) < 2 || strings.Trim(row, "=") != "" && strings.Trim(row, "-") != "" ||
		l.body == "" || l.level > 0 || l.rule() || fenceOf(l.body) != "" || strings.HasPrefix(l.body, "<") {
		return
	}
	l.level = 1
	next.body = ""
	if row[0] == '-' {
		l.level = 2
	}
}

// unwrap blanks the fence around a whole document, as a chat answer pasted into a file has it.
func unwrap(lines []line) {
	first := 0
	last := len(lines) - 1
	for first < last && lines[first].empty() {
		first++
	}
	for first < last && lines[last].empty() {
		last--
	}
	fence := fenceOf(lines[first].body)
	if fence == "" || first == last || lines[first].marker != "" || strings.TrimSpace(lines[last].raw) != fence {
		return
	}
	info := strings.ToLower(strings.TrimSpace(lines[first].body[len(fence):]))
	if info != "" && info != "md" && info != "markdown" {
		return
	}
	// Fences within must pair up, or the document only starts and ends with examples.
	inner := false
	for _, l := range lines[first+1 : last] {
		mark := fenceOf(l.body)
		if strings.HasPrefix(mark, fence) {
			bare := mark == l.body
			if inner && !bare || !inner && bare && info == "" && l.indent == 0 {
				return
			}
			inner = !inner
		}
	}
	if !inner {
		lines[first] = line{number: first + 1}
		lines[last] = line{number: last + 1}
	}
}

// scanLoosely scans a document whose encoding is for the caller to report.
func scanLoosely(data []byte) []line { return scan(decodeLoosely(data)) }

func decodeLoosely(data []byte) string {
	doc, err := text.Decode(data)
	if err != nil {
		return text.Valid(string(data))
	}
	return doc
}

func readLine(number int, raw string) line {
	l := line{number: number, raw: raw}
	rest := strings.TrimLeftFunc(raw, func(r rune) bool { return r == '>' || unicode.IsSpace(r) })
	for _, r := range raw[:len(raw)-len(rest)] {
		switch r {
		case '\t':
			l.indent += 4 - l.indent%4
		case '\u3000':
			l.indent += 2
		default:
			l.indent++
		}
	}
	after := strings.TrimLeft(rest, "#")
	if after != rest && len(rest)-len(after) <= 6 && startsBlank(after) {
		l.level = len(rest) - len(after)
		rest = after
	}
	for l.level == 0 {
		marker := listMarker(rest)
		if marker == "" {
			break
		}
		l.marker = marker
		rest = strings.TrimLeftFunc(rest[len(marker):], unicode.IsSpace)
	}
	l.offset = len(raw) - len(rest)
	l.body = strings.TrimSpace(rest)
	return l
}

func listMarker(s string) string {
	after := strings.TrimLeftFunc(s, unicode.IsDigit)
	r, size := utf8.DecodeRuneInString(after)
	marks := "-*+"
	if after != s {
		marks = ".)．）"
	}
	if strings.ContainsRune(marks, r) && (startsBlank(after[size:]) || r == '．' && !startsDigit(after[size:])) {
		return s[:len(s)-len(after)+size]
	}
	return ""
}

func startsBlank(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return s == "" || unicode.IsSpace(r)
}

func startsDigit(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return unicode.IsDigit(r)
}

// fenceOf returns the run of backticks or tildes with which body opens a fence, or "".
func fenceOf(body string) string {
	if !strings.HasPrefix(body, "```") && !strings.HasPrefix(body, "~~~") {
		return ""
	}
	info := strings.TrimLeft(body, body[:1])
	if strings.Contains(info, body[:1]) {
		return ""
	}
	return body[:len(body)-len(info)]
}

// fenceEnd returns the index of the last line of the fence that lines[start] opens.
// A fence in a list item that is never closed ends with the item.
func fenceEnd(lines []line, start int, fence string, inList bool) int {
	open := lines[start]
	itemEnd := -1
	column := max(open.indent, open.offset)
	for i := start + 1; i < len(lines); i++ {
		l := lines[i]
		mark := fenceOf(l.body)
		if strings.HasPrefix(mark, fence) && mark == l.body && l.marker == "" && l.level == 0 && l.indent < column+4 {
			return i
		}
		if itemEnd >= 0 && mark != "" {
			break
		}
		if inList && itemEnd < 0 && l.indent < column && (l.marker != "" || l.level > 0) {
			itemEnd = i - 1
		}
	}
	if itemEnd >= 0 {
		return itemEnd
	}
	return len(lines) - 1
}

var commentOrCode = text.LazyPattern("``.*?``|`[^`]*`|<!--.*?(?:-->|$)")

// cutComments removes the HTML comments from one line, and reports whether the last is still open.
func cutComments(body string) (visible string, open bool) {
	if !strings.Contains(body, "<!--") {
		return body, false
	}
	visible = commentOrCode().ReplaceAllStringFunc(body, func(s string) string {
		if s[0] == '`' {
			return s
		}
		open = !strings.HasSuffix(s, "-->")
		return ""
	})
	return strings.TrimSpace(visible), open
}

// commentEnd finds the line that closes the comment left open on lines[start].
// A comment that starts in the middle of a line must close within its paragraph.
func commentEnd(lines []line, start int, block bool) (int, bool) {
	for i := start + 1; i < len(lines); i++ {
		l := lines[i]
		if !block && (l.empty() || l.marker != "" || l.level > 0) {
			break
		}
		if strings.Contains(l.raw, "-->") {
			return i, true
		}
		if !block && strings.Contains(l.raw, "<!--") {
			break
		}
	}
	return len(lines) - 1, block
}

// toHalfWidth turns full-width letters, digits, punctuation and spaces into ASCII, rune for rune.
func toHalfWidth(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= '！' && r <= '～':
			return r - '！' + '!'
		case unicode.IsSpace(r):
			return ' '
		}
		return r
	}, s)
}

// cutPrefix matches re at the start of narrow(s). It returns the submatches, and the rest of s as written.
func cutPrefix(re *regexp.Regexp, s string) (match []string, rest string) {
	match = re.FindStringSubmatch(toHalfWidth(s))
	if match == nil {
		return nil, s
	}
	return match, string([]rune(s)[utf8.RuneCountInString(match[0]):])
}

// digest is a short stand-in for s that is safe in any name.
func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:4])
}
