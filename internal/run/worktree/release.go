package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"aes/internal/git"
	"aes/internal/run/status"
)

// Git lets only one worktree have a branch checked out. So that the user can look at the finished branch in
// their own checkout, the run's worktree lets go of it, and takes it up again before it changes anything.

// releasedFile, in the worktree's git directory, holds the commit at which the worktree let go of the branch.
const releasedFile = "aes-released"

func (w *Worktree) releasedPath() string {
	return filepath.Join(w.History.Worktree.GitDir, releasedFile)
}

// releasedAt returns the commit at which the worktree let go of the branch, or "" if it has not.
func (w *Worktree) releasedAt() string {
	if w.History.Worktree.GitDir == "" {
		return ""
	}
	commit, _ := os.ReadFile(w.releasedPath()) // it is missing while the run works
	return string(commit)
}

// Release detaches the worktree from the branch, if that is where aes left it. The files stay.
func (w *Worktree) Release(ctx context.Context) error {
	if !w.Exists() {
		return nil
	}
	work, err := w.Git(ctx)
	if err != nil {
		return err
	}
	at, err := work.Position(ctx)
	if err != nil || !at.OnBranch || at.Tip != w.History.Head {
		return err
	}
	if err := os.WriteFile(w.releasedPath(), []byte(at.Tip), 0o600); err != nil {
		return fmt.Errorf("let go of %s: %w", w.Branch, err)
	}
	return work.LeaveBranch(ctx, at.Tip)
}

// position returns where the worktree and the branch would be if the worktree had not let go of it:
// commits that a person has made in the worktree since count as the branch's.
func (w *Worktree) position(ctx context.Context) (git.Position, error) {
	work, err := w.Git(ctx)
	if err != nil {
		return git.Position{}, err
	}
	at, err := work.Position(ctx)
	released := w.releasedAt()
	if err != nil || released == "" || at.Tip == "" || !at.Detached {
		return at, err
	}
	at.OnBranch = true
	if at.Tip == released && at.Head != "" {
		at.Tip = at.Head
	}
	return at, nil
}

// TakeBranch has a worktree that let go of the branch check it out again. Its error is a Stop if the user has it checked out.
func (w *Worktree) TakeBranch(ctx context.Context) error {
	if w.releasedAt() == "" || !w.Exists() {
		return nil
	}
	at, err := w.position(ctx)
	if err != nil || !at.OnBranch {
		return err
	}
	if at.Detached {
		if err := w.attach(ctx, at); err != nil {
			return err
		}
	}
	if err := os.Remove(w.releasedPath()); err != nil {
		return fmt.Errorf("take up %s: %w", w.Branch, err)
	}
	return nil
}

func (w *Worktree) attach(ctx context.Context, at git.Position) error {
	if err := w.requireFreeBranch(ctx); err != nil {
		return err
	}
	w.Close() // its private index may predate a person's commit
	if at.Head != at.Tip {
		ref, err := w.KeepWork(ctx, at.Head)
		if err != nil {
			return err
		}
		if ref != w.Ref(w.releasedAt()) {
			w.Tell("%s has moved, so what was changed in the worktree meanwhile is set aside at %s", w.Branch, ref)
		}
	}
	work, err := w.Git(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	if at.Head != at.Tip {
		if err := work.Restore(ctx, at.Tip); err != nil {
			return err
		}
	}
	return work.MoveTo(ctx, at.Tip)
}

// Holder returns the folder of another worktree, such as the user's checkout, that has the branch checked out, or "".
func (w *Worktree) Holder(ctx context.Context) (string, error) {
	dir, err := w.Repo.CheckedOutIn(ctx, w.Branch)
	if err != nil || dir == "" {
		return "", err
	}
	theirs, err := os.Stat(dir)
	if err != nil {
		return "", nil //nolint:nilerr // a worktree that is gone holds nothing
	}
	ours, err := os.Stat(w.Dir())
	if err == nil && os.SameFile(ours, theirs) {
		return "", nil
	}
	return dir, nil
}

// SwitchAway returns the command that makes a folder let go of the branch.
func (w *Worktree) SwitchAway(dir string) string {
	if dir != w.Repo.Dir && dir != w.Project.Checkout {
		return fmt.Sprintf("git -C %q switch --detach", dir)
	}
	return "git switch " + w.History.Branch.Base
}

func (w *Worktree) requireFreeBranch(ctx context.Context) error {
	dir, err := w.Holder(ctx)
	if dir == "" {
		return err
	}
	hints := status.NewHints(w.Name, w.History.Spec.Follow, w.History.Spec.Merge)
	return &status.Stop{
		State:  status.Blocked,
		Reason: fmt.Sprintf("the run has more to do on %s, which is checked out in %s", w.Branch, dir),
		Next:   hints.Then(w.SwitchAway(dir)),
	}
}

// KeepWork saves under one ref the worktree's files and some commits, the first of which the files rest on, and returns the ref.
// If the worktree is gone, the files are those of the last attempt.
func (w *Worktree) KeepWork(ctx context.Context, commits ...string) (string, error) {
	var parents []string
	for _, id := range commits {
		if id != "" && w.Repo.HasCommit(id) && !slices.Contains(parents, id) {
			parents = append(parents, id)
		}
	}
	if len(parents) == 0 {
		return "", nil
	}
	first, err := w.Repo.Commit(parents[0])
	if err != nil {
		return "", err
	}
	tree := first.Tree
	pending := w.History.Pending.Tree
	if w.Exists() {
		tree, err = w.Rescan(ctx)
	} else if pending != "" {
		saved, _ := w.Repo.Resolve(pending + "^{tree}") // git may have pruned it
		tree = cmp.Or(saved, tree)
	}
	kept := first.ID
	if err == nil && (tree != first.Tree || len(parents) > 1) {
		kept, err = w.Repo.KeepingCommit(ctx, "Keep the uncommitted work on "+w.Name, tree, parents...)
	}
	if err != nil {
		return "", err
	}
	return w.SaveRef(ctx, kept)
}
