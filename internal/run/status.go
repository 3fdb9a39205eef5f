package run

import (
	"cmp"
	"context"
	"slices"
	"time"

	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/run/journal"
)

// Standing is where a run stands.
type Standing string

// The standings of a run.
const (
	NotStarted    Standing = "not-started"
	Running       Standing = "running"
	Waiting       Standing = "waiting"
	Paused        Standing = "paused"
	Interrupted   Standing = "interrupted"
	NeedsInput    Standing = "needs-input"
	NeedsApproval Standing = "needs-approval"
	Blocked       Standing = "blocked"
	Escalated     Standing = "escalated-to-human"
	Done          Standing = "done"
)

// Stop is why a run goes no further, and what a person can do about it. As an
// error, it ends the run in that state.
type Stop struct {
	State     Standing          `json:"state"`
	Phase     string            `json:"phase"`
	Reason    string            `json:"reason"`
	Next      string            `json:"next"`
	Questions []string          `json:"questions"`
	Findings  []finding.Finding `json:"findings"`
	// Analysis is the root cause of an escalation, as a learner sees it, and Tried what each attempt met.
	Analysis string   `json:"analysis"`
	Tried    []string `json:"tried"`
	// Requests are what `aes approve` would allow.
	Requests []policy.Request `json:"requests"`
	// Until is when a run that is Waiting can go on, or zero if that is unknown.
	Until time.Time `json:"-"`

	unit string // the work that Requests are about
}

func (s *Stop) Error() string { return s.Reason }

// Status is a run at a glance.
type Status struct {
	Spec string `json:"spec"`
	Stop
	// QuestionKey identifies what the run waits for, so that an answer can be tied to it.
	QuestionKey string `json:"question_key"`
	Packet
	// Diff is the redacted change that Requests are about, for a run that is watched through Options.Glance.
	Diff string `json:"-"`
	// Escalation is Requests in the policy's own format.
	Escalation  []string `json:"-"`
	Branch      string   `json:"branch"`
	Base        string   `json:"base"`
	Worktree    string   `json:"worktree"`
	PullRequest string   `json:"pull_request"`
	// PullRequestFile holds the pull request's text, once there is one.
	PullRequestFile string    `json:"pull_request_file"`
	Readiness       Readiness `json:"readiness"`
	Spending
	Shares Shares `json:"spend"`
}

func (r *Run) status(stop Stop) Status {
	h := r.past
	stop.Questions, stop.Findings = append([]string{}, stop.Questions...), append([]finding.Finding{}, stop.Findings...)
	stop.Tried = append([]string{}, stop.Tried...)
	stop.Requests, stop.Phase = append([]policy.Request{}, stop.Requests...), cmp.Or(stop.Phase, h.Phase)
	s := Status{
		Spec: r.name, Stop: stop, Packet: r.packet(), Branch: r.branch(), Base: h.Branch.Base, Worktree: h.Worktree.Dir,
		PullRequest: deref(deref(h.Published).Pull).URL, PullRequestFile: deref(h.Published).Text,
		Readiness: h.readiness(stop.State), Spending: h.Spending, Shares: h.Shares,
	}
	s.QuestionKey = h.questionKey()
	s.Next = withQuestionKey(s.Next, s.QuestionKey)
	if s.Calls == 0 && s.CostUSD == nil {
		s.CostUSD = new(0.0)
	}
	for _, request := range stop.Requests {
		if r.policy != nil {
			s.Escalation = append(s.Escalation, r.policy.Format(request))
		} else {
			s.Escalation = append(s.Escalation, request.Change)
		}
	}
	return s
}

// Status says where a run stands, by asking what its next action would be. With
// no configuration, it says how the run last ended.
func (p *Runs) Status(ctx context.Context, name string, cfg *config.Config) (Status, error) {
	active := journal.Active(p.runDir(name)) // first, so that a run that ends now is not taken for a crash
	r, err := p.reader(name)
	if err != nil {
		return Status{}, err
	}
	defer r.Close()
	if cfg != nil && r.configure(cfg, Options{}) != nil {
		r.cfg = nil
	}
	r.opts.Follow, r.opts.Merge = r.past.Spec.Follow, r.past.Spec.Merge
	again := r.again()
	if err := r.locate(); err != nil {
		return Status{}, err
	}
	r.nameBranch(ctx)
	last := r.past.Last
	stop := Stop{State: Interrupted, Reason: "aes was ended without warning", Next: again}
	switch {
	case active && last.Type == journal.Watched:
		return r.status(Stop{State: Running, Reason: last.Text, Next: "wait, or end it with: aes stop " + name}), nil
	case active:
		return r.status(Stop{State: Running, Reason: "working on " + cmp.Or(r.past.Unit, "the worktree"), Next: "wait, or end it with: aes stop " + name}), nil
	case r.past.Records == 0:
		if docs, err := r.checkoutSpec(); err != nil || len(docs.files) == 0 {
			return Status{}, cmp.Or(err, p.noRun(name))
		}
		return r.status(Stop{State: NotStarted, Reason: "the spec has not been run", Next: again}), nil
	case last.Type == journal.Stop:
		stop = Stop{
			State: Standing(last.State), Phase: last.Phase, Reason: last.Text, Next: last.Next,
			Questions: last.Questions, Findings: last.Findings, Requests: last.Requests,
		}
	case slices.Contains([]journal.Type{journal.Answer, journal.Description, journal.Approved, journal.Rejected}, last.Type):
		stop.State, stop.Reason = Paused, "ready to go on"
	}
	return r.status(r.peek(ctx, stop)), nil
}

// peek corrects how a run last ended by the action that it would take now.
func (r *Run) peek(ctx context.Context, last Stop) Stop {
	if r.cfg == nil {
		return last
	}
	state, err := r.observe(ctx)
	if err != nil {
		return last
	}
	switch action := next(state); {
	case action.Stop.State == NeedsApproval && !slices.EqualFunc(action.Stop.Requests, deref(r.past.Asked).Requests, sameRequest):
		// Only what a run has asked for can be approved.
		return Stop{State: Paused, Reason: "ready to ask for approval", Next: r.again()}
	case action.Verb == doStop:
		return action.Stop
	case last.State == NeedsApproval && action.Verb == doPublish && deref(r.past.Asked).Unit == pushUnit: // only the push can tell
		return last
	case last.State == NeedsInput, last.State == Escalated, last.State == Done && action.Verb != doPrepare, last.State == NeedsApproval && action.Verb != doImport:
		// What it stopped for has changed since.
		return Stop{State: Paused, Reason: "ready to " + action.describe(state), Next: r.again()}
	}
	return last
}

func sameRequest(a, b policy.Request) bool { return a.Key == b.Key }

func (a Action) describe(s State) string {
	if s.Unit != nil && a.Verb != doBaseline && a.Verb != doSetup {
		return string(a.Verb) + " " + s.Unit.Key
	}
	return string(a.Verb)
}
