package run

import (
	"context"

	"aes/internal/finding"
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
	assessed, err := r.Pull.Assess(ctx, now, func(ctx context.Context, findings []finding.Finding) (map[string]string, error) {
		if err := r.ensureWorktree(ctx); err != nil {
			return nil, err
		}
		return r.Judge.Evaluate(ctx, r.agents.forUnit(history.BranchUnit), findings)
	})
	if err := r.log.recordAll(assessed.Feedback, err); err != nil || len(assessed.Feedback) > 0 || r.History.OpenFeedback() != nil {
		return err
	}
	verdict := assessed.Verdict
	if verdict.Verdict == status.Ready && r.Request.Merge {
		return r.mergePull(ctx, now.MergeGate, verdict)
	}
	if pr.IsNews(r.History, verdict) {
		if err := r.log.record(verdict); err != nil || verdict.Final {
			return err
		}
	}
	if assessed.BaseToMerge != "" {
		if err := r.ensureWorktree(ctx); err != nil {
			return err
		}
		if err := r.catchUpWithBase(ctx); err != nil || r.History.Head != verdict.Head {
			return err
		}
	}
	return r.Pull.Wait(verdict)
}

func (r *Run) mergePull(ctx context.Context, gate forge.MergeGate, ready event.Watched) error {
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
	return r.log.recordAll(r.Pull.Merge(ctx, gate, ready))
}

// reply says on the pull request what became of a piece of feedback.
func (r *Run) reply(ctx context.Context, item *history.Feedback) error {
	if err := r.checkpoint(ctx); err != nil {
		return err
	}
	return r.log.recordResult(r.Pull.Reply(ctx, item))
}
