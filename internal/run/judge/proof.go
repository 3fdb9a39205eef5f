package judge

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/check/checklist"
	"aes/internal/check/testguard"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/run/history"
	"aes/internal/run/unit"
	"aes/internal/text"
)

// changesCode reports whether a diff has a file that may change what the tests find.
func (j *Judge) changesCode(diff []git.FileDiff) bool {
	return slices.ContainsFunc(diff, func(f git.FileDiff) bool {
		return !paths.IsTest(f.Path) && !j.Layout.Contains(f.Path) && !strings.EqualFold(path.Ext(f.Path), ".md")
	})
}

// tryNewTests runs a unit's tests against the code before it. It returns nil if the unit has no new tests.
func (j *Judge) tryNewTests(ctx context.Context, u *unit.Unit, facts checklist.Facts) (*checklist.Proof, error) {
	last := j.History.Unit(u.Key).Screen
	if last.Tree == u.Tree && last.Head == j.History.Head && last.Proof != nil {
		return last.Proof, nil
	}
	tests, err := testguard.NewTests(j.Repo, facts.Diff)
	if err != nil {
		return nil, err
	}
	if !anyInOwnFile(tests) {
		tests = append(tests, grownTestFiles(facts.Diff, facts.Bugfix)...)
	}
	proof := &checklist.Proof{}
	checks := testChecks(facts.Checks, facts.Results)
	switch {
	case len(tests) == 0:
		return nil, nil
	case !anyInOwnFile(tests):
		proof.Skipped = "they share their files with the code"
	case len(checks) == 0:
		proof.Skipped = "no check runs them"
	case j.changesCode(facts.Diff):
		err = j.runOnOldCode(ctx, u, checks, facts.Checks, proof)
	}
	proof.Tests = testNames(tests, proof.Checks)
	return proof, err
}

func anyInOwnFile(tests []testguard.Test) bool {
	return slices.ContainsFunc(tests, func(test testguard.Test) bool { return !test.Inline })
}

// grownTestFiles stands in for tests that have no name in the source: a new row in a table, or a
// test in a language that aes cannot read. Tests that were only moved or reworded are not new, except as a bug's proof.
func grownTestFiles(diff []git.FileDiff, bugfix bool) []testguard.Test {
	var tests []testguard.Test
	growth := 0
	for _, file := range diff {
		if !paths.IsTest(file.Path) {
			continue
		}
		added, deleted := file.Lines()
		growth += added - deleted
		if added > 0 {
			tests = append(tests, testguard.Test{Path: file.Path, Computed: true})
		}
	}
	if growth <= 0 && !bugfix {
		return nil
	}
	return tests
}

// testNames names new tests as their runner did when they failed on the old code. One that it did not
// name goes by its name in the source or, if that is made at run time, by its file.
func testNames(tests []testguard.Test, onOldCode []check.Result) []string {
	var byRunner []string
	for _, result := range onOldCode {
		failsAnyway := len(result.Failures) > 0
		if failsAnyway || result.Class == check.Build {
			continue
		}
		for _, c := range result.Cases() {
			wholeFile := slices.ContainsFunc(tests, func(test testguard.Test) bool { return strings.HasSuffix(c.Name, path.Base(test.Path)) })
			if c.Status == check.StatusFailed && !wholeFile {
				byRunner = append(byRunner, c.Name)
			}
		}
	}
	names := slices.Clone(byRunner)
	for _, test := range tests {
		switch {
		case test.Computed && len(byRunner) == 0 && !slices.Contains(names, test.Path):
			names = append(names, test.Path)
		case !test.Computed && !slices.ContainsFunc(byRunner, func(name string) bool { return strings.Contains(name, test.Name) }):
			names = append(names, test.Name)
		}
	}
	return names
}

// runOnOldCode runs some of all the checks on the last commit's code with a unit's tests.
func (j *Judge) runOnOldCode(ctx context.Context, u *unit.Unit, checks, all []config.Check, proof *checklist.Proof) error {
	tree, err := j.Repo.Trees().PickChanges(ctx, u.Spec.Tree.ID, u.Tree, func(c git.Change) bool { return paths.IsTest(c.Path) })
	if err != nil {
		return err
	}
	for _, c := range checks {
		result, err := j.Verify.RunOne(ctx, tree, c, all, check.From(j.History.HeadChecks))
		if err != nil {
			return err
		}
		result.Output = ""
		proof.Checks = append(proof.Checks, result)
		setupFailed := result.Name != c.Name && result.Class != check.Build
		if result.Class == check.Environment || setupFailed {
			proof.Skipped = fmt.Sprintf("the check %q could not run there", c.Name)
		} else if !result.Passed() {
			proof.Failed = true
			proof.Skipped = ""
			break
		}
	}
	return nil
}

// testChecks returns the checks that are known to run tests, or else all of them.
func testChecks(checks []config.Check, results []check.Result) []config.Check {
	checks = slices.DeleteFunc(slices.Clone(checks), func(c config.Check) bool {
		return slices.ContainsFunc(results, func(r check.Result) bool { return r.Name == c.Name && r.Skipped })
	})
	known := slices.DeleteFunc(slices.Clone(checks), func(c config.Check) bool {
		counted := slices.ContainsFunc(results, func(r check.Result) bool { return r.Name == c.Name && r.Tests != nil })
		return !counted && !c.Tests && !strings.Contains(strings.ToLower(c.Name), "test")
	})
	if len(known) == 0 {
		return checks
	}
	return known
}

// needsProof reports whether a unit is the first to change code for a bug, with no test yet seen to fail.
func (j *Judge) needsProof(u *unit.Unit, facts checklist.Facts) bool {
	provedEarlier := j.History.HasCommit(func(c history.Commit) bool { return c.Progress.Screen.Proof != nil && c.Progress.Screen.Proof.Failed })
	return facts.Bugfix && u.Kind == unit.Group && j.changesCode(facts.Diff) && !provedEarlier && !j.History.ProofWaived()
}

// missingProof holds a bug fix back until some test has been seen to fail without it.
func (j *Judge) missingProof(u *unit.Unit, facts checklist.Facts) []finding.Finding {
	proof := facts.Proof
	if !j.needsProof(u, facts) || len(facts.Checks) == 0 || proof != nil && (proof.Failed || proof.Skipped != "") {
		return nil
	}
	title := "a bug fix needs a test that fails without it, and this change has no new test"
	if proof != nil {
		title = "a bug fix needs a test that fails without it, and these pass on the old code: " + text.Few(proof.Tests)
	}
	fault := finding.Fault("proof", title, "")
	fault.Fix = "Add that test. If no test can show the bug, only a person can let it pass: " + j.Hints.Answer(history.ProofWaiver+": why")
	return []finding.Finding{fault}
}
