package worktree

import "context"

// A snapshot looks at every file, which is much of what a task costs in a large repository. So after a step that
// was not meant to change the files, the old snapshot is kept as stale, and the loop rescans once an action depends on it.

// AssumeTree takes a tree as a stale snapshot, with no look at the files.
// Once a stale snapshot has missed an edit, someone is at work here, and the files are looked at each time.
func (w *Worktree) AssumeTree(tree string) {
	if w.disturbed {
		w.forgetSnapshot()
		return
	}
	w.snapshot = tree
	w.stale = true
}

// IsStale reports whether the snapshot comes from AssumeTree, and so may lack a person's edits.
func (w *Worktree) IsStale() bool { return w.stale }

// Confirm replaces a stale snapshot with a real one. The edits that it had missed stay in the files.
func (w *Worktree) Confirm(ctx context.Context) error {
	assumed := w.snapshot
	now, err := w.Rescan(ctx)
	if err == nil && now != assumed {
		w.disturbed = true
	}
	return err
}
