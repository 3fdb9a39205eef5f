package agent

import (
	"context"
	"math"
	"slices"
	"sync"
	"testing"
)

func TestConcurrentCallsShareWhatIsLeft(t *testing.T) {
	const calls = 7
	var started, ended sync.WaitGroup
	started.Add(calls)
	budgets := make(chan float64, calls)
	shared := new(SharedBudget).Over(Func(func(_ context.Context, req Request) (Result, error) {
		budgets <- req.BudgetUSD
		started.Done()
		started.Wait() // all of them run at once
		return Result{}, nil
	}), func() float64 { return 1 })
	for range calls {
		ended.Go(func() {
			if _, err := shared.Run(t.Context(), Request{Concurrent: calls}); err != nil {
				t.Error(err)
			}
		})
	}
	ended.Wait()
	close(budgets)
	for budget := range budgets {
		if math.Abs(budget-1.0/calls) > 1e-9 {
			t.Errorf("a call may spend $%g of the $1 that is left", budget)
		}
	}
}

func TestOnlyAReaderGetsTheRestAfterItsShare(t *testing.T) {
	for write, want := range map[bool][]float64{false: {2, 6}, true: {2}} {
		left := 8.0
		var budgets []float64
		shared := new(SharedBudget).Over(Func(func(_ context.Context, req Request) (Result, error) {
			budgets = append(budgets, req.BudgetUSD)
			cost := min(3, req.BudgetUSD)
			left -= cost
			if cost < 3 {
				return Result{Usage: Usage{CostUSD: &cost}}, &Error{Kind: Budget}
			}
			return Result{Usage: Usage{CostUSD: &cost}}, nil
		}), func() float64 { return left })
		result, err := shared.Run(t.Context(), Request{Concurrent: 4, Write: write})
		if !slices.Equal(budgets, want) || (err != nil) != write || *result.Usage.CostUSD != 8-left {
			t.Errorf("write %v: budgets %v, cost %g, error %v", write, budgets, *result.Usage.CostUSD, err)
		}
	}
}
