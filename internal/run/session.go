package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"aes/internal/proc"
	"aes/internal/project"
	"aes/internal/run/bundle"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/inbox"
	"aes/internal/run/inspect"
	"aes/internal/run/journal"
	"aes/internal/run/observe"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/run/worktree"
)

// startSession ends what a killed run left running, and records that a session began, with its idea.
func (r *Run) startSession(ctx context.Context) error {
	h := r.History
	if _, stopped := h.Last.(event.Stopped); !stopped && h.Records > 0 {
		proc.Sweep(string(r.Dir))
	}
	notices, err := r.Router().Notices(ctx, "planner", "implementer", "reviewer", "evaluator", "tester")
	if err != nil {
		return err
	}
	r.resumed = h.Head != ""
	r.chores = observe.Chores{ImportSpec: true, ProbeBase: r.resumed && !r.Request.Follow, MergeBase: true, TakePushed: h.Pushed != "" && !r.Request.Follow}
	if err := r.lookForMerge(ctx); err != nil {
		return err
	}
	if err := r.log.recordAll(r.OpeningEvents()); err != nil {
		return err
	}
	if r.Project.OtherBranch() != "" {
		notices = append(notices, "another branch is checked out, so the settings and the spec are those of "+r.Project.OtherBranch()+": edit them there")
	} else if err := r.Project.SaveEdits(ctx, r.Dir.EditsFile()); err != nil {
		return err
	}
	for _, notice := range notices {
		r.log.tell("%s", notice)
	}
	if !r.Worktree.Exists() || h.Interrupted() {
		return nil
	}
	// Changes to git's settings between sessions are the user's, unless an agent's call was under way.
	changed, now, err := r.Worktree.ChangedGitSettings(ctx)
	if err != nil || h.Tampered == (len(changed) > 0) {
		return err
	}
	return r.log.record(event.GitSettingsRead{Digests: now})
}

// lookForMerge asks the forge whether the pull request is merged before a change is built for it.
// It refuses the requests that waited, which the merge has dropped. OpeningEvents refuses a new one.
func (r *Run) lookForMerge(ctx context.Context) error {
	waited := len(r.History.WaitingRequests) > 0
	if !waited && r.Request.Description == "" {
		return nil
	}
	if err := r.log.recordAll(r.Pull.MergedMeanwhile(ctx), nil); err != nil || !waited {
		return err
	}
	return r.History.CanChange()
}

// End records why this process stops working, given what Advance last returned.
func (r *Run) End(ctx context.Context, stop *status.Stop, err error) (status.Status, error) {
	r.Authors.RemoveSides(context.WithoutCancel(ctx))
	switch {
	case ctx.Err() != nil && stop == nil:
		stop = &status.Stop{State: status.Interrupted, Reason: context.Cause(ctx).Error(), Next: r.Hints.Run()}
		err = nil
	case err != nil:
		stop = &status.Stop{State: status.Interrupted, Reason: err.Error(), Next: "put that right, then: " + r.Hints.Run()}
	case stop == nil:
		stop = &status.Stop{State: status.Paused, Reason: "ready to go on", Next: r.Hints.Run()}
	}
	if stop.State == status.Done {
		err = errors.Join(err, r.Worktree.Release(context.WithoutCancel(ctx)))
	}
	err = errors.Join(err, r.log.record(event.Stopped{
		Phase:     cmp.Or(stop.Phase, r.History.Phase),
		Unit:      stop.Unit,
		State:     stop.State,
		Reason:    stop.Reason,
		Next:      stop.Next,
		Questions: stop.Questions,
		Findings:  stop.Findings,
		Requests:  stop.Requests,
	}))
	result := inspect.Describe(r.Parts, *stop)
	if r.opts.OnProgress != nil && stop.State == status.NeedsApproval {
		diff, unread := inspect.RequestedDiff(ctx, r.Parts, stop.Requests)
		result.Diff = diff
		if unread != nil {
			result.Analysis = "The diff cannot be shown: " + unread.Error()
		}
	}
	return result, err
}

// drainInbox records what people said while the run was working.
func (r *Run) drainInbox() error { return inbox.Drain(r.Dir, r.History, r.log.record) }

// checkpoint has the caller hand the run over, if it does that and there is anything new.
func (r *Run) checkpoint(ctx context.Context) error {
	if r.opts.Checkpoint == nil || !r.log.changed {
		return nil
	}
	return r.opts.Checkpoint(ctx)
}

// Changed reports whether there is anything to hand over since Open or the last Pack.
func (r *Run) Changed() bool { return r.log.changed }

// Pack returns the run as a bundle, and the commit that its receiver must have: the run's base or,
// if that has been rewritten, the base as it is now, so that handing over never pushes the old one.
func (r *Run) Pack(ctx context.Context) (packed []byte, baseCommit string, err error) {
	baseCommit = r.History.BaseCommit
	if r.History.Head != "" {
		now, err := r.readBase(ctx)
		if err != nil {
			return nil, "", err
		}
		if now.Rewritten {
			baseCommit = now.Newest
		}
	}
	exported, err := r.log.journal.Export()
	if err != nil {
		return nil, "", err
	}
	packed, err = bundle.Pack(ctx, r.Worktree.Refs, r.Dir, exported, baseCommit)
	if err == nil {
		r.log.changed = false
	}
	return packed, baseCommit, err
}

// Unpack makes a run equal to a bundle, or to no run if that is nil. Whatever
// was done here and not handed over is given up, with the worktree.
func Unpack(ctx context.Context, p *project.Project, name string, packed []byte) error {
	theirs, err := bundle.Read(packed)
	if err != nil {
		return fmt.Errorf("the state of %s is damaged: %w", name, err)
	}
	records, err := journal.Parse(theirs.Journal())
	if err != nil {
		return err
	}
	runs := store.In(p)
	log, err := lock(runs, name)
	if err != nil {
		return err
	}
	defer log.close()
	ours, err := log.journal.Export()
	if err != nil || theirs.Covers(ours) {
		return err
	}
	proc.Sweep(string(runs.Dir(name)))
	work := worktree.New(p, name, runs.Branch(ctx, name, log.history, nil), log.history, log.tell)
	if err := work.Remove(ctx); err != nil {
		return err
	}
	// The journal comes last, so that a crash on the way never passes for a finished job.
	if err := log.journal.Replace(nil); err != nil {
		return err
	}
	if err := theirs.Restore(ctx, work.Refs, runs.Dir(name), history.Fold(records)); err != nil {
		return err
	}
	return log.journal.Replace(theirs.Journal())
}
