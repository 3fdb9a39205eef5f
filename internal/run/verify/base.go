package verify

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/run/workflow"
)

// RunBaseChecks runs the checks on the last commit's tree, which holds no task's work yet,
// so that no author is blamed for an old failure.
func (r *Runner) RunBaseChecks(ctx context.Context, tree git.Tree) (event.Verified, error) {
	verdict := event.Verified{Phase: r.Workflow.TaskStep(workflow.Verify).Name, Unit: history.BaseUnit, Tree: tree.ID}
	empty, err := hasNoCode(tree)
	if err != nil || empty {
		verdict.Text = "there is no code yet"
		return verdict, err
	}
	plan, err := r.Planner.Plan(tree.ID)
	if err != nil {
		return verdict, err
	}
	var outcome cleancopy.Outcome
	if len(plan.Checks) > 0 {
		err = r.InCopy(ctx, tree.ID, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
			outcome, err = clean.Baseline(ctx, s, plan.Checks)
			return err
		})
	}
	if err != nil {
		return verdict, err
	}
	verdict.Digest = r.CheckDigest(tree.ID)
	verdict.FromNothing = outcome.FromNothing
	verdict.Checks, verdict.Findings = summarize(outcome)
	if r.Config.Checks == nil && plan.HasTests && outcome.Failure() == nil && !cleancopy.RanTests(plan, outcome) {
		verdict.State = status.NeedsInput
		verdict.Findings = whyNoTests(check.WithParts(plan.Checks), outcome.Results)
	}
	if len(verdict.Findings) == 0 {
		r.tellOfOldFailures(check.WithParts(plan.Checks), outcome.Results)
	}
	verdict.Rewritten, err = r.Repo.ChangedPaths(tree.ID, cmp.Or(outcome.Edited, tree.ID))
	return verdict, err
}

// whyNoTests returns what kept a project's tests from running.
func whyNoTests(checks []config.Check, results []check.Result) []finding.Finding {
	var found []finding.Finding
	for _, result := range results {
		at := slices.IndexFunc(checks, func(c config.Check) bool { return c.Name == result.Name })
		switch {
		case at >= 0 && !checks[at].Tests: // what is not among the checks is a step of set-up
		case result.NoTests:
			found = append(found, finding.Fault("checks", fmt.Sprintf("`%s` ran no test", result.Line()), result.Output))
		default:
			fault := result.Finding()
			fault.Title = fmt.Sprintf("`%s` failed: %s", result.Line(), result.Cause)
			found = append(found, fault)
		}
	}
	if len(found) == 0 {
		return []finding.Finding{finding.Fault("checks", "aes found no command that runs them", "")}
	}
	return found
}

// tellOfOldFailures says which detected commands do not pass on the base, and what the run does about each.
func (r *Runner) tellOfOldFailures(checks []config.Check, results []check.Result) {
	for _, result := range results {
		detected := slices.ContainsFunc(checks, func(c config.Check) bool { return c.Name == result.Name && c.Detected })
		switch {
		case result.SetAside:
			why := strings.TrimSpace(strings.TrimSuffix(result.Cause, ".") + ". " + result.Withheld)
			r.Tell("going on without `%s`, which fails on the base: %s", result.Line(), why)
		case result.Known && detected:
			r.Tell("`%s` fails on the base, so only its new failures will count", result.Line())
		}
	}
}

// hasNoCode reports whether a tree holds only what a repository has before its first code.
func hasNoCode(tree git.Tree) (bool, error) {
	files, err := tree.Files()
	return !slices.ContainsFunc(files, func(f git.Entry) bool {
		name := strings.ToLower(f.Path)
		return name[0] != '.' && !strings.HasPrefix(name, "licen") && !strings.HasPrefix(name, "readme") &&
			(path.Ext(name) != ".md" || strings.Contains(name, "/"))
	}), err
}
