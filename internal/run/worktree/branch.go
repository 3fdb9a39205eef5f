package worktree

import (
	"context"
	"fmt"
	"slices"

	"aes/internal/git"
	"aes/internal/run/status"
)

// ResetBranch puts the branch back where aes left it, after an agent or a hook has run.
// Commits on top of it are taken back, and their files stay. If the branch was reset or
// left, everything is kept under the refs that are returned, and the worktree returns to the last commit.
func (w *Worktree) ResetBranch(ctx context.Context) ([]string, error) {
	if err := w.Repair(ctx); err != nil {
		return nil, err
	}
	head := w.History.Head
	at, err := w.git.Position(ctx)
	if err != nil || at.OnBranch && at.Tip == head {
		return nil, err
	}
	tree, err := w.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var saved []string
	for _, id := range slices.Compact([]string{tree, at.Head, at.Tip}) {
		if id == "" || id == head {
			continue
		}
		ref, err := w.SaveRef(ctx, id)
		if err != nil {
			return nil, err
		}
		saved = append(saved, ref)
	}
	onlyAdded := false
	if at.OnBranch && at.Tip != "" {
		onlyAdded, err = w.Repo.IsAncestor(ctx, head, at.Tip)
	}
	if err != nil {
		return nil, err
	}
	if !onlyAdded {
		return saved, w.MoveTo(ctx, head)
	}
	if err := w.git.MoveTo(ctx, head); err != nil {
		return nil, err
	}
	if w.History.OpenCommit == nil && w.History.OpenMerge == nil {
		w.Tell("took back commits that aes did not make: their files stay, and they are kept at %s", w.Ref(at.Tip))
	}
	return nil, nil
}

// Move describes a branch that is not where aes left it.
type Move struct {
	// Stop is how the run ends unless it takes the branch as it is.
	Stop *status.Stop
	// OnBranch is set if the worktree still has the branch checked out.
	OnBranch bool
	// SameFiles is set if only the history differs.
	SameFiles bool
}

// Moved says whether someone else has moved the branch. If nobody has, the Stop is nil.
func (w *Worktree) Moved(ctx context.Context, hints status.Hints) (Move, error) {
	head := w.History.Head
	at, err := w.position(ctx)
	if err != nil || at.OnBranch && at.Tip == head {
		return Move{}, err
	}
	if !at.OnBranch || at.Tip == "" {
		return Move{Stop: &status.Stop{
			State:  status.Blocked,
			Reason: "the worktree is no longer on the branch " + w.Branch,
			Next:   fmt.Sprintf("git -C %q checkout -B %s %s, then: %s", w.Dir(), w.Branch, git.Short(head), hints.Run()),
		}}, nil
	}
	now, err := w.Repo.Commit(at.Tip)
	if err != nil {
		return Move{}, err
	}
	was, _ := w.Repo.Commit(head) // git may have pruned it since
	goBack := fmt.Sprintf("git -C %q reset --keep %s", w.Dir(), git.Short(head))
	if at.Head != at.Tip { // it was moved outside the worktree, which had let go of it
		goBack = fmt.Sprintf("git switch -C %s %s", w.Branch, git.Short(head))
	}
	return Move{OnBranch: true, SameFiles: now.Tree == was.Tree, Stop: &status.Stop{
		State:  status.Blocked,
		Reason: fmt.Sprintf("someone else moved %s from %s to %s", w.Branch, git.Short(head), git.Short(at.Tip)),
		Next:   fmt.Sprintf("build on it with: %s --accept-head; or go back with: %s", hints.Run(), goBack),
	}}, nil
}
