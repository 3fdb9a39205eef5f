package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// HookError is a commit that one of the user's hooks refused.
type HookError struct{ Output string }

func (e *HookError) Error() string { return "a git hook refused the commit: " + e.Output }

// ConflictError is a merge that needs a person.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string { return "conflicts in " + strings.Join(e.Paths, ", ") }

// CommitSnapshot commits the last snapshot, with later writes, through the user's
// hooks and signing. Given paths, it commits only those. Hooks may change what
// is committed, so compare the result with what was meant.
func (w *Worktree) CommitSnapshot(ctx context.Context, message string, only ...string) error {
	if err := copyIndex(w.index.file(), w.realIndex()); err != nil {
		return err
	}
	git := w.porcelain()
	git.stdin = strings.NewReader(message)
	git.config = []string{"maintenance.auto=false", "gc.auto=0"}
	args := []string{"commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-", "--"}
	for _, name := range only {
		args = append(args, ":(literal)"+name)
	}
	err := git.run(ctx, args...)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Code == 1 { // git's own failures exit 128
		return &HookError{Output: failure.Output}
	}
	return err
}

// BeginMerge makes the next commit a merge with the given one. Repair calls that off.
func (w *Worktree) BeginMerge(commit string) error {
	return os.WriteFile(filepath.Join(w.GitDir, "MERGE_HEAD"), []byte(commit+"\n"), 0o666)
}

// Merge merges a commit into the branch of a clean worktree. A conflict changes nothing.
// In the paths named as ours, a conflict is settled for this side.
func (w *Worktree) Merge(ctx context.Context, commit, message string, ours ...string) error {
	out, err := w.git().list(ctx, "merge-tree", "--write-tree", "--allow-unrelated-histories", "-z", "--name-only", "--no-messages", "HEAD", commit)
	args := []string{"merge", "--quiet", "--ff", "--no-edit", "--allow-unrelated-histories", "--message", message}
	if exitedWith(err, 1) && len(out) > 1 {
		if open := slices.DeleteFunc(out[1:], func(name string) bool { return slices.Contains(ours, name) }); len(open) > 0 {
			return &ConflictError{Paths: open}
		}
		args = append(args, "--strategy-option=ours")
	} else if err != nil {
		return err
	}
	if err := copyIndex(w.index.file(), w.realIndex()); err != nil {
		return err
	}
	err = w.porcelain().run(ctx, append(args, commit)...)
	if err != nil {
		return fmt.Errorf("merge the base: %w", err)
	}
	return copyIndex(w.realIndex(), w.index.file())
}
