package agent

import (
	"context"
	"errors"
	"time"
)

const (
	firstPause   = time.Second
	longestPause = 5 * time.Minute
)

// WithRetry returns an agent that waits out a's rate limits and calls it again:
// at the stated reset time, or else after a pause that doubles from one second
// to five minutes. Once the total wait for one request would pass maxWait, it
// returns the rate limit. onWait, if not nil, is told before each wait.
//
// The result's usage covers every try, and what a try cost comes off the budget
// of the next.
func WithRetry(a Agent, maxWait time.Duration, onWait func(Request, time.Duration)) Agent {
	return Func(func(ctx context.Context, req Request) (Result, error) {
		var (
			used   Usage
			waited time.Duration
			budget = req.BudgetUSD
		)
		for pause := firstPause; ; pause = min(2*pause, longestPause) {
			res, err := a.Run(ctx, req)
			used = used.Add(res.Usage)
			res.Usage = used
			limit, ok := errors.AsType[*Error](err)
			if !ok || limit.Kind != RateLimit {
				return res, err
			}
			req.BudgetUSD, err = remaining(budget, used)
			if err != nil {
				return res, err
			}
			// A reset time that has passed must not turn into a busy loop.
			wait := time.Until(limit.RetryAt)
			if wait < firstPause {
				wait = pause
			}
			if wait > maxWait-waited {
				return res, withResetTime(limit)
			}
			waited += wait
			if onWait != nil {
				onWait(req, wait)
			}
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return res, ctx.Err()
			}
		}
	})
}

// withResetTime returns a copy of a rate limit whose remedy says when the limit ends.
func withResetTime(limit *Error) *Error {
	explained := *limit
	if explained.RetryAt.After(time.Now()) {
		explained.Remedy = "it resets at " + explained.RetryAt.Local().Format("2006-01-02 15:04 MST") + ", past limits.wait: run again then, or give the agent a fallback"
	}
	return &explained
}

// remaining returns what is left of a budget, where zero stands for no limit.
// It takes off billed money only. Whoever holds the cap decides whether estimates count.
func remaining(budget float64, used Usage) (float64, error) {
	if budget <= 0 || used.CostUSD == nil {
		return budget, nil
	}
	billed := *used.CostUSD - used.EstimatedUSD
	if billed >= budget {
		return 0, &Error{Kind: Budget, Message: "the call's budget is spent", Remedy: "raise limits.cost_usd"}
	}
	return budget - billed, nil
}
