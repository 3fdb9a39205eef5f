package review

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/testkit"
)

func TestConverge(t *testing.T) {
	earlier := []finding.Finding{{Title: "Leak", Path: "a.go", Line: 50, Quote: "open()", Blocking: true}, {Title: "Race", Path: "b.go", Line: 1, Blocking: true}}
	fix := []git.FileDiff{{Change: git.Change{Path: "a.go"}, Hunks: []*gitdiff.TextFragment{{NewPosition: 100, NewLines: 7}}}}
	for name, tc := range map[string]struct {
		found  finding.Finding
		blocks bool
	}{
		"in lines that passed":             {finding.Finding{Path: "a.go", Line: 5}, false},
		"in another file":                  {finding.Finding{Path: "c.go", Line: 100}, false},
		"just past the fix":                {finding.Finding{Path: "a.go", Line: 107}, false},
		"in the fix":                       {finding.Finding{Path: "a.go", Line: 106}, true},
		"removed from the fixed file":      {finding.Finding{Path: "a.go", Line: 5, Removed: true}, true},
		"near an earlier finding":          {finding.Finding{Path: "a.go", Line: 60}, true},
		"quoting an earlier finding":       {finding.Finding{Path: "a.go", Line: 5, Quote: "f := open()"}, true},
		"titled as an earlier finding":     {finding.Finding{Path: "c.go", Title: "leak"}, true},
		"in a file that was not yet fixed": {finding.Finding{Path: "b.go", Line: 90}, true},
		"grave":                            {finding.Finding{Path: "c.go", Kind: finding.DataLoss}, true},
		"critical":                         {finding.Finding{Path: "c.go", Severity: finding.Critical}, true},
		"an unmet requirement":             {finding.Finding{Path: "spec/requirements.md"}, true},
	} {
		tc.found.Blocking = true
		found := []finding.Finding{tc.found}
		limitNewBlockers(found, earlier, fix, "spec")
		if found[0].Blocking != tc.blocks {
			t.Errorf("%s: blocking is %t", name, found[0].Blocking)
		}
	}
	found := []finding.Finding{{Path: "c.go", Blocking: true}}
	limitNewBlockers(found, []finding.Finding{{Title: "Advice"}}, fix, "")
	if !found[0].Blocking {
		t.Error("a round that follows a pass lost a block")
	}
}

// twoTrees returns a repository with the trees of two sets of files.
func twoTrees(t *testing.T, before, after map[string][]byte) (repo *git.Repo, base, tree string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		testkit.Missing(t, "git")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir := t.TempDir()
	must(os.WriteFile(filepath.Join(dir, "start"), nil, 0o600))
	must(git.Init(t.Context(), dir, "start", map[string]string{"user.name": "test", "user.email": "test@example.com"}))
	repo, err := git.Open(t.Context(), dir)
	must(err)
	t.Cleanup(repo.Close)
	empty, err := repo.EmptyTree(t.Context())
	must(err)
	base, err = repo.Trees().OverlayFiles(t.Context(), empty, before)
	must(err)
	tree, err = repo.Trees().OverlayFiles(t.Context(), empty, after)
	must(err)
	return repo, base, tree
}

func TestProve(t *testing.T) {
	repo, base, tree := twoTrees(t,
		map[string][]byte{"src/a.go": []byte("one\nguard()\ntwice()\nfour\nfive\nsix\ntwice()\n")},
		map[string][]byte{"src/a.go": []byte("one\nfour\nfive\nsix\ntwice()\nnew()\nnew()\n")})
	files, err := repo.Diff(t.Context(), base, tree)
	if err != nil {
		t.Fatal(err)
	}
	proof := evidence{before: repo.Tree(base), after: repo.Tree(tree), files: files, workspace: "/copy", mask: strings.NewReplacer()}
	for _, tc := range []struct {
		path  string
		line  lineNumber
		quote string
		want  string
	}{
		{"src/a.go", 40, "five", "src/a.go:3"},
		{"`b/src/a.go:2-4`", 0, "+ five", "src/a.go:3"},
		{"/copy/src/a.go#L7", 0, "new()", "src/a.go:7"},
		{`.\src\a.go`, 1, "new()", "src/a.go:6 ambiguous"},
		{"src/a.go", 2, "guard()", "src/a.go:2 removed"},
		{".aes-before/src/a.go", 2, "guard()", "src/a.go:2 removed"},
		{"src/a.go", 3, "twice()", "src/a.go:3 removed"},
		{"src/a.go", 5, "twice()", "src/a.go:5"},
		{"src/a.go", 3, "five[2000 characters of encoded data, not shown])", "src/a.go:3"},
		{"src/a.go", 3, "invented()", "src/a.go:3 unproved"},
		{"src/b.go", 3, "five", "src/b.go:3 unproved"},
	} {
		f := claim{Path: tc.path, Line: tc.line, Quote: tc.quote}.finding("rules")
		proof.prove(&f)
		words := []string{f.Place()}
		for word, applies := range map[string]bool{" removed": f.Removed, " ambiguous": f.Ambiguous, " unproved": !f.Proved} {
			if applies {
				words = append(words, word)
			}
		}
		got := strings.Join(words, "")
		if got != tc.want {
			t.Errorf("%+v: got %s", tc, got)
		}
	}
}

func TestRulings(t *testing.T) {
	refuted := func(id string) verdictOn { return verdictOn{ID: id, Verdict: " Refuted"} }
	same := func(id, other string) verdictOn { return verdictOn{ID: id, Verdict: "upheld", SameAs: other} }
	for name, tc := range map[string]struct {
		verdicts []verdictOn
		want     string // each finding's reviewers, with "-" if it no longer blocks
	}{
		"no verdict":          {nil, "a b c"},
		"in doubt":            {[]verdictOn{{ID: "a", Verdict: "unknown"}}, "a b c"},
		"refuted":             {[]verdictOn{refuted("`A`")}, "a- b c"},
		"of two minds":        {[]verdictOn{refuted("a"), {ID: "a", Verdict: "upheld"}}, "a b c"},
		"an unknown id":       {[]verdictOn{refuted("z"), same("a", "z")}, "a b c"},
		"a repeat":            {[]verdictOn{same("c", "a")}, "ac b"},
		"a chain":             {[]verdictOn{same("a", "b"), same("b", "c")}, "abc"},
		"a circle":            {[]verdictOn{same("a", "b"), same("b", "a"), same("c", "c")}, "ab c"},
		"same as a false one": {[]verdictOn{refuted("a"), same("b", "a")}, "a- b c"},
	} {
		var findings []finding.Finding
		rulings := map[string]ruling{}
		for _, id := range []string{"a", "b", "c"} {
			findings = append(findings, finding.Finding{ID: id, Blocking: true, Reports: []finding.Report{{Reviewer: id}}})
			rulings[id] = rulingOn(id, tc.verdicts)
		}
		demoteRefuted(findings, rulings)
		var got []string
		for _, f := range joinRepeats(findings, rulings) {
			var word strings.Builder
			for _, report := range f.Reports {
				word.WriteString(report.Reviewer)
			}
			if !f.Blocking {
				word.WriteString("-")
			}
			got = append(got, word.String())
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestJoinedFindingKeepsTheProbe(t *testing.T) {
	findings := []finding.Finding{{ID: "a", Blocking: true}, {ID: "b", Blocking: true, Reproduction: finding.Reproduction{Reproduced: true}}}
	joined := joinRepeats(findings, map[string]ruling{"b": {sameAs: "a"}})
	if len(joined) != 1 || !joined[0].Reproduced {
		t.Errorf("got %+v", joined)
	}
}

func TestEmbeddedDataIsNotShown(t *testing.T) {
	notebook := func(code, printed string) []byte {
		return fmt.Appendf(nil, `{
 "cells": [
  {
   "execution_count": %d,
   "outputs": [
    {
     "text": [%q]
    }
   ],
   "source": [%q]
  }
 ]
}
`, len(printed), printed, code)
	}
	picture := strings.Repeat("iVBORw0K", 200)
	repo, base, tree := twoTrees(t,
		map[string][]byte{"a.ipynb": notebook("old()", "OUT"), "rerun.ipynb": notebook("same()", "OUT")},
		map[string][]byte{
			"a.ipynb": notebook("new()", "OUT again"), "rerun.ipynb": notebook("same()", "OUT again"),
			"flat.ipynb": []byte(`{"cells": [{"outputs": [], "source": ["flat()"]}]}`),
			"page.html":  []byte(`<img src="data:image/png;base64,` + picture + `" alt="kept">` + "\n" + strings.Repeat(picture[:76]+"\n", 30) + "last\n"),
		})
	files, err := repo.Diff(t.Context(), base, tree)
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range files {
		files[i] = withoutEmbeddedData(repo, file)
	}
	shown := render(files)[0]
	for _, want := range []string{`10|-   "source": ["old()"]`, `10|+   "source": ["new()"]`, "flat()", `not shown]" alt="kept">`, "[30 lines", "32|+last"} {
		if !strings.Contains(shown, want) {
			t.Errorf("%q is missing from:\n%s", want, shown)
		}
	}
	if slices.ContainsFunc([]string{"OUT", "execution_count", "same()", picture[:40]}, func(s string) bool { return strings.Contains(shown, s) }) {
		t.Errorf("data is shown:\n%s", shown)
	}
}
