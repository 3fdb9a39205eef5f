package reviewers

import (
	"strings"
	"testing"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/git"
)

func added(name, content string) git.FileDiff {
	hunk := &gitdiff.TextFragment{NewPosition: 1}
	for line := range strings.Lines(content) {
		hunk.Lines = append(hunk.Lines, gitdiff.Line{Op: gitdiff.OpAdd, Line: line})
		hunk.LinesAdded++
	}
	return git.FileDiff{Change: git.Change{Path: name}, Hunks: []*gitdiff.TextFragment{hunk}}
}

func TestChoose(t *testing.T) {
	const queryInLoop = "for id in ids:\n    if id:\n        db.execute(one, id)\n"
	for _, tc := range []struct{ list, path, content, want string }{
		{"auto", "book.py", "def count():\n    return 1\n", "rules"},
		{"auto", "server/auth.py", "", "rules security"},
		{"auto", "ui/LoginForm.tsx", "", "rules security"},
		{"auto", "authors.py", "# select one from these\n", "rules"},
		{"auto", "docs/auth.md", "eval(x)\n", "rules"},
		{"auto", "auth_test.go", "eval(x)\n", "rules"},
		{"auto", "a.py", `db.execute(f"SELECT * FROM t WHERE n = '{n}'")`, "rules security"},
		{"auto", "a.js", `db.query("select * from t where id=" + id)`, "rules security"},
		{"auto", "a.py", `db.execute("SELECT * FROM t WHERE n = %s", n)`, "rules"},
		{"auto", "a.py", "model.eval()\n", "rules"},
		{"auto", "a.py", queryInLoop, "rules performance"},
		{"auto", "a.py", "for id in ids:\n    keep(id)\ndb.execute(all)\n", "rules"},
		{"auto", "db/migrations/1.sql", "", "rules design"},
		{"auto", "a.go", strings.Repeat("x\n", largeChange), "rules design"},
		{"auto", "a.json", strings.Repeat("x\n", largeChange), "rules"},
		{"auto", "a.vue", strings.Repeat("x\n", largeInterface), "rules ux"},
		{"auto", "migrations/auth.py", queryInLoop, "rules security design"},
		{"auto,style", "auth.py", "", "rules style security"},
		{"auto,security", "auth.py", "", "rules security"},
		{"ux,style", "auth.py", "", "ux style"},
		{"ALL", "a.py", "", "rules design docs performance root-cause security style ux"},
	} {
		panel, err := Load(strings.Split(tc.list, ","))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, choice := range Choose(panel, []git.FileDiff{added(tc.path, tc.content)}) {
			got = append(got, choice.Name)
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s, for %s with %.60q: got %q, want %q", tc.list, tc.path, tc.content, got, tc.want)
		}
	}
}
