package memory

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"

	"aes/internal/project/rules"
	"aes/internal/text"
)

const (
	maxRead = 4 << 20
	bom     = "\ufeff"
	advice  = "advice"
)

// file is one Markdown file. A change splices its content, so the rest stays as it was saved.
type file struct {
	name      string
	source    string
	knowledge bool
	err       error // why it cannot be read
	content   string
	loaded    string
	hasBOM    bool
	charset   text.Charset
	items     []*item
	marked    int // bytes in marked sections
	warnings  []string
}

// item is an entry at its place in a file.
type item struct {
	Entry
	start  int
	end    int
	mark   string
	words  func() []string
	claims func() []claim
}

// mark is the comment under a lesson's heading. JSON escapes "<" and ">", so no value can end it.
type mark struct {
	ID      string   `json:"id"`
	Paths   []string `json:"paths,omitempty"`
	Origin  string   `json:"origin,omitempty"`
	Finding string   `json:"finding,omitempty"`
	Status  string   `json:"status,omitempty"`
}

func markOf(l Lesson) string {
	m := mark{ID: l.ID, Paths: l.Paths, Origin: l.Origin, Finding: l.Finding}
	if l.Advice {
		m.Status = advice
	}
	data, _ := json.Marshal(m) // strings always marshal
	return strings.NewReplacer("@", `\u0040`, "#", `\u0023`).Replace(string(data))
}

func loadFile(read func(string) ([]byte, error), name, source string, knowledge bool) *file {
	f := file{name: name, source: source, knowledge: knowledge}
	data, err := read(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &f
	case err == nil && len(data) > maxRead:
		err = fmt.Errorf("it is over %d MB", maxRead>>20)
	case err == nil:
		_, err = text.Decode(data)
	}
	if err != nil {
		f.err = fmt.Errorf("%s cannot be read, and is left alone: %w", source, err)
		return &f
	}
	content, charset := text.DecodeVerbatim(data)
	f.charset = charset
	f.loaded, f.hasBOM = strings.CutPrefix(content, bom)
	return f.withContent(f.loaded)
}

// bytes returns the content in the encoding that it came in.
func (f *file) bytes() []byte {
	content := f.content
	if f.hasBOM {
		content = bom + content
	}
	return f.charset.Encode(content)
}

// withContent returns a copy of the file with other content.
func (f *file) withContent(content string) *file {
	g := *f
	g.content = content
	g.items = nil
	g.warnings = nil
	g.marked = 0
	for _, s := range rules.Sections(content) {
		l := Lesson{File: path.Base(f.name), Title: text.Terminal(s.Title), Text: text.Terminal(s.Body), Paths: []string{}}
		if s.Mark != "" {
			var m mark
			if json.Unmarshal([]byte(s.Mark), &m) != nil || !isID(m.ID) {
				g.warnings = append(g.warnings, fmt.Sprintf("%s: the comment under %q is damaged, so the lesson is not used; mend or delete the comment", f.source, text.Line(s.Title, maxTitle)))
				continue
			}
			l.ID = m.ID
			l.Origin = m.Origin
			l.Finding = m.Finding
			l.Advice = strings.EqualFold(m.Status, advice)
			l.Title = unescape(l.Title)
			l.Text = unescape(l.Text)
			l.Paths = append(l.Paths, m.Paths...)
			g.marked += s.End - s.Start
		} else if _, body := rules.SplitFrontMatter(l.Text); strings.TrimSpace(body) == "" {
			continue
		}
		g.items = append(g.items, &item{
			Entry: Entry{l, f.source, f.knowledge}, start: s.Start, end: s.End, mark: s.Mark,
			words:  sync.OnceValue(func() []string { return text.Words(l.Title + "\n" + l.Text) }),
			claims: sync.OnceValue(func() []claim { return claimsOf(l) }),
		})
	}
	return &g
}

// with returns the file with a lesson at its end.
func (f *file) with(l Lesson) (*file, error) {
	if f.err != nil {
		return nil, f.err
	}
	section := "## " + escape(l.Title) + "\n" + rules.MarkStart + markOf(l) + rules.MarkEnd + "\n\n" + escape(l.Text) + "\n"
	if f.marked+len(section) > maxFile {
		return nil, fmt.Errorf("%s %w", f.source, errFull)
	}
	tail := strings.ReplaceAll(f.content[max(len(f.content)-4, 0):], "\r", "")
	switch {
	case tail == "" || strings.HasSuffix(tail, "\n\n"):
	case strings.HasSuffix(tail, "\n"):
		section = "\n" + section
	default:
		section = "\n\n" + section
	}
	if strings.Contains(f.content, "\r\n") {
		section = strings.ReplaceAll(section, "\n", "\r\n")
	}
	g := f.withContent(f.content + section)
	n := len(g.items)
	if n == 0 || g.items[n-1].ID != l.ID {
		return nil, fmt.Errorf("%s ends inside a code block; close it", f.source)
	}
	return g, nil
}

func (f *file) without(it *item) *file {
	before := f.content[:it.start]
	after := f.content[it.end:]
	if after == "" { // the blank line above came with the lesson
		for _, eol := range []string{"\r\n", "\n"} {
			if strings.HasSuffix(before, eol+eol) {
				return f.withContent(strings.TrimSuffix(before, eol))
			}
		}
	}
	return f.withContent(before + after)
}

func (f *file) confirmed(it *item) *file {
	l := it.Lesson
	l.Advice = false
	return f.withContent(f.content[:it.start] + strings.Replace(f.content[it.start:], it.mark, markOf(l), 1))
}

var (
	// inline finds the start of a comment or an include.
	inline = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(<)(!--)|(#)(\[\[)|(^|[^\w\\])(@)`) })
	// block finds the start of a heading, a fence, HTML or front matter.
	block     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)^(#|```|~~~|--|=|<)") })
	unescaper = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(`<\!--`, "<!--", `#\[[`, "#[[", `\@`, "@",
			"\n\\#", "\n#", "\n\\```", "\n```", "\n\\~~~", "\n~~~", "\n\\--", "\n--", "\n\\=", "\n=", "\n\\<\\!--", "\n<!--", "\n\\<", "\n<")
	})
)

// escape keeps text from being read as the file's structure.
func escape(s string) string {
	return block().ReplaceAllString(inline().ReplaceAllString(s, `$1$3$5\$2$4$6`), `\$1`)
}

func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	return unescaper().Replace(unescaper().Replace("\n" + s))[1:]
}

const idLength = len("L-000000")

func isID(s string) bool {
	return len(s) == idLength && strings.HasPrefix(s, "L-") && strings.Trim(s[2:], "0123456789abcdef") == ""
}

// idsIn returns the lesson ids that a text names.
func idsIn(s string) map[string]bool {
	ids := map[string]bool{}
	inWord := func(i int) bool {
		return i >= 0 && i < len(s) && ('0' <= s[i] && s[i] <= '9' || 'a' <= s[i]|0x20 && s[i]|0x20 <= 'z')
	}
	for i := 0; ; i += 2 {
		n := strings.Index(s[i:], "L-")
		i += n
		if n < 0 || i+idLength > len(s) {
			return ids
		}
		id := s[i : i+idLength]
		if isID(id) && !inWord(i-1) && !inWord(i+idLength) {
			ids[id] = true
		}
	}
}
