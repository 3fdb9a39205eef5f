package forge

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"aes/internal/forge/adapter"
)

const (
	requestTimeout = time.Minute
	maxRedirects   = 5
)

// newHTTPClient follows a redirect only on the same server, where the token
// belongs, and only if that does not turn a write into a read. It waits
// out a short rate limit; timeout is for each try.
func newHTTPClient(timeout time.Duration) *http.Client {
	return &http.Client{
		Transport: conditionalTransport{newRateLimitTransport(timeout)},
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			first := via[0]
			if len(via) > maxRedirects || req.Method != first.Method ||
				req.URL.Scheme != first.URL.Scheme || req.URL.Host != first.URL.Host {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// explained is an error whose text is safe to show.
type explained struct {
	text  string
	cause error
}

func (e *explained) Error() string { return e.text }
func (e *explained) Unwrap() error { return e.cause }

// explain adds the remedy to an adapter's error. The server wrote part of it,
// and may have echoed the token or sent a whole page.
func (c *client) explain(action string, err error) error {
	return c.explainWith(action, err, c.remedy(err))
}

// explainReview is explain for comments and issues, where branches are not the cause.
func (c *client) explainReview(action string, err error) error {
	remedy := c.remedy(err)
	status := adapter.StatusOf(err)
	switch {
	case errors.Is(err, adapter.ErrPendingReview):
		remedy = "submit or discard it, then run again"
	case status == http.StatusForbidden:
		remedy = "give the token from " + c.token.source + " write access to pull requests and issues (on Gitea, also read:user)"
	case status == http.StatusNotFound, status == http.StatusGone:
		remedy = "check that it exists or is turned on, and that the token from " + c.token.source + " can see the repository"
	case status > http.StatusNotFound && !adapter.Temporary(status):
		remedy = "check that the repository is not archived and the conversation not locked"
	}
	return c.explainWith(action, err, remedy)
}

// describe is an adapter's error as one short line without the token.
func (c *client) describe(err error) string {
	const maxMessage = 300
	if failed, ok := errors.AsType[*url.Error](err); ok && adapter.StatusOf(err) != 0 {
		err = failed.Err
	}
	return adapter.OneLine(strings.ReplaceAll(err.Error(), c.token.secret, "[token]"), maxMessage)
}

func (c *client) explainWith(action string, err error, remedy string) error {
	return &explained{
		text:  fmt.Sprintf("cannot %s %s on %s: %s; %s", action, c.repo, c.host, c.describe(err), remedy),
		cause: err,
	}
}

func (c *client) remedy(err error) string {
	refusal, ok := errors.AsType[*adapter.StatusError](err)
	if !ok {
		if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
			return "the server did not answer in time, so run again later"
		}
		return "check the network and forge.url, then run again"
	}
	status := refusal.Status
	switch {
	case status == http.StatusUnauthorized:
		return "renew the token from " + c.token.source
	case status == http.StatusForbidden:
		return "give the token from " + c.token.source + " write access to the repository's pull requests"
	case status == http.StatusNotFound:
		return "check the remote's URL, that both branches are pushed, and that the token from " + c.token.source + " can see the repository"
	case !refusal.RetryAt.IsZero():
		return "run again after " + refusal.RetryAt.UTC().Format("2006-01-02 15:04:05 MST") + ", when the rate limit ends"
	case status == http.StatusTooManyRequests:
		return "wait for the rate limit to pass, then run again"
	case adapter.Temporary(status):
		return "the server is in trouble, so run again later"
	case status < http.StatusBadRequest:
		return "the server points elsewhere, so update the remote's URL or set forge.url"
	}
	return "check that both branches are pushed and differ, then run again"
}
