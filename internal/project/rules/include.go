package rules

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"aes/internal/text"
)

// maxDepth is how many includes may lead to a file.
const maxDepth = 5

var errSentAnyway = errors.New("the file is sent as a rule of its own")

var (
	// mention finds, in turn, a code span to pass over, #[[file:path]] and @path.
	mention = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("``.*?``|`[^`]*`" + `|#\[\[(?i:file):(.+?)\]\]|(?:^|[\s\p{Zs}(（：、。])@((?:\\ |[^\s\p{Zs}()（）、。` + "`" + `])+)`)
	})
	lineRange = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(.+?)[:#]L?(\d{1,9})(?:-L?(\d{1,9}))?$`)
	})
)

// reference is a mention of another file.
type reference struct {
	written  string // the whole mention
	target   string
	first    int // the first line wanted, or zero for all
	last     int
	imported bool // written with @, which also marks people and packages
}

// lines returns the lines of content that the reference asks for.
func (r reference) lines(content string) (string, error) {
	var part strings.Builder
	n := 0
	for line := range strings.Lines(content) {
		n++
		if r.first <= n && n <= r.last {
			part.WriteString(line)
		}
	}
	if part.Len() == 0 {
		return "", fmt.Errorf("no such lines; the file has %d", n)
	}
	return part.String(), nil
}

// expansion is the work of filling in one rule's references.
type expansion struct {
	*loader
	at       place
	room     int             // bytes that may still be included
	included map[string]bool // each part is included once, which also ends cycles
}

// expand returns the body of the rule at a place, with the files that it includes.
func (l *loader) expand(at place, body string) string {
	e := expansion{l, at, maxText - len(body), map[string]bool{partKey(at.path, reference{}): true}}
	return e.document(at.path, body, 0)
}

// document expands the references outside code. One that is alone on its line
// gives way to the file; otherwise the file follows the line, so that the
// sentence stays whole.
func (e *expansion) document(from, body string, depth int) string {
	var out strings.Builder
	fence := ""
	for line := range strings.SplitSeq(body, "\n") {
		trimmed := strings.TrimSpace(line)
		switch {
		case fence != "":
			if closesFence(trimmed, fence) {
				fence = ""
			}
		case openingFence(trimmed) != "":
			fence = openingFence(trimmed)
		default:
			line = e.line(from, line, depth)
		}
		out.WriteString(line + "\n")
	}
	return strings.TrimSpace(out.String())
}

func (e *expansion) line(from, line string, depth int) string {
	parts := []string{line}
	for _, ref := range references(line) {
		content, err := e.include(from, ref, depth+1)
		switch {
		case errors.Is(err, errSentAnyway):
			if ref.written == strings.TrimSpace(line) {
				return ""
			}
		case err != nil:
			e.warn(from, "%q is not included: %v", ref.written, err)
		case content == "":
		case ref.written == strings.TrimSpace(line):
			return content
		default:
			parts = append(parts, "", content, "")
		}
	}
	return strings.Join(parts, "\n")
}

// include returns the text that a reference stands for, which is empty if the
// rule has it already or the reference is not to a file.
func (e *expansion) include(from string, ref reference, depth int) (string, error) {
	name, found := e.resolve(from, ref)
	switch {
	case !found && ref.imported && !isMarkdown(ref.target) && !strings.HasPrefix(ref.target, "."):
		return "", nil
	case !found:
		return "", errors.New("the repository has no such file")
	case e.included[partKey(name, ref)]:
		return "", nil
	case e.alreadyApplies(name):
		return "", errSentAnyway
	case depth > maxDepth:
		return "", fmt.Errorf("includes nest more than %d deep", maxDepth)
	}
	content, err := e.read(name, &e.includeBytes)
	if err != nil {
		return "", err
	}
	if ref.first > 0 {
		if content, err = ref.lines(content); err != nil {
			return "", err
		}
	} else if isMarkdown(name) {
		_, content = SplitFrontMatter(content)
	}
	if !isMarkdown(name) {
		content = text.Code(name) + ":\n" + text.Fence(strings.TrimRight(content, "\n"), "")
	}
	if len(content) > e.room {
		return "", fmt.Errorf("the rule would be over %d KB", maxText>>10)
	}
	e.room -= len(content)
	e.included[partKey(name, ref)] = true
	return e.document(name, content, depth), nil
}

// alreadyApplies reports whether a file is itself a rule that applies wherever this
// one does, as AGENTS.md is to the CLAUDE.md that imports it.
func (e *expansion) alreadyApplies(name string) bool {
	other, ok := locate(name)
	if !ok || other.dir != "" && !strings.HasPrefix(e.at.dir+"/", other.dir+"/") {
		return false
	}
	content, err := e.read(name, &e.includeBytes)
	if err != nil || len(content) > maxText {
		return false
	}
	head, _ := SplitFrontMatter(content)
	r, _ := other.rule(head)
	return r.Mode == Always || other.dialect == folderWide
}

// resolve tries the base that the tool documents first, then the others that
// authors use.
func (e *expansion) resolve(from string, ref reference) (string, bool) {
	bases := []string{e.at.dir, "", path.Dir(from)}
	switch {
	case strings.HasPrefix(ref.target, "/"):
		bases = []string{"."}
	case ref.imported:
		bases = []string{path.Dir(from), e.at.dir, ""}
	}
	for _, base := range bases {
		e.sources[strings.ToLower(path.Join(base, ref.target))] = true
		if name, ok := e.find(path.Join(base, ref.target)); ok {
			return name, true
		}
	}
	return "", false
}

func references(line string) []reference {
	if !strings.Contains(line, "@") && !strings.Contains(line, "#[[") {
		return nil
	}
	var refs []reference
	for _, m := range mention().FindAllStringSubmatch(line, -1) {
		var ref reference
		switch {
		case m[1] != "":
			ref = reference{written: m[0], target: unquote(m[1])}
		case m[2] != "":
			target := strings.TrimRight(m[2], `.,;:!?*"'`)
			ref = reference{written: "@" + target, target: strings.ReplaceAll(target, `\ `, " "), imported: true}
		default:
			continue
		}
		r := lineRange().FindStringSubmatch(ref.target)
		if r != nil {
			ref.target = r[1]
			ref.first = max(1, number(r[2]))
			ref.last = ref.first
			if r[3] != "" {
				ref.last = number(r[3])
			}
		}
		ref.target = strings.ReplaceAll(ref.target, `\`, "/")
		refs = append(refs, ref)
	}
	return refs
}

// number converts digits that lineRange has kept short enough for an int.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func partKey(name string, ref reference) string {
	return fmt.Sprintf("%s:%d-%d", name, ref.first, ref.last)
}

func isMarkdown(name string) bool {
	return slices.Contains([]string{".md", ".mdc", ".mdx", ".markdown"}, strings.ToLower(path.Ext(name)))
}

// openingFence returns the marks with which a line opens a code block, if it does.
func openingFence(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return ""
	}
	return line[:len(line)-len(info)]
}

func closesFence(line, fence string) bool {
	return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
}
