package checklist

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aes/internal/check"
	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/secret"
)

// sound returns the facts of a change with no gap: it edits one file and deletes another.
func sound(t *testing.T) Facts {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, ctx := t.TempDir(), t.Context()
	write := func(name, content string) { must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)) }
	write("booking_store.py", "one\n")
	write("old.py", "old\n")
	write("README.md", "設定はsetup.pyにあります。\n")
	must(git.Init(ctx, dir, "Start", map[string]string{"user.name": "Test", "user.email": "test@example.com"}))
	repo, err := git.Open(ctx, dir)
	must(err)
	t.Cleanup(repo.Close)
	head, err := repo.Commit("HEAD")
	must(err)
	write("booking_store.py", "two\n")
	must(os.Remove(filepath.Join(dir, "old.py")))
	tree, err := repo.WorkingTree(ctx)
	must(err)
	diff, err := repo.Diff(ctx, head.Tree, tree)
	must(err)
	return Facts{
		Goal: "Cancel", Task: "- [ ] 1. Cancel in Node.js, and remove old.py\n  - _Boundary: BookingStore_\n",
		Repo: repo, Base: head.Tree, Tree: tree, CheckedTree: tree, Diff: diff,
		Checks:  []config.Check{{Name: "test", Run: "make"}},
		Results: []check.Result{{Name: "test", Command: "make", Tests: new(3)}},
	}
}

func TestCheckWithASecretInItsCommandCountsAsRun(t *testing.T) {
	f := sound(t)
	f.Checks[0].Run = "DB=postgres://app:" + "Xk29fjq7@localhost/t make"
	f.Results[0].Command = secret.Redact(f.Checks[0].Run)
	if gaps := Compute(f).Gaps(); len(gaps) > 0 || f.Results[0].Command == f.Checks[0].Run {
		t.Errorf("the gaps of %q are %q", f.Results[0].Command, gaps)
	}
}

func TestEveryItemCanShowAGap(t *testing.T) {
	base := sound(t)
	if gaps := Compute(base).Gaps(); gaps == nil || len(gaps) > 0 {
		t.Fatalf("gaps of a sound change: %#v", gaps)
	}
	ask := policy.Request{Effect: policy.Approve, Change: "CI changes", Key: "k"}
	removed := git.FileDiff{Change: git.Change{Path: "setup.py", Old: git.Entry{Path: "setup.py", ID: "1"}}}
	for want, edit := range map[string]func(*Facts){
		"Behaviour to keep: the spec of this bug fix":       func(f *Facts) { f.Bugfix = true },
		"Check commands: the project has no checks":         func(f *Facts) { f.Checks = nil },
		"Failing test first: the new tests also pass":       func(f *Facts) { f.Proof = &Proof{Tests: []string{"a"}} },
		"Approval boundary: the policy refuses: a secret":   func(f *Facts) { f.Requests = []policy.Request{{Effect: policy.Fix, Change: "a secret"}} },
		"Scope: changed outside what the task names: old":   func(f *Facts) { f.Task = "_Boundary: BookingStore_" },
		"Non-goals: the spec's non-goals name booking_":     func(f *Facts) { f.Design = "### 非目標\r\n- booking_store.pyの変更\r\n" },
		"Docs: the task names README.md":                    func(f *Facts) { f.Task += "Update `README.md`." },
		"Docs: README.md still names setup.py":              func(f *Facts) { f.Diff = append(slices.Clone(f.Diff), removed) },
		"Task artifacts: named by the task, and not in the": func(f *Facts) { f.Task += "Add src/new.py." },
		"Failures: earlier, a: failed (unrelated)":          func(f *Facts) { f.Failures = []check.Result{{Name: "a", ExitCode: 1, Class: check.UnrelatedFailure}} },
		"Goal: nothing was changed":                         func(f *Facts) { f.Diff = nil },
		"Changed files: the tree leaves out gen.py":         func(f *Facts) { f.LeftOut = []string{"gen.py"} },
		"Verification: test: not run":                       func(f *Facts) { f.Results = nil },
		`Verification: the check "test" ran 3 tests`:        func(f *Facts) { f.Baseline = []check.Result{{Name: "test", Tests: new(4)}} },
		"Evidence: the checks ran on tree other":            func(f *Facts) { f.CheckedTree = "other" },
		"Approval: needed for: CI changes":                  func(f *Facts) { f.Requests = []policy.Request{ask} },
	} {
		f := base
		edit(&f)
		if gaps := Compute(f).Gaps(); !slices.ContainsFunc(gaps, func(gap string) bool { return strings.HasPrefix(gap, want) }) {
			t.Errorf("got %q, want %q", gaps, want)
		}
	}

	base.Requests, base.Approved = []policy.Request{ask}, map[string]string{"k": "Test, today"}
	base.Requirements = "1. It SHALL CONTINUE TO \x1b[31mlist rooms\n## Unchanged Behavior\n- Prices stay\n## Other\n- Not this\n"
	c, out := Compute(base), &strings.Builder{}
	c.Write(out)
	for _, want := range []string{"approved by Test, today", "2 statements", "TO list rooms", "Prices stay", "Remaining gaps: none"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
}

func TestPullRequestGapsTellEachOnce(t *testing.T) {
	commit := func(name, detail string) Checklist {
		return Checklist{Stages: []Stage{{Items: []Item{{Name: name, State: Note, Detail: detail}}}}}
	}
	got := PullRequestGaps([]Checklist{
		commit("Suppressions", "a linter is silenced at a.go:1"),
		commit("Old tests", "a.go was edited"),
		commit("Old tests", "a.go was edited"),
		commit("Old tests", "b.go was edited"),
		commit("Scope", "a guess"),
	})
	want := []string{"Old tests: a.go was edited; b.go was edited"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
