package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"aes/internal/check/cleancopy"
	"aes/internal/git"
	"aes/internal/run/convention"
	"aes/internal/run/event"
)

// runCommitHooks runs the user's hooks on the commit that start describes, confined in the clean copy,
// and makes their edits in the worktree. It returns the message as they left it, or their refusal.
func (c *Committer) runCommitHooks(ctx context.Context, start event.CommitStarted, draft convention.Draft) (string, *git.HookError, error) {
	message := c.Conventions(ctx).Message(draft)
	hooks, err := c.Verify.Hooks(ctx)
	if err != nil || !hooks.Any(c.Repo.Tree(start.Judged), cleancopy.CommitEvents...) {
		return message, nil, err
	}
	now, err := c.Worktree.Rescan(ctx)
	if err != nil {
		return "", nil, err
	}
	head, err := c.Repo.TreeAt(c.History.Head)
	if err != nil {
		return "", nil, err
	}
	// A commit with no unit holds only aes's own edits, whatever else is in the worktree.
	inCommit := func(change git.Change) bool { return start.Unit != "" || slices.Contains(start.Edited, change.Path) }
	meant, err := c.Repo.Trees().PickChanges(ctx, head.ID, now, inCommit)
	if err != nil {
		return "", nil, err
	}
	var outcome cleancopy.HookOutcome
	err = c.Verify.InCopy(ctx, meant, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		run := func(commit cleancopy.Commit) (cleancopy.HookOutcome, error) {
			return clean.BeforeCommit(ctx, s, hooks, commit)
		}
		outcome, err = c.runMending(ctx, draft, cleancopy.Commit{Merging: start.Merges}, run)
		if err != nil || outcome.Refusal == nil || outcome.Refusal.Lacks == "" {
			return err
		}
		// It may be the agent's own code that wants what it cannot have, and then the agent can mend it.
		s.Tree = head.ID
		unchanged, err := clean.BeforeCommit(ctx, s, hooks, cleancopy.Commit{Message: message})
		outcome.Refusal.Always = unchanged.Refusal != nil && unchanged.Refusal.Lacks != ""
		return err
	})
	if err != nil {
		return "", nil, err
	}
	if _, err := c.Worktree.Revert(ctx, outcome.Tree, meant, inCommit); err != nil {
		return "", nil, err
	}
	return outcome.Message, outcome.Refusal, nil
}

// runHook runs the user's hooks for an event on the branch's last commit, and returns the refusal of one that fails.
func (c *Committer) runHook(ctx context.Context, stdin, name string, args ...string) (*git.HookError, error) {
	head, err := c.Repo.TreeAt(c.History.Head)
	if err != nil {
		return nil, err
	}
	hooks, err := c.Verify.Hooks(ctx)
	if err != nil || !hooks.Any(head, name) {
		return nil, err
	}
	limit := c.Config.Limits.CheckTimeout
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var refusal *git.HookError
	err = c.Verify.InCopy(limited, head.ID, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		refusal, err = clean.Hook(limited, s, hooks, stdin, name, args...)
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return &git.HookError{Event: name, Output: fmt.Sprintf("it did not finish within %s (limits.check_timeout)", limit)}, nil
	}
	return refusal, err
}

// AfterCommit runs the post-commit hook. As in git, its failure changes nothing.
func (c *Committer) AfterCommit(ctx context.Context) error {
	_, err := c.runHook(ctx, "", "post-commit")
	return err
}

// KeepSnapshot takes the commit of a unit, which holds the whole worktree, as the worktree's stale snapshot.
// It does not after hooks or a signature, since those can take long enough for a person to edit a file.
func (c *Committer) KeepSnapshot(ctx context.Context) error {
	head, err := c.Repo.Commit(c.History.Head)
	if err != nil || head.Signed {
		return err
	}
	tree := c.Repo.Tree(head.Tree)
	hooks, err := c.Verify.Hooks(ctx)
	if err == nil && !hooks.Any(tree, cleancopy.CommitEvents...) && !hooks.Any(tree, "post-commit") {
		c.Worktree.AssumeTree(tree.ID)
	}
	return err
}

// BeforePush runs the pre-push hook for a push that moves the remote's branch from old to the run's head, and returns its refusal.
func (c *Committer) BeforePush(ctx context.Context, remote, old string) (*git.HookError, error) {
	address, _ := c.Repo.Remotes().URL(ctx, remote) // git.remote may be an address itself
	address = git.WithoutLogin(cmp.Or(address, remote))
	return c.runHook(ctx, git.PushLine(c.Branch, c.History.Head, old), "pre-push", git.WithoutLogin(remote), address)
}
