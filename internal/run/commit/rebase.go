package commit

import (
	"context"
	"errors"
	"fmt"

	"aes/internal/git"
	"aes/internal/project/rules"
	"aes/internal/run/base"
	"aes/internal/run/event"
)

// Rebase is the run's commits, copied onto another commit of the base.
type Rebase struct {
	git.Rebased
	Onto string
}

// CopyOnto copies the run's own commits, which lie on top of held, onto a commit. The spec keeps the
// run's version where it conflicts, since a person's edits of it have joined already. Other conflicts are a *git.ConflictError.
func (c *Committer) CopyOnto(ctx context.Context, held []string, onto string) (Rebase, error) {
	docs, err := c.Specs.Committed()
	if err != nil {
		return Rebase{}, err
	}
	checkout, err := c.Specs.Checkout()
	if err != nil {
		return Rebase{}, err
	}
	keep := func(file string) bool { return docs.DocumentOf(file) != "" || checkout.Has(file) }
	ctx, cancel := context.WithTimeout(ctx, c.Config.Limits.CommitTimeout) // a signing program may wait for input
	defer cancel()
	copied, err := c.Repo.Merges().Rebase(ctx, git.Rebase{Head: c.History.Head, Bases: held, Onto: onto, Keep: keep})
	return Rebase{Rebased: copied, Onto: onto}, err
}

// WithoutUnpushed copies the run's commits off the base's unpushed ones. It returns nil if the
// work needs those: if it conflicts or fails its checks without them, or shows that it rests on them.
func (c *Committer) WithoutUnpushed(ctx context.Context, tracker *base.Tracker, now base.State, judges rules.Set) (*Rebase, error) {
	onto, err := c.Repo.MergeBase(ctx, c.History.Head, now.Remote)
	if err != nil || onto == "" {
		return nil, err
	}
	copied, err := c.CopyOnto(ctx, now.Held, onto)
	if _, conflict := errors.AsType[*git.ConflictError](err); conflict {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if needed, err := tracker.NeedsUnpushed(ctx, onto, judges); needed || err != nil {
		return nil, err
	}
	tree, err := c.Repo.TreeAt(copied.Head)
	if err != nil {
		return nil, err
	}
	passes, err := c.Verify.Passes(ctx, tree.ID)
	if err != nil && ctx.Err() == nil { // even set-up may fail without a commit
		c.Tell("the checks cannot run without the unpushed commits of %s: %v", c.History.Branch.Base, err)
	}
	if !passes {
		return nil, ctx.Err()
	}
	return &copied, nil
}

// StartMove keeps the branch's commits under a ref, and returns the event that begins its move to their copies.
// A crash during the move is undone like an unfinished merge.
func (c *Committer) StartMove(ctx context.Context, to Rebase) (event.MergeStarted, error) {
	if _, err := c.Worktree.Rescan(ctx); err != nil {
		return event.MergeStarted{}, err
	}
	clean, tree, err := c.IsClean(ctx)
	if err == nil && !clean {
		err = fmt.Errorf("%s changed while its branch was being moved", c.Worktree.Dir())
	}
	if err == nil {
		_, err = c.Worktree.SaveRef(ctx, c.History.Head)
	}
	title := c.Phrases().Say("Rebase onto %s at %s", c.History.Branch.Base, git.Short(to.Onto))
	return event.MergeStarted{Title: title, Head: c.History.Head, Tree: tree, BaseCommit: to.Onto}, err
}

// Move puts the branch and the worktree on the copied commits.
func (c *Committer) Move(ctx context.Context, to Rebase) (event.BaseMerged, error) {
	tree, err := c.Repo.TreeAt(to.Head)
	if err == nil {
		err = c.Worktree.MoveTo(ctx, to.Head)
	}
	c.Worktree.Close() // its private index predates the move
	return event.BaseMerged{Title: c.History.OpenMerge.Title, Head: to.Head, Tree: tree.ID, BaseCommit: to.Onto, Copies: to.Copies}, err
}
