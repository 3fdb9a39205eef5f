package index

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"aes/internal/index/symbol"
	"aes/internal/text"
)

// Definition is a symbol and its place. Line includes its doc comment.
type Definition struct {
	Path      string `json:"path"`
	Line      int    `json:"line"`
	End       int    `json:"end"`
	Symbol    string `json:"symbol"` // Name, or Parent.Name
	Kind      string `json:"kind"`
	Signature string `json:"signature"`
	Exported  bool   `json:"exported"`
}

// Reference is a line that uses a name.
type Reference struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Symbol string `json:"symbol"` // the one that holds the line, if any
	Text   string `json:"text"`
}

// Dependencies are a file's neighbours in the import graph.
type Dependencies struct {
	Path       string   `json:"path"`
	Imports    []string `json:"imports"`
	External   []string `json:"external"` // imports that name no indexed file, as written
	ImportedBy []string `json:"imported_by"`
}

func qualified(s symbol.Symbol) string {
	if s.Parent == "" {
		return s.Name
	}
	return s.Parent + "." + s.Name
}

// splitName parts "Parent.Name" or "Parent::Name".
func splitName(name string) (parent, last string) {
	name = strings.ReplaceAll(strings.TrimSpace(name), "::", ".")
	i := strings.LastIndexByte(name, '.')
	return name[:max(i, 0)], name[i+1:]
}

// defined is a symbol of a file.
type defined struct {
	file int
	symbol.Symbol
}

// definitions prefers the exact spelling to one in other letter case.
func (v *View) definitions(name string) []defined {
	parent, name := splitName(name)
	var exact, loose []defined
	for _, file := range v.having(definedTerm, strings.ToLower(name)) {
		p := v.files[file].Path
		module := parent == "" || parent == path.Base(path.Dir(p)) || parent+path.Ext(p) == path.Base(p)
		for _, s := range v.symbols(file) {
			switch {
			case !module && !strings.EqualFold(s.Parent, parent):
			case s.Name == name:
				exact = append(exact, defined{file, s})
			case strings.EqualFold(s.Name, name):
				loose = append(loose, defined{file, s})
			}
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return loose
}

// Symbol returns the definitions of a name, which a type or a module may qualify.
func (v *View) Symbol(name string) []Definition {
	list := []Definition{}
	for _, d := range v.definitions(name) {
		list = append(list, v.definition(d))
	}
	return list
}

func (v *View) definition(d defined) Definition {
	return Definition{v.files[d.file].Path, d.Line, d.End, qualified(d.Symbol), d.Kind, d.Signature, d.Exported}
}

// Refs returns the lines that use a name, by path. It matches names, not types.
func (v *View) Refs(name string) ([]Reference, error) {
	_, name = splitName(name)
	list := []Reference{}
	for _, file := range v.having(usedTerm, name) {
		found, err := v.uses(file, []string{name})
		if err != nil {
			return nil, err
		}
		list = append(list, found...)
	}
	return list, nil
}

// uses returns the lines of a file that hold one of the names, other than
// comments and the lines that declare them.
func (v *View) uses(file int, names []string) ([]Reference, error) {
	content, err := v.text(file)
	symbols := v.symbols(file)
	declared := make([]bool, len(symbols))
	var list []Reference
	n := 0
	for line := range strings.Lines(content) {
		n++
		line = strings.TrimSpace(line)
		count := 0
		for _, name := range names {
			count += countWord(line, name)
		}
		if count == 0 || isComment(line) {
			continue
		}
		var inner symbol.Symbol
		for i, s := range symbols {
			if s.Line > n || n > s.End {
				continue
			}
			if !declared[i] && slices.Contains(names, s.Name) && countWord(line, s.Name) > 0 {
				declared[i] = true
				count--
			}
			if s.Line >= inner.Line {
				inner = s
			}
		}
		if count > 0 {
			list = append(list, Reference{v.files[file].Path, n, qualified(inner), text.Truncate(line, 200)})
		}
	}
	return list, err
}

func isComment(line string) bool {
	return slices.ContainsFunc([]string{"//", "/*", "* ", "# "}, func(mark string) bool { return strings.HasPrefix(line, mark) })
}

// countWord counts where name is a whole identifier.
func countWord(line, name string) (count int) {
	partOfName := func(r rune, _ int) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for from := 0; name != ""; {
		i := strings.Index(line[from:], name)
		if i < 0 {
			break
		}
		before := line[:from+i]
		from += i + len(name)
		if !partOfName(utf8.DecodeLastRuneInString(before)) && !partOfName(utf8.DecodeRuneInString(line[from:])) {
			count++
		}
	}
	return count
}

// Deps returns what a file imports and what imports it.
func (v *View) Deps(path string) (Dependencies, error) {
	file, ok := v.find(path)
	if !ok {
		return Dependencies{}, notIndexed(path)
	}
	deps := Dependencies{path, v.paths(v.imports(file)), []string{}, v.paths(v.importers(file))}
	for _, imported := range v.outline(file).imports() {
		if len(v.resolve()(path, imported)) == 0 {
			deps.External = append(deps.External, imported)
		}
	}
	return deps, nil
}

func (v *View) paths(files []int) []string {
	list := make([]string, len(files))
	for i, file := range files {
		list[i] = v.files[file].Path
	}
	return list
}
