package run

import (
	"cmp"
	"context"
	"fmt"

	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/journal"
	"aes/internal/text"
)

// Standing is where a run stands.
type Standing string

// The standings of a run.
const (
	NotStarted  Standing = "not-started"
	Running     Standing = "running"
	Paused      Standing = "paused"
	Interrupted Standing = "interrupted"
	NeedsInput  Standing = "needs-input"
	Blocked     Standing = "blocked"
	Escalated   Standing = "escalated-to-human"
	Done        Standing = "done"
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
}

func (s *Stop) Error() string { return s.Reason }

// Status is a run at a glance.
type Status struct {
	Spec string `json:"spec"`
	Stop
	Branch      string `json:"branch"`
	Base        string `json:"base"`
	Worktree    string `json:"worktree"`
	PullRequest string `json:"pull_request"`
	// PullRequestFile holds the pull request's text, once there is one.
	PullRequestFile string `json:"pull_request_file"`
	Calls           int    `json:"calls"`
	// CostUSD is the sum of the costs that are known, and null if none is.
	CostUSD *float64 `json:"cost_usd"`
	// UnpricedCalls counts the calls whose cost is unknown.
	UnpricedCalls int   `json:"unpriced_calls"`
	InputTokens   int64 `json:"input_tokens"`
	OutputTokens  int64 `json:"output_tokens"`
}

// Spend words the calls and their cost, never passing an unknown cost off as zero.
func (s Status) Spend() string {
	calls := text.Count(s.Calls, "agent call")
	switch {
	case s.Calls == 0:
		return calls
	case s.CostUSD == nil:
		return calls + ", cost unknown"
	case s.UnpricedCalls > 0:
		return fmt.Sprintf("%s, $%.2f and %d of unknown cost", calls, *s.CostUSD, s.UnpricedCalls)
	}
	return fmt.Sprintf("%s, $%.2f", calls, *s.CostUSD)
}

func (h *history) status(name string, stop Stop) Status {
	stop.Questions, stop.Findings = append([]string{}, stop.Questions...), append([]finding.Finding{}, stop.Findings...)
	s := Status{
		Spec: name, Stop: stop, Branch: branchPrefix + name, Base: h.Branch.Base, Worktree: h.Worktree.Dir,
		PullRequest: deref(deref(h.Published).Pull).URL, PullRequestFile: deref(h.Published).Text,
		Calls: h.Calls, CostUSD: h.Usage.CostUSD, UnpricedCalls: h.Unpriced, InputTokens: h.Usage.InputTokens, OutputTokens: h.Usage.OutputTokens,
	}
	if s.Calls == 0 && s.CostUSD == nil {
		s.CostUSD = new(0.0)
	}
	return s
}

// Status says where a run stands, by asking what its next action would be. With
// no configuration, it says how the run last ended.
func (p *Runs) Status(ctx context.Context, name string, cfg *config.Config) (Status, error) {
	active := journal.Active(p.runDir(name)) // first, so that a run that ends now is not taken for a crash
	again := "aes run " + name
	records, err := journal.Read(p.runDir(name))
	if err != nil {
		return Status{}, err
	}
	if len(records) == 0 && !active {
		if docs, err := p.readCheckout(specDir(name)); err != nil || len(docs.files) == 0 {
			return Status{}, cmp.Or(err, p.noRun(name))
		}
		return replay(nil).status(name, Stop{State: NotStarted, Reason: "the spec has not been run", Next: again}), nil
	}
	past := replay(records)
	last := past.Last
	stop := Stop{State: Interrupted, Phase: past.Phase, Reason: "aes was ended without warning", Next: again}
	switch {
	case active:
		stop.State, stop.Reason, stop.Next = Running, "working on "+cmp.Or(past.Unit, "the worktree"), "wait, or end it with: aes stop "+name
		return past.status(name, stop), nil
	case last.Type == journal.Stop:
		stop = Stop{State: Standing(last.State), Phase: last.Phase, Reason: last.Text, Next: last.Next, Questions: last.Questions, Findings: last.Findings}
	case last.Type == journal.Answer || last.Type == journal.Description:
		stop.State, stop.Reason = Paused, "ready to go on"
	}
	if action, state, ok := p.peek(ctx, name, cfg, past); ok && action.Verb == doStop {
		stop = action.Stop
	} else if ok && (stop.State == NeedsInput || stop.State == Escalated || stop.State == Done && action.Verb != doPrepare) {
		// What it stopped for has changed since.
		stop = Stop{State: Paused, Phase: past.Phase, Reason: "ready to " + action.describe(state), Next: again}
	}
	if stop.Phase == "" {
		stop.Phase = past.Phase
	}
	return past.status(name, stop), nil
}

// peek returns the action that a run would take now.
func (p *Runs) peek(ctx context.Context, name string, cfg *config.Config, past *history) (Action, State, bool) {
	if cfg == nil {
		return Action{}, State{}, false
	}
	r, err := p.newRun(name, cfg, Options{})
	if err != nil {
		return Action{}, State{}, false
	}
	defer r.close()
	r.past = past
	state, err := r.observe(ctx)
	return next(state), state, err == nil
}

func (a Action) describe(s State) string {
	if s.Unit != nil && a.Verb != doBaseline {
		return string(a.Verb) + " " + s.Unit.Key
	}
	return string(a.Verb)
}
