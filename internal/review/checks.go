package review

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"aes/internal/config"
	"aes/internal/verify"
)

// RunChecks runs the project's checks for the reviewers that may have their
// results. It runs them in dir or, if that is empty, in a copy of the tree.
func (e *Engine) RunChecks(ctx context.Context, tree, dir string) (_ string, err error) {
	var checks []config.Check
	if dir == "" {
		if dir, checks, err = e.checkCopy(tree); err != nil {
			return "", err
		}
	}
	runner := verify.Runner{Dir: dir, Sandbox: e.sandbox, Log: func(string) string { return filepath.Join(e.dir, "check.log") }}
	var results []verify.Result
	for _, check := range append(checks, verify.Checks(e.cfg, dir)...) {
		result, err := runner.Run(ctx, check)
		if err != nil {
			return "", err
		}
		results = append(results, result)
	}
	return CheckResults(results), nil
}

// Baseline returns a check's baseline from a copy of a tree, or the result of
// the setup command if that fails.
func (e *Engine) Baseline(ctx context.Context, tree string, check config.Check, log func(check string) string) (verify.Result, error) {
	dir, setup, err := e.checkCopy(tree)
	if err != nil {
		return verify.Result{}, err
	}
	results, err := verify.Runner{Dir: dir, Sandbox: e.sandbox, Log: log}.Baseline(ctx, append(setup, check))
	if err != nil {
		return verify.Result{}, err
	}
	return results[len(results)-1], nil
}

// checkCopy returns a copy of a tree, and what must run there before a check.
func (e *Engine) checkCopy(tree string) (dir string, setup []config.Check, err error) {
	files, err := e.repo.Tree(tree).Files()
	if err != nil {
		return "", nil, err
	}
	if e.cfg.Setup != "" {
		setup = []config.Check{{Name: "setup", Run: e.cfg.Setup, Timeout: e.cfg.Limits.CheckTimeout}}
	}
	dir, err = e.view(".checks", files, func(string) bool { return false })
	return dir, setup, err
}

// CheckResults words results for a reviewer. It leaves out times and the output
// of what passed, so that the same results give the same prompt.
func CheckResults(results []verify.Result) string {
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
