package testguard

import (
	"go/build"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"aes/internal/paths"
	"aes/internal/text"
)

// file is one side of a changed file.
type file struct {
	path   string
	source string
	lang   language
	code   tokens
	units  []*unit
}

// unit is a function: a test, a helper or the code under test.
type unit struct {
	oldName  string // its name before the change, once it is paired
	file     *file
	name     string
	computed bool // its name is made at run time, as for each row of a table
	scope    string
	line     int
	head     tokens // the annotations and parameters
	body     tokens
	test     bool // a runner collects it
	throws   bool // it passes only by panicking or throwing
	marks    []mark
	words    map[string]float64
	tally    *tally
}

// mark is something that keeps a test from running, or the others from running.
type mark struct {
	how    string
	group  string // the file, class or block that carries it; empty for the test itself
	source string
	line   int
	always bool   // under no condition
	where  string // the platform, for a build constraint
}

const (
	skipped     = "is skipped"
	focused     = "is focused, so other tests do not run"
	returns     = "returns before its assertions"
	excluded    = "is excluded from the build"
	uncollected = "is no longer collected by the test runner"
	baseless    = "has lost its base class, so unittest does not collect it"
)

func newMark(how string, source tokens, always bool) mark {
	return mark{how: how, source: source.String(), line: int(source[0].line), always: always}
}

// within returns a group's marks together with those that it inherits.
func within(outer []mark, group string, own []mark) []mark {
	all := slices.Clone(outer)
	for _, m := range own {
		m.group = group
		all = append(all, m)
	}
	return all
}

func parse(name string, data []byte) *file {
	f := &file{path: name, source: text.DecodeLenient(data), lang: languageOf(name)}
	if f.lang == other {
		return f
	}
	f.code = lex(f.lang, f.source)
	misnamed := []mark{{how: uncollected, group: path.Base(name), line: 1}}
	if paths.NamedAsTest(name) || f.lang == script && paths.InFolder(name, "__tests__") {
		misnamed = nil
	}
	switch f.lang {
	case golang:
		f.readGo()
	case python:
		f.readPython(f.code, "", misnamed)
	case script:
		f.readScript(f.code, "", misnamed)
	case rust:
		f.readRust(f.code, "", nil)
	case java:
		f.readJava(f.code, "", misnamed)
	}
	if isFixture(name) {
		f.units = nil
	}
	return f
}

func (f *file) add(u *unit) {
	u.file = f
	f.units = append(f.units, u)
}

func (f *file) readGo() {
	ts := f.code
	isTest := paths.NamedAsTest(f.path)
	var marks []mark
	if isTest {
		marks = f.constraints()
	}
	for i := 0; i < len(ts); i = ts.next(i) {
		if ts.at(i) != "func" || i > 0 && ts[i-1].line == ts[i].line {
			continue
		}
		at := i + 1
		scope := ""
		if ts.at(at) == "(" {
			at = ts.next(at)
			scope = ts.at(at - 2)
		}
		open := ts.seek(at, "{")
		for open < len(ts) && text.OneOf(ts.at(open-1), "interface", "struct") {
			open = ts.seek(ts.next(open), "{")
		}
		if !ts.isName(at) || open == len(ts) {
			continue
		}
		u := &unit{name: ts.at(at), scope: scope, line: int(ts[i].line), head: ts[at+1 : open], body: ts.inside(open), marks: marks}
		rest, ok := strings.CutPrefix(u.name, "Test")
		if !ok {
			rest, ok = strings.CutPrefix(u.name, "Fuzz")
		}
		first, _ := utf8.DecodeRuneInString(rest)
		u.test = isTest && ok && !unicode.IsLower(first) && u.name != "TestMain"
		f.add(u)
	}
}

// constraints asks Go's own rules on which platforms the file's name and tags leave it out.
func (f *file) constraints() []mark {
	var marks []mark
	ctx := build.Context{Compiler: "gc", CgoEnabled: true, ReleaseTags: build.Default.ReleaseTags}
	ctx.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(f.source)), nil }
	hidden := strings.Contains("/"+f.path, "/_") || strings.Contains("/"+f.path, "/.") // ./... leaves such folders out
	for _, platform := range []string{"linux/amd64", "linux/arm64", "darwin/arm64", "windows/amd64"} {
		ctx.GOOS, ctx.GOARCH, _ = strings.Cut(platform, "/")
		if ok, err := ctx.MatchFile(".", path.Base(f.path)); hidden || err == nil && !ok {
			marks = append(marks, mark{how: excluded, group: path.Base(f.path), line: 1, source: platform, where: platform})
		}
	}
	return marks
}

func (f *file) readRust(ts tokens, scope string, outer []mark) {
	u := &unit{}
	start := 0
	for i := 0; i < len(ts); i = ts.next(i) {
		word := ts.at(i)
		switch {
		case word == "[" && (ts.at(i-1) == "#" || ts.at(i-1) == "!" && ts.at(i-2) == "#"):
			attr := ts.inside(i)
			last := attr.at(attr.seek(0, "(", "=") - 1)
			switch {
			case text.HasAnySuffix(last, "test", "test_case"):
				u.test = true
			case last == "should_panic":
				u.throws = true
			case last == "ignore", last == "cfg_attr" && attr.has("ignore"):
				u.marks = append(u.marks, newMark(skipped, attr, last == "ignore"))
			case last == "cfg" && attr.String() != "cfg ( test )":
				u.marks = append(u.marks, newMark(excluded, attr, text.HasAnySuffix(attr.String(), "any ( ) )", "( not ( test ) )", "( false )")))
			}
			if ts.at(i-1) == "!" {
				outer = within(outer, path.Base(f.path), u.marks)
				u = &unit{}
			}
		case word == "fn" && ts.isName(i+1):
			open := ts.seek(i, "{", ";")
			u.name = ts.at(i + 1)
			u.scope = scope
			u.line = int(ts[i].line)
			u.head = ts[start:open]
			u.body = ts.inside(open)
			u.marks = within(outer, "", u.marks)
			f.add(u)
			u = &unit{}
			i = open
			start = ts.next(open)
		case word == "{" || word == ";":
			f.readRust(ts.inside(i), scope+"\x00"+ts.at(i-1), within(outer, "mod "+ts.at(i-1), u.marks))
			u = &unit{}
			start = ts.next(i)
		}
	}
}

func (f *file) readJava(ts tokens, class string, outer []mark) {
	u := &unit{}
	start := 0
	for i := 0; i < len(ts); i = ts.next(i) {
		word := ts.at(i)
		switch {
		case word == "@":
			from := i
			for i++; ts.at(i+1) == "."; {
				i += 2
			}
			annotation := ts.at(i)
			args := tokens(nil)
			if ts.at(i+1) == "(" {
				i++
				args = ts.inside(i)
			}
			off := text.OneOf(annotation, "Disabled", "Ignore") || strings.Contains(args.String(), "enabled = false")
			if off || text.HasAnyPrefix(annotation, "Disabled", "Enabled") {
				u.marks = append(u.marks, newMark(skipped, ts[from:ts.next(i)], off))
			}
			if text.OneOf(annotation, "Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate") {
				u.test = true
				u.throws = args.has("expected", "expectedExceptions")
			}
		case text.OneOf(word, "class", "interface", "enum", "record") && ts.isName(i+1) && ts.at(i-1) != ".":
			open := ts.seek(i, "{")
			f.readJava(ts.inside(open), ts.at(i+1), within(outer, ts.at(i+1), u.marks))
			u = &unit{}
			i = open
			start = ts.next(open)
		case word == "(" && ts.isName(i-1):
			open := ts.seek(i, "{", ";")
			u.name = ts.at(i - 1)
			u.scope = class
			u.line = int(ts[i].line)
			u.head = ts[start:open]
			u.body = ts.inside(open)
			junit3 := strings.HasPrefix(u.name, "test") && ts.at(i-2) == "void" && strings.Contains(f.source, "extends TestCase")
			u.test = (u.test || junit3) && !ts[start:i].has("private", "static")
			u.marks = within(outer, "", u.marks)
			if ts.at(open) == "{" {
				f.add(u)
			}
			u = &unit{}
			i = open
			start = ts.next(open)
		case word == ";":
			u = &unit{}
			start = i + 1
		}
	}
}
