package builtin

import (
	"io"
	"net/http"
	"time"
)

const (
	maxStream    = 64 << 20
	maxErrorBody = 16 << 10
)

// A line carries one request for either client library. It notices silence, and
// reads refusals itself, since one of the libraries drops their headers.
type line struct {
	heard func() // called whenever the server sends something
	// tried is whether the library made a request, and reached whether a server answered.
	tried, reached bool
}

// A refusal is an error that a server reported, as a status or within a stream.
type refusal struct {
	status  int
	body    string
	retryAt time.Time
}

func (r *refusal) Error() string { return r.body }

// Do sends a request. It follows no redirect, which could take the key to another host.
func (l *line) Do(req *http.Request) (*http.Response, error) {
	l.tried = true
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	l.reached = true
	l.heard()
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = resp.Body.Close() }()
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status is enough
		return nil, &refusal{resp.StatusCode, resp.Status + ": " + string(body), retryAfter(resp.Header)}
	}
	resp.Body = heardBody{http.MaxBytesReader(nil, resp.Body, maxStream), l.heard}
	return resp, nil
}

// retryAfter reads a delay or a date, and returns zero if there is neither.
func retryAfter(h http.Header) time.Time {
	for _, delay := range []string{h.Get("Retry-After-Ms") + "ms", h.Get("Retry-After") + "s"} {
		if d, err := time.ParseDuration(delay); err == nil {
			return time.Now().Add(d)
		}
	}
	at, _ := http.ParseTime(h.Get("Retry-After"))
	return at
}

type heardBody struct {
	io.ReadCloser
	heard func()
}

func (b heardBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.heard()
	}
	return n, err
}
