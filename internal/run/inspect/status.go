// Package inspect reports on a run without changing it: its status, what remains of it, and what it would send an agent.
package inspect

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/next"
	"aes/internal/run/observe"
	"aes/internal/run/pr"
	"aes/internal/run/settings"
	"aes/internal/run/specs"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/run/wiring"
)

// Status says where a run stands, by asking what its next action would be.
// If cfg is nil or does not fit the run, it says how the run last ended.
func Status(ctx context.Context, p *project.Project, name string, cfg *config.Config) (status.Status, error) {
	runs := store.In(p)
	active := runs.Dir(name).Active() // first, so that a run that ends now is not taken for a crash
	h, err := runs.History(name)
	if err != nil {
		return status.Status{}, err
	}
	var run *wiring.Parts
	if cfg != nil {
		if s, err := settings.Load(ctx, p, name, h, cfg, settings.Request{Follow: h.Spec.Follow, Merge: h.Spec.Merge}); err == nil {
			run = wiring.NewReadOnly(s, h)
			defer run.Close()
		}
	}
	reader, err := specsOf(runs, name, h, run)
	if err != nil {
		return status.Status{}, err
	}
	if h.Records == 0 && !active {
		if docs, err := reader.Checkout(); err != nil || len(docs.Files()) == 0 {
			return status.Status{}, cmp.Or(err, runs.NoRunError(name))
		}
	}
	stop := lastStop(name, h, active)
	if run == nil {
		h.IsDismissed = review.DismissedIn(p)
		return describe(name, runs.Branch(ctx, name, h, nil), reader, stop, func(q policy.Request) string { return q.Change }), nil
	}
	if !active && h.Records > 0 {
		stop = refreshStop(ctx, run, stop)
	}
	return Describe(run, stop), nil
}

// specsOf returns the reader of a run's spec. run is nil if its settings could not be read.
func specsOf(runs store.Store, name string, h *history.History, run *wiring.Parts) (*specs.Reader, error) {
	if run != nil {
		return run.Specs, nil
	}
	layout, err := runs.Layout(name, h, nil)
	return &specs.Reader{Project: runs.Project, Layout: layout, History: h}, err
}

// OwnStatus is Status with the run's own settings, whichever branch is checked out.
func OwnStatus(ctx context.Context, p *project.Project, name string) (status.Status, error) {
	origin, err := store.In(p).Origin(ctx, name)
	if err != nil {
		return status.Status{}, err
	}
	cfg, _ := origin.Config() // without one, the status says how the run last ended
	return Status(ctx, origin, name, cfg)
}

// lastStop returns where a run stands by its last event alone.
func lastStop(name string, h *history.History, active bool) status.Stop {
	again := status.NewHints(name, h.Spec.Follow, h.Spec.Merge).Run()
	if active {
		stop := status.Stop{State: status.Running, Reason: "working on " + cmp.Or(h.LastUnit, "the worktree"), Next: "wait, or end it with: aes stop " + name}
		if watched, ok := h.Last.(event.Watched); ok {
			stop.Reason = watched.Reason
		}
		return stop
	}
	switch e := h.Last.(type) {
	case event.Stopped:
		return status.Stop{State: e.State, Phase: e.Phase, Reason: e.Reason, Next: e.Next, Questions: e.Questions, Findings: e.Findings, Requests: e.Requests}
	case event.Answered, event.ChangeRequested, event.Described, event.Approved, event.Rejected:
		return status.Stop{State: status.Paused, Reason: "ready to go on", Next: again}
	}
	if h.Records == 0 {
		return status.Stop{State: status.NotStarted, Reason: "the spec has not been run", Next: again}
	}
	return status.Stop{State: status.Interrupted, Reason: "aes was ended without warning", Next: again}
}

// refreshStop holds how a run last ended against the action that it would take now.
func refreshStop(ctx context.Context, run *wiring.Parts, last status.Stop) status.Stop {
	action, err := run.Observer.Next(ctx, observe.Chores{ImportSpec: true})
	if err != nil {
		return last
	}
	asked := run.History.OpenRequests
	ready := status.Stop{State: status.Paused, Reason: "ready to " + action.String(), Next: run.Hints.Run()}
	if action.Verb == next.Stop {
		sameKey := func(a, b policy.Request) bool { return a.Key == b.Key }
		if action.Stop.State == status.NeedsApproval && !slices.EqualFunc(action.Stop.Requests, asked.Requests, sameKey) {
			ready.Reason = "ready to ask for approval" // only what a run has asked for can be approved
			return ready
		}
		return *action.Stop
	}
	switch {
	case last.State == status.NeedsApproval && action.Verb == next.Publish && asked.Unit == history.PushUnit: // only the push can tell
		return last
	case last.State == status.NeedsInput,
		last.State == status.Escalated,
		last.State == status.Done && action.Verb != next.CreateWorktree,
		last.State == status.NeedsApproval && action.Verb != next.ImportSpec:
		return ready // what it stopped for has changed since
	}
	return last
}

// Describe returns the status of a run that stands at a stop.
func Describe(run *wiring.Parts, stop status.Stop) status.Status {
	return describe(run.Name, run.Branch, run.Specs, stop, run.Policy.Format)
}

var answerCommand = regexp.MustCompile(`aes answer \S+ "[^"]*"`)

func describe(name, branch string, reader *specs.Reader, stop status.Stop, format func(policy.Request) string) status.Status {
	h := reader.History
	// The lists are never null in JSON.
	stop.Questions = append([]string{}, stop.Questions...)
	stop.Findings = append([]finding.Finding{}, stop.Findings...)
	stop.Tried = append([]string{}, stop.Tried...)
	stop.Requests = append([]policy.Request{}, stop.Requests...)
	stop.Phase = cmp.Or(stop.Phase, h.Phase)
	key := h.QuestionKey()
	stop.Next = answerCommand.ReplaceAllString(stop.Next, "$0 --question "+key[:history.ShortKey])
	s := status.Status{
		Spec:            name,
		Stop:            stop,
		QuestionKey:     key,
		ResumeInfo:      h.ResumeInfo(reader.Latest()),
		Branch:          branch,
		Base:            h.Branch.Base,
		Worktree:        h.Worktree.Dir,
		PullRequest:     h.Pull().URL,
		PullRequestFile: h.Published.File,
		Readiness:       h.Readiness(stop.State),
		Advice:          h.OpenAdvice(),
		Spending:        h.Spending,
		Shares:          h.Shares,
	}
	if s.Calls == 0 && s.CostUSD == nil {
		s.CostUSD = new(0.0)
	}
	for _, request := range stop.Requests {
		s.Escalation = append(s.Escalation, format(request))
	}
	return s
}

// Trace follows each committed requirement to its tasks, commits, tests and reviews.
func Trace(p *project.Project, name string) []status.Trace {
	h, layout, err := store.In(p).Locate(name)
	if err != nil {
		return []status.Trace{}
	}
	reader := specs.Reader{Project: p, Layout: layout, History: h}
	docs, err := reader.Committed()
	if err != nil { // there is no branch yet, or no longer
		return []status.Trace{}
	}
	return pr.Facts{History: h, Spec: docs}.Trace()
}
