package agent

import (
	"context"
	"sync"
)

// SharedBudget divides what is left of a spending cap among the calls that run at
// the same time, so that together they are allowed no more than that. The zero
// value is ready for use.
type SharedBudget struct {
	mu       sync.Mutex
	reserved float64 // the budgets of the running calls
	running  int
	// ended is closed, and replaced, whenever a call ends.
	ended chan struct{}
}

// Over returns an agent that gives each call its share of left() as its budget.
// A reading call that used up its share is made once more when the others have
// ended, with all that they left. With nothing left, a is to refuse the call.
func (b *SharedBudget) Over(a Agent, left func() float64) Agent {
	return Func(func(ctx context.Context, req Request) (Result, error) {
		result, share, err := b.run(ctx, a, req, left)
		cost := result.Usage.CostUSD
		if KindOf(err) != Budget || req.Concurrent < 2 || req.Write || cost == nil || *cost < share {
			return result, err
		}
		req.Concurrent = 1
		again, _, err := b.run(ctx, a, req, left)
		again.Usage = again.Usage.Add(result.Usage)
		return again, err
	})
}

func (b *SharedBudget) run(ctx context.Context, a Agent, req Request, left func() float64) (Result, float64, error) {
	share, wait := b.reserve(req, left)
	for wait != nil {
		select {
		case <-wait:
		case <-ctx.Done():
			return Result{}, 0, ctx.Err()
		}
		share, wait = b.reserve(req, left)
	}
	defer b.release(share)
	req.BudgetUSD = share
	result, err := a.Run(ctx, req)
	return result, share, err
}

// reserve sets a call's share aside, or returns a channel that says when to ask again.
func (b *SharedBudget) reserve(req Request, left func() float64) (share float64, wait <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	free := left() - b.reserved
	places := max(req.Concurrent, 1) - b.running
	if b.running > 0 && (free <= 0 || places < 1) {
		return 0, b.ended
	}
	share = max(free, 0) / float64(places)
	if req.BudgetUSD > 0 {
		share = min(share, req.BudgetUSD)
	}
	if b.ended == nil {
		b.ended = make(chan struct{})
	}
	b.reserved += share
	b.running++
	return share, nil
}

func (b *SharedBudget) release(share float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved -= share
	b.running--
	if b.running == 0 {
		b.reserved = 0 // no rounding error stays
	}
	close(b.ended)
	b.ended = make(chan struct{})
}
