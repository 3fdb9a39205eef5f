package forge

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"aes/internal/forge/adapter"
	"aes/internal/retry"
)

const (
	// maxWait is how long one request waits for rate limits, over all its tries.
	maxWait  = time.Minute
	maxTries = 5
	// longestLimit bounds the end of a rate limit that a server can name.
	longestLimit = 24 * time.Hour
)

// RetryAt reports whether an error of this package may pass by itself, as a
// rate limit, a server's trouble or the network's does, and when to try again.
// The time is zero if the forge named none.
func RetryAt(err error) (at time.Time, mayPass bool) {
	if refusal, ok := errors.AsType[*adapter.StatusError](err); ok {
		return refusal.RetryAt, adapter.Temporary(refusal.Status)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, network := errors.AsType[net.Error](err)
	return time.Time{}, (network || errors.Is(err, io.ErrUnexpectedEOF)) && !untrusted && !errors.Is(err, context.Canceled)
}

// rateLimitTransport repeats a request that a rate limit turned away, which is safe for a
// write too. A limit that is too long to wait for becomes a *statusError.
type rateLimitTransport struct{ once *http.Client }

func newRateLimitTransport(timeout time.Duration) rateLimitTransport {
	return rateLimitTransport{&http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (p rateLimitTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		defer req.Body.Close()
		var err error
		body, err = io.ReadAll(req.Body)
		if err != nil {
			return nil, err
		}
	}
	left := maxWait
	for try := 1; ; try++ {
		out := req.Clone(req.Context())
		out.Body = nil
		out.GetBody = nil
		if len(body) > 0 {
			out.Body = io.NopCloser(bytes.NewReader(body))
		}
		resp, err := p.once.Do(out)
		if err != nil {
			return nil, adapter.WithoutURL(err)
		}
		wait, limited := limitOf(resp, time.Now())
		if !limited {
			return resp, nil
		}
		_ = resp.Body.Close()
		left -= wait
		if left < 0 || try == maxTries {
			return nil, &adapter.StatusError{Status: http.StatusTooManyRequests, Message: "the rate limit is reached", RetryAt: time.Now().Add(wait)}
		}
		if err := retry.Sleep(req.Context(), wait); err != nil {
			return nil, err
		}
	}
}

// limitOf returns how long a rate limit lasts, if resp reports one and its end.
func limitOf(resp *http.Response, now time.Time) (wait time.Duration, limited bool) {
	// GitHub reports its limits as 403 too, like a missing permission.
	if resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode != http.StatusForbidden {
		return 0, false
	}
	if delay, ok := retry.After(resp.Header, now); ok {
		return min(delay, longestLimit), true
	}
	for _, prefix := range []string{"X-RateLimit-", "RateLimit-"} {
		reset, err := strconv.ParseInt(resp.Header.Get(prefix+"Reset"), 10, 64)
		remaining := resp.Header.Get(prefix + "Remaining")
		if err == nil && (remaining == "0" || remaining == "" && resp.StatusCode == http.StatusTooManyRequests) {
			return min(retry.Until(time.Unix(reset, 0), resp.Header, now), longestLimit), true
		}
	}
	return 0, false
}
