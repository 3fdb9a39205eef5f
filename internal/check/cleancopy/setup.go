package cleancopy

import (
	"context"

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
