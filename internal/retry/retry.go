// Package retry holds what every client of a remote service needs to try again.
package retry

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// maxDelay keeps a server's number from overflowing a time.Duration.
const maxDelay = 100 * 365 * 24 * time.Hour

// After returns the delay that a reply asks for in Retry-After-Ms or Retry-After,
// which holds seconds or a date. It reports false if the reply names none.
func After(header http.Header, now time.Time) (time.Duration, bool) {
	if delay, ok := parseDelay(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		return delay, true
	}
	if delay, ok := parseDelay(header.Get("Retry-After"), time.Second); ok {
		return delay, true
	}
	end, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0, false
	}
	return Until(end, header, now), true
}

func parseDelay(value string, unit time.Duration) (time.Duration, bool) {
	count, err := strconv.ParseFloat(value, 64)
	if err == nil && count >= 0 {
		return time.Duration(min(count*float64(unit), float64(maxDelay))), true
	}
	return 0, false
}

// Until returns the delay until a time that a reply names, and at least a second.
// It goes by the reply's Date, since the server's clock may differ from ours.
func Until(end time.Time, header http.Header, now time.Time) time.Duration {
	date, err := http.ParseTime(header.Get("Date"))
	if err == nil {
		now = date
	}
	return max(end.Sub(now), time.Second)
}

// Briefly calls try until it reports that it is done, with pauses that double, for
// about eight seconds. It suits work that a server finishes in the background. It
// returns the last error of try, or the context's.
func Briefly(ctx context.Context, try func() (done bool, err error)) error {
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		done, err := try()
		if done || pause > 4*time.Second {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep waits for a delay, or returns the context's error if that ends first.
func Sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(delay):
		return nil
	}
}
