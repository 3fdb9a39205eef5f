package run

import (
	"context"
	"errors"

	"aes/internal/git"
	"aes/internal/run/base"
	"aes/internal/run/commit"
	"aes/internal/run/history"
)

// readBase fetches the run's base, and compares the branch with it. A base that was merged and deleted gives way to its successor.
func (r *Run) readBase(ctx context.Context) (base.State, error) {
	tips, err := r.Base.Fetch(ctx)
	if err != nil {
		return base.State{}, err
	}
	if tips.FetchErr == nil || r.Request.OnWorker { // a worker checks the base out before it opens the run
		return r.Base.Compare(ctx, tips)
	}
	changed, err := r.Base.Successor(ctx, tips.RemoteName)
	if err != nil {
		return base.State{}, err
	}
	if changed == nil {
		return r.Base.Compare(ctx, tips)
	}
	if err := r.log.record(*changed); err != nil {
		return base.State{}, err
	}
	return r.readBase(ctx)
}

// acceptHead goes on from wherever the branch is.
func (r *Run) acceptHead(ctx context.Context) error {
	now, err := r.readBase(ctx)
	if err != nil {
		return err
	}
	r.Worktree.Close() // its private index predates the move
	return r.log.recordResult(r.Base.AcceptHead(ctx, now))
}

// checkBaseConflicts stops a resumed run before it builds on a branch that can no longer be merged.
func (r *Run) checkBaseConflicts(ctx context.Context) error {
	r.chores.ProbeBase = false
	now, err := r.readBase(ctx)
	if err != nil || now.Rewritten { // a rewritten base is not merged: the finished work moves onto it
		return err
	}
	conflicts, _ := r.Commits.Conflicts(ctx, now.Newest) // where git cannot tell, the merge itself will
	if len(conflicts) == 0 {
		return nil
	}
	return r.log.recordAll(r.Base.Advice(now.Newest), r.Base.MergeConflict(now.Newest, conflicts))
}

// proveBase brings in what the base has gained or, if that is nothing, runs the checks on it.
func (r *Run) proveBase(ctx context.Context) error {
	head := r.History.Head
	now, err := r.readBase(ctx)
	if err != nil {
		return err
	}
	clean, _, err := r.Commits.IsClean(ctx)
	if clean && now.Rewritten {
		return r.leaveRewrittenBase(ctx, now)
	} else if clean {
		err = r.merge(ctx, now.Newest)
	}
	if err != nil || r.History.Head != head {
		return err
	}
	r.unitInHand = history.BaseUnit
	return r.log.recordResult(r.Verify.RunBaseChecks(ctx, r.Specs.Latest().Tree))
}

// catchUpWithBase brings the finished work up to date with its base. When the pull request is followed, a conflict is the author's to resolve.
func (r *Run) catchUpWithBase(ctx context.Context) error {
	r.chores.MergeBase = false
	now, err := r.readBase(ctx)
	if err == nil && now.Rewritten {
		now, err = r.afterMove(ctx, now, r.leaveRewrittenBase(ctx, now))
	}
	if err == nil && len(now.Unpushed) > 0 && now.FetchErr == nil {
		now, err = r.afterMove(ctx, now, r.leaveOutUnpushed(ctx, now))
	}
	if err != nil {
		return err
	}
	tip := r.Base.TipToMerge(now)
	if r.Request.Follow {
		conflicts, err := r.Commits.Conflicts(ctx, tip)
		if err != nil {
			return err
		}
		if len(conflicts) > 0 {
			return r.log.recordAll(r.Pull.NewFeedback(r.Pull.ConflictFeedback(tip, conflicts)), nil)
		}
	}
	return r.merge(ctx, tip)
}

// afterMove compares the branch with its base again, unless moving it failed.
func (r *Run) afterMove(ctx context.Context, before base.State, moveErr error) (base.State, error) {
	if moveErr != nil {
		return before, moveErr
	}
	return r.Base.Compare(ctx, before.Tips)
}

// merge merges a commit of the base, if the branch lacks it and the worktree is clean.
func (r *Run) merge(ctx context.Context, tip string) error {
	start, err := r.Commits.StartMerge(ctx, tip)
	if start == nil {
		return err
	}
	if err := r.log.record(*start); err != nil {
		return err
	}
	err = r.Commits.Merge(ctx, tip, start.Title, r.Commits.AlreadyImported(tip)...)
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		err = r.log.recordAll(r.Base.Advice(tip), r.Base.MergeConflict(tip, conflict.Paths))
	}
	return errors.Join(err, r.log.recordResult(r.Commits.FinishMerge(context.WithoutCancel(ctx))))
}

// leaveRewrittenBase moves the run's own commits onto a base that was amended, rebased or reset, so that
// the commits which left it are never pushed. The moved branch is checked and reviewed again, as after a merge.
func (r *Run) leaveRewrittenBase(ctx context.Context, now base.State) error {
	copied, err := r.Commits.CopyOnto(ctx, now.Held, now.Newest)
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		return r.log.recordAll(r.Base.Advice(now.Newest), r.Base.RebaseConflict(now, conflict.Paths))
	} else if err != nil {
		return err
	}
	return r.moveBranch(ctx, copied, r.History.Branch.Base+" was rewritten, so the run's commits were moved onto "+git.Short(now.Newest))
}

// leaveOutUnpushed moves the run's commits off the base's unpushed ones, unless the work needs those.
func (r *Run) leaveOutUnpushed(ctx context.Context, now base.State) error {
	held, err := r.Standards.Read(ctx)
	if err != nil {
		return err
	}
	copied, err := r.Commits.WithoutUnpushed(ctx, r.Base, now, held.Rules)
	if copied == nil {
		return err
	}
	return r.moveBranch(ctx, *copied, "the work does not need the commits of "+r.History.Branch.Base+" that are not pushed, so the branch leaves them out")
}

// moveBranch puts the branch on copies of its commits, and tells the user why.
func (r *Run) moveBranch(ctx context.Context, to commit.Rebase, why string) error {
	if err := r.ensureWorktree(ctx); err != nil {
		return err
	}
	if err := r.log.recordResult(r.Commits.StartMove(ctx, to)); err != nil {
		return err
	}
	if err := r.log.recordResult(r.Commits.Move(context.WithoutCancel(ctx), to)); err != nil {
		return err
	}
	r.log.tell("%s", why)
	return nil
}
