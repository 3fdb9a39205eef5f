package adapter

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// MaxPages ends a listing from a server that always offers another page.
const MaxPages = 2000

// The refusals that have no HTTP status of their own.
var (
	ErrEndlessList   = errors.New("the list does not end")
	ErrNoLabel       = errors.New("the repository has no such label")
	ErrNoThread      = errors.New("there is no thread to reply in")
	ErrPendingReview = errors.New("the token's account has a pending review there")
)

// StatusError is a forge's refusal, in the same form for every adapter.
type StatusError struct {
	Status  int
	Message string
	RetryAt time.Time // when a rate limit ends, if that is known
}

func (e *StatusError) Error() string { return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status) }

// StatusOf returns the status of a refusal, and 0 for any other error.
func StatusOf(err error) int {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Status
	}
	return 0
}

// Withheld reports whether the forge lacks a route, or keeps it from this token.
func Withheld(err error) bool {
	status := StatusOf(err)
	return status == http.StatusForbidden || status == http.StatusNotFound || status == http.StatusGone
}

// Temporary reports whether a status stands for a rate limit or a server's trouble.
func Temporary(status int) bool {
	return status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
}

// MayHaveWorked reports whether a failed write may only have lost its reply.
func MayHaveWorked(err error) bool {
	status := StatusOf(err)
	return err != nil && (status == 0 || status >= http.StatusInternalServerError)
}

// WithoutURL drops the address from a request's error, since it may be signed.
func WithoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
