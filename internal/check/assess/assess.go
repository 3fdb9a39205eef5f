// Package assess does what follows the checks, for `aes verify` and for a run alike:
// it lets the old tests judge a change, and then applies the policy to it.
package assess

import (
	"context"
	"fmt"
	"slices"

	"aes/internal/check"
	"aes/internal/check/checklist"
	"aes/internal/check/cleancopy"
	"aes/internal/check/oldtests"
	"aes/internal/check/policy"
)

// Input is a change whose checks have run.
type Input struct {
	Policy *policy.Policy
	// Facts hold the change, its checks and their results.
	Facts checklist.Facts
	// Extra is what the policy needs beyond Facts, such as the spec's folder and the commands of hooks.
	Extra policy.Change

	// Copy is where the old tests run. If it is nil they do not, and only patterns judge the edits of tests.
	Copy *cleancopy.Copy
	// Subject is the changed tree as the checks had it.
	Subject cleancopy.Subject
	// BaseResult excuses the failures that the base has too. It may be nil.
	BaseResult check.BaseResult
}

// Change returns the facts with OldTests, Suppressions and Requests filled in, ready for [checklist.Compute].
func Change(ctx context.Context, in Input) (checklist.Facts, error) {
	facts := in.Facts
	facts.Suppressions = oldtests.Suppressions(facts.Diff)
	facts.OldTests = oldtests.Report{Verdict: oldtests.NotRun}
	var err error
	if in.Copy != nil {
		facts.OldTests, err = oldtests.Judge(ctx, in.Copy, oldtests.Change{
			Base: facts.Base, Subject: in.Subject, Diff: facts.Diff, Checks: facts.Checks, Results: facts.Results, BaseResult: in.BaseResult,
		})
		if err != nil {
			return facts, fmt.Errorf("judge the edits of tests: %w", err)
		}
	}
	facts.Requests, err = in.Policy.Evaluate(policyChange(facts, in.Extra))
	if err != nil {
		return facts, fmt.Errorf("check the change: %w", err)
	}
	return facts, nil
}

func policyChange(facts checklist.Facts, change policy.Change) policy.Change {
	change.Repo = facts.Repo
	change.Base = facts.Base
	change.Tree = facts.Tree
	change.Diff = facts.Diff
	change.Commands = slices.Clone(change.Commands)
	for _, c := range facts.Checks {
		if !slices.Contains(change.Commands, c.Line()) {
			change.Commands = append(change.Commands, c.Line())
		}
	}
	change.OldTestsRan = facts.OldTests.Ran()
	change.Silenced = facts.OldTests.Alarms
	counted := facts.Results
	if change.OldTestsRan && facts.OldTests.Reason == "" { // They have judged the tests that are gone, but a check must still run some.
		counted = slices.DeleteFunc(slices.Clone(counted), func(r check.Result) bool { return r.Tests != nil && *r.Tests > 0 })
	}
	change.TestCountDrops = check.TestCountDrops(facts.Baseline, counted)
	return change
}
