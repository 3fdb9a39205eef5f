package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// HookError is the refusal of one of the user's hooks.
type HookError struct {
	Event  string
	Output string
	// Lacks says what the hook needed and did not have, if its output shows that.
	Lacks string
	// Always is set if it lacks something without the change too.
	Always bool
}

func (e *HookError) Error() string {
	return strings.TrimSpace("git's " + e.Event + " hook failed: " + e.Output + "\n" + e.Lacks)
}

// ConflictError is a merge that needs a person.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string { return "conflicts in " + strings.Join(e.Paths, ", ") }

// CommitSnapshot commits the last snapshot, with later writes, signed if the user
// signs. Given paths, it commits only those. It runs no hook.
func (w *Worktree) CommitSnapshot(ctx context.Context, message string, only ...string) error {
	if err := copyIndex(w.index.file(), w.realIndex()); err != nil {
		return err
	}
	git, err := w.committer(ctx)
	if err != nil {
		return err
	}
	git.stdin = strings.NewReader(message)
	args := []string{"commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-", "--"}
	for _, name := range only {
		args = append(args, ":(literal)"+name)
	}
	return git.run(ctx, args...)
}

// committer returns the git that makes commits. It does not follow the worktree's .git, which an agent may have changed.
func (w *Worktree) committer(ctx context.Context) (command, error) {
	if w.commitConfig == nil {
		hooks, err := w.Hooks(ctx)
		if err != nil {
			return command{}, err
		}
		w.commitConfig = append(hooks.withoutConfiguredHooks(), "maintenance.auto=false", "gc.auto=0")
	}
	git := w.git()
	git.hooks = true
	git.config = append(git.config, w.commitConfig...)
	return git, nil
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
		open := slices.DeleteFunc(out[1:], func(name string) bool { return slices.Contains(ours, name) })
		if len(open) > 0 {
			return &ConflictError{Paths: open}
		}
		args = append(args, "--strategy-option=ours")
	} else if err != nil {
		return err
	}
	if err := copyIndex(w.index.file(), w.realIndex()); err != nil {
		return err
	}
	git, err := w.committer(ctx)
	if err != nil {
		return err
	}
	if err := git.run(ctx, append(args, commit)...); err != nil {
		return fmt.Errorf("merge the base: %w", err)
	}
	w.submodules = nil
	return copyIndex(w.realIndex(), w.index.file())
}
