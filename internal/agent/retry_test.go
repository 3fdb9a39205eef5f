package agent

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// limited is rate-limited n times, and every call costs a dollar.
func limited(n int, reset time.Duration) Agent {
	return Func(func(context.Context, Request) (Result, error) {
		res := Result{Usage: Usage{CostUSD: new(1.0)}}
		if n--; n >= 0 {
			return res, &Error{Kind: RateLimit, RetryAt: time.Now().Add(reset)}
		}
		return res, nil
	})
}

func TestWithRetry(t *testing.T) {
	for name, c := range map[string]struct {
		agent   Agent
		longest time.Duration
		budget  float64
		seconds []int
		want    Kind
	}{
		"doubles up to a cap": {limited(11, -time.Hour), time.Hour, 0, []int{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300}, ""},
		"stated reset":        {limited(1, 20*time.Minute), time.Hour, 0, []int{1200}, ""},
		"reset too far off":   {limited(1, 2*time.Hour), time.Hour, 0, nil, RateLimit},
		"total too long":      {limited(9, 0), 10 * time.Second, 0, []int{1, 2, 4}, RateLimit},
		"budget runs out":     {limited(9, 0), time.Hour, 2, []int{1}, Budget},
	} {
		synctest.Test(t, func(t *testing.T) {
			var seconds []int
			a := WithRetry(c.agent, c.longest, func(_ Request, d time.Duration) { seconds = append(seconds, int(d.Seconds())) })
			res, err := a.Run(t.Context(), Request{BudgetUSD: c.budget})
			if KindOf(err) != c.want || !slices.Equal(seconds, c.seconds) || *res.Usage.CostUSD != float64(len(seconds)+1) {
				t.Errorf("%s: got %v after waits of %v, for $%v", name, err, seconds, *res.Usage.CostUSD)
			}
		})
	}
}

func TestPatientStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := WithRetry(limited(1, time.Hour), 2*time.Hour, func(Request, time.Duration) { cancel() }).Run(ctx, Request{})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
