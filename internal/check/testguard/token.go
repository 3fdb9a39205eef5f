package testguard

import (
	"slices"
	"strings"
	"unicode/utf8"

	"aes/internal/text"
)

type kind uint8

const (
	symbol kind = iota
	name
	literal
)

// token is a word of source code. A string's text is a double quote and its content.
type token struct {
	text string
	line int32
	span int32 // how far ahead the closing bracket is
	kind kind
}

// tokens is code without its comments. Python's blocks get braces and its
// statements semicolons, so that one reader serves every language.
type tokens []token

// at returns a token's text, or "" outside the code.
func (ts tokens) at(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i].text
}

func (ts tokens) isName(i int) bool { return i >= 0 && i < len(ts) && ts[i].kind == name }

// next returns the index after a token, or after the brackets that it opens.
func (ts tokens) next(i int) int {
	if i >= len(ts) {
		return len(ts)
	}
	return min(i+int(ts[i].span)+1, len(ts))
}

// inside returns what the bracket at i encloses.
func (ts tokens) inside(i int) tokens {
	if i >= len(ts) || ts[i].span == 0 {
		return nil
	}
	return ts[i+1 : min(i+int(ts[i].span), len(ts))]
}

// seek returns the index of the first of the texts outside brackets, looking
// no further than a statement's head can be long, or else len(ts).
func (ts tokens) seek(i int, texts ...string) int {
	for steps := 0; i < len(ts) && steps < 200; i, steps = ts.next(i), steps+1 {
		if text.OneOf(ts[i].text, texts...) {
			return i
		}
	}
	return len(ts)
}

// split cuts code at the commas outside brackets.
func (ts tokens) split() []tokens {
	var parts []tokens
	start := 0
	for i := 0; i < len(ts); i = ts.next(i) {
		if ts[i].text == "," {
			parts = append(parts, ts[start:i])
			start = i + 1
		}
	}
	if start < len(ts) {
		parts = append(parts, ts[start:])
	}
	return parts
}

func (ts tokens) has(texts ...string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return text.OneOf(t.text, texts...) })
}

func (ts tokens) String() string {
	var b strings.Builder
	for i, t := range ts {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(t.text)
	}
	return b.String()
}

// maxDepth bounds nesting, and with it the cost of reading any file.
const maxDepth = 64

type lexer struct {
	lang    language
	src     string
	pos     int
	line    int32
	out     tokens
	open    []int // brackets not yet closed
	indents []int // Python's open blocks
}

func lex(lang language, src string) tokens {
	l := &lexer{lang: lang, src: src, line: 1}
	for l.pos < len(src) {
		l.step()
	}
	if lang == python {
		l.indent(0)
	}
	return l.out
}

func (l *lexer) step() {
	rest := l.src[l.pos:]
	size := 1
	c := rest[0]
	switch {
	case c == '\n':
		if l.lang == python && len(l.open) == len(l.indents) {
			code := strings.TrimLeft(rest[1:], " \t")
			if code != "" && code[0] != '\n' && code[0] != '#' {
				l.indent(len(rest) - 1 - len(code))
			}
		}
	case c == ' ' || c == '\t' || c == '\r':
	case c == '\\':
		size = min(2, len(rest))
	case l.lang == python && c == '#', l.lang != python && strings.HasPrefix(rest, "//"):
		size = len(rest)
		end := strings.IndexByte(rest, '\n')
		if end >= 0 {
			size = end
		}
	case l.lang != python && strings.HasPrefix(rest, "/*"):
		size = through(rest, 2, "*/")
	case strings.HasPrefix(rest, "\u3000"):
		size = len("\u3000")
	default:
		size = l.word(rest)
	}
	l.line += int32(strings.Count(rest[:size], "\n"))
	l.pos += size
}

func (l *lexer) word(rest string) int {
	if content, size := l.quoted(rest); size > 0 {
		l.emit(`"`+content, literal)
		return size
	}
	size := 0
	for size < len(rest) && isWordByte(rest[size]) && !strings.HasPrefix(rest[size:], "\u3000") {
		size++
	}
	word := rest[:size]
	switch {
	case size == 0:
		l.emit(rest[:1], symbol)
		return 1
	case word[0] >= '0' && word[0] <= '9', text.OneOf(word, "true", "false", "True", "False", "None", "nil", "null"):
		l.emit(word, literal)
	default:
		l.emit(word, name)
	}
	return size
}

func isWordByte(c byte) bool {
	return c >= utf8.RuneSelf || c == '_' || c == '$' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// quoted reads the string or regular expression that s starts with, if any.
func (l *lexer) quoted(s string) (content string, size int) {
	quote := s[:1]
	lines := false
	c := s[0]
	switch {
	case l.lang == rust && text.HasAnyPrefix(s, "r#", `r"`, "br#", `br"`):
		start := len(s) - len(strings.TrimLeft(s[strings.IndexByte(s, 'r')+1:], "#"))
		if !strings.HasPrefix(s[start:], `"`) {
			return "", 0
		}
		end := `"` + strings.TrimLeft(s[:start], "br")
		size = through(s, start+1, end)
		return strings.TrimSuffix(s[start+1:size], end), size
	case l.lang == rust && c == '\'':
		if _, n := utf8.DecodeRuneInString(s[1:]); !text.HasAnyPrefix(s[1:], `\`) && !text.HasAnyPrefix(s[1+n:], "'") {
			return "", 0 // a lifetime
		}
	case l.lang == golang && c == '`':
		size = through(s, 1, "`")
		return strings.Trim(s[:size], "`"), size
	case (l.lang == python || l.lang == java) && text.HasAnyPrefix(s, `"""`, "'''"):
		quote = s[:3]
		lines = true
	case l.lang == script && c == '`', l.lang == rust && c == '"':
		lines = true
	case l.lang == script && c == '/':
		last := l.out.at(len(l.out) - 1)
		if !text.OneOf(last, "(", ",", "=", ":", "[", "!", "&", "|", "?", "return") {
			return "", 0
		}
	case c != '"' && c != '\'':
		return "", 0
	}
	nested := 0 // in a template's ${} or a regular expression's []
	for i := len(quote); i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case s[i] == '\n' && !lines:
			return "", 0 // an apostrophe in JSX text, or a division
		case quote == "`" && (strings.HasPrefix(s[i:], "${") || nested > 0 && s[i] == '{' && s[i-1] != '$'):
			nested++
		case quote == "/" && s[i] == '[':
			nested = 1
		case nested > 0 && (quote == "`" && s[i] == '}' || quote == "/" && s[i] == ']'):
			nested--
		case nested == 0 && strings.HasPrefix(s[i:], quote):
			return s[len(quote):i], i + len(quote)
		}
	}
	return s[len(quote):], len(s)
}

// through returns the length of s up to and with the first end after from.
func through(s string, from int, end string) int {
	i := strings.Index(s[from:], end)
	if i >= 0 {
		return from + i + len(end)
	}
	return len(s)
}

func (l *lexer) emit(text string, k kind) {
	switch text {
	case "(", "[", "{":
		l.open = append(l.open, len(l.out))
	case ")", "]", "}":
		last := len(l.open) - 1
		if last >= 0 {
			if last < maxDepth {
				l.out[l.open[last]].span = int32(len(l.out) - l.open[last])
			}
			l.open = l.open[:last]
		}
	}
	l.out = append(l.out, token{text: text, line: l.line, kind: k})
}

// indent ends a Python line, given how far the next one is indented.
func (l *lexer) indent(width int) {
	last := len(l.out) - 1
	if l.out.at(last) == ":" && width > 0 {
		l.out = l.out[:last]
		l.emit("{", symbol)
		l.indents = append(l.indents, width)
		return
	}
	if last >= 0 {
		l.emit(";", symbol)
	}
	for len(l.indents) > 0 && l.indents[len(l.indents)-1] > width {
		l.emit("}", symbol)
		l.indents = l.indents[:len(l.indents)-1]
	}
}
