package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"aes/internal/check/cleancopy"
	"aes/internal/git"
	"aes/internal/run/journal"
)

// hooksFor returns the user's git hooks, and whether any may run for one of the events on a tree.
func (r *Run) hooksFor(ctx context.Context, tree string, events ...string) (git.Hooks, bool, error) {
	if r.hooks == nil {
		hooks, err := r.repo.Hooks(ctx)
		if err != nil {
			return hooks, false, err
		}
		r.hooks = &hooks
	}
	return *r.hooks, r.hooks.Any(r.repo.Tree(tree), events...), nil
}

// runCommitHooks runs the user's hooks on the commit that start describes, confined in the clean copy,
// and makes their edits in the worktree. It returns the message as they left it, or a *git.HookError.
func (r *Run) runCommitHooks(ctx context.Context, start journal.Record, message string) (string, error) {
	hooks, found, err := r.hooksFor(ctx, start.Judged, cleancopy.CommitEvents...)
	if err != nil || !found {
		return message, err
	}
	now, err := r.resnapshot(ctx)
	if err != nil {
		return "", err
	}
	// A commit with no unit holds only aes's own edits, whatever else is in the worktree.
	committed := func(c git.Change) bool { return start.Unit != "" || slices.Contains(start.Paths, c.Path) }
	head, err := r.repo.Commit(r.past.Head)
	if err != nil {
		return "", err
	}
	meant, err := r.repo.PickChanges(ctx, head.Tree, now, committed)
	if err != nil {
		return "", err
	}
	var outcome cleancopy.HookOutcome
	err = r.inCopy(ctx, meant, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		outcome, err = clean.BeforeCommit(ctx, s, hooks, cleancopy.Commit{Message: message, Merging: start.BaseCommit})
		if err != nil || outcome.Refusal == nil || outcome.Refusal.Lacks == "" {
			return err
		}
		// It may be the agent's own code that wants what it cannot have, and then the agent can mend it.
		s.Tree = head.Tree
		unchanged, err := clean.BeforeCommit(ctx, s, hooks, cleancopy.Commit{Message: message})
		outcome.Refusal.Always = unchanged.Refusal != nil && unchanged.Refusal.Lacks != ""
		return err
	})
	if err != nil {
		return "", err
	}
	if _, err := r.putBack(ctx, outcome.Tree, meant, committed); err != nil {
		return "", err
	}
	r.tree = ""
	if outcome.Refusal != nil {
		return "", outcome.Refusal
	}
	return outcome.Message, nil
}

// merge merges a commit into the branch of a clean worktree, if the user's hooks allow it.
// In the paths named as ours, a conflict is settled for this side.
func (r *Run) merge(ctx context.Context, commit, message string, ours ...string) error {
	hooks, found, err := r.hooksFor(ctx, r.tree, cleancopy.CommitEvents[1:]...)
	if err != nil {
		return err
	}
	if !found {
		return r.work.Merge(ctx, commit, message, ours...)
	}
	fastForward, err := r.repo.IsAncestor(ctx, r.past.Head, commit)
	if err != nil {
		return err
	}
	// Where git cannot tell the result beforehand, the merge itself says why.
	tree, conflicts, _ := r.repo.TryMerge(ctx, r.past.Head, commit)
	if fastForward || tree == "" || slices.ContainsFunc(conflicts, func(name string) bool { return !slices.Contains(ours, name) }) {
		return r.work.Merge(ctx, commit, message, ours...)
	}
	if tree, err = r.repo.PickChanges(ctx, tree, r.tree, func(c git.Change) bool { return slices.Contains(conflicts, c.Path) }); err != nil {
		return err
	}
	var outcome cleancopy.HookOutcome
	err = r.inCopy(ctx, tree, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		outcome, err = clean.BeforeCommit(ctx, s, hooks, cleancopy.Commit{Message: message + "\n", Merging: commit, CleanMerge: true})
		return err
	})
	if err != nil {
		return err
	}
	if outcome.Refusal != nil {
		return fmt.Errorf("merge %s: %w", short(commit), outcome.Refusal)
	}
	return r.work.Merge(ctx, commit, outcome.Message, ours...)
}

// runHook runs the user's hooks for an event on the branch's last commit, and returns a *git.HookError if one fails.
func (r *Run) runHook(ctx context.Context, stdin, event string, args ...string) error {
	head, err := r.repo.Commit(r.past.Head)
	if err != nil {
		return err
	}
	hooks, found, err := r.hooksFor(ctx, head.Tree, event)
	if err != nil || !found {
		return err
	}
	limit := r.cfg.Limits.CheckTimeout
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err = r.inCopy(limited, head.Tree, func(clean *cleancopy.Copy, s cleancopy.Subject) error {
		refusal, err := clean.Hook(limited, s, hooks, stdin, event, args...)
		if refusal != nil {
			return refusal
		}
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return &git.HookError{Event: event, Output: fmt.Sprintf("it did not finish within %s (limits.check_timeout)", limit)}
	}
	return err
}

// afterCommit runs the post-commit hook. As in git, its failure changes nothing.
func (r *Run) afterCommit(ctx context.Context) error {
	err := r.runHook(ctx, "", "post-commit")
	if _, failed := errors.AsType[*git.HookError](err); failed {
		return nil
	}
	return err
}

// beforePush runs the pre-push hook for a push that moves the remote's branch from old to the run's head.
func (r *Run) beforePush(ctx context.Context, remote, old string) error {
	url, _ := r.repo.RemoteURL(ctx, remote) // git.remote may be an address itself
	url = git.WithoutLogin(cmp.Or(url, remote))
	return r.runHook(ctx, git.PushLine(r.branch(), r.past.Head, old), "pre-push", git.WithoutLogin(remote), url)
}
