package worktree

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

// ClearPlace returns the folder for the worktree, ready for Create. Only what an
// unfinished Create left there may be replaced; anything else is moved aside.
func (w *Worktree) ClearPlace() (string, error) {
	w.Close()
	dir, err := w.Project.ScratchDir("worktrees", w.Name)
	if err != nil {
		return "", err
	}
	if err := w.unregister(); err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); err == nil && w.History.Worktree != (journal.Location{Dir: dir}) {
		aside := dir + time.Now().Format(".20060102-150405")
		if err := os.Rename(dir, aside); err != nil {
			return "", err
		}
		w.Tell("moved an older worktree to %s", aside)
	}
	return dir, nil
}

// unregister drops git's record of a lost worktree, which would keep holding the branch.
func (w *Worktree) unregister() error {
	if w.History.Worktree.GitDir == "" {
		return nil
	}
	admin := filepath.Join(w.Repo.CommonDir, "worktrees", filepath.Base(w.History.Worktree.GitDir))
	link, _ := os.ReadFile(filepath.Join(admin, "gitdir"))
	if filepath.Base(filepath.Dir(string(link))) != w.Name {
		return nil // the name now belongs to another worktree
	}
	return os.RemoveAll(admin)
}

// Create makes the branch if it is missing, and checks it out in dir. A worktree that was lost comes back with the last attempt's work.
func (w *Worktree) Create(ctx context.Context, dir string, hints status.Hints) (event.WorktreePlaced, error) {
	tip, err := w.Repo.Resolve(git.BranchRef(w.Branch))
	if err == nil && tip == "" {
		err = w.Repo.SetRef(ctx, git.BranchRef(w.Branch), w.History.Head)
	}
	if err != nil {
		return event.WorktreePlaced{}, err
	}
	if err := w.requireFreeBranch(ctx); err != nil {
		return event.WorktreePlaced{}, err
	}
	gitDir, err := w.Repo.Worktrees().Add(ctx, dir, w.Branch)
	if err != nil {
		return event.WorktreePlaced{}, err
	}
	at := journal.Location{Dir: dir, GitDir: filepath.FromSlash(gitDir)}
	if err := w.Project.MarkWorktree(at.GitDir); err != nil {
		return event.WorktreePlaced{}, err
	}
	w.Close()
	w.git, err = w.Repo.Worktrees().OpenNew(ctx, at.Dir, at.GitDir, w.Branch)
	if err != nil {
		return event.WorktreePlaced{}, err
	}
	return event.WorktreePlaced{Worktree: &at}, w.restorePending(ctx, hints)
}

func (w *Worktree) restorePending(ctx context.Context, hints status.Hints) error {
	pending := w.History.Pending
	if pending.Unit == "" {
		return nil
	}
	saved, _ := w.Repo.Resolve(pending.Tree + "^{tree}")
	if saved == "" && w.History.Unit(pending.Unit).Answer != "" {
		return nil
	} else if saved == "" {
		return &status.Stop{
			State:  status.Blocked,
			Reason: "the run cannot resume: the worktree is gone, and so is the saved work on " + pending.Unit,
			Next:   hints.Then("restore " + w.Ref(pending.Tree) + ", or go on without it: " + hints.Answer("start it again")),
		}
	}
	from, err := w.Repo.Commit(pending.Head)
	if err != nil {
		return err
	}
	_, err = w.Revert(ctx, pending.Tree, from.Tree, All)
	return err
}

// Remove deletes the worktree and the branch.
func (w *Worktree) Remove(ctx context.Context) error {
	w.Close()
	at := w.History.Worktree
	if w.Exists() || at.Dir != "" && at.GitDir == "" {
		if err := w.Repo.Worktrees().Remove(ctx, at.Dir); err != nil {
			return err
		}
	} else if err := w.unregister(); err != nil {
		return err
	}
	tip, _ := w.Repo.Resolve(git.BranchRef(w.Branch))
	if tip == "" || w.History.Head == "" {
		return nil
	}
	return w.Repo.DeleteBranch(ctx, w.Branch)
}
