package run

import (
	"context"
	"errors"
	"maps"
	"slices"

	"aes/internal/config"
	"aes/internal/run/author"
	"aes/internal/run/event"
	"aes/internal/run/journal"
)

// createWorktree makes the worktree and, for a new run, the branch.
func (r *Run) createWorktree(ctx context.Context) error {
	if r.History.Head == "" {
		if err := r.CheckAgents(); err != nil { // before anything is made, rather than hours in
			return err
		}
		if err := r.log.recordResult(r.Base.Begin(ctx, r.Specs.Phrases(nil).Say("Start the repository"))); err != nil {
			return err
		}
	}
	dir, err := r.Worktree.ClearPlace()
	if err := r.log.recordResult(event.WorktreePlaced{Worktree: &journal.Location{Dir: dir}}, err); err != nil {
		return err
	}
	if err := r.log.recordResult(r.Worktree.Create(ctx, dir, r.Hints)); err != nil {
		return err
	}
	return r.Judge.PrefillBlindCopy(ctx)
}

// ensureWorktree brings back the worktree of a finished run that needs it after all.
func (r *Run) ensureWorktree(ctx context.Context) error {
	if r.Worktree.Exists() {
		return r.Worktree.TakeBranch(ctx)
	}
	return r.createWorktree(ctx)
}

// setUp makes the worktree able to build, for the authors.
func (r *Run) setUp(ctx context.Context) error {
	h := r.History
	if h.OpenSetup == nil {
		tree, err := r.Worktree.Snapshot(ctx)
		if err := r.log.recordResult(event.SetupStarted{Tree: tree}, err); err != nil {
			return err
		}
	} else if err := r.Worktree.Repair(ctx); err != nil {
		return err
	}
	r.Authors.ForgetSides()
	tree := h.OpenSetup.Tree
	done, err := r.Verify.SetUpWorktree(ctx, r.Repo.Tree(tree))
	if err != nil || h.SetupDigest != "" {
		return r.log.recordResult(done, err)
	}
	// The worktree is new.
	_, now, err := r.Worktree.ChangedGitSettings(ctx)
	if err := r.log.recordResult(event.GitSettingsRead{Digests: now}, err); err != nil {
		return err
	}
	err = r.Verify.WarnIfUnchecked(tree)
	err = errors.Join(err, r.log.recordAll(r.Pull.TellRoute(ctx), nil))
	return r.log.recordResult(done, err)
}

// recover ends the act that a killed run left open, with the same code that ends one that ran its course.
func (r *Run) recover(ctx context.Context) error {
	h := r.History
	switch {
	case h.OpenCommit != nil:
		return r.log.recordResult(r.Commits.Finish(ctx, nil))
	case h.OpenMerge != nil:
		return r.log.recordResult(r.Commits.FinishMerge(ctx))
	case h.OpenChecks != nil:
		if _, err := r.Worktree.ResetBranch(ctx); err != nil {
			return err
		}
		return r.log.recordResult(event.WorktreeChecksEnded{}, r.Worktree.UndoChangesBy(ctx, "a check", h.OpenChecks.Tree))
	case len(h.Drafting) > 0:
		if err := r.guardGitSettings(ctx); err != nil {
			return err
		}
		first := h.Drafting[slices.Min(slices.Collect(maps.Keys(h.Drafting)))]
		return r.log.recordResult(r.Authors.FinishDraft(ctx, *first, author.Interrupted))
	case h.Uncleared:
		return r.log.recordResult(r.Authors.Clear(ctx))
	case h.Adopting:
		return r.finishAdoption(ctx)
	}
	return r.finishAttempt(ctx, author.Interrupted)
}

// guardGitSettings records any change of git's settings, after an agent's code has run.
func (r *Run) guardGitSettings(ctx context.Context) error {
	changed, _, err := r.Worktree.ChangedGitSettings(ctx)
	if len(changed) == 0 {
		return err
	}
	return r.log.record(event.GitSettingsChanged{Names: changed})
}

// recordCommand says which command is about to run.
func (r *Run) recordCommand(command config.Check) error {
	return r.log.record(event.CommandStarted{Unit: r.unitInHand, Name: command.Name, Command: command.Line()})
}
