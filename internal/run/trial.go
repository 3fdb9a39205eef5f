package run

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"aes/internal/checklist"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/guard"
	"aes/internal/journal"
	"aes/internal/verify"
)

// trial takes the matching changes since the last commit out of the worktree,
// runs some checks, and puts the changes back. It uses the worktree because only
// that is set up to build.
func (r *Run) trial(ctx context.Context, unit, variant string, without func(git.Change) bool, run func() error) error {
	tree, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	if _, err := r.keep(ctx, tree); err != nil {
		return err
	}
	if err := r.record(journal.Record{Type: journal.CheckStart, Phase: r.verifyPhase(), Unit: unit, Tree: tree, Text: variant}); err != nil {
		return err
	}
	// Without the new ignore rules, build output would be taken for the checks' leavings.
	_, err = r.putBack(ctx, r.committed.tree.ID, tree, func(c git.Change) bool { return path.Base(c.Path) != ".gitignore" && without(c) })
	if err == nil {
		err = run()
	}
	return errors.Join(err, r.closeChecks(context.WithoutCancel(ctx)))
}

// isCode reports whether a file may change what the tests find.
func (r *Run) isCode(name string) bool {
	return !guard.IsTest(name) && !r.committed.holds(name) && !strings.EqualFold(path.Ext(name), ".md")
}

// prove runs a unit's tests against the code before it. It returns nil if the unit has no new tests.
func (r *Run) prove(ctx context.Context, u *Unit, facts checklist.Facts) (*checklist.Proof, error) {
	if last := deref(r.past.unit(u.Key).Screen); last.Tree == u.Tree && last.Head == r.past.Head && last.Proof != nil {
		return last.Proof, nil
	}
	tests, err := guard.NewTests(r.repo, facts.Diff)
	if err != nil {
		return nil, err
	}
	proof, apart := &checklist.Proof{}, false
	for _, test := range tests {
		proof.Tests, apart = append(proof.Tests, test.Name), apart || !test.Inline
	}
	for _, file := range facts.Diff {
		// A new row in a table, or a test in a language that aes cannot read.
		if len(tests) == 0 && guard.IsTest(file.Path) && file.New.ID != "" && (file.Old.ID == "" || facts.Bugfix) {
			proof.Tests, apart = append(proof.Tests, file.Path), true
		}
	}
	checks := testChecks(facts.Checks, facts.Results)
	switch {
	case len(proof.Tests) == 0:
		return nil, nil
	case !apart:
		proof.Skipped = "they share their files with the code"
	case len(checks) == 0:
		proof.Skipped = "no check runs them"
	case slices.ContainsFunc(facts.Diff, func(f git.FileDiff) bool { return r.isCode(f.Path) }):
		err = r.trial(ctx, u.Key, "the new tests on the old code", func(c git.Change) bool { return !guard.IsTest(c.Path) }, func() error {
			return r.runProof(ctx, checks, proof)
		})
	}
	return proof, err
}

func (r *Run) runProof(ctx context.Context, checks []config.Check, proof *checklist.Proof) error {
	for _, check := range checks {
		result, err := r.runner().Once(ctx, check, r.past.HeadChecks)
		if err != nil {
			return err
		}
		result.Output = ""
		proof.Checks = append(proof.Checks, result)
		if result.Class == verify.Environment {
			proof.Skipped = fmt.Sprintf("the check %q could not run there", check.Name)
		} else if !result.Passed() {
			proof.Failed, proof.Skipped = true, ""
			break
		}
	}
	return nil
}

// testChecks returns the checks that are known to run tests, or else all of them.
func testChecks(checks []config.Check, results []verify.Result) []config.Check {
	checks = slices.DeleteFunc(slices.Clone(checks), func(c config.Check) bool {
		return slices.ContainsFunc(results, func(r verify.Result) bool { return r.Name == c.Name && r.Skipped })
	})
	known := slices.DeleteFunc(slices.Clone(checks), func(c config.Check) bool {
		counted := slices.ContainsFunc(results, func(r verify.Result) bool { return r.Name == c.Name && r.Tests != nil })
		return !counted && !strings.Contains(strings.ToLower(c.Name), "test")
	})
	if len(known) == 0 {
		return checks
	}
	return known
}

// owesProof reports whether a unit is the first to change code for a bug, with no test yet seen to fail.
func (r *Run) owesProof(u *Unit, facts checklist.Facts) bool {
	fixes := u.Kind == groupUnit && slices.ContainsFunc(facts.Diff, func(f git.FileDiff) bool { return r.isCode(f.Path) })
	earlier := slices.ContainsFunc(r.past.Landed, func(l landing) bool { return deref(deref(l.Screen).Proof).Failed })
	return facts.Bugfix && fixes && !earlier && !r.past.waived()
}

// unproved holds a bug fix back until some test has been seen to fail without it.
func (r *Run) unproved(u *Unit, facts checklist.Facts) []finding.Finding {
	proof := deref(facts.Proof)
	if !r.owesProof(u, facts) || proof.Failed || proof.Skipped != "" || len(facts.Checks) == 0 {
		return nil
	}
	title := "a bug fix needs a test that fails without it, and this change has no new test"
	if facts.Proof != nil {
		title = "a bug fix needs a test that fails without it, and these pass on the old code: " + some(proof.Tests)
	}
	f := finding.Fault("proof", title, "")
	f.Fix = fmt.Sprintf(`Add that test. If no test can show the bug, only a person can let it pass: aes answer %s "%s: why"`, r.name, waiver)
	return []finding.Finding{f}
}

// blame finds out whether a failure that seems far from the change happens
// without it too. If so the run stops, since no attempt could mend it.
func (r *Run) blame(ctx context.Context, verdict *journal.Record) (*Stop, error) {
	if len(verdict.Findings) == 0 || len(verdict.Checks) == 0 {
		return nil, nil
	}
	failed := &verdict.Checks[len(verdict.Checks)-1]
	changed, err := r.strayChanges(r.committed.tree.ID, verdict.Tree, nil)
	if err != nil || failed.Passed() || len(changed) == 0 {
		return nil, err
	}
	suspect := *failed
	suspect.Output = verdict.Findings[0].Output
	checks := r.checks()
	at := slices.IndexFunc(checks, func(c config.Check) bool { return c.Name == failed.Name })
	passedBefore := slices.ContainsFunc(r.past.HeadChecks, func(old verify.Result) bool { return old.Command == failed.Command && !old.NoTests })
	if at < 0 || !passedBefore || failed.Class != verify.Environment && !verify.Unrelated(suspect, changed) {
		return nil, nil
	}
	var before verify.Result
	err = r.trial(ctx, verdict.Unit, "the last commit", func(git.Change) bool { return true }, func() (err error) {
		before, err = r.runner().Once(ctx, checks[at], r.past.HeadChecks)
		return err
	})
	if err != nil || before.Passed() {
		return nil, err
	}
	failed.Class = verify.Elsewhere
	return &Stop{
		State: Blocked, Findings: verdict.Findings, Reason: fmt.Sprintf("the check %q fails without the change too, so the failure is unrelated to it", failed.Name),
		Next: fmt.Sprintf(`mend its cause, or have the agent try with: aes answer %s "…"; then: aes run %[1]s`, r.name),
	}, nil
}
