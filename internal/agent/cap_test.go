package agent

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"aes/internal/config"
)

func TestCapRefusesCallsPastALimit(t *testing.T) {
	limits := config.Limits{CostUSD: 5, Calls: 4, AgentTime: time.Hour}
	for name, tc := range map[string]struct {
		spent   Spending
		cost    float64
		budgets []float64 // of the calls that are let through
	}{
		"cost":         {Spending{}, 2, []float64{5, 3, 1}},
		"earlier cost": {Spending{CostUSD: 4}, 2, []float64{1}},
		"calls":        {Spending{Calls: 2}, 0, []float64{5, 5}},
		"time":         {Spending{Time: time.Hour}, 0, nil},
	} {
		var budgets []float64
		capped := NewCap(limits, tc.spent).Wrap(Func(func(_ context.Context, req Request) (Result, error) {
			budgets = append(budgets, req.BudgetUSD)
			return Result{Usage: Usage{CostUSD: &tc.cost}}, nil
		}))
		var err error
		for range 5 {
			_, err = capped.Run(t.Context(), Request{})
		}
		if !errors.Is(err, ErrCapReached) || !slices.Equal(budgets, tc.budgets) {
			t.Errorf("%s: calls had the budgets %v, and the last gave %v", name, budgets, err)
		}
	}
}
