package reviewers

import (
	"flag"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests; -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type tree map[string]string

func (t tree) Paths() []string                  { return slices.Sorted(maps.Keys(t)) }
func (t tree) Read(path string) ([]byte, error) { return []byte(t[path]), nil }

func loadOne(t *testing.T, name string, files tree) Reviewer {
	t.Helper()
	panel, err := Load([]string{name}, files)
	if err != nil {
		t.Fatal(err)
	}
	return panel[0]
}

func TestPrecedence(t *testing.T) {
	base := tree{".aes/reviewers/ux.md": "base", ".aes/reviewers/style.md": "---\npasses: 2\n---", ".kiro/agents/docs.md": "kiro", ".kiro/agents/k.md": "base", ".kiro/agents/broken.json": "{"}
	head := tree{".aes/reviewers/ux.md": "head", ".aes/reviewers/rules.md": "head", ".aes/reviewers/k.md": "head", ".aes/reviewers/new.md": "head"}
	panel, err := Load([]string{"ux", "rules", " UX", "docs", "style", "k", "new"}, base, head)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range panel {
		got = append(got, r.Concern)
	}
	if want := []string{"base", builtinConcern("rules"), builtinConcern("docs"), builtinConcern("style"), "base", "head"}; !slices.Equal(got, want) {
		t.Errorf("concerns = %q, want %q", got, want)
	}
	_, err = Load([]string{"../x"})
	if err == nil || !strings.Contains(err.Error(), "design, docs, performance, root-cause, rules, security, style, ux") {
		t.Errorf("an unknown name gives %v", err)
	}
}

func TestFrontMatter(t *testing.T) {
	got := loadOne(t, "db", tree{".aes/reviewers/db.md": "\ufeff---\r\nPaths: *.sql, db/\r\nread: [b.md, '*.md', '!c.md']\r\nhide:\r\n  - notes/**\r\nagent: Codex\r\nmodel: M-1\r\nchecks: yes\r\npasses：　２\r\n---\r\nLook.\r\n"})
	want := Reviewer{
		Name: "db", Concern: "Look.", Paths: []string{"*.sql", "db/"}, Read: []string{"b.md", "*.md", "!c.md"},
		Hide: []string{"notes/**"}, Provider: "codex", Model: "M-1", Checks: true, Passes: 2,
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	if !got.Covers("x/a.sql") || got.Covers("a.go") || !(Reviewer{}).Covers("a.go") {
		t.Error("Covers does not follow paths")
	}
	if first := got.ReadFirst([]string{"a.md", "b.md", "c.md", "notes/n.md"}); !slices.Equal(first, []string{"b.md", "a.md"}) {
		t.Errorf("ReadFirst = %q", first)
	}
	var many []string
	for i := range 100 {
		many = append(many, fmt.Sprint(i, ".md"))
	}
	if n := len(got.ReadFirst(many)); n != maxReadFirst {
		t.Errorf("ReadFirst gives %d files", n)
	}
}

func TestMistakesNameFileAndKey(t *testing.T) {
	const own, kiro = ".aes/reviewers/x.md", ".kiro/agents/x.json"
	for _, c := range []struct{ file, content, want string }{
		{own, "---\nhidden: a\n---\nx", "hidden: unknown key"},
		{own, "---\npasses: 6\n---\nx", "passes: "},
		{own, "---\nchecks: maybe\n---\nx", "checks: "},
		{own, "---\nagent: ./run.sh\n---\nx", "agent: "},
		{own, "---\nmodel: --flag\n---\nx", "model: "},
		{own, "---\nhide: [a, b\n---\nx", "hide: "},
		{own, "---\nhide: a\nx", "cannot read the front matter"},
		{own, "", "it has no concern"},
		{own, strings.Repeat("x", maxFile+1), "it is over 128 KB"},
		{kiro, "{", "cannot read it"},
		{kiro, `{"prompt": "file://../../../x.md"}`, "prompt: the repository has no file"},
		{kiro, `{"prompt": "x", "permissions": [{"capability": "fs_read", "effect": "deny", "match": "{a"}]}`, "permissions: "},
	} {
		if _, err := Load([]string{"x"}, tree{c.file: c.content}); err == nil || !strings.HasPrefix(err.Error(), c.file+": "+c.want) {
			t.Errorf("%.40q gives %v, want %q", c.content, err, c.want)
		}
	}
}

func TestKiroAgents(t *testing.T) {
	files := tree{
		".kiro/prompts/p.md": "Look.",
		".kiro/agents/a.json": `{"name": "strict", "prompt": "file://../prompts/p.md", "model": "m", "tools": ["write"],
			"resources": ["file://README.md", "file://~/x.md", "file:///etc/x.md", {"source": "file://docs", "include": ["**/*.md"]}],
			"toolsSettings": {"fs_read": {"deniedPaths": ["*.key"]}},
			"permissions": {"rules": [{"capability": "fs_write", "effect": "deny"},
				{"capability": "fs_read", "effect": "deny", "match": ["docs/**", "/etc/**"], "exclude": ["docs/open/**"]}]}}`,
		".kiro/agents/b.md": `---
description: Use when: reviewing
resources:
- file://README.md
- skill://docs/**/*.md
permissions:
  - {capability: fs_read, effect: allow}
  - {capability: fs_read, effect: deny, match: "*.key"}
  - capability: fs_read
    effect: deny
    match: [docs/**]
    exclude: [docs/open/**]
---
Look.`,
	}
	paths := []string{"README.md", "docs/a.md", "docs/open/a.key", "docs/open/a.md", "etc/x.md", "web/README.md"}
	for _, name := range []string{"a", "strict", "b"} {
		r := loadOne(t, name, files)
		hidden := slices.DeleteFunc(slices.Clone(paths), func(p string) bool { return !r.Hides(p) })
		got := fmt.Sprintln(r.Concern+r.Model, r.Passes, r.ReadFirst(paths), hidden)
		if want := "Look. 1 [README.md docs/open/a.md] [docs/a.md docs/open/a.key]\n"; got != want {
			t.Errorf("%s: got %s want %s", name, got, want)
		}
	}
}

func TestCriteria(t *testing.T) {
	got := Criteria(tree{".kiro/steering/criteria.md": "- Tests (weight 5)", ".aes/criteria.md": `# Criteria
1. No booking is
   ever lost (weight 3)
- **Safety**: Owners only (Weight: 2.5)
- clarity (weight 0)
- simplicity: Small
<!-- - hidden -->
~~~
- example
~~~
１．予約を失わない（重み　３）
・速い

Prose.`})
	defaults := defaultCriteria()
	want := []Criterion{
		defaults[0],
		{"safety", "Owners only", 2.5},
		{"tests", defaults[2].Text, 5},
		{"simplicity", "Small", 1},
		{"no-booking-is-ever-lost", "No booking is ever lost", 3},
		{"criterion-1", "予約を失わない", 3},
		{"criterion-2", "速い", 1},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestAnyCriteriaGiveDistinctKeys(t *testing.T) {
	key := regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)
	pieces := rapid.SampledFrom([]string{"\n- ", "\n1. ", "\n", "  ", "　", ":", "：", "tests", "criterion-1", "予約", "(weight 0)", "(重み 2)", "**", "```", strings.Repeat("a", 30)})
	rapid.Check(t, func(t *rapid.T) {
		seen := map[string]bool{}
		for _, c := range Criteria(tree{".aes/criteria.md": strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")}) {
			if seen[c.Name] || !key.MatchString(c.Name) || c.Weight <= 0 || c.Text == "" {
				t.Fatalf("bad or repeated criterion %+v", c)
			}
			seen[c.Name] = true
		}
	})
}
