package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

const unreadable = "<unreadable>"

type tree map[string]string

func (t tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

func (t tree) Read(path string) ([]byte, error) {
	content, ok := t[path]
	if !ok {
		panic("read outside the source: " + path)
	}
	if content == unreadable {
		return nil, errors.New("broken link")
	}
	return []byte(content), nil
}

func sources(rules []Rule) string {
	var names []string
	for _, r := range rules {
		names = append(names, r.Source)
	}
	return strings.Join(names, " ")
}

func TestDialects(t *testing.T) {
	const kiro, claude = ".kiro/steering/sub/a.md", ".claude/rules/a.md"
	const cursor, copilot = ".cursor/rules/a.mdc", ".github/instructions/x/a.instructions.md"
	for _, c := range []struct{ path, head, want string }{
		{"AGENTS.md", "", "always"},
		{".claude/CLAUDE.md", "", "always"},
		{"Server/Claude.MD", "", "paths Server/**"},
		{".github/copilot-instructions.md", "applyTo: a", "always"},
		{kiro, "", "always"},
		{kiro, "description: d\ntags:\n  - a", "always"},
		{kiro, "inclusion: 'manual' # by hand", "manual"},
		{kiro, "inclusion: auto\nname: n", "auto"},
		{kiro, "inclusion: always\nfileMatchPattern: a", "always"},
		{kiro, "inclusion: fileMatch\nfileMatchPattern: \"a/**, *.{b,{c,d}}\"", "paths a/**|*.{b,{c,d}}"},
		{kiro, "Inclusion：　FileMatch\nfile_match_pattern:　*.a、*.b", "paths *.a|*.b"},
		{kiro, "inclusion: fileMatch\nfileMatchPattern:\n  [\n    'a', # one\n    \"b,c\",\n  ]\nname: n", "paths a|b|c"},
		{claude, "description: d", "always"},
		{claude, "paths:\n- \"**/*.go\"\n# note\n- {a,b}/*", "paths **/*.go|{a,b}/*"},
		{claude, "  paths: >-\n    a,\n    b", "paths a|b"},
		{claude, "meta:\n  paths: a", "always"},
		{cursor, "globs: *.ts\nalwaysApply: True", "always"},
		{cursor, "description: It's: broken\nglobs: *.ts,**/x\nalwaysApply: false", "paths *.ts|**/x"},
		{cursor, `globs: "a", "b"`, "paths a|b"},
		{cursor, "globs: [*.c, *.[ch]]", "paths *.c|*.[ch]"},
		{cursor, "globs: [Mm]ain.[ch]", "paths [Mm]ain.[ch]"},
		{cursor, "globs: **/*.c#, x", "paths **/*.c#|x"},
		{cursor, "description: |\n  When: testing\nglobs: []", "auto"},
		{cursor, "description: \"\"\nglobs: null", "manual"},
		{cursor, "", "manual"},
		{"web/" + cursor, "globs: src/**", "paths src/**"},
		{copilot, `applyTo: "**"`, "paths **"},
		{copilot, "description: d\napplyTo: ''", "auto"},
		{copilot, "", "manual"},
	} {
		clean := "Body.\n"
		if c.head != "" {
			clean = "---\n" + c.head + "\n---\n" + clean
		}
		for _, content := range []string{clean, "\ufeff\r\n" + strings.ReplaceAll(clean, "\n", " \r\n")} {
			set := Load(tree{c.path: content})
			if len(set.Rules) != 1 || len(set.Warnings) > 0 {
				t.Fatalf("%s %q: %+v", c.path, content, set)
			}
			r := set.Rules[0]
			if got := strings.TrimSpace(r.Mode + " " + strings.Join(r.Globs, "|")); got != c.want || r.Text != "Body." || r.Globs == nil {
				t.Errorf("%s %q: %q with text %q, want %q", c.path, content, got, r.Text, c.want)
			}
		}
	}
}

func TestHorizontalRulesAreNotFrontMatter(t *testing.T) {
	for _, content := range []string{"---\nNever log tokens.\n---\nBe brief.", "---\nNote: never closed"} {
		if got := Load(tree{"AGENTS.md": content}).Rules[0].Text; got != content {
			t.Errorf("text = %q, want %q", got, content)
		}
	}
}

func TestGlobs(t *testing.T) {
	for _, c := range []struct{ globs, yes, no string }{
		{"*.cs", "a.cs x/y/a.cs ./a.cs", "a.css"},
		{"server/**", "server/a server/x/a", "web/server/a servers/a"},
		{"/Makefile", "Makefile", "x/Makefile"},
		{"./src/*.go", "src/a.go", "src/x/a.go"},
		{"docs/", "docs/a x/docs/y/a", "docs.md"},
		{"src/**.ts", "src/a.ts src/x/a.ts", "a.ts"},
		{"{*.md,docs/**}", "x/a.md docs/a", "x/docs/a"},
		{"**/*.{ts, tsx}", "a.ts x/a.tsx", "a.t"},
		{"app/[id]/*", "app/[id]/a", "app/x/a"},
		{`src\**\*.cs`, "src/x/a.cs", "a.cs"},
		{"*.go|!*_test.go", "x/a.go", "x/a_test.go"},
		{"!docs/**", "a.go", "docs/a"},
	} {
		r := Rule{Mode: Paths, Globs: strings.Split(c.globs, "|")}
		for want, paths := range map[bool]string{true: c.yes, false: c.no} {
			for path := range strings.FieldsSeq(paths) {
				if r.Covers(path) != want {
					t.Errorf("%s covers %s: want %v", c.globs, path, want)
				}
			}
		}
	}
}

func TestFor(t *testing.T) {
	set := Load(tree{
		"AGENTS.md":                  "Root.",
		"CLAUDE.md":                  "@AGENTS.md\n",
		".kiro/steering/empty.md":    "",
		".kiro/steering/hand.md":     "---\ninclusion: manual\n---\nManual.",
		".cursor/rules/py.mdc":       "---\nglobs: *.py\n---\nPython.",
		"api/AGENTS.md":              "API.",
		"api/[V1]/AGENTS.md":         "Version.",
		"web/.cursor/rules/all.mdc":  "---\nalwaysApply: true\n---\nWeb.",
		"web/.cursor/rules/src.mdc":  "---\nglobs: src/**\n---\nSource.",
		"web/node_modules/AGENTS.md": "Theirs.",
		"vendor/.claude/rules/a.md":  "Theirs too.",
	})
	for paths, want := range map[string]string{
		"":                         "AGENTS.md",
		"src/a.ts vendor/a api.go": "AGENTS.md",
		"api/[V1]/a.py":            "AGENTS.md .cursor/rules/py.mdc api/AGENTS.md api/[V1]/AGENTS.md",
		"api/V/a.go":               "AGENTS.md api/AGENTS.md",
		"web/node_modules/a":       "AGENTS.md web/.cursor/rules/all.mdc",
		"web/src/a.ts":             "AGENTS.md web/.cursor/rules/all.mdc web/.cursor/rules/src.mdc",
	} {
		if got := sources(set.For(strings.Fields(paths))); got != want {
			t.Errorf("For(%s) = %s, want %s", paths, got, want)
		}
	}
}

func TestIncludes(t *testing.T) {
	files := tree{
		"docs/a.md": "---\ntitle: t\n---\nA\n@b.md", "docs/b.md": "B\n@a.md", "docs/日本語.md": "J",
		".kiro/steering/near.txt": "near", "api.yaml": "1\n2 @docs/b.md\n3\n4\n",
		"big.md": strings.Repeat("x", maxText), "broken.md": unreadable,
	}
	for i := range 7 {
		files[fmt.Sprintf("%d.md", i)] = fmt.Sprintf("%d\n@%d.md", i, i+1)
	}
	const fence = "```"
	for _, c := range []struct{ body, want, warning string }{
		{body: "@docs/a.md", want: "A\nB\n@a.md"},
		{body: "See @Docs/日本語.MD.\nNext", want: "See @Docs/日本語.MD.\n\nJ\n\nNext"},
		{body: "#[[file:api.yaml:2-3]]", want: "`api.yaml`:\n" + fence + "\n2 @docs/b.md\n3\n" + fence},
		{body: "#[[file:near.txt]]", want: "`.kiro/steering/near.txt`:\n" + fence + "\nnear\n" + fence},
		{body: "#[[file:../../docs/日本語.md]]", want: "J"},
		{body: "`see @docs/a.md` me@docs/a.md @types/node\n~~~\n@docs/a.md\n~~~"},
		{body: "#[[file:../../../docs/a.md]]", warning: "no such file"},
		{body: "@~/.claude/mine.md", warning: "no such file"},
		{body: "#[[file:/etc/passwd]]", warning: "no such file"},
		{body: "#[[file:api.yaml:9-12]]", warning: "no such lines"},
		{body: "@broken.md", warning: "broken link"},
		{body: "@big.md", warning: "over 128 KB"},
		{body: "@0.md", want: "0\n1\n2\n3\n4\n@5.md", warning: "more than 5 deep"},
	} {
		files[".kiro/steering/r.md"] = c.body
		if c.want == "" {
			c.want = c.body
		}
		set := Load(files)
		warnings := strings.Join(set.Warnings, "\n")
		if got := set.Rules[0].Text; got != c.want || !strings.Contains(warnings, c.warning) || (c.warning == "") != (warnings == "") {
			t.Errorf("%q: text %q, warnings %q; want %q, %q", c.body, got, warnings, c.want, c.warning)
		}
	}
}

func TestBadFilesWarn(t *testing.T) {
	for content, want := range map[string]string{
		unreadable:                                               "broken link",
		"\x83\x8b\x81\x5b\x83\x8b":                               "left out",
		strings.Repeat("x", maxText+1):                           "over 128 KB",
		"---\ninclusion: fileMatch\n---":                         "add a fileMatchPattern",
		"---\ninclusion: often\n---":                             "unknown inclusion",
		"---\ninclusion: fileMatch\nfileMatchPattern: *.{a\n---": "close its braces",
		"---\ninclusion: fileMatch\nfileMatchPattern: " + strings.Repeat("{a,b}", 40) + "\n---": "alternatives",
	} {
		set := Load(tree{".kiro/steering/a.md": content, "AGENTS.md": "Fine."})
		if len(set.Warnings) != 1 || !strings.HasPrefix(set.Warnings[0], ".kiro/steering/a.md: ") || !strings.Contains(set.Warnings[0], want) {
			t.Errorf("%.40q: warnings %q, want %q", content, set.Warnings, want)
		}
		if got := sources(set.For([]string{"a"})); got != "AGENTS.md" {
			t.Errorf("%.40q: rules %s", content, got)
		}
	}
}

func TestAnyContentLoads(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"---\n", "\n", "\r\n", " ", "　", "globs:", "description：", "- ", "[", "]", "{", "}", ",", "、", `"`, "'", `\`, "!", "*", "/",
		"a", "#", "`", "```", "@", "#[[file:", "]]", "a.md", "../", ":0-2", ":3", "\x1b[1m",
	})
	content := rapid.Map(rapid.SliceOfN(piece, 0, 40), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		rule := "---\nglobs:" + content.Draw(t, "head") + "\n---\n" + content.Draw(t, "body")
		set := Load(tree{".cursor/rules/a.mdc": rule, "a.md": content.Draw(t, "included")})
		r := set.Rules[0]
		if (r.Mode == Paths) != (len(r.Globs) > 0) || slices.Contains(r.Globs, "") || !utf8.ValidString(r.Text) {
			t.Fatalf("%+v", r)
		}
		if sent := len(set.For([]string{"a/a.md"})) == 1; sent != (r.Covers("a/a.md") && r.Text != "") {
			t.Fatalf("For and Covers disagree on %+v", r)
		}
	})
}

func BenchmarkLargeTree(b *testing.B) {
	files := tree{"CLAUDE.md": "Ask @someone."}
	for i := range 20000 {
		files[fmt.Sprintf("pkg/p%d/file%d.md", i%200, i)] = ""
		files[fmt.Sprintf("pkg/p%d/AGENTS.md", i%200)] = fmt.Sprint("Rule ", i)
	}
	for b.Loop() {
		Load(files)
	}
}
