package run

import (
	"context"
	"errors"
	"strings"
	"time"

	"aes/internal/config"
	"aes/internal/proc"
	"aes/internal/run/journal"
)

// Execute works on a spec until it is done or must stop. An error means that
// aes could not do its job; what was finished is kept either way.
func (p *Runs) Execute(ctx context.Context, name string, cfg *config.Config, opts Options) (Status, error) {
	r, err := p.Open(ctx, name, cfg, opts)
	if err != nil {
		return Status{}, err
	}
	defer r.Close()
	ctx, cancel := r.watchInbox(ctx)
	defer cancel()

	var stop *Stop
	for stop == nil && err == nil {
		if stop, err = r.Advance(ctx); stop != nil && stop.State == Waiting {
			stop, err = nil, r.sleep(ctx, stop.Until)
		}
	}
	return r.End(ctx, stop, err)
}

// Open locks a run for work, and starts nothing. Call Advance, then End and Close.
func (p *Runs) Open(ctx context.Context, name string, cfg *config.Config, opts Options) (*Run, error) {
	opts.Follow = opts.Follow || opts.Merge
	// Before the lock, so that a name that is refused leaves no run behind.
	r, err := p.load(ctx, name, cfg, opts)
	if err != nil {
		return nil, err
	}
	return r, r.lock()
}

// Advance works until the next commit, or until it returns a Stop. One whose
// state is Waiting needs no person: call Advance again when its time has come.
func (r *Run) Advance(ctx context.Context) (stop *Stop, err error) {
	ctx = proc.WithOwner(ctx, r.dir)
	if !r.started {
		r.started, err = true, r.start(ctx)
	}
	for head := r.past.Head; err == nil && r.past.Head == head; {
		calls := r.past.LastCall
		if err = r.step(ctx); err == nil && (r.past.LastCall != calls || r.past.Head != head) {
			err = r.checkpoint(ctx)
		}
	}
	if stop, ok := errors.AsType[*Stop](err); ok {
		return stop, nil
	}
	return nil, err
}

// step takes one step. Its error is a Stop when there is none to take.
func (r *Run) step(ctx context.Context) error {
	if err := errors.Join(ctx.Err(), r.drainInbox()); err != nil {
		return err
	}
	state, err := r.observe(ctx)
	if err != nil {
		return err
	}
	action := next(state)
	if action.Verb == doStop {
		return &action.Stop
	}
	if r.opts.Glance != nil && state.Stage.Name != "" {
		r.opts.Glance(r.glance(state, action))
	}
	head := r.past.Head
	r.limited = nil
	switch err = r.do(ctx, action, state); {
	case err == nil && action.Verb == doCommit && r.past.Head != head && r.pauseAsked():
		return &Stop{State: Paused, Reason: "finished " + state.Unit.Key + ", as asked", Next: r.again()}
	case ctx.Err() != nil:
		return err
	case errors.Is(err, errSpent):
		return nil // the next step says which cap was reached
	case err != nil && r.limited != nil:
		return &Stop{State: Waiting, Reason: r.limited.Message, Next: "wait for the rate limit to pass", Until: r.limited.RetryAt}
	case action.Verb == doPublish || action.Verb == doWatch || action.Verb == doReply:
		return r.outlast(err)
	}
	return err
}

func (r *Run) checkpoint(ctx context.Context) error {
	if r.opts.Checkpoint == nil || !r.changed {
		return nil
	}
	return r.opts.Checkpoint(ctx)
}

func (r *Run) sleep(ctx context.Context, until time.Time) error {
	r.tree = "" // a person may edit the worktree meanwhile
	select {
	case <-time.After(time.Until(until)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// again is the command that goes on with the run.
func (r *Run) again() string { return "aes run " + r.name + r.flags() }

func (r *Run) flags() string {
	switch {
	case r.opts.Merge:
		return " --merge"
	case r.opts.Follow:
		return " --follow"
	}
	return ""
}

// End records why this process stops working, given what Advance last returned.
func (r *Run) End(ctx context.Context, stop *Stop, err error) (Status, error) {
	r.removeSides(context.WithoutCancel(ctx))
	switch {
	case ctx.Err() != nil && stop == nil:
		stop, err = &Stop{State: Interrupted, Reason: context.Cause(ctx).Error(), Next: r.again()}, nil
	case err != nil:
		stop = &Stop{State: Interrupted, Reason: err.Error(), Next: "put that right, then: " + r.again()}
	case stop == nil:
		stop = &Stop{State: Paused, Reason: "ready to go on", Next: r.again()}
	}
	if stop.Phase == "" {
		stop.Phase = r.past.Phase
	}
	if stop.State == Done && r.drainInbox() == nil && len(r.past.Steers) > 0 {
		err = r.note("no maker was called after this note: %s", strings.Join(r.past.Steers, "; "))
	}
	recorded := r.record(journal.Record{
		Type: journal.Stop, Phase: stop.Phase, Unit: stop.unit, State: string(stop.State), Text: stop.Reason, Next: stop.Next,
		Questions: stop.Questions, Findings: stop.Findings, Requests: stop.Requests,
	})
	status := r.status(*stop)
	if r.opts.Glance != nil && stop.State == NeedsApproval {
		var unread error
		if status.Diff, unread = r.askedDiff(ctx, stop.Requests); unread != nil {
			status.Analysis = "The diff cannot be shown: " + unread.Error()
		}
	}
	return status, errors.Join(err, recorded)
}
