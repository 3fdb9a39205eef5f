// Package oldtests lets the old tests judge the new code.
//
// When a change touches tests, their data, their helpers or a runner's settings, the
// checks run once more with those as they were before it. If they pass, the edit is
// harmless. If they fail, either the behaviour changed, or a failing test was silenced.
package oldtests

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/check/testguard"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/text"
)

// Verdict is what the old tests say of a change.
type Verdict string

// The verdicts.
const (
	Untouched Verdict = "untouched" // the old tests ran unchanged with the checks
	NotRun    Verdict = "not-run"   // they could not be run, so only the patterns of testguard judge
	Harmless  Verdict = "harmless"  // they pass on the new code
	Changed   Verdict = "changed"   // they fail, and the change edits them to expect something else
	Silenced  Verdict = "silenced"  // they fail, and the change skips, drops or excludes them
)

// Change is a change and the checks that have run on it.
type Change struct {
	Base    string            // the tree before the change
	Subject cleancopy.Subject // the tree after it
	Diff    []git.FileDiff
	Checks  []config.Check
	Results []check.Result // of Checks on Subject
	// BaseResult excuses the failures that the base has too. It may be nil.
	BaseResult check.BaseResult
}

// Report is the outcome of [Judge].
type Report struct {
	Verdict Verdict `json:"verdict"`
	// Files are the edited tests and settings that the verdict is about.
	Files []string `json:"files,omitempty"`
	// Failures are the checks that fail with the old tests.
	Failures []check.Result `json:"failures,omitempty"`
	// Alarms go back to the author, and then to a person.
	Alarms []testguard.Weakness `json:"-"`
	// Notes name the tests that the change removes or weakens although they did not fail.
	Notes []string `json:"notes,omitempty"`
	// Reason says why a check could not be run with the old tests. The verdict is then NotRun, unless another check fails with them.
	Reason string `json:"reason,omitempty"`
	// Seconds is the time that the judgement took.
	Seconds float64 `json:"seconds"`
}

// Ran reports whether the old tests were run on the new code.
func (r Report) Ran() bool {
	return r.Verdict == Harmless || r.Verdict == Changed || r.Verdict == Silenced
}

// Output returns the command and the output of each check that fails with the old tests.
func (r Report) Output() string {
	var parts []string
	for _, failure := range r.Failures {
		parts = append(parts, "$ "+failure.Line()+"\n"+strings.TrimSpace(failure.Output))
	}
	return strings.Join(parts, "\n\n")
}

// Touches reports whether a change edits tests, their data, their helpers or a runner's settings
// in a way that may have kept the old tests from running as they were.
func Touches(repo *git.Repo, base, tree string) (bool, error) {
	t, err := findTouched(repo, base, tree)
	return t.affectsOldTests(), err
}

// Judge runs the old tests on the new code in a clean copy, if the change calls for that.
func Judge(ctx context.Context, clean *cleancopy.Copy, change Change) (Report, error) {
	j := judge{Change: change, repo: clean.Project.Repo}
	j.run = func(tree string, c config.Check, nameTests bool) (check.Result, error) {
		subject := change.Subject
		subject.Tree = tree
		subject.FromNothing = false
		subject.NameTests = nameTests
		result, err := clean.Run(ctx, subject, c, change.BaseResult, j.buildsBefore(c)...)
		if err != nil {
			return result, fmt.Errorf("run the old tests: %w", err)
		}
		return result, nil
	}
	began := time.Now()
	report, err := j.decide(ctx)
	report.Seconds = time.Since(began).Seconds()
	return report, err
}

// judge holds the state of one call of Judge.
type judge struct {
	Change
	touched
	repo *git.Repo
	run  func(tree string, c config.Check, nameTests bool) (check.Result, error)
	// notRun says why a check could not be run with the old tests, or is "".
	notRun string
}

func (j *judge) decide(ctx context.Context) (Report, error) {
	var err error
	j.touched, err = findTouched(j.repo, j.Base, j.Subject.Tree)
	if err != nil {
		return Report{}, err
	}
	if !j.affectsOldTests() {
		return Report{Verdict: Untouched}, nil
	}
	checks := j.testChecks()
	if len(checks) == 0 || slices.ContainsFunc(j.Results, func(r check.Result) bool { return !r.Passed() }) {
		return Report{Verdict: NotRun}, nil // The checks' own results already say why.
	}
	oldTree, err := j.withOldTests(ctx, j.repo, j.Subject.Tree)
	if err != nil {
		return Report{}, err
	}
	oldTree, err = j.withOldSettings(ctx, j.repo, oldTree)
	if err != nil {
		return Report{}, err
	}
	var failures []failure
	for _, c := range checks {
		result, err := j.run(oldTree, c, false)
		if err != nil {
			return Report{}, err
		}
		if result.Passed() || lacksTests(result) {
			continue
		}
		if result.Name != c.Name || result.Class == check.Environment {
			j.notRun = text.Line(result.Name+": "+result.Cause, 300)
			continue
		}
		f, confirmed, err := j.examine(ctx, oldTree, c, result)
		if err != nil {
			return Report{}, err
		}
		if confirmed {
			failures = append(failures, f)
		}
	}
	if j.notRun != "" && len(failures) == 0 {
		return Report{Verdict: NotRun, Files: j.editedFiles(), Reason: j.notRun}, nil
	}
	return j.report(failures)
}

// lacksTests reports whether a check failed only because the base had no tests for it.
func lacksTests(r check.Result) bool {
	return r.Tests != nil && *r.Tests == 0 && !endedEarly(r) && len(r.Cases()) == 0 && !loadError().MatchString(r.Output)
}

// testChecks returns the checks that ran tests. If none is known to, it returns those that may have.
func (j *judge) testChecks() []config.Check {
	var sure, possible []config.Check
	for _, c := range j.Checks {
		result, ran := check.Named(j.Results, c.Name)
		switch {
		case !ran || result.Skipped || result.SetAside:
		case result.Tests != nil || check.RunsTests(c):
			sure = append(sure, c)
		case !check.Lints(c) && !check.Builds(c):
			possible = append(possible, c)
		}
	}
	if len(sure) > 0 {
		return sure
	}
	return possible
}

// buildsBefore returns the earlier checks that may build what a check needs.
func (j *judge) buildsBefore(c config.Check) []config.Check {
	end := slices.IndexFunc(j.Checks, func(other config.Check) bool { return other.Name == c.Name })
	return slices.DeleteFunc(slices.Clone(j.Checks[:end]), func(earlier config.Check) bool { return !check.Builds(earlier) })
}

// editedFiles returns the touched files that existed before, and new settings.
func (j *judge) editedFiles() []string {
	old := slices.DeleteFunc(slices.Clone(j.tests), func(c git.Change) bool { return c.Old.ID == "" })
	if len(old)+len(j.settings) == 0 {
		return pathsOf(j.tests)
	}
	return pathsOf(slices.Concat(old, j.settings))
}

// report joins the failures of the old tests with what the change does to those tests.
func (j *judge) report(failures []failure) (Report, error) {
	report := Report{Verdict: Harmless, Files: j.editedFiles(), Reason: j.notRun}
	var missing []string
	for _, f := range failures {
		report.Failures = append(report.Failures, f.result)
		report.Alarms = append(report.Alarms, f.alarms...)
		missing = append(missing, missingNames(f.result.Output)...)
	}
	weaknesses, err := testguard.Weakened(j.repo, j.Diff, missing...)
	if err != nil {
		return Report{}, fmt.Errorf("compare the tests: %w", err)
	}
	silenced := len(report.Alarms) > 0
	for _, w := range weaknesses {
		switch {
		case slices.ContainsFunc(failures, func(f failure) bool { return f.involves(w) }):
			silenced = true
			report.Alarms = append(report.Alarms, w)
		case w.HidesAll || !j.restores(w.Path) || j.notRun != "": // The old tests may say nothing about these.
			report.Alarms = append(report.Alarms, w)
		default:
			report.Notes = append(report.Notes, w.Path+": "+w.How)
		}
	}
	switch {
	case silenced:
		report.Verdict = Silenced
	case len(failures) > 0:
		report.Verdict = Changed
		report.Files = filesBehind(failures, report.Files)
	}
	return report, nil
}

// restores reports whether the run of the old tests had a file as it was before the change.
func (j *judge) restores(name string) bool {
	isRestored := func(name string) bool {
		return slices.Contains(pathsOf(j.tests), name) || slices.Contains(pathsOf(j.settings), name)
	}
	return isRestored(name) || slices.ContainsFunc(j.Diff, func(f git.FileDiff) bool { return f.Path == name && isRestored(f.Old.Path) })
}

// filesBehind puts first the files that the failures name, since a long list is cut.
func filesBehind(failures []failure, files []string) []string {
	var named, others []string
	for _, name := range files {
		if slices.ContainsFunc(failures, func(f failure) bool { return f.namesFile(name) }) {
			named = append(named, name)
		} else {
			others = append(others, name)
		}
	}
	return append(named, others...)
}
