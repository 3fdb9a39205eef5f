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

// Lend is SetUp from nothing, for an agent. The copy's files are written anew before its next use.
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

// discardLent deletes the files of a copy that has been lent. Git does not list all that an agent can leave, such as a socket.
func (c *Copy) discardLent() error {
	if !c.state.Lent {
		return nil
	}
	if err := c.files.Remove(); err != nil {
		return fmt.Errorf("empty the clean copy in %s: %w", c.Dir(), err)
	}
	return c.save(state{Caches: c.state.Caches})
}
