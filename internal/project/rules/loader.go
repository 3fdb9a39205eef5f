package rules

import (
	"fmt"
	"slices"
	"strings"

	"aes/internal/text"
)

const (
	maxText = 128 << 10 // bytes of one rule, with all that it includes
	maxFile = 4 << 20   // bytes of a file from which a rule includes some lines
	// maxTotal bounds the bytes of all rule files, and apart from them the bytes
	// that includes go through: a file counts each time that it is named.
	maxTotal = 32 << 20

	maxWarning = 400 // runes; a warning quotes the file
)

// file is the outcome of reading one path.
type file struct {
	content string
	err     error
}

// loader holds what the rules of one source share while they are read.
type loader struct {
	src      Source
	paths    []string
	folded   map[string]string // lower-case path to path, built on first need
	files    map[string]file
	warnings []string
	warned   map[string]bool
	sources  map[string]bool // the lower-case paths at which text was looked for

	ruleBytes    int
	includeBytes int
}

func (l *loader) rule(at place) (Rule, bool) {
	content, err := l.read(at.path, &l.ruleBytes)
	if err == nil && len(content) > maxText {
		err = fmt.Errorf("it is over %d KB; split it", maxText>>10)
	}
	if err == nil && at.dialect == openSpec {
		content, err = openSpecRules(content)
	}
	if err != nil {
		l.warn(at.path, "left out: %v", err)
		return Rule{}, false
	}
	if (at.dialect == openSpec || holdsLessons(at.path)) && content == "" || blankConstitution(content) {
		return Rule{}, false
	}
	head, body := SplitFrontMatter(content)
	r, problems := at.rule(head)
	for _, p := range problems {
		l.warn(at.path, "%s", p)
	}
	r.Text = l.expand(at, body)
	return r, true
}

// read returns a file as UTF-8 with plain line feeds. Many rules include the
// same file, so each is read once. Its size is added to total.
func (l *loader) read(path string, total *int) (string, error) {
	if *total > maxTotal {
		return "", fmt.Errorf("the rules, or the files that they include, come to over %d MB; remove some", maxTotal>>20)
	}
	f, ok := l.files[path]
	if !ok {
		f.content, f.err = l.decode(path)
		l.files[path] = f
	}
	*total += len(f.content)
	return f.content, f.err
}

func (l *loader) decode(path string) (string, error) {
	data, err := l.src.Read(path)
	if err != nil {
		return "", err
	}
	if len(data) > maxFile {
		return "", fmt.Errorf("it is over %d MB; split it", maxFile>>20)
	}
	content, err := text.Decode(data)
	if err != nil {
		return "", err
	}
	return withoutLessons(path, text.Valid(content)), nil
}

// find returns the source's own spelling of a path. Only listed paths are ever
// read, which is what keeps an include inside the source.
func (l *loader) find(path string) (string, bool) {
	if _, ok := slices.BinarySearch(l.paths, path); ok {
		return path, true
	}
	// On macOS and Windows a reference in the wrong letter case works.
	if l.folded == nil {
		l.folded = make(map[string]string, len(l.paths))
		for _, p := range l.paths {
			l.folded[strings.ToLower(p)] = p
		}
	}
	path, ok := l.folded[strings.ToLower(path)]
	return path, ok
}

func (l *loader) warn(path, format string, args ...any) {
	warning := text.Line(path+": "+fmt.Sprintf(format, args...), maxWarning)
	if !l.warned[warning] {
		l.warned[warning] = true
		l.warnings = append(l.warnings, warning)
	}
}
