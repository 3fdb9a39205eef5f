package symbol

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParse(t *testing.T) {
	for _, c := range []struct{ path, source, symbols, imports, ref string }{
		{
			"a.go", "package a\nimport \"x/y\"\n// T is.\ntype T[K any] struct {\n\t名前 int\n}\n//line z.go:90\n\nfunc (t *T[K]) M() { y.Use() }\n",
			"+struct T 3-6, field T.名前 5-5, +method T.M 9-9", "x/y", "Use",
		},
		{
			"a.ts", "interface I {\n  <A>(a: A): B<A>\n\n  <A extends X = Y>(a: A): B<A>\n}\nexport type T = I\n",
			"interface I 1-5, +type T 6-6", "", "B",
		},
		{"broken.go", "package a\nfunc F( {\n", "", "", ""},
		{
			"a.tsx", "import x from './x'\n/** Doc. */\nexport const 表示 = (a) => <Box />\nclass C {\n  private p() { require('y') }\n}\nexport { C }\n",
			"+func 表示 2-3, +class C 4-6, method C.p 5-5", "./x y", "Box",
		},
		{
			"a.py", "from . import b\nimport os.path as p\n@wrap\nclass 型:\n    def _m(self):\n        def inner(): pass\nX = 1\n",
			"+class 型 3-6, method 型._m 5-6, +var X 7-7", ".b os.path", "wrap",
		},
		{
			"a.rs", "mod m;\nuse crate::{a::B, c};\n/// Doc.\n#[derive(Debug)]\npub struct S<T>(T);\nimpl<T> S<T> {\n    pub(crate) fn f() { go() }\n}\n",
			"module m 1-1, +struct S 3-5, method S.f 7-7", "self::m crate::a::B crate::c", "go",
		},
		{
			"A.java", "import a.b.*;\n/** Doc. */\npublic class A {\n  int x; // trailing\n  interface I { List f(); }\n}\n",
			"+class A 2-6, field A.x 4-4, interface A.I 5-5, +method A.I.f 5-5", "a.b.*", "List",
		},
	} {
		if slices.Contains(Lacks(), Language(c.path)) {
			c.symbols, c.imports, c.ref = "", "", ""
		}
		for _, source := range []string{c.source, "\ufeff" + strings.ReplaceAll(c.source, "\n", "\r\n")} {
			file := Parse(c.path, []byte(source))
			var got []string
			for _, s := range file.Symbols {
				got = append(got, fmt.Sprintf("%s%s %s %d-%d", map[bool]string{true: "+"}[s.Exported], s.Kind, s.FullName(), s.Line, s.End))
			}
			if strings.Join(got, ", ") != c.symbols || strings.Join(file.Imports, " ") != c.imports || c.ref != "" && !slices.Contains(file.Refs, c.ref) {
				t.Errorf("%s: symbols %q, imports %q, refs %q", c.path, got, file.Imports, file.Refs)
			}
		}
	}
}

func TestChunks(t *testing.T) {
	for _, c := range []struct{ path, source, want string }{
		{"a.md", "intro\n# 見出し\n```\n# no\n```\n## B\n", "[{1 1 } {2 5 見出し} {6 6 B}]"},
		{"a.go", "package a\n\nfunc F() {\n" + strings.Repeat("f()\n", 100) + "}\n\nfunc G() {}", "[{1 2 } {3 82 F} {83 105 F} {106 106 G}]"},
		{"a.txt", strings.Repeat(strings.Repeat("a\n", 29)+"\n", 2), "[{1 30 } {31 60 }]"},
	} {
		if got := fmt.Sprint(Parse(c.path, []byte(c.source)).Chunks); got != c.want {
			t.Errorf("%s: got %s, want %s", c.path, got, c.want)
		}
	}
}

func TestChunksCoverAnything(t *testing.T) {
	words := strings.Split("export |class |def |pub |fn |impl |use |const |from a import |f|*|(|)|{|}|,|:|=|;|\n|\n| |\"|# |\xff", "|")
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 60).Draw(t, "words"), "") + "\n"
		for _, name := range []string{"a.go", "a.py", "a.ts", "a.rs", "A.java", "a.md"} {
			done := 0
			for _, c := range Parse(name, []byte(source)).Chunks {
				if c.Line != done+1 || c.End < c.Line {
					t.Fatalf("%s: %v follows line %d", name, c, done)
				}
				done = c.End
			}
			if done != strings.Count(source, "\n") {
				t.Fatalf("%s: the chunks end at line %d", name, done)
			}
		}
	})
}

func TestResolver(t *testing.T) {
	resolve := Resolver(strings.Fields(`s/go.mod s/p/a.go s/p/a_test.go w/x.ts w/d/index.tsx src/k/__init__.py src/k/m.py
		my-c/src/lib.rs my-c/src/a/mod.rs my-c/src/a/b.rs j/com/x/A.java j/com/x/B.java`),
		func(string) ([]byte, error) { return []byte("module e.io/s\r\n"), nil })
	for _, c := range [][3]string{
		{"s/m.go", "e.io/s/p", "s/p/a.go"},
		{"s/m.go", "fmt", ""},
		{"w/a.ts", "./x.js", "w/x.ts"},
		{"w/a.ts", "./d", "w/d/index.tsx"},
		{"w/a.ts", "x", ""},
		{"t/t.py", "k.m.f", "src/k/m.py"},
		{"src/k/n.py", ".m", "src/k/m.py"},
		{"src/k/n.py", ".name", "src/k/__init__.py"},
		{"src/k/n.py", "m", ""},
		{"my-c/src/lib.rs", "self::a", "my-c/src/a/mod.rs"},
		{"my-c/src/a/mod.rs", "crate::a::b::T", "my-c/src/a/b.rs"},
		{"my-c/src/a/b.rs", "super::T", "my-c/src/a/mod.rs"},
		{"o.rs", "my_c::T", "my-c/src/lib.rs"},
		{"o.rs", "std::io", ""},
		{"C.java", "com.x.A.Inner", "j/com/x/A.java"},
		{"C.java", "com.x.*", "j/com/x/A.java j/com/x/B.java"},
		{"C.java", "com.x.Missing", ""},
	} {
		if got := strings.Join(resolve(c[0], c[1]), " "); got != c[2] {
			t.Errorf("%s imports %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
