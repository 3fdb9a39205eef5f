package modelserver

import (
	"encoding/json"
	"net/http"
	"time"
)

// A Step is one reply of the scripted model.
type Step struct {
	text string          // the reply, or the input of a free-form tool
	tool string          // the tool to call
	args json.RawMessage // nil for a free-form tool

	parallel []Step

	status     int
	retryAfter time.Duration
	tooLarge   bool // for the rate limit
	overflow   bool
	cut        bool
	stall      bool
	endEarly   bool
}

// parts returns the message or the tool calls that make up the reply.
func (s Step) parts() []Step {
	if s.parallel != nil {
		return s.parallel
	}
	return []Step{s}
}

// Text ends the turn with a message.
func Text(text string) Step { return Step{text: text} }

// Call calls a tool with args, encoded as JSON.
func Call(tool string, args any) Step { return Step{tool: tool, args: encode(args)} }

// Parallel makes several tool calls in one reply.
func Parallel(calls ...Step) Step { return Step{parallel: calls} }

// FreeformCall calls a tool that takes plain text. Only Responses has these.
func FreeformCall(tool, input string) Step { return Step{tool: tool, text: input} }

// HTTPError refuses the request with a status and the vendor's error body.
func HTTPError(status int) Step { return Step{status: status} }

// RateLimited refuses the request with status 429 and a Retry-After header.
func RateLimited(retryAfter time.Duration) Step {
	return Step{status: http.StatusTooManyRequests, retryAfter: retryAfter}
}

// LargerThanRateLimit refuses the request as OpenAI does one that no wait would let through.
func LargerThanRateLimit() Step { return Step{status: http.StatusTooManyRequests, tooLarge: true} }

// Overflow says that the input does not fit the context window.
func Overflow() Step { return Step{status: http.StatusBadRequest, overflow: true} }

// Cut starts a reply and drops the connection.
func Cut() Step { return Step{cut: true} }

// EndEarly starts a reply and ends the stream in good order, with no stop reason.
func EndEarly() Step { return Step{endEarly: true} }

// Stall starts a reply and then sends nothing more.
func Stall() Step { return Step{stall: true} }
