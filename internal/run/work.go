package run

import (
	"context"
	"errors"
	"sync"

	"aes/internal/agent"
	"aes/internal/run/author"
	"aes/internal/run/event"
	"aes/internal/run/unit"
)

// attempt has the author write, build or fix a unit.
func (r *Run) attempt(ctx context.Context, u *unit.Unit) error {
	req, err := r.Authors.Request(ctx, u, r.Worktree.Dir(), r.resumed)
	if err := r.log.recordResult(event.AttemptStarted{Assignment: u.Assignment(), Tree: u.Tree}, err); err != nil {
		return err
	}
	r.resumed = false
	result, err := r.agents.forUnit(u.Key).Run(ctx, req)
	reply, err := author.ReadReply(u.Key, r.Authors.OptionsFor(u), result.Text, err)
	// Even after an interrupt, so that the worktree is left in order.
	return errors.Join(err, r.finishAttempt(context.WithoutCancel(ctx), reply))
}

func (r *Run) finishAttempt(ctx context.Context, reply author.Reply) error {
	end, err := r.Authors.FinishAttempt(ctx, reply)
	return r.log.recordResult(end, errors.Join(err, r.guardGitSettings(ctx)))
}

// attemptWave makes the first attempt at several independent groups at once, each
// in a worktree of its own, and keeps the results as drafts.
func (r *Run) attemptWave(ctx context.Context, wave []*unit.Unit) error {
	calls, err := r.Authors.PrepareWave(ctx, wave, r.resumed)
	if err != nil {
		return err
	}
	for _, call := range calls {
		if err := r.log.record(call.Start); err != nil {
			return err
		}
	}
	r.resumed = false
	var running sync.WaitGroup
	var finishing sync.Mutex
	var failures error
	for _, call := range calls {
		running.Go(func() {
			result, err := r.agents.forUnit(call.Start.Unit).Run(ctx, call.Request)
			reply, err := author.ReadReply(call.Start.Unit, call.Options, result.Text, err)
			if agent.KindOf(err) == agent.Budget {
				err = nil // it was only this author's share
			}
			finishing.Lock()
			defer finishing.Unlock()
			failures = errors.Join(failures, err, r.log.recordResult(r.Authors.FinishDraft(context.WithoutCancel(ctx), call.Start, reply)))
		})
	}
	running.Wait()
	return errors.Join(failures, r.guardGitSettings(context.WithoutCancel(ctx)))
}

// adopt lays a unit's draft over the branch, or drops it if it no longer fits.
func (r *Run) adopt(ctx context.Context, u *unit.Unit) error {
	if err := r.log.recordResult(r.Authors.StartAdoption(ctx, u)); err != nil || r.History.OpenAttempt == nil {
		return err
	}
	return r.finishAdoption(context.WithoutCancel(ctx))
}

func (r *Run) finishAdoption(ctx context.Context) error {
	reply, err := r.Authors.ApplyDraft(ctx)
	if err != nil {
		return err
	}
	return r.finishAttempt(ctx, reply)
}

// verify runs the checks on a unit's work, and stops for a failure that no attempt could mend.
func (r *Run) verify(ctx context.Context, u *unit.Unit) error {
	if err := r.Judge.PrefillBlindCopy(ctx); err != nil {
		return err
	}
	verdict, stop, err := r.Verify.Work(ctx, u)
	if err := r.log.recordResult(verdict, err); err != nil || stop == nil {
		return err
	}
	return stop
}

// leaveOutUnreviewed gives up optional work whose review failed, so that the run keeps what had passed.
// If a person has edited the worktree meanwhile, the next step judges the new tree instead.
func (r *Run) leaveOutUnreviewed(ctx context.Context, u *unit.Unit, failure error) error {
	now, err := r.Worktree.Snapshot(ctx)
	if err != nil || now != u.Tree {
		return err
	}
	r.log.tell("the work on the advice is left out: %v", failure)
	return r.log.recordResult(r.Authors.Decline(ctx, u))
}
