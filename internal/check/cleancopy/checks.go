package cleancopy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"aes/internal/check"
	"aes/internal/config"
)

// maxRetry is the longest run of a check that is repeated to see whether it is flaky.
const maxRetry = 3 * time.Minute

// Outcome is what came of running checks in the copy.
type Outcome struct {
	// Results end with the first failure, which may be a step of set-up.
	Results []check.Result
	// Edited is the tree with the edits that configured checks made to its files, as a formatter does.
	// What a detected check writes, such as a build's time stamp, is no part of the work.
	Edited string
	// FromNothing is set if set-up ran on this very tree, with nothing left from another.
	FromNothing bool

	setUpFailed bool
	stale       bool // set-up ran on another tree, and may have generated something from it
	ownSetup    bool // the user wrote the set-up, so aes cannot tell all that it reads
}

// deservesRetry reports whether a failure may be flaky, or may come from an outdated set-up.
func (o Outcome) deservesRetry(failure check.Result) bool {
	if o.setUpFailed || failure.Class == check.Timeout {
		return false
	}
	return mayBeFlaky(failure) || o.stale && (o.ownSetup || failure.Duration <= maxRetry)
}

// Failure returns the result that did not pass, if there is one.
func (o Outcome) Failure() *check.Result {
	n := len(o.Results)
	if n > 0 && !o.Results[n-1].Passed() {
		return &o.Results[n-1]
	}
	return nil
}

// Check runs checks on a subject in order, up to the first that fails. A failure that may be flaky, or
// may come from an outdated set-up, gets a second try, for which set-up and the earlier checks run again.
func (c *Copy) Check(ctx context.Context, s Subject, checks []config.Check, base check.BaseResult) (Outcome, error) {
	suite := func(runner check.Runner) ([]check.Result, error) { return runner.Suite(ctx, checks, base) }
	first, err := c.try(ctx, s, suite)
	failure := first.Failure()
	if err != nil || failure == nil || !first.deservesRetry(*failure) {
		return first, err
	}
	second, err := c.tryAgain(ctx, s, suite)
	if err != nil {
		return first, err
	}
	again, _ := check.Named(second.Results, failure.Name)
	if !first.stale && (again.Name == "" || !again.Verifies()) {
		return first, nil
	}
	markFlaky(first.Results, second.Results)
	return second, nil
}

// markFlaky marks the second try's results that passed where the first try's had failed as a test does.
func markFlaky(first, second []check.Result) {
	for i, result := range second {
		old, _ := check.Named(first, result.Name)
		if mayBeFlaky(old) && result.Verifies() {
			second[i].Flaky = true
			second[i].FailedLog = old.Log
		}
	}
}

// Baseline is Check for the code before a change. A detected step or check that
// cannot pass there is set aside, unless it is a check whose failures can be read.
func (c *Copy) Baseline(ctx context.Context, s Subject, checks []config.Check) (Outcome, error) {
	plan, err := c.Planner.Plan(s.Tree)
	if err != nil {
		return Outcome{}, err
	}
	s.SetAside = detectedSteps(plan)
	if len(c.state.Failed) > 0 || c.state.Tree != s.Tree && len(c.state.Installed) > 0 {
		c.state.Inputs = "" // the machine may have been mended since, and what is excused must not rest on another tree's set-up
	}
	suite := func(runner check.Runner) ([]check.Result, error) { return runner.Baseline(ctx, checks) }
	outcome, err := c.try(ctx, s, suite)
	retry := func(r check.Result) bool { return (r.SetAside || !r.Passed()) && outcome.deservesRetry(r) }
	if err == nil && slices.ContainsFunc(outcome.Results, retry) {
		first := outcome.Results
		outcome, err = c.tryAgain(ctx, s, suite)
		markFlaky(first, outcome.Results)
	}
	if err != nil || outcome.setUpFailed {
		return outcome, err
	}
	steps := slices.Clone(c.state.Failed)
	for i := range steps {
		steps[i].SetAside = true
	}
	outcome.Results = append(steps, outcome.Results...)
	return outcome, nil
}

// All runs every check once, whatever comes of the earlier ones and of detected set-up.
func (c *Copy) All(ctx context.Context, s Subject, checks []config.Check) ([]check.Result, error) {
	plan, err := c.Planner.Plan(s.Tree)
	if err != nil {
		return nil, err
	}
	s.SetAside = detectedSteps(plan)
	outcome, err := c.try(ctx, s, func(runner check.Runner) ([]check.Result, error) {
		results := slices.Clone(c.state.Failed)
		for _, check := range checks {
			result, err := runner.Run(ctx, check, nil)
			if err != nil {
				return nil, err
			}
			results = append(results, result)
		}
		return results, nil
	})
	return outcome.Results, err
}

// detectedSteps names the steps of set-up that aes chose itself.
func detectedSteps(plan Plan) []string {
	var names []string
	for _, step := range plan.Setup {
		if step.Detected {
			names = append(names, step.Name)
		}
	}
	return names
}

func mayBeFlaky(failure check.Result) bool {
	return (failure.Class == check.Test || failure.Class == check.Unknown) && failure.Duration <= maxRetry
}

// tryAgain starts clean: the first try may have written into what set-up installed.
func (c *Copy) tryAgain(ctx context.Context, s Subject, suite func(check.Runner) ([]check.Result, error)) (Outcome, error) {
	c.state.Inputs = ""
	return c.try(ctx, s, suite)
}

func (c *Copy) try(ctx context.Context, s Subject, suite func(check.Runner) ([]check.Result, error)) (Outcome, error) {
	runner, failed, err := c.prepare(ctx, &s)
	if err != nil {
		return Outcome{}, err
	}
	if failed != nil {
		return Outcome{Results: []check.Result{*failed}, Edited: s.Tree, setUpFailed: true}, nil
	}
	plan, err := c.Planner.Plan(s.Tree)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{
		FromNothing: c.pristine,
		stale:       len(plan.Setup) > 0 && len(c.state.Installed) > 0 && c.state.Tree != s.Tree,
		ownSetup:    len(detectedSteps(plan)) < len(plan.Setup),
	}
	if outcome.Results, err = suite(runner); err != nil {
		return outcome, err
	}
	if c.Planner.cfg.Checks == nil {
		outcome.Edited = s.Tree
	} else if outcome.Edited, err = c.edited(ctx); err != nil {
		return outcome, fmt.Errorf("see what the checks changed: %w", err)
	}
	return outcome, nil
}

// RanTests reports whether any of a plan's detected checks got as far as its tests.
func RanTests(plan Plan, outcome Outcome) bool {
	return slices.ContainsFunc(check.WithParts(plan.Checks), func(c config.Check) bool {
		result, ran := check.Named(outcome.Results, c.Name)
		return c.Tests && ran && result.RanTests()
	})
}
