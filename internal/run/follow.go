package run

import (
	"context"
	"time"

	"aes/internal/forge"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/pr"
	"aes/internal/run/status"
)

// watch takes one look at the pull request. It records new feedback or a verdict, and waits if that is not the last.
func (r *Run) watch(ctx context.Context) error {
	now, pushed, err := r.Pull.Watch(ctx)
	switch {
	case err != nil:
		return err
	case now.State != forge.StateOpen || r.History.Pull().State != forge.StateOpen:
		return r.log.recordAll(r.Pull.StateIs(now.State), nil)
	case pushed != "":
		return r.takePushed(ctx, pushed)
	}
	verdict, feedback, err := r.Pull.Assess(ctx, now)
	if err := r.log.recordAll(feedback, err); err != nil || r.History.OpenFeedback() != nil {
		return err
	}
	if verdict.Verdict == status.Ready && r.Request.Merge {
		return r.mergePull(ctx, verdict)
	}
	if pr.IsNews(r.History, verdict) {
		if err := r.log.record(verdict); err != nil || verdict.Final {
			return err
		}
	}
	return &status.Stop{State: status.Waiting, Reason: verdict.Reason, Next: "wait for the pull request", Until: time.Now().Add(r.Config.Follow.Poll)}
}

func (r *Run) mergePull(ctx context.Context, ready event.Watched) error {
	now, err := r.readBase(ctx)
	if err != nil {
		return err
	}
	if now.Rewritten { // the merge would bring back what was taken out of the base
		return r.leaveRewrittenBase(ctx, now)
	}
	ready.Final = false // so that a merge that must wait is tried again
	if err := r.log.record(ready); err != nil {
		return err
	}
	if err := r.checkpoint(ctx); err != nil {
		return err
	}
	if err := r.Pull.Merge(ctx); err != nil {
		return err
	}
	return r.log.recordAll(r.Pull.StateIs(forge.StateMerged), nil)
}

// reply says on the pull request what became of a piece of feedback.
func (r *Run) reply(ctx context.Context, item *history.Feedback) error {
	if err := r.checkpoint(ctx); err != nil {
		return err
	}
	return r.log.recordResult(r.Pull.Reply(ctx, item))
}
