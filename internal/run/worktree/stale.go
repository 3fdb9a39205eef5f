package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A snapshot looks at every file, which is much of what a task costs in a large repository. So after a step that only
// a person could have disturbed, the old snapshot is kept as stale, and the loop rescans once an action depends on it.

// MarkStale keeps the snapshot, if there is one, although a person may have edited the files since.
func (w *Worktree) MarkStale() { w.stale = w.snapshot != "" }

// AssumeTree takes a tree as a stale snapshot, with no look at the files.
func (w *Worktree) AssumeTree(tree string) {
	w.snapshot = tree
	w.stale = true
}

// IsStale reports whether the snapshot may lack a person's edits.
func (w *Worktree) IsStale() bool { return w.stale }

// UndoChangesSince is UndoChangesBy for something that began at a given time. If the
// snapshot was stale and all the changes are older than that, they are a person's, and stay.
func (w *Worktree) UndoChangesSince(ctx context.Context, began time.Time, culprit, tree string) error {
	if !w.stale {
		return w.UndoChangesBy(ctx, culprit, tree)
	}
	now, err := w.Rescan(ctx)
	if err != nil {
		return err
	}
	changed, err := w.Repo.ChangedPaths(tree, now)
	if err != nil || !slices.ContainsFunc(changed, func(name string) bool { return w.modifiedSince(name, began) }) {
		return err
	}
	return w.UndoChangesBy(ctx, culprit, tree)
}

// modifiedSince reports whether a file was written since a time. One that is gone goes by the nearest folder above it.
func (w *Worktree) modifiedSince(name string, since time.Time) bool {
	for local := filepath.FromSlash(name); ; local = filepath.Dir(local) {
		info, err := os.Lstat(filepath.Join(w.Dir(), local))
		if err == nil {
			return !info.ModTime().Before(since)
		}
		if local == "." {
			return true
		}
	}
}
