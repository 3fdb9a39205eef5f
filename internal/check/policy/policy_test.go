package policy

import (
	"strings"
	"testing"
)

func TestLoadErrors(t *testing.T) {
	for own, want := range map[string]string{
		"purpose: a\naprove: []":                                  `policy.yaml:2: unknown key "aprove"`,
		"approve:\n- {name: a, words: a, paths: ['{a']}":          `policy.yaml:2: approve: "{a" is not a valid glob`,
		"stop:\n- {name: a, words: a, added: '('}":                "policy.yaml:2: stop: added:",
		"stop: [{name: a, words: a, builtin: b}]":                 "no built-in matcher",
		"approve: [{name: Secrets, off: true}]":                   "always holds",
		"approve: [{name: aes-files, paths: []}]":                 "always holds",
		"approve: [{name: cl, off: true}]":                        "no such entry",
		"approve: [{name: a}]":                                    "has no words",
		"approve: [{name: ci}, {name: CI}]":                       "two entries",
		"proceed: [{name: a, words: a, exempts: [secrets]}]":      "nothing is exempt",
		"proceed: [{name: a, words: a, exempts: [ci]}]":           "needs both",
		"proceed: [{name: a, words: a, added: a, exempts: [cl]}]": "not an entry under approve",
		"escalation: {format: hello}":                             "{change}",
		strings.Repeat("#", 2<<20):                                "over the limit",
	} {
		if _, err := load(own); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", own, err, want)
		}
	}
}

func TestProjectPolicy(t *testing.T) {
	l := newLab(t)
	own := "\ufeff" + strings.ReplaceAll(`Proceed:
  - {name: docs-ci, words: Docs CI., paths: [docs.yml], exempts: [CI]}
  - {name: comments, words: Comments., added: '^#', exempts: [ci]}
approve:
  - {name: migrations, off: true}
  - {name: dependencies, words: Ask first.}
stop:
  - {name: drop, words: Dropping tables., paths: ["*.sql"], added: '(?i)drop table'}
escalation: {format: "{change} ({files})"}
`, "\n", "\r\n")
	l.expect("exempt and off", own, l.change(nil, files{".ci/docs.yml": "a", ".ci/b": "# b\n", "migrations/a.sql": "create table a"}), "")
	l.expect("not wholly exempt", own, l.change(nil, files{".ci/b": "# b\nexit\n"}), "ci: adds .ci/b")
	l.expect("reworded", own, l.change(nil, files{"requirements.txt": "a"}), "dependencies: adds a in requirements.txt")
	r := l.screen(own, l.change(nil, files{"a\x1b[2J.sql": "DROP TABLE a"}))[0]
	p, _ := load(own)
	if got := p.Format(r); r.Effect != Stop || got != "adds a.sql (a.sql)" {
		t.Errorf("got %s, %q", r.Effect, got)
	}
	if words := p.Summary(); !strings.Contains(words, "- Ask first.\n") || strings.Contains(words, "migration") {
		t.Errorf("the words are:\n%s", words)
	}
}
