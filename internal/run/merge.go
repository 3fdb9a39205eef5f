package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"aes/internal/git"
	"aes/internal/journal"
)

// mergeBase brings in what the base branch has gained, and reports whether it did.
func (r *Run) mergeBase(ctx context.Context) (bool, error) {
	base := r.past.Branch.Base
	tip, err := r.baseTip(ctx)
	if err != nil || tip == "" || tip == r.past.BaseCommit || r.tree != r.committed.tree.ID {
		return false, err
	}
	if has, err := r.repo.IsAncestor(ctx, tip, r.past.Head); has || err != nil {
		return false, err
	}
	title := "Merge branch '" + base + "' into " + r.branch()
	if err := r.record(journal.Record{Type: journal.CommitStart, Title: title, Head: r.past.Head, Tree: r.tree, BaseCommit: tip}); err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, r.cfg.Limits.CommitTimeout)
	defer cancel()
	err = r.work.Merge(limited, tip, title+"\n\n"+specTrailer+r.name)
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		err = &Stop{
			State: Blocked, Reason: fmt.Sprintf("%s has moved on, and conflicts with the branch in %s", base, some(conflict.Paths)),
			Next: fmt.Sprintf("git -C %q merge %s, resolve and commit; then: aes run %s --accept-head", r.work.Dir, base, r.name),
		}
	}
	return true, errors.Join(err, r.closeCommit(context.WithoutCancel(ctx), nil))
}

// closeMerge records a merge that was made, or undoes what there is of it.
func (r *Run) closeMerge(ctx context.Context, start journal.Record) error {
	tip, err := r.repo.Commit(git.BranchRef(r.branch()))
	if err != nil {
		return err
	}
	if tip.ID == start.BaseCommit || slices.Equal(tip.Parents, []string{start.Head, start.BaseCommit}) {
		r.closeWorktree()
		return r.record(journal.Record{Type: journal.Commit, Title: start.Title, Head: tip.ID, Tree: tip.Tree, BaseCommit: start.BaseCommit})
	}
	if _, err := r.reclaim(ctx); err != nil {
		return err
	}
	if err := r.restore(ctx, start.Tree, "an unfinished merge"); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Refused})
}
