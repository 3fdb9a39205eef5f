package agent

import (
	"errors"
	"time"
)

// A Kind says how a call failed, and so what is worth doing next.
type Kind string

// The kinds of failure.
const (
	RateLimit   Kind = "rate-limit"  // the same call will work later
	Login       Kind = "login"       // the user must sign in, or fix a key or an account
	Unavailable Kind = "unavailable" // not installed, cannot start, nested session, bad flags or model
	Timeout     Kind = "timeout"     // the total or the idle limit passed
	Overflow    Kind = "overflow"    // the model's context window is full
	Budget      Kind = "budget"      // the request's budget is spent
	Unusable    Kind = "unusable"    // the reply holds no answer that fits the schema
	Failed      Kind = "failed"      // anything else
)

// An Error is a failed call.
type Error struct {
	Kind Kind
	// Message says what happened. It may quote the agent, so it is untrusted text.
	Message string
	// Remedy says what the user can do about it, if anything.
	Remedy string
	// RetryAt is when a rate limit ends, or zero if that is unknown.
	RetryAt time.Time
}

// Error returns the message followed by the remedy.
func (e *Error) Error() string {
	if e.Remedy == "" {
		return e.Message
	}
	return e.Message + "; " + e.Remedy
}

// KindOf returns the kind of the [*Error] in err's chain. It returns "" for
// nil, for a cancellation and for any other error.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}

// AtFault reports whether a call failed through the agent's own fault, and so uses up an attempt.
func AtFault(err error) bool {
	kind := KindOf(err)
	return kind == Timeout || kind == Overflow || kind == Unusable || kind == Failed
}
