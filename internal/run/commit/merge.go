package commit

import (
	"context"
	"fmt"
	"os"
	"slices"

	"aes/internal/check/cleancopy"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/event"
	"aes/internal/run/unit"
	"aes/internal/text"
)

// MergeTitle words the subject of a merge into the run's branch.
func (c *Committer) MergeTitle(branch string) string {
	return c.Phrases().Say("Merge branch '%s' into %s", branch, c.Branch)
}

// IsClean reports whether the worktree holds just the last commit, and returns its tree.
func (c *Committer) IsClean(ctx context.Context) (bool, string, error) {
	head, err := c.Repo.TreeAt(c.History.Head)
	if err != nil {
		return false, "", err
	}
	tree, err := c.Worktree.Snapshot(ctx)
	return tree == head.ID, tree, err
}

// StartMerge returns the event that begins the merge of a commit of the base. It returns nil
// if the branch has that commit, or if the worktree holds work.
func (c *Committer) StartMerge(ctx context.Context, tip string) (*event.MergeStarted, error) {
	if tip == "" || tip == c.History.BaseCommit {
		return nil, nil
	}
	clean, tree, err := c.IsClean(ctx)
	if err != nil || !clean {
		return nil, err
	}
	if has, err := c.Repo.IsAncestor(ctx, tip, c.History.Head); has || err != nil {
		return nil, err
	}
	return &event.MergeStarted{Title: c.MergeTitle(c.History.Branch.Base), Head: c.History.Head, Tree: tree, BaseCommit: tip}, nil
}

// Merge merges a commit into the branch of a clean worktree, if the user's hooks allow it.
// In the paths named as ours, a conflict is settled for this side. Others are a *git.ConflictError.
func (c *Committer) Merge(ctx context.Context, tip, title string, ours ...string) error {
	ctx, cancel := context.WithTimeout(ctx, c.Config.Limits.CommitTimeout)
	defer cancel()
	message, err := c.runMergeHooks(ctx, tip, title, ours)
	if err != nil {
		return err
	}
	return c.Worktree.Edit(ctx, func(work *git.Worktree) error { return work.Merge(ctx, tip, message, ours...) })
}

// runMergeHooks runs the user's hooks on the commit that a merge would make, and returns its message as they left it.
func (c *Committer) runMergeHooks(ctx context.Context, tip, title string, ours []string) (string, error) {
	draft := c.draftOf(Plan{draft: mergeDraft(title)})
	message := c.Conventions(ctx).Message(draft)
	now, err := c.Worktree.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	hooks, err := c.Verify.Hooks(ctx)
	if err != nil || !hooks.Any(c.Repo.Tree(now), cleancopy.CommitEvents[1:]...) {
		return message, err
	}
	if fastForward, err := c.Repo.IsAncestor(ctx, c.History.Head, tip); fastForward || err != nil {
		return message, err
	}
	// Where git cannot tell the result beforehand, the merge itself says why.
	merged, conflicts, _ := c.Repo.Merges().Try(ctx, c.History.Head, tip)
	if merged == "" || slices.ContainsFunc(conflicts, func(name string) bool { return !slices.Contains(ours, name) }) {
		return message, nil
	}
	merged, err = c.Repo.Trees().PickChanges(ctx, merged, now, func(change git.Change) bool { return slices.Contains(conflicts, change.Path) })
	if err != nil {
		return "", err
	}
	var outcome cleancopy.HookOutcome
	err = c.Verify.InCopy(ctx, merged, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		run := func(commit cleancopy.Commit) (cleancopy.HookOutcome, error) {
			return clean.BeforeCommit(ctx, s, hooks, commit)
		}
		outcome, err = c.runMending(ctx, draft, cleancopy.Commit{Merging: tip, CleanMerge: true}, run)
		return err
	})
	if err == nil && refusesMessage(outcome.Refusal) {
		return "", c.messageStop(title, outcome.Refusal)
	}
	if err == nil && outcome.Refusal != nil {
		err = fmt.Errorf("merge %s: %w", git.Short(tip), outcome.Refusal)
	}
	return outcome.Message, err
}

// FinishMerge ends the open merge: it is made, or what there is of it is undone.
func (c *Committer) FinishMerge(ctx context.Context) (event.Event, error) {
	start := *c.History.OpenMerge
	if err := c.Worktree.Repair(ctx); err != nil {
		return nil, err
	}
	tip, err := c.Repo.Commit(git.BranchRef(c.Branch))
	if err != nil {
		return nil, err
	}
	if tip.ID == start.BaseCommit || slices.Equal(tip.Parents, []string{start.Head, start.BaseCommit}) {
		c.Worktree.Close() // its private index predates the merge
		return event.BaseMerged{Title: start.Title, Head: tip.ID, Tree: tip.Tree, BaseCommit: start.BaseCommit}, nil
	}
	if _, err := c.Worktree.ResetBranch(ctx); err != nil {
		return nil, err
	}
	return event.CommitRefused{}, c.Worktree.UndoChangesBy(ctx, "an unfinished merge", start.Tree)
}

// Conflicts returns the paths in which the branch conflicts with a commit of its base.
func (c *Committer) Conflicts(ctx context.Context, tip string) ([]string, error) {
	if tip == "" || tip == c.History.BaseCommit {
		return nil, nil
	}
	_, conflicts, err := c.Repo.Merges().Try(ctx, c.History.Head, tip)
	imported := c.AlreadyImported(tip)
	return slices.DeleteFunc(conflicts, func(name string) bool { return slices.Contains(imported, name) }), err
}

// AlreadyImported returns the spec's files that a commit of the base has as the checkout has or had
// them. The run takes in those edits itself, keeping its ticks, so git's conflicts in them are no real ones.
func (c *Committer) AlreadyImported(tip string) []string {
	tree, err := c.Repo.TreeAt(tip)
	if err != nil {
		return nil
	}
	checkout, err := c.Specs.Checkout()
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(checkout.Files(), func(file string) bool {
		theirs, err := tree.Read(file)
		if err != nil {
			return true
		}
		_, neverImported := os.Stat(c.Dir.ImportedFile(project.Digest(string(theirs))))
		return neverImported != nil && !text.SameLines(theirs, checkout.File(file))
	})
}

// LayConflicts puts the merge that a unit is to finish into the worktree, with its conflicts marked.
func (c *Committer) LayConflicts(ctx context.Context, u *unit.Unit) (event.ConflictsLaid, error) {
	laid := event.ConflictsLaid{Unit: u.Key, Head: c.History.Head}
	merged, conflicts, err := c.Repo.Merges().Try(ctx, c.History.Head, u.Merges)
	if err != nil {
		return laid, err
	}
	if _, err := c.Worktree.SaveRef(ctx, u.Tree); err != nil {
		return laid, err
	}
	if err := c.Worktree.Edit(ctx, func(work *git.Worktree) error { return work.Restore(ctx, merged) }); err != nil {
		return laid, err
	}
	imported := c.AlreadyImported(u.Merges)
	ours := func(change git.Change) bool {
		return slices.Contains(conflicts, change.Path) && slices.Contains(imported, change.Path)
	}
	if _, err := c.Worktree.Revert(ctx, u.Spec.Tree.ID, merged, ours); err != nil {
		return laid, err
	}
	laid.Tree, err = c.Worktree.Snapshot(ctx)
	if err == nil {
		_, err = c.Worktree.SaveRef(ctx, laid.Tree)
	}
	return laid, err
}
