package status

import (
	"fmt"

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

// AddCall counts a call when it starts, so that one cut short by a kill counts too.
func (s *Spending) AddCall() {
	s.Calls++
	s.UnpricedCalls++
}

// AddUsage adds what a call used when it ends. A refusal at a usage limit counts as no call.
func (s *Spending) AddUsage(call journal.Call) {
	s.InputTokens += call.Usage.InputTokens
	s.OutputTokens += call.Usage.OutputTokens
	s.EstimatedUSD += call.Usage.EstimatedUSD
	if call.Usage.CostUSD != nil {
		s.CostUSD = new(s.knownCost() + *call.Usage.CostUSD)
	}
	if call.Failure == agent.RateLimit {
		s.Calls--
	}
	if call.Failure == agent.RateLimit || call.Usage.CostUSD != nil {
		s.UnpricedCalls--
	}
}

func (s Spending) knownCost() float64 {
	if s.CostUSD == nil {
		return 0
	}
	return *s.CostUSD
}

// Cost words the cost, and never passes an unknown one off as zero.
func (s Spending) Cost() string {
	switch {
	case s.CostUSD == nil:
		return "cost unknown"
	case s.UnpricedCalls > 0:
		return fmt.Sprintf("%s and %d of unknown cost", text.Cost(*s.CostUSD, s.EstimatedUSD), s.UnpricedCalls)
	}
	return text.Cost(*s.CostUSD, s.EstimatedUSD)
}

// Counted returns the part of the cost that counts against limits.cost_usd.
func (s Spending) Counted(limits config.Limits) float64 {
	return limits.Counted(s.knownCost(), s.EstimatedUSD)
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
}
