package history

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"aes/internal/config"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

// Costs is what the run's calls have used.
type Costs struct {
	Spending  status.Spending
	Shares    status.Shares
	AgentTime time.Duration
	// LastCall is the number of the last call.
	LastCall int
	// AuthorCalls are the calls of planners and implementers that have ended.
	AuthorCalls []event.CallEnded

	places map[[2]string]int // of each share in its list, by the list's name and its own
}

func newCosts() Costs {
	none := []status.Share{}
	return Costs{Shares: status.Shares{ByPhase: none, ByTask: none, ByRole: none, ByAgent: none}, places: map[[2]string]int{}}
}

func (c *Costs) apply(e event.Event) {
	switch e := e.(type) {
	case event.CallStarted:
		call := valueOf(e.Call)
		c.LastCall = max(c.LastCall, call.N)
		for _, account := range c.accounts(e.Phase, e.Unit, call) {
			account.AddCall()
		}
	case event.CallEnded:
		call := valueOf(e.Call)
		c.AgentTime += time.Duration(e.Seconds * float64(time.Second))
		for _, account := range c.accounts(e.Phase, e.Unit, call) {
			account.AddUsage(call)
		}
		if call.Role == "planner" || call.Role == "implementer" {
			c.AuthorCalls = append(c.AuthorCalls, e)
		}
	}
}

// accounts returns the total and each share that a call counts towards.
func (c *Costs) accounts(phase, unit string, call journal.Call) []*status.Spending {
	share := func(list string, shares *[]status.Share, name string) *status.Spending {
		i, known := c.places[[2]string{list, name}]
		if !known {
			i = len(*shares)
			*shares = append(*shares, status.Share{Name: name})
			c.places[[2]string{list, name}] = i
		}
		return &(*shares)[i].Spending
	}
	return []*status.Spending{
		&c.Spending,
		share("phase", &c.Shares.ByPhase, phase),
		share("task", &c.Shares.ByTask, cmp.Or(unit, "run")),
		share("role", &c.Shares.ByRole, call.Role),
		share("agent", &c.Shares.ByAgent, strings.TrimSuffix(call.Provider+"/"+call.Model, "/")),
	}
}

// BudgetLeft returns how much of limits.cost_usd is unspent.
func (c *Costs) BudgetLeft(limits config.Limits) float64 {
	return limits.CostUSD - c.Spending.Counted(limits)
}

// CapReached names the spending cap that the run has reached, or returns "".
func (c *Costs) CapReached(limits config.Limits) string {
	switch {
	case c.BudgetLeft(limits) <= 0:
		return fmt.Sprintf("the run has cost $%.2f, and limits.cost_usd is %g", c.Spending.Counted(limits), limits.CostUSD)
	case c.Spending.Calls >= limits.Calls:
		return fmt.Sprintf("the run has made %d calls, and limits.calls is %d", c.Spending.Calls, limits.Calls)
	case c.AgentTime >= limits.AgentTime:
		return fmt.Sprintf("agents have worked for %s, and limits.agent_time is %s", c.AgentTime.Round(time.Second), limits.AgentTime)
	}
	return ""
}

// AffordableAuthors returns how many authors may start at once. Each is given an equal
// share of what is left, and none starts with less than an implementer has cost so far.
func (c *Costs) AffordableAuthors(limits config.Limits) int {
	n := min(limits.ParallelTasks, limits.Calls-c.Spending.Calls)
	for _, share := range c.Shares.ByRole {
		cost := share.Counted(limits)
		if share.Name == "implementer" && cost > 0 {
			usual := cost / float64(max(1, share.Calls-share.UnpricedCalls))
			n = int(min(float64(n), c.BudgetLeft(limits)/usual))
		}
	}
	return max(0, n)
}
