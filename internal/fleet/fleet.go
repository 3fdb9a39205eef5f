// Package fleet runs specs on many machines, with Temporal to hand out the work.
//
// Temporal knows only who waits for what. All that a run has done is in a sealed
// commit on the repository's remote, which a worker fetches, advances as the
// command line would, and pushes back. A push expects the commit that was
// fetched, so of two workers that hold a run only one gets any further.
package fleet

import (
	"strings"
	"time"

	"aes/internal/run/status"
	"aes/internal/secret"
	"aes/internal/text"
)

// Names that Temporal's history holds, so they cannot change.
const (
	workflowName = "aes-run"
	activityName = "advance"
	signalName   = "word"
	memoName     = "status"
)

// Queued is the standing of a run that waits for a worker.
const Queued status.State = "queued"

// Job is what was submitted.
type Job struct {
	Repo        string `json:"repo"`
	Spec        string `json:"spec"`
	Description string `json:"description,omitempty"`
	Workflow    string `json:"workflow,omitempty"`
	Base        string `json:"base,omitempty"`
	Follow      bool   `json:"follow,omitempty"`
	Merge       bool   `json:"merge,omitempty"`
	// Issue is the one that the pull request closes, or 0.
	Issue int `json:"issue,omitempty"`
}

// Kind is what a person says.
type Kind string

// The kinds of word.
const (
	Submit  Kind = "submit"
	Answer  Kind = "answer"
	Approve Kind = "approve"
	Reject  Kind = "reject"
	Cancel  Kind = "cancel"
	// Note is an answer that was given while the run showed no question. It settles none.
	Note Kind = "note"
)

// userSignal is the one signal. With a signal for each kind, their order would be lost.
type userSignal struct {
	Kind Kind     `json:"kind"`
	ID   string   `json:"id,omitempty"`
	By   string   `json:"by,omitempty"`
	Text string   `json:"text,omitempty"`
	Keys []string `json:"keys,omitempty"` // of the requests, or the question, that the person saw
	Job  Job      `json:"job,omitzero"`
}

// Status is as much of a run's status as Temporal may hold: no code, and no output of a check.
type Status struct {
	Repo        string       `json:"repo"`
	Spec        string       `json:"spec"`
	State       status.State `json:"state"`
	Phase       string       `json:"phase"`
	Reason      string       `json:"reason"`
	Next        string       `json:"next"`
	Until       time.Time    `json:"until,omitzero"`
	Questions   []string     `json:"questions"`
	QuestionKey string       `json:"question_key"`
	Findings    []Finding    `json:"findings"`
	Requests    []Request    `json:"requests"`
	Branch      string       `json:"branch"`
	PullRequest string       `json:"pull_request"`
	Readiness   Readiness    `json:"readiness"`
	// Worker has the run or had it last, and keeps its files in Worktree.
	Worker   string `json:"worker"`
	Worktree string `json:"worktree"`
	status.Spending
}

// Readiness is the verdict on the pull request, and the commit that it is about.
type Readiness struct {
	Verdict status.PullVerdict `json:"verdict"`
	Head    string             `json:"head"`
}

// Finding is the part of a finding that quotes no code.
type Finding struct {
	Title string `json:"title"`
}

// Request is a change that waits for approval.
type Request struct {
	Change string   `json:"change"`
	Reason string   `json:"reason"`
	Files  []string `json:"files"`
	Key    string   `json:"key"`
}

// Active reports whether the run goes on without a person.
func (s Status) Active() bool {
	return s.State == Queued || s.State == status.Running || s.State == status.Waiting
}

// Asks reports whether the status shows where the run has stopped, so that an answer can be meant for that.
func (s Status) Asks() bool {
	return !s.Active() && (s.State != status.Interrupted || s.QuestionKey != "")
}

// as returns s in another state, with nothing left of why it stood in the last.
func (s Status) as(state status.State, reason, next string) Status {
	s.State = state
	s.Reason = reason
	s.Next = next
	s.Until = time.Time{}
	s.Questions = []string{}
	s.Findings = []Finding{}
	s.Requests = []Request{}
	s.Readiness = Readiness{Verdict: status.Unknown}
	s.QuestionKey = ""
	return s
}

func (s Status) queued() Status { return s.as(Queued, "waiting for a free worker", "wait") }

func (s Status) interrupted(reason string) Status {
	return s.as(status.Interrupted, reason, "put that right, then: aes-fleet submit "+s.Spec)
}

// Bounds on a status: the runes of one text, and the items of a list.
const (
	maxText  = 1000
	maxItems = 20
)

func brief(s string) string { return text.Line(secret.Redact(s), maxText) }

func briefs(list []string) []string {
	short := []string{}
	for _, item := range list[:min(len(list), maxItems)] {
		short = append(short, brief(item))
	}
	rest := len(list) - maxItems
	if rest > 0 {
		short = append(short, "and "+text.Count(rest, "other"))
	}
	return short
}

// with returns s brought up to date from a run's own status.
func (s Status) with(full status.Status) Status {
	var commands []string
	for own, fleet := range map[string]Kind{"run": Submit, "answer": Answer, "approve": Approve, "reject": Reject, "status": "status"} {
		commands = append(commands, "aes "+own+" "+s.Spec, "aes-fleet "+string(fleet)+" "+s.Spec)
	}
	// A worker clears up after itself.
	reworded := strings.NewReplacer(append(commands, ", then: aes clean "+s.Spec, "", "aes clean "+s.Spec, "nothing")...)
	s = s.as(full.State, brief(reworded.Replace(full.Reason)), brief(reworded.Replace(full.Next)))
	s.Phase = full.Phase
	s.Until = full.Until
	s.Questions = briefs(full.Questions)
	s.Spending = full.Spending
	s.Branch = full.Branch
	s.PullRequest = full.PullRequest
	s.Worktree = full.Worktree
	s.Readiness = Readiness{full.Readiness.Verdict, full.Readiness.Head}
	s.QuestionKey = full.QuestionKey
	var titles []string
	for _, f := range full.Findings {
		titles = append(titles, f.Title)
	}
	for _, title := range briefs(titles) {
		s.Findings = append(s.Findings, Finding{title})
	}
	for _, q := range full.Requests {
		s.Requests = append(s.Requests, Request{brief(q.Change), brief(q.Reason), briefs(q.Files), q.Key})
	}
	if s.State == status.NeedsApproval {
		s.Next = "aes-fleet approve " + s.Spec + ", or: aes-fleet reject " + s.Spec + ` "why"`
	}
	return s
}
