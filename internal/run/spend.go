package run

import (
	"cmp"
	"fmt"
	"strings"

	"aes/internal/agent"
	"aes/internal/config"
	"aes/internal/run/journal"
	"aes/internal/text"
)

// Spending is what some calls used.
type Spending struct {
	Calls int `json:"calls"`
	// CostUSD is the sum of the costs that are known, and null if none is.
	CostUSD *float64 `json:"cost_usd"`
	// EstimatedUSD is the part of the cost that a subscription covers, and that nobody is billed.
	EstimatedUSD float64 `json:"estimated_usd"`
	// UnpricedCalls counts the calls whose cost is unknown.
	UnpricedCalls int   `json:"unpriced_calls"`
	InputTokens   int64 `json:"input_tokens"`
	OutputTokens  int64 `json:"output_tokens"`
}

// count takes in a call when it starts, so that one cut short by a kill counts
// too, and its usage when it ends. A refusal at a usage limit is no call.
func (s *Spending) count(r journal.Record) {
	call := deref(r.Call)
	if r.Type == journal.CallStart {
		s.Calls++
		s.UnpricedCalls++
		return
	}
	s.InputTokens += call.Usage.InputTokens
	s.OutputTokens += call.Usage.OutputTokens
	s.EstimatedUSD += call.Usage.EstimatedUSD
	if cost := call.Usage.CostUSD; cost != nil {
		s.CostUSD = new(deref(s.CostUSD) + *cost)
	}
	if call.Failure == agent.RateLimit {
		s.Calls--
	}
	if call.Failure == agent.RateLimit || call.Usage.CostUSD != nil {
		s.UnpricedCalls--
	}
}

// Cost words the cost, never passing an unknown one off as zero.
func (s Spending) Cost() string {
	switch {
	case s.CostUSD == nil:
		return "cost unknown"
	case s.UnpricedCalls > 0:
		return fmt.Sprintf("%s and %d of unknown cost", text.Cost(*s.CostUSD, s.EstimatedUSD), s.UnpricedCalls)
	}
	return text.Cost(*s.CostUSD, s.EstimatedUSD)
}

// counted returns the part of the cost that counts against limits.cost_usd.
func (s Spending) counted(limits config.Limits) float64 {
	return limits.Counted(deref(s.CostUSD), s.EstimatedUSD)
}

// Spend words the calls and their cost.
func (s Spending) Spend() string {
	if s.Calls == 0 {
		return text.Count(0, "agent call")
	}
	return text.Count(s.Calls, "agent call") + ", " + s.Cost()
}

// Share is the spending of one phase, task group, role or agent.
type Share struct {
	Name string `json:"name"`
	Spending
}

// Shares divides a run's spending in four ways, each in order of first use.
type Shares struct {
	ByPhase []Share `json:"by_phase"`
	ByTask  []Share `json:"by_task"`
	ByRole  []Share `json:"by_role"`
	ByAgent []Share `json:"by_agent"`

	places map[[2]string]int // of each share in its list, by the list's name and its own
}

func newShares() Shares {
	return Shares{[]Share{}, []Share{}, []Share{}, []Share{}, map[[2]string]int{}}
}

func (s *Shares) count(r journal.Record) {
	book := func(list string, shares *[]Share, name string) {
		i, known := s.places[[2]string{list, name}]
		if !known {
			i, *shares = len(*shares), append(*shares, Share{Name: name})
			s.places[[2]string{list, name}] = i
		}
		(*shares)[i].count(r)
	}
	call := deref(r.Call)
	book("phase", &s.ByPhase, r.Phase)
	book("task", &s.ByTask, cmp.Or(r.Unit, "run"))
	book("role", &s.ByRole, call.Role)
	book("agent", &s.ByAgent, strings.TrimSuffix(call.Provider+"/"+call.Model, "/"))
}
