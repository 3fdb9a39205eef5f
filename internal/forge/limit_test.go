package forge

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"aes/internal/forge/adapter"
)

func TestLimitOf(t *testing.T) {
	const date = "Date=Thu, 01 Jan 1970 00:01:40 GMT;"
	for _, tt := range []struct {
		status  int
		headers string
		want    time.Duration // 0 for no limit with a known end
	}{
		{429, "Retry-After=7", 7 * time.Second},
		{403, "Retry-After=7", 7 * time.Second},
		{429, date + "Retry-After=Thu, 01 Jan 1970 00:02:00 GMT", 20 * time.Second},
		{403, date + "X-RateLimit-Remaining=0;X-RateLimit-Reset=130", 30 * time.Second},
		{429, date + "RateLimit-Reset=140", 40 * time.Second},
		{429, date + "RateLimit-Reset=1", time.Second},
		{429, "Retry-After=4000000000", 24 * time.Hour},
		{403, date + "X-RateLimit-Remaining=12;X-RateLimit-Reset=130", 0},
		{200, date + "X-RateLimit-Remaining=0;X-RateLimit-Reset=130", 0},
		{429, "Retry-After=-1", 0},
	} {
		resp := &http.Response{StatusCode: tt.status, Header: http.Header{}}
		for header := range strings.SplitSeq(tt.headers, ";") {
			name, value, _ := strings.Cut(header, "=")
			resp.Header.Set(name, value)
		}
		if got, limited := limitOf(resp, time.Now()); got != tt.want || limited != (tt.want != 0) {
			t.Errorf("%d %s: got %s, %t", tt.status, tt.headers, got, limited)
		}
	}
}

func TestEndlessRateLimitIsGivenUp(t *testing.T) {
	var tries atomic.Int64
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) == "text" {
			tries.Add(1)
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	resp, err := newHTTPClient(requestTimeout).Post(address, "text/plain", strings.NewReader("text"))
	if err == nil {
		_ = resp.Body.Close()
	}
	if at, mayPass := RetryAt(err); !mayPass || at.IsZero() || tries.Load() != maxTries {
		t.Errorf("got %v after %d tries", err, tries.Load())
	}
}

func TestRetryAt(t *testing.T) {
	for err, want := range map[error]bool{
		&adapter.StatusError{Status: http.StatusBadGateway}:   true,
		&adapter.StatusError{Status: http.StatusUnauthorized}: false,
		&url.Error{Err: io.EOF}:                               true,
		&url.Error{Err: context.Canceled}:                     false,
		errors.New("the reply names no account"):              false,
	} {
		if _, got := RetryAt(&explained{cause: err}); got != want {
			t.Errorf("%v: got %t", err, got)
		}
	}
}
