package cleancopy

import (
	"context"
	"fmt"
	"slices"

	"aes/internal/check"
)

// SetUp makes the copy hold a subject, set up, and returns the runner for commands there. Steps
// that aes detected may fail. If a step that the user wrote fails, its result is returned.
func (c *Copy) SetUp(ctx context.Context, s Subject) (check.Runner, *check.Result, error) {
	plan, err := c.Planner.Plan(s.Tree)
	if err != nil {
		return check.Runner{}, nil, err
	}
	s.SetAside = detectedSteps(plan)
	return c.prepare(ctx, &s)
}

// HasNothingToKeep reports whether the copy holds neither installed files nor a build cache, so that lending it loses no work.
func (c *Copy) HasNothingToKeep(ctx context.Context) (bool, error) {
	if len(c.state.Installed) > 0 {
		return false, nil
	}
	names, err := c.files.Untracked(ctx)
	if err != nil {
		return false, fmt.Errorf("list what the clean copy holds: %w", err)
	}
	return !slices.ContainsFunc(names, func(name string) bool { return isBuildCache(c.Dir(), name) }), nil
}

// Lend is SetUp for an agent. It starts from nothing, and so does the copy's next use.
func (c *Copy) Lend(ctx context.Context, s Subject) (check.Runner, *check.Result, error) {
	s.FromNothing = true
	runner, failed, err := c.SetUp(ctx, s)
	if err != nil {
		return check.Runner{}, nil, err
	}
	lent := c.state
	lent.Lent = true
	return runner, failed, c.save(lent)
}
