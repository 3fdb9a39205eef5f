package review

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
)

// RunChecks runs the project's checks in a clean copy of a subject, for the reviewers that may have
// their results. A foreign subject is someone else's change, which gets no carried file.
func (e *Engine) RunChecks(ctx context.Context, subject cleancopy.Subject, foreign bool) (string, error) {
	planner := cleancopy.NewPlanner(e.repo, e.cfg)
	plan, err := planner.Plan(subject.Tree)
	if err != nil || len(plan.Checks) == 0 {
		return CheckResults(nil), err
	}
	name := cleancopy.Own
	if foreign {
		name = ".foreign"
		// Neither another stranger's change nor this one may leave anything for the next.
		subject.FromNothing = true
		subject.NewCaches = true
	}
	clean, err := cleancopy.Open(ctx, cleancopy.Options{
		Project: e.project, Name: name, Planner: planner, Sandbox: e.sandbox, Foreign: foreign,
		Log: func(string) string { return filepath.Join(e.dir, "check.log") },
	})
	if err != nil {
		return "", err
	}
	defer clean.Close()
	results, err := clean.All(ctx, subject, plan.Checks)
	return CheckResults(results), err
}

// CheckResults words results for a reviewer. It leaves out times and the output
// of what passed, so that the same results give the same prompt.
func CheckResults(results []check.Result) string {
	if len(results) == 0 {
		return "The project has no checks."
	}
	var out strings.Builder
	for _, result := range results {
		switch {
		case result.Passed():
			fmt.Fprintf(&out, "$ %s\n%s\n", result.Command, result.Outcome())
		case result.Failures != nil:
			fmt.Fprintf(&out, "$ %s\nFAILED, and the project marks it as known to fail\n%s\n", result.Command, result.Output)
		default:
			fmt.Fprintf(&out, "$ %s\nFAILED\n%s\n", result.Command, result.Output)
		}
	}
	return out.String()
}
