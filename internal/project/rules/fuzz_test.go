package rules

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// everyDialect serves the same content as a rule file of each kind.
type everyDialect []byte

func (everyDialect) Paths() []string {
	return []string{".claude/rules/a.md", ".cursor/rules/a.mdc", ".github/instructions/a.instructions.md", ".kiro/steering/a.md", "AGENTS.md", "CLAUDE.md"}
}

func (d everyDialect) Read(string) ([]byte, error) { return d, nil }

func FuzzLoad(f *testing.F) {
	f.Add([]byte("---\nglobs: *.{ts,tsx}, !a/**\nalwaysApply: false\napplyTo: '**'\n---\nUse types. @AGENTS.md\n"))
	f.Add([]byte("\ufeff---\r\ninclusion: fileMatch\r\nfileMatchPattern: [\"src/[a\"]\r\npaths:\r\n  - a/\r\n---\r\n#[[file:CLAUDE.md:1-2]]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		set := Load(everyDialect(data))
		for _, r := range set.Rules {
			if r.Globs == nil || r.Mode != Paths && len(r.Globs) > 0 || !utf8.ValidString(r.Text) {
				t.Fatalf("malformed rule: %+v", r)
			}
		}
		for _, r := range set.For([]string{"src/a.ts"}) {
			if !r.Covers("src/a.ts") {
				t.Fatalf("%s was chosen for a file that it does not cover", r.Source)
			}
		}
	})
}

func FuzzOpenSpec(f *testing.F) {
	f.Add("context: &c |\n  A shop.\nrules:\n  design: [Be brief, *c]\n")
	f.Fuzz(func(t *testing.T, source string) {
		if got, err := openSpecRules(source); got != strings.TrimSpace(got) || err != nil && got != "" {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
