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
func (e *Engine) RunChecks(ctx context.Context, tree, dir string) (string, error) {
	var checks []config.Check
	if dir == "" {
		files, err := e.repo.Tree(tree).Files()
		if err != nil {
			return "", err
		}
		if dir, err = e.view(".checks", files, func(string) bool { return false }); err != nil {
			return "", err
		}
		if e.cfg.Setup != "" {
			checks = append(checks, config.Check{Name: "setup", Run: e.cfg.Setup, Timeout: e.cfg.Limits.CheckTimeout})
		}
	}
	var results []verify.Result
	for _, check := range append(checks, verify.Checks(e.cfg, dir)...) {
		result, err := verify.Run(ctx, dir, check, filepath.Join(e.dir, "check.log"))
		if err != nil {
			return "", err
		}
		results = append(results, result)
	}
	return CheckResults(results), nil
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
		case result.NoTests:
			fmt.Fprintf(&out, "$ %s\nnothing ran\n", result.Command)
		case result.Passed():
			fmt.Fprintf(&out, "$ %s\npassed\n", result.Command)
		default:
			fmt.Fprintf(&out, "$ %s\nFAILED\n%s\n", result.Command, result.Output)
		}
	}
	return out.String()
}
