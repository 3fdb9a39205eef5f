package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	verify "aes/internal/check"
	"aes/internal/check/checklist"
	"aes/internal/check/cleancopy"
	"aes/internal/check/testguard"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/run/journal"
)

// trial runs one check on a tree in the clean copy, with no second try, after
// those of the checks before it that build what it may need.
func (r *Run) trial(ctx context.Context, tree string, check config.Check, all []config.Check, base verify.BaseResult) (result verify.Result, err error) {
	var builds []config.Check
	for _, earlier := range all {
		if earlier.Name == check.Name {
			break
		}
		if verify.Builds(earlier) {
			builds = append(builds, earlier)
		}
	}
	err = r.inCopy(ctx, tree, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		result, err = clean.Run(ctx, s, check, base, builds...)
		return err
	})
	return result, err
}

// isCode reports whether a file may change what the tests find.
func (r *Run) isCode(name string) bool {
	return !paths.IsTest(name) && !r.committed.holds(name) && !strings.EqualFold(path.Ext(name), ".md")
}

// prove runs a unit's tests against the code before it. It returns nil if the unit has no new tests.
func (r *Run) prove(ctx context.Context, u *Unit, facts checklist.Facts) (*checklist.Proof, error) {
	if last := deref(r.past.unit(u.Key).Screen); last.Tree == u.Tree && last.Head == r.past.Head && last.Proof != nil {
		return last.Proof, nil
	}
	tests, err := testguard.NewTests(r.repo, facts.Diff)
	if err != nil {
		return nil, err
	}
	proof, apart := &checklist.Proof{}, false
	for _, test := range tests {
		proof.Tests, apart = append(proof.Tests, test.Name), apart || !test.Inline
	}
	for _, file := range facts.Diff {
		// A new row in a table, or a test in a language that aes cannot read.
		if len(tests) == 0 && paths.IsTest(file.Path) && file.New.ID != "" && (file.Old.ID == "" || facts.Bugfix) {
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
		err = r.runProof(ctx, u, checks, facts.Checks, proof)
	}
	return proof, err
}

// runProof runs some of the checks on the last commit's code with a unit's tests.
func (r *Run) runProof(ctx context.Context, u *Unit, checks, all []config.Check, proof *checklist.Proof) error {
	tree, err := r.repo.PickChanges(ctx, r.committed.tree.ID, u.Tree, func(c git.Change) bool { return paths.IsTest(c.Path) })
	if err != nil {
		return err
	}
	for _, check := range checks {
		result, err := r.trial(ctx, tree, check, all, verify.From(r.past.HeadChecks))
		if err != nil {
			return err
		}
		result.Output = ""
		proof.Checks = append(proof.Checks, result)
		if result.Class == verify.Environment || result.Name != check.Name && result.Class != verify.Build { // or set-up failed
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
		return !counted && !c.Tests && !strings.Contains(strings.ToLower(c.Name), "test")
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

// errBaseProvedAgain says that a check fails over the spec's documents, and that the base now excuses it.
var errBaseProvedAgain = errors.New("the base was proved again")

// blame finds out whether a failure that seems far from the change happens
// without it too. If so the run stops, since no attempt could mend it.
func (r *Run) blame(ctx context.Context, verdict *journal.Record) (*Stop, error) {
	if len(verdict.Findings) == 0 || len(verdict.Checks) == 0 {
		return nil, nil
	}
	head := r.committed.tree.ID
	failed := &verdict.Checks[len(verdict.Checks)-1]
	changed, err := r.strayChanges(head, verdict.Tree, nil)
	if err != nil || failed.Passed() {
		return nil, err
	}
	checks, err := r.checks(head)
	if err != nil {
		return nil, err
	}
	plan, err := r.planner().Plan(head)
	if err != nil {
		return nil, err
	}
	sameName := func(c config.Check) bool { return c.Name == failed.Name }
	// The spec's documents were committed after the base was proved, and a linter may read them.
	newDocuments := false
	if r.past.BaseTree != head && r.past.BaseTree != "" {
		code, err := r.differsInCode(r.past.BaseTree, head)
		newDocuments = err == nil && !code
	}
	suspect := *failed
	suspect.Output = verdict.Findings[0].Output
	old, _ := verify.Named(r.past.HeadChecks, failed.Name)
	passedBefore := old.Name != "" && old.Verifies()
	at := slices.IndexFunc(checks, sameName)
	var check config.Check
	switch {
	case at < 0 && slices.ContainsFunc(plan.Setup, sameName) && (len(changed) > 0 || failed.Class == verify.Environment):
		check = config.Check{Name: failed.Name, Skip: true} // set-up alone
	case at >= 0 && passedBefore && newDocuments:
		check = checks[at]
	case at >= 0 && passedBefore && len(changed) > 0 && (failed.Class == verify.Environment || verify.Unrelated(suspect, changed)):
		check = checks[at]
	default:
		return nil, nil
	}
	before, err := r.trial(ctx, head, check, checks[:max(at, 0)], verify.From(r.past.HeadChecks))
	if err != nil || before.Passed() {
		return nil, err
	}
	if check.Detected && newDocuments && before.Class != verify.Environment {
		return nil, cmp.Or(r.proveBase(ctx), errBaseProvedAgain)
	}
	failed.Class = verify.UnrelatedFailure
	return &Stop{
		State: Blocked, Findings: verdict.Findings, Reason: fmt.Sprintf("the check %q fails without the change too, so the failure is unrelated to it", failed.Name),
		Next: fmt.Sprintf(`mend its cause, or have the agent try with: aes answer %s "…"; then: aes run %[1]s`, r.name),
	}, nil
}
