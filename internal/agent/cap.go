package agent

import (
	"context"
	"fmt"
	"sync"
	"time"

	"aes/internal/config"
)

// ErrCapReached refuses a call because a spending cap has been reached. Its kind is [Budget].
var ErrCapReached error = &Error{
	Kind:    Budget,
	Message: "a spending cap was reached",
	Remedy:  "raise limits.cost_usd, limits.calls or limits.agent_time",
}

// Spending is what some calls have used.
type Spending struct {
	// CostUSD is the cost that counts against the cap: see [config.Limits.Counted].
	CostUSD float64
	Calls   int
	Time    time.Duration
}

// Reached reports whether any of the limits allows no further call.
func (s Spending) Reached(limits config.Limits) bool {
	return s.CostUSD >= limits.CostUSD || s.Calls >= limits.Calls || s.Time >= limits.AgentTime
}

// Cap keeps calls within the limits on cost, calls and time. It is safe for concurrent use.
type Cap struct {
	limits config.Limits
	shares SharedBudget

	mu    sync.Mutex
	spent Spending
}

// NewCap returns a cap of which earlier calls have used spent.
func NewCap(limits config.Limits, spent Spending) *Cap { return &Cap{limits: limits, spent: spent} }

// Wrap returns an agent whose calls count against the cap. Each gets a share of what
// is left as its budget. Once the cap is reached, calls fail with [ErrCapReached].
func (c *Cap) Wrap(a Agent) Agent {
	counted := Func(func(ctx context.Context, req Request) (Result, error) {
		if !c.admit() {
			return Result{}, ErrCapReached
		}
		began := time.Now()
		result, err := a.Run(ctx, req)
		reached := c.charge(result.Usage, time.Since(began), KindOf(err) == RateLimit)
		if reached && KindOf(err) == Budget {
			return result, fmt.Errorf("%w (%s)", ErrCapReached, err.Error())
		}
		return result, err
	})
	return c.shares.Over(counted, c.leftUSD)
}

// admit counts a call that is about to start, unless the cap is reached.
func (c *Cap) admit() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spent.Reached(c.limits) {
		return false
	}
	c.spent.Calls++
	return true
}

// charge adds what a call used, and reports whether the cap is now reached. A refusal at a usage limit counts as no call.
func (c *Cap) charge(usage Usage, took time.Duration, refused bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spent.Time += took
	if refused {
		c.spent.Calls--
	}
	if usage.CostUSD != nil {
		c.spent.CostUSD += c.limits.Counted(*usage.CostUSD, usage.EstimatedUSD)
	}
	return c.spent.Reached(c.limits)
}

func (c *Cap) leftUSD() float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.limits.CostUSD - c.spent.CostUSD
}
