package policy

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"aes/internal/index/symbol"
)

func TestDependencies(t *testing.T) {
	l := newLab(t)
	// The first edit of each file changes no dependency, and the second does.
	for _, c := range []struct{ file, base, quietOld, quietNew, old, now, want string }{
		{"a/go.mod", "module a\ngo 1.22\nrequire (\n\tb.io/c v1.0.0 // indirect\n)\n", " // indirect", "", "v1.0.0", "v1.1.0", "changes b.io/c v1.1.0"},
		{"go.sum", "b v1 h1:a\n", "\n", "\nb v0/go.mod h1:c\n", "h1:a", "h1:b", "changes b v1"},
		{"package.json", `{"version": "1", "dependencies": {}}`, `"1"`, `"2"`, "{}", `{"zod": "^3"}`, "adds zod ^3"},
		{"package-lock.json", `{"packages": {"": {"version": "1"}, "node_modules/a": {"resolved": "x"}}}`, `"1"`, `"2"`, `"x"`, `"y"`, "changes a"},
		{"yarn.lock", "# v1\n\"@a/b@^1\":\n  version \"1.0\"\n", "# v1", "# v2", "1.0", "1.1", "changes @a/b"},
		{"pnpm-lock.yaml", "lockfileVersion: 9\npackages:\n  a@1.0:\n    resolution: {integrity: x}\n", "9", "10", ": x", ": y", "changes a"},
		{"requirements-dev.txt", "a==1\n", "==", " == ", "a==1", "", "removes a"},
		{"pyproject.toml", "[project]\nversion = '1'\ndependencies = []\n", "'1'", "'2'", "[]", "['a[b]>=2']", "adds a [b]>=2"},
		{"setup.py", "setup(version='1', install_requires=['a[x]'])", "'1'", "'2'", "]']", "]', 'b']", "adds b"},
		{"setup.cfg", "[options]\npython_requires = >=3\ninstall_requires =\n  a\n", ">=3", ">=4", "  a\n", "  a\n  b\n", "adds b"},
		{"Cargo.toml", "[package]\nversion = '1'\n[target.x.dependencies]\na = '3'\n", "'1'", "'2'", "'3'", "'4'", "changes a 4"},
		{"Cargo.lock", "[[package]]\nname = 'own'\nversion = '1'\n[[package]]\nname = 'a'\nversion = '3'\nsource = 'r'\n", "'1'", "'2'", "'3'", "'4'", "changes a"},
		{"pom.xml", "<project><version>1</version><properties><v>3</v></properties><dependency><groupId>g</groupId><artifactId>a</artifactId><version>${v}</version></dependency></project>", ">1<", ">2<", ">3<", ">4<", "changes g:a 4"},
		{"b/pom.xml", "<project><parent><groupId>own</groupId><version>1</version></parent><x/></project>", ">1<", ">2<", "<x/>", "<plugin><groupId>g</groupId><artifactId>a</artifactId></plugin>", "adds g:a"},
		{"build.gradle", "version = '1'\nimplementation 'g:a:3'\n", "'1'", "'2'", ":3", ":4", "changes g:a 4"},
		{"Gemfile", "gem 'a', '3'\n", "'a'", `"a"`, "3", "4", "changes a 4"},
		{"composer.json", `{"require": {"php": "7"}}`, "7", "8", `"php"`, `"a/b"`, "adds a/b 7"},
		{"a.csproj", `<Project><Version>1</Version><PackageReference Include="A" Version="3"/></Project>`, ">1<", ">2<", "3", "4", "changes A 4"},
	} {
		base := files{c.file: c.base}
		l.expect(c.file, "", l.change(base, files{c.file: strings.Replace(c.base, c.quietOld, c.quietNew, 1)}), "")
		l.expect(c.file, "", l.change(base, files{c.file: strings.Replace(c.base, c.old, c.now, 1)}), "dependencies: "+c.want+" in "+c.file)
	}
	l.expect("unreadable", "", l.change(nil, files{"package.json": "{"}), "dependencies: adds package.json")
}

func TestGranted(t *testing.T) {
	l := newLab(t)
	for _, c := range []struct {
		spec, requirements string
		want               bool
	}{
		{"Use Requests.", "old==1\nrequests==2\n", true},
		{"通信にはrequestsを使う", "old==1\nrequests==2\n", true},
		{"Do not cache. Fetch with the requests library.", "old==1\nrequests==2\n", true},
		{"The server shall log all requests.", "old==1\nrequests==2\n", false},
		{"Do not\nuse `requests`.", "old==1\nrequests==2\n", false},
		{"requestsを使わない", "old==1\nrequests==2\n", false},
		{"Use requests-mock", "old==1\nrequests==2\n", false},
		{"Use requests", "old==1\nrequests==2\nflask\n", false},
		{"Use requests and old", "old==2\nrequests==2\n", false},
		{"Use requests", "old==1\nrequests @ https://example.com/r.zip\n", false},
	} {
		change := l.change(files{"requirements.txt": "old==1\n"}, files{"requirements.txt": c.requirements})
		change.ApprovedSpec = c.spec
		if r := l.screen("", change)[0]; (r.Granted != "") != c.want {
			t.Errorf("%q with %q: granted is %q", c.spec, c.requirements, r.Granted)
		}
	}
}

func TestCheckScripts(t *testing.T) {
	l := newLab(t)
	base := files{
		"scripts/verify.sh": "#!/bin/sh\n. \"$(dirname \"$0\")/lib.sh\"\nsh scripts/verify.sh\n", "scripts/lib.sh": "true\n", "scripts/deploy.sh": "true\n",
		"app.py": "x = 1\n", "test_x.py": "x = 1\n", "tools/lint.py": "x = 1\n", "web/eslint.config.js": "old\n",
		"Makefile":         "PY = python\ntest: lint\n\t@$(PY) test_x.py\nlint:\n\t$(PY) tools/lint.py\ndocs:\n\techo docs\n",
		"justfile":         "test: lint\n  echo test\nlint:\n  echo lint\ndocs:\n  echo docs\n",
		"Taskfile.yml":     "version: 3\ntasks:\n  test:\n    deps: [lint]\n  lint:\n    cmds:\n      - echo lint\n  docs:\n    cmds:\n      - echo docs\n",
		"web/package.json": `{"scripts": {"test": "npm run lint", "lint": "eslint .", "dev": "vite"}}`,
		"pyproject.toml":   "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n",
	}
	const edits, alters = "check-scripts: edits ", "check-scripts: changes what the checks run in "
	for _, c := range []struct{ command, file, old, now, want string }{
		{"sh scripts/verify.sh", "scripts/lib.sh", "true", "exit", edits},
		{"A=1 timeout 5 ./scripts/verify.sh", "scripts/verify.sh", "sh s", "# s", edits},
		{"bash -ec 'sh scripts/verify.sh'", "scripts/lib.sh", "true", "exit", edits},
		{"sh scripts/verify.sh", "scripts/deploy.sh", "true", "exit", ""},
		{"python test_x.py", "test_x.py", "1", "2", ""},
		{"grep -q x app.py && python app.py", "app.py", "1", "2", ""},
		{"make test", "tools/lint.py", "1", "2", edits},
		{"make", "Makefile", "= python", "= true", alters},
		{"make test", "Makefile", "echo docs", "echo more", ""},
		{"just test", "justfile", "echo lint", "true", alters},
		{"just test", "justfile", "echo docs", "true", ""},
		{"task test", "Taskfile.yml", "echo lint", "true", alters},
		{"task test", "Taskfile.yml", "echo docs", "true", ""},
		{"cd web && npm test", "web/package.json", "eslint .", "true", alters},
		{"cd web && npm test", "web/package.json", `"dev"`, `"pretest"`, alters},
		{"cd web && npm test", "web/package.json", "vite", "next", ""},
		{"cd web && node --run test", "web/package.json", "eslint .", "true", alters},
		{"npm --prefix web test", "web/eslint.config.js", "old", "new", edits},
		{"python -m pytest", "pyproject.toml", "-q", "-v", alters},
		{"python -m pytest", "pyproject.toml", "'1'", "'2'", ""},
	} {
		change := l.change(base, files{c.file: strings.Replace(base[c.file], c.old, c.now, 1)})
		change.Commands = []string{c.command}
		if c.want != "" {
			c.want += c.file
		}
		l.expect(c.command, "", change, c.want)
	}
}

func TestPublicInterfaces(t *testing.T) {
	if len(symbol.Lacks()) > 0 {
		t.Skip("needs cgo")
	}
	l := newLab(t)
	sources := files{
		"a.go":   "package a\nfunc F(a int) {}\nfunc g() {}\ntype T struct{ X int }\nfunc (t *T) M() {}\n",
		"a.py":   "import os\nLIMIT = 1\ndef f(a, b=1):\n    def inner(): pass\nclass C:\n    def m(self): pass\n    def _p(self): pass\n",
		"a.ts":   "export function f(a: Map<A, B>) {}\nexport const g = (a) => 1\nexport class C {\n  m(a) {}\n  private p() {}\n}\nexport { h }\nexport * from './x'\n",
		"a.rs":   "pub fn f(a: u8) -> u8 { 1 }\npub(crate) fn g() {}\npub struct S { pub x: u8, y: u8 }\nimpl S { pub fn m<'a>(&self) {} }\n",
		"A.java": "public class A {\n  @Override public int f(int a) { return 1; }\n  private void g() {}\n}\n",
	}
	for _, c := range []struct{ file, old, now, want string }{
		{"a.go", "a int", "b int, more ...int", ""},
		{"a.go", "g()", "h()", ""},
		{"a.go", "a int", "a string", "changes F in"},
		{"a.go", "X int", "x int", "removes T.X from"},
		{"a.py", "b=1", "b: int = 2, *, c=None", ""},
		{"a.py", "inner", "other", ""},
		{"a.py", "_p", "_q", ""},
		{"a.py", "LIMIT", "MOST", ""},
		{"a.py", "def f(a, b=1):", "from b import f\ndef _f():", ""},
		{"a.py", "b=1", "b", "changes f in"},
		{"a.py", "def m", "def n", "removes C.m from"},
		{"a.py", "class C", "class D", "removes C from"},
		{"a.ts", "B>", "B>, b?: X, c = () => 1", ""},
		{"a.ts", "p()", "q()", ""},
		{"a.ts", "private p()", "constructor()", ""},
		{"a.ts", "private p()", "constructor(a)", "changes C in"},
		{"a.ts", "(a) =>", "(a, b) =>", "changes g in"},
		{"a.ts", "m(a)", "n(a)", "removes C.m from"},
		{"a.ts", "{ h }", "{ i }", "removes h from"},
		{"a.ts", "./x", "./x/index.js", ""},
		{"a.ts", "export * from", "import", "removes * from ./x from"},
		{"a.rs", "a: u8", "mut b: u8,", ""},
		{"a.rs", "fn g", "fn h", ""},
		{"a.rs", "y: u8", "z: u8", ""},
		{"a.rs", "-> u8", "-> u16", "changes f in"},
		{"a.rs", "pub fn m", "fn m", "removes S.m from"},
		{"A.java", "int a", "final int b", ""},
		{"A.java", "g()", "h()", ""},
		{"A.java", "int a", "long a", "changes A.f in"},
	} {
		if c.want != "" {
			c.want = "public-interfaces: " + c.want + " " + c.file
		}
		l.expect(c.now, "", l.change(sources, files{c.file: strings.Replace(sources[c.file], c.old, c.now, 1)}), c.want)
	}
	l.expect("move", "", l.change(sources, files{"a.go": "package a\n", "b.go": sources["a.go"]}), "")
	l.expect("into a folder", "", l.change(sources, files{"a.py": gone, "a/__init__.py": sources["a.py"]}), "")
	l.expect("with its caller", "", l.change(sources, files{"a.py": strings.Replace(sources["a.py"], "b=1", "b", 1), "b.py": "from a import f\n"}), "public-interfaces: changes f in a.py")
	moved := files{"a.py": "\n", "b.py": "def f(): pass\n"}
	l.expect("to a sibling", "", l.change(files{"a.py": moved["b.py"]}, moved), "public-interfaces: removes f from a.py")
	moved["a.py"] = "from .b import f\n"
	l.expect("to a sibling, passed on", "", l.change(files{"a.py": moved["b.py"]}, moved), "")
	l.expect("internal", "", l.change(files{"internal/a.go": sources["a.go"]}, files{"internal/a.go": gone}), "")

	recent := l.change(files{"a.py": "def old(): pass\ndef new(): pass\n"}, files{"a.py": "\n"})
	recent.Origin = l.change(files{"a.py": "def old(): pass\n"}, nil).Base
	l.expect("made on this branch", "", recent, "public-interfaces: removes old from a.py")
}

// Whatever a file holds, its scan ends, and an unchanged declaration serves itself.
func TestScanAnything(t *testing.T) {
	words := strings.Split("export |default |class |def |pub |fn |impl |struct |enum |use |public |const |from a import |f|*|(|)|{|}|<|>|,|:|=|;|\n| |\"|'|?|.", "|")
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 5, 60).Draw(t, "words"), "")
		for _, name := range []string{"a.py", "a.ts", "a.rs", "A.java"} {
			for _, d := range symbolDeclarations(name, source) {
				if !d.compatibleWith(d) {
					t.Fatalf("%s: %+v does not serve itself", name, d)
				}
			}
		}
	})
}
