// Package status holds the values in which a run is reported: where it stands, why it
// stopped, what it has spent and what remains. Views need no other package of the run.
package status

import (
	"fmt"
	"time"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/text"
)

// State is where a run stands.
type State string

// The states of a run.
const (
	NotStarted    State = "not-started"
	Running       State = "running"
	Waiting       State = "waiting"
	Paused        State = "paused"
	Interrupted   State = "interrupted"
	NeedsInput    State = "needs-input"
	NeedsApproval State = "needs-approval"
	Blocked       State = "blocked"
	Escalated     State = "escalated-to-human"
	Done          State = "done"
)

// Stop is why a run goes no further, and what a person can do about it. As an
// error, it ends the run in that state.
type Stop struct {
	State     State             `json:"state"`
	Phase     string            `json:"phase"`
	Reason    string            `json:"reason"`
	Next      string            `json:"next"`
	Questions []string          `json:"questions"`
	Findings  []finding.Finding `json:"findings"`
	// Analysis is the root cause of an escalation, as a learner sees it.
	Analysis string `json:"analysis"`
	// Tried says what each attempt met.
	Tried []string `json:"tried"`
	// Requests are what `aes approve` would allow.
	Requests []policy.Request `json:"requests"`
	// Until is when a run that is Waiting can go on, or zero if that is unknown.
	Until time.Time `json:"-"`
	// Unit is the work that an answer or an approval would be for.
	Unit string `json:"-"`
}

func (s *Stop) Error() string { return s.Reason }

// Hints words the commands that a stop suggests.
type Hints struct {
	Spec string
	// Flags are those with which to run again, each after a space.
	Flags string
}

// NewHints returns the hints for a run that follows or merges its pull request, or does neither.
func NewHints(name string, follow, merge bool) Hints {
	switch {
	case merge:
		return Hints{name, " --merge"}
	case follow:
		return Hints{name, " --follow"}
	}
	return Hints{Spec: name}
}

// Run is the command that goes on with the run.
func (h Hints) Run() string { return "aes run " + h.Spec + h.Flags }

// Answer is the command that gives an answer.
func (h Hints) Answer(words string) string { return "aes answer " + h.Spec + ` "` + words + `"` }

// Approve is the command that allows what was asked.
func (h Hints) Approve() string { return "aes approve " + h.Spec }

// Then says to do something, and then to go on with the run.
func (h Hints) Then(first string) string { return first + "; then: " + h.Run() }

// AskApproval returns the stop that asks a person to allow some changes of a unit.
func (h Hints) AskApproval(subject string, requests ...policy.Request) *Stop {
	reason := subject + " needs approval: " + text.Line(requests[0].Change, 200)
	if len(requests) > 1 {
		reason += fmt.Sprintf(" (and %d more)", len(requests)-1)
	}
	return &Stop{
		State:    NeedsApproval,
		Reason:   reason,
		Next:     h.Then(h.Approve() + ", or aes reject " + h.Spec + ` "why"`),
		Requests: requests,
		Unit:     subject,
	}
}

// Tell gives the user a piece of news, once in a run.
type Tell func(format string, args ...any)
