package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"aes/internal/git"
	"aes/internal/run/journal"
)

// leaveRewrittenBase moves the run's own commits onto a base that was amended, rebased
// or reset, so that the commits which left it are never pushed. The moved branch
// is checked and reviewed again, as after a merge.
func (r *Run) leaveRewrittenBase(ctx context.Context, base baseState) error {
	onto, err := base.newest(ctx, r.repo)
	if err != nil {
		return err
	}
	copied, err := r.copyOnto(ctx, base.held, onto)
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		if err := r.advise(onto); err != nil {
			return err
		}
		return &Stop{
			State:  Blocked,
			Reason: fmt.Sprintf("%s was rewritten, and the run's commits conflict with it in %s", r.past.Branch.Base, some(conflict.Paths)),
			Next: fmt.Sprintf("git -C %q rebase --onto %s %s, resolve and continue; then: %s --accept-head",
				r.past.Worktree.Dir, short(onto), short(base.last), r.again()),
		}
	} else if err != nil {
		return err
	}
	if err := r.moveBranch(ctx, onto, copied); err != nil {
		return err
	}
	return r.note("%s was rewritten, so the run's commits were moved onto %s", r.past.Branch.Base, short(onto))
}

// copyOnto copies the run's own commits onto a commit. The spec keeps the run's
// version where it conflicts, since a person's edits of it have joined already.
func (r *Run) copyOnto(ctx context.Context, bases []string, onto string) (git.Rebased, error) {
	docs, err := r.committedSpec()
	if err != nil {
		return git.Rebased{}, err
	}
	checkout, err := r.checkoutSpec()
	if err != nil {
		return git.Rebased{}, err
	}
	keep := func(file string) bool { return docs.document(file) != "" || checkout.has(file) }
	ctx, cancel := context.WithTimeout(ctx, r.cfg.Limits.CommitTimeout) // a signing program may wait for input
	defer cancel()
	return r.repo.Rebase(ctx, git.Rebase{Head: r.past.Head, Bases: bases, Onto: onto, Keep: keep})
}

// moveBranch puts the branch and the worktree on copied commits, and keeps the old
// ones under a ref. A crash on the way is undone like an unfinished merge.
func (r *Run) moveBranch(ctx context.Context, onto string, copied git.Rebased) error {
	head, err := r.repo.Commit(copied.Head)
	if err != nil {
		return err
	}
	if !r.hasWorktree() {
		if err := r.prepare(ctx); err != nil {
			return err
		}
	}
	if err := r.openWorktree(ctx); err != nil {
		return err
	}
	tree, err := r.resnapshot(ctx)
	if err != nil {
		return err
	}
	if tree != r.committed.tree.ID {
		return fmt.Errorf("%s changed while its branch was being moved", r.work.Dir)
	}
	if _, err := r.keep(ctx, r.past.Head); err != nil {
		return err
	}
	title := r.wording(r.committed).say("Rebase onto %s at %s", r.past.Branch.Base, short(onto))
	if err := r.record(journal.Record{Type: journal.CommitStart, Title: title, Head: r.past.Head, Tree: tree, BaseCommit: onto}); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	r.tree = ""
	if err := r.work.Restore(ctx, head.ID); err != nil {
		return err
	}
	if err := r.work.MoveTo(ctx, head.ID); err != nil {
		return err
	}
	if err := r.record(journal.Record{Type: journal.Commit, Title: title, Head: head.ID, Tree: head.Tree, BaseCommit: onto, Copies: copied.Copies}); err != nil {
		return err
	}
	if err := r.reopenWorktree(ctx, r.past.Ignored); err != nil {
		return err
	}
	if _, err := r.committedSpec(); err != nil {
		return err
	}
	_, err = r.snapshot(ctx)
	return err
}

// rebased makes the history name the copies of its commits, and forgets the merges and moves that they replace.
func (h *history) rebased(copies map[string]string) {
	if len(copies) == 0 {
		return
	}
	h.Landed = slices.DeleteFunc(h.Landed, func(l landing) bool {
		return l.Commit.Unit == "" && l.Commit.BaseCommit != "" && l.Commit.By == ""
	})
	h.renamed(copies)
}

// renamed makes the history name the copies of its commits.
func (h *history) renamed(copies map[string]string) {
	rename := func(commit *journal.Record) { commit.Head = cmp.Or(copies[commit.Head], commit.Head) }
	for i := range h.Landed {
		rename(&h.Landed[i].Commit)
	}
	for _, item := range h.Feedback {
		if item.Outcome != nil {
			rename(item.Outcome)
		}
	}
}
