// Package worktree is the folder in which a run's authors work: making it, taking
// snapshots of it, undoing what was done there, and keeping every tree under a ref.
// It reads the history, and records nothing.
package worktree

import (
	"context"
	"os"
	"path/filepath"

	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/text"
)

// Worktree is one run's worktree. It is opened when it is first used. Close it after use.
type Worktree struct {
	Refs
	Project *project.Project
	Branch  string
	History *history.History
	Tell    status.Tell

	git *git.Worktree
	// snapshot is the tree that the files hold, or "" if they may have changed since it was taken.
	snapshot string
	// stale is set while snapshot may lack what a person has edited since it was taken.
	stale bool
	// disturbed is set once a stale snapshot has turned out wrong.
	disturbed bool
}

// New returns the worktree of a run, whether or not it exists yet.
func New(p *project.Project, name, branch string, h *history.History, tell status.Tell) *Worktree {
	return &Worktree{Refs: Refs{Repo: p.Repo, Name: name}, Project: p, Branch: branch, History: h, Tell: tell}
}

// Dir returns the worktree's folder.
func (w *Worktree) Dir() string { return w.History.Worktree.Dir }

// Exists reports whether the recorded worktree exists and belongs to this repository, which may have been moved or copied since.
func (w *Worktree) Exists() bool {
	at := w.History.Worktree
	_, dirErr := os.Stat(at.Dir)
	_, gitErr := os.Stat(filepath.Join(at.GitDir, "HEAD"))
	return dirErr == nil && gitErr == nil && filepath.Dir(filepath.Dir(at.GitDir)) == w.Repo.CommonDir
}

// Git returns git's view of the worktree, for reading. Change it only through Edit.
func (w *Worktree) Git(ctx context.Context) (*git.Worktree, error) {
	if w.git != nil {
		return w.git, nil
	}
	err := w.Exclude(ctx, w.History.Excluded)
	return w.git, err
}

// Exclude opens the worktree anew, with some paths kept out of its snapshots.
func (w *Worktree) Exclude(ctx context.Context, excluded []string) error {
	w.Close()
	at := w.History.Worktree
	opened, err := w.Repo.Worktrees().Open(ctx, at.Dir, at.GitDir, w.Branch, excluded)
	if err != nil {
		return err
	}
	w.git = opened
	if w.History.Pending.Document == "" {
		return nil
	}
	return w.git.Track(ctx, w.History.Pending.Document) // many projects ignore their specs
}

// Close releases the worktree. Using it again opens it again.
func (w *Worktree) Close() {
	if w.git != nil {
		w.git.Close()
	}
	w.git = nil
	w.forgetSnapshot()
}

func (w *Worktree) forgetSnapshot() {
	w.snapshot = ""
	w.stale = false
}

// Snapshot returns the tree that the worktree's files hold, untracked ones included.
func (w *Worktree) Snapshot(ctx context.Context) (string, error) {
	if w.snapshot != "" {
		return w.snapshot, nil
	}
	work, err := w.Git(ctx)
	if err != nil {
		return "", err
	}
	w.snapshot, err = work.Snapshot(ctx)
	return w.snapshot, err
}

// Rescan is Snapshot after a while in which a person or another program may have edited the files.
func (w *Worktree) Rescan(ctx context.Context) (string, error) {
	w.forgetSnapshot()
	return w.Snapshot(ctx)
}

// Edit has do change the worktree, which first takes up the branch if it had let go of it.
func (w *Worktree) Edit(ctx context.Context, do func(*git.Worktree) error) error {
	if err := w.TakeBranch(ctx); err != nil {
		return err
	}
	work, err := w.Git(ctx)
	if err != nil {
		return err
	}
	w.forgetSnapshot()
	return do(work)
}

// Write replaces one file.
func (w *Worktree) Write(ctx context.Context, name string, data []byte) error {
	return w.Edit(ctx, func(work *git.Worktree) error { return work.Write(ctx, name, data) })
}

// Track puts files into the snapshots even if git ignores them.
func (w *Worktree) Track(ctx context.Context, names ...string) error {
	return w.Edit(ctx, func(work *git.Worktree) error { return work.Track(ctx, names...) })
}

// Repair removes what a killed git command or an agent left in the way of git.
func (w *Worktree) Repair(ctx context.Context) error { return w.Edit(ctx, (*git.Worktree).Repair) }

// MoveTo puts the branch and the files at a commit.
func (w *Worktree) MoveTo(ctx context.Context, commit string) error {
	return w.Edit(ctx, func(work *git.Worktree) error {
		if err := work.Restore(ctx, commit); err != nil {
			return err
		}
		return work.MoveTo(ctx, commit)
	})
}

// All matches every change.
func All(git.Change) bool { return true }

// Revert gives the files that differ between two trees, and match, the content that they have in the first. It returns their paths.
func (w *Worktree) Revert(ctx context.Context, to, from string, match func(git.Change) bool) ([]string, error) {
	changes, err := w.Repo.Changes(to, from)
	if err != nil {
		return nil, err
	}
	var reverted []string
	for _, change := range changes {
		if match(change) {
			reverted = append(reverted, change.Path)
		}
	}
	if len(reverted) == 0 {
		return nil, nil
	}
	return reverted, w.Edit(ctx, func(work *git.Worktree) error { return work.RestorePaths(ctx, to, reverted) })
}

// UndoChangesBy returns the worktree to a tree after something that should have left it alone, and keeps what that did under a ref.
func (w *Worktree) UndoChangesBy(ctx context.Context, culprit, tree string) error {
	now, err := w.Rescan(ctx)
	if err != nil || now == tree {
		return err
	}
	ref, err := w.SaveRef(ctx, now)
	if err != nil {
		return err
	}
	reverted, err := w.Revert(ctx, tree, now, All)
	if err != nil {
		return err
	}
	w.Tell("%s changed %s; that was undone, and is kept at %s", culprit, text.Few(reverted), ref)
	return nil
}

// ChangedGitSettings names the git settings and hooks that differ from the recorded ones, and returns all as they are now.
func (w *Worktree) ChangedGitSettings(ctx context.Context) (changed []string, now map[string]string, err error) {
	work, err := w.Git(ctx)
	if err != nil {
		return nil, nil, err
	}
	now, err = work.Settings(ctx)
	if err != nil {
		return nil, nil, err
	}
	return w.History.ChangedGitSettings(now), now, nil
}

// Refs keeps a run's trees and commits under refs/aes/, so that they outlive whatever happens to the worktree.
type Refs struct {
	Repo *git.Repo
	Name string
}

// RefFolder returns the prefix of the run's refs.
func (r Refs) RefFolder() string { return "refs/aes/" + r.Name + "/" }

// Ref returns the name of the ref that keeps a tree or a commit.
func (r Refs) Ref(id string) string { return r.RefFolder() + id[:12] }

// SaveRef keeps a tree or a commit, and returns its ref.
func (r Refs) SaveRef(ctx context.Context, id string) (string, error) {
	return r.Ref(id), r.Repo.SetRef(ctx, r.Ref(id), id)
}
