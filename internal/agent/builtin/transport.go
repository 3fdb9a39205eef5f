package builtin

import (
	"io"
	"net/http"
	"time"

	"aes/internal/retry"
)

const (
	maxStream    = 64 << 20
	maxErrorBody = 16 << 10
)

// A transport is the HTTP client of one request, for either client library. It reports incoming data
// for the idle limit, and reads error responses itself, since one library drops their headers.
type transport struct {
	onData  func() // called whenever the server sends something
	tried   bool   // the library made a request
	reached bool   // a server answered
}

// A serverError is an error that a server reported, as a status or within a stream.
type serverError struct {
	status  int
	body    string
	retryAt time.Time
}

func (r *serverError) Error() string { return r.body }

// Do sends a request. It follows no redirect, which could take the key to another host.
func (l *transport) Do(req *http.Request) (*http.Response, error) {
	l.tried = true
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	l.reached = true
	l.onData()
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = resp.Body.Close() }()
		body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status is enough
		return nil, &serverError{resp.StatusCode, resp.Status + ": " + string(body), retryAfter(resp.Header)}
	}
	resp.Body = watchedBody{http.MaxBytesReader(nil, resp.Body, maxStream), l.onData}
	return resp, nil
}

// retryAfter reads a delay or a date, and returns zero if there is neither.
func retryAfter(h http.Header) time.Time {
	now := time.Now()
	if delay, ok := retry.After(h, now); ok {
		return now.Add(delay)
	}
	return time.Time{}
}

type watchedBody struct {
	io.ReadCloser
	onData func()
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.onData()
	}
	return n, err
}
