package run

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	verify "aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/journal"
)

// baseline proves that the checks pass before any agent is paid, so that no maker
// is blamed for an old failure.
func (r *Run) baseline(ctx context.Context) error {
	if merged, err := r.mergeBase(ctx); merged || err != nil {
		return err
	}
	return r.proveBase(ctx)
}

// proveBase runs the checks on the last commit, which holds no task's work yet.
func (r *Run) proveBase(ctx context.Context) error {
	tree := r.committed.tree.ID
	r.unitInHand = baseUnit
	verdict := journal.Record{Type: journal.Verified, Phase: r.verifyPhase(), Unit: baseUnit, Tree: tree, Digest: r.checkDigest(baseUnit, tree)}
	if bare, err := isBare(r.repo.Tree(tree)); err != nil {
		return err
	} else if bare {
		verdict.Digest, verdict.Text = "", "there is no code yet"
		return r.record(verdict)
	}
	plan, err := r.planner().Plan(tree)
	if err != nil {
		return err
	}
	var outcome cleancopy.Outcome
	if len(plan.Checks) > 0 {
		err = r.inCopy(ctx, tree, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
			outcome, err = clean.Baseline(ctx, s, plan.Checks)
			return err
		})
	}
	if err != nil {
		return err
	}
	if r.cfg.Checks == nil && plan.HasTests && outcome.Failure() == nil && !cleancopy.RanTests(plan, outcome) {
		verdict.State, verdict.Findings = string(NeedsInput), whyNoTests(verify.WithParts(plan.Checks), outcome.Results)
	}
	excuses := excusesOf(verify.WithParts(plan.Checks), outcome.Results)
	fillVerdict(&verdict, outcome)
	if verdict.Paths, err = r.strayChanges(tree, cmp.Or(outcome.Edited, tree), nil); err != nil {
		return err
	}
	if err := r.record(verdict); err != nil || len(verdict.Findings) > 0 {
		return err
	}
	for _, excuse := range excuses {
		if err := r.note("%s", excuse); err != nil {
			return err
		}
	}
	return nil
}

// whyNoTests returns what kept a project's tests from running.
func whyNoTests(checks []config.Check, results []verify.Result) []finding.Finding {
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

// excusesOf tells the user which detected commands do not pass on the base, and what the run does about each.
func excusesOf(checks []config.Check, results []verify.Result) []string {
	var excuses []string
	for _, result := range results {
		detected := slices.ContainsFunc(checks, func(c config.Check) bool { return c.Name == result.Name && c.Detected })
		switch {
		case result.SetAside:
			excuses = append(excuses, strings.TrimSpace(fmt.Sprintf("going on without `%s`, which fails on the base: %s. %s", result.Line(), strings.TrimSuffix(result.Cause, "."), result.Withheld)))
		case result.Known && detected:
			excuses = append(excuses, fmt.Sprintf("`%s` fails on the base, so only its new failures will count", result.Line()))
		}
	}
	return excuses
}

// isBare reports whether a tree holds only what a repository has before its first code.
func isBare(tree git.Tree) (bool, error) {
	files, err := tree.Files()
	return !slices.ContainsFunc(files, func(f git.Entry) bool {
		name := strings.ToLower(f.Path)
		return name[0] != '.' && !strings.HasPrefix(name, "licen") && !strings.HasPrefix(name, "readme") &&
			(path.Ext(name) != ".md" || strings.Contains(name, "/"))
	}), err
}
