package forge

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	// maxWait is how long one request waits for rate limits, over all its tries.
	maxWait  = time.Minute
	maxTries = 5
)

// RetryAt reports whether an error of this package may pass by itself, as a
// rate limit, a server's trouble or the network's does, and when to try again.
// The time is zero if the forge named none.
func RetryAt(err error) (at time.Time, mayPass bool) {
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return refusal.retryAt, temporary(refusal.status)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, network := errors.AsType[net.Error](err)
	return time.Time{}, (network || errors.Is(err, io.ErrUnexpectedEOF)) && !untrusted && !errors.Is(err, context.Canceled)
}

// patient repeats a request that a rate limit turned away, which is safe for a
// write too. A limit that is too long to wait for becomes a *statusError.
type patient struct{ once *http.Client }

func newPatient(timeout time.Duration) patient {
	return patient{&http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (p patient) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		defer req.Body.Close()
		var err error
		if body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	left := maxWait
	for try := 1; ; try++ {
		out := req.Clone(req.Context())
		if out.Body, out.GetBody = nil, nil; len(body) > 0 {
			out.Body = io.NopCloser(bytes.NewReader(body))
		}
		resp, err := p.once.Do(out)
		if err != nil {
			return nil, withoutURL(err)
		}
		wait, limited := limitOf(resp, time.Now())
		if !limited {
			return resp, nil
		}
		_ = resp.Body.Close()
		if left -= wait; left < 0 || try == maxTries {
			return nil, &statusError{status: http.StatusTooManyRequests, message: "the rate limit is reached", retryAt: time.Now().Add(wait)}
		}
		if err := sleep(req.Context(), wait); err != nil {
			return nil, err
		}
	}
}

// limitOf returns how long a rate limit lasts, if resp reports one and its end.
func limitOf(resp *http.Response, now time.Time) (wait time.Duration, limited bool) {
	const longest = 24 * time.Hour
	// GitHub reports its limits as 403 too, like a missing permission.
	if resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode != http.StatusForbidden {
		return 0, false
	}
	// The end is on the server's clock, which may differ from ours.
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		now = date
	}
	until := func(end time.Time) (time.Duration, bool) { return min(max(end.Sub(now), time.Second), longest), true }
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longest), true
	}
	if end, err := http.ParseTime(after); err == nil {
		return until(end)
	}
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} {
		reset, err := strconv.ParseInt(resp.Header.Get(prefix+"Reset"), 10, 64)
		remaining := resp.Header.Get(prefix + "Remaining")
		if err == nil && (remaining == "0" || remaining == "" && resp.StatusCode == http.StatusTooManyRequests) {
			return until(time.Unix(reset, 0))
		}
	}
	return 0, false
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
