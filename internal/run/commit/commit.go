package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/text"
)

// maxRewrites is how often hooks may change one attempt's files before that counts as a failure.
const maxRewrites = 2

// Start returns the event that begins a planned commit.
func (c *Committer) Start(ctx context.Context, plan Plan) (event.CommitStarted, error) {
	tree, err := c.Worktree.Snapshot(ctx)
	edited := slices.Concat(plan.Remove, slices.Sorted(maps.Keys(plan.Write)))
	return event.CommitStarted{Content: plan.Content, Head: c.History.Head, Tree: tree, Edited: edited}, err
}

// Run makes the commit that has been started. It returns the refusal of a hook, if there is one.
// Its error is a Stop if a hook refuses the message however it is mended.
func (c *Committer) Run(ctx context.Context, plan Plan) (*git.HookError, error) {
	start := *c.History.OpenCommit
	if err := c.Worktree.Edit(ctx, func(work *git.Worktree) error { return writeEdits(ctx, work, plan) }); err != nil {
		return nil, err
	}
	limit := c.Config.Limits.CommitTimeout
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	message, refusal, err := c.runCommitHooks(limited, start, c.draftOf(plan))
	if refusal != nil && c.onlyOwnEditsChanged(ctx, start, plan) { // a formatter that touched only those needs no new verdict
		message, refusal, err = c.runCommitHooks(limited, start, c.draftOf(plan))
	}
	optional := plan.Memory || plan.Unit == history.ArchiveUnit
	if refusesMessage(refusal) && !optional {
		return nil, c.messageStop(plan.Title, refusal)
	}
	if err == nil && refusal == nil {
		err = c.Worktree.Edit(ctx, func(work *git.Worktree) error { return commitSnapshot(limited, work, start, message) })
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, fmt.Errorf("the commit did not finish within %s (limits.commit_timeout): a hook or the signing program may be waiting for input", limit)
	}
	return refusal, err
}

func writeEdits(ctx context.Context, work *git.Worktree, plan Plan) error {
	for _, name := range plan.Remove {
		if err := os.Remove(filepath.Join(work.Dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := work.Track(ctx, name); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(plan.Write)) {
		if err := work.Write(ctx, name, plan.Write[name]); err != nil {
			return err
		}
	}
	return nil
}

func commitSnapshot(ctx context.Context, work *git.Worktree, start event.CommitStarted, message string) error {
	if start.Merges != "" {
		if err := work.BeginMerge(start.Merges); err != nil {
			return err
		}
	}
	if start.Unit == "" {
		return work.CommitSnapshot(ctx, message, start.Edited...)
	}
	return work.CommitSnapshot(ctx, message)
}

// onlyOwnEditsChanged reports whether a hook changed aes's edits and nothing else.
func (c *Committer) onlyOwnEditsChanged(ctx context.Context, start event.CommitStarted, plan Plan) bool {
	now, err := c.Worktree.Rescan(ctx)
	if err != nil {
		return false
	}
	others, err := c.Repo.ChangedPaths(start.Tree, now, start.Edited...)
	return err == nil && len(others) == 0 && slices.ContainsFunc(start.Edited, func(name string) bool {
		data, err := c.Repo.Tree(now).Read(name)
		return err == nil && !text.SameLines(data, plan.Write[name])
	})
}

// Finish ends the open commit, and lets it stand only if it holds exactly what was judged. Otherwise
// the commit and aes's edits are taken back, and a hook's edits stay, to be checked and reviewed like any other.
func (c *Committer) Finish(ctx context.Context, refusal *git.HookError) (event.Event, error) {
	start := *c.History.OpenCommit
	if err := c.Worktree.Repair(ctx); err != nil {
		return nil, err
	}
	tip, err := c.Repo.Commit(git.BranchRef(c.Branch))
	if err != nil {
		return nil, err
	}
	if slices.Equal(tip.Parents, strings.Fields(start.Head+" "+start.Merges)) {
		stray, err := c.Repo.ChangedPaths(start.Judged, tip.Tree, start.Edited...)
		if err != nil {
			return nil, err
		}
		if len(stray) == 0 && (len(start.Tasks) == 0 || tip.Tree != start.Judged) {
			start.Title = text.Line(tip.Subject(), 0) // it may have been mended
			return event.Committed{Content: start.Content, Head: tip.ID, Tree: tip.Tree}, nil
		}
	}
	end := event.CommitRefused{Phase: start.Phase, Unit: start.Unit}
	end.Tree, err = c.takeBack(ctx, start)
	if err != nil {
		return nil, err
	}
	end.Rewritten, err = c.Repo.ChangedPaths(start.Tree, end.Tree)
	// A hook that changed the commit and left no change in the files would do so for ever.
	stuck := len(end.Rewritten) == 0 && (refusal != nil || tip.ID != start.Head)
	if stuck || len(end.Rewritten) > 0 && c.History.Unit(start.Unit).HookRewrites >= maxRewrites {
		end.Findings = []finding.Finding{hookFault(refusal)}
	}
	return end, err
}

func hookFault(refusal *git.HookError) finding.Finding {
	if refusal == nil {
		return finding.Fault("hooks", "a git hook changes the files each time they are committed", "")
	}
	fault := finding.Fault("hooks", "a git hook refused the commit", refusal.Output)
	fault.Fix = refusal.Lacks
	return fault
}

// takeBack undoes a commit that does not stand, with aes's own edits, and returns the worktree's tree.
func (c *Committer) takeBack(ctx context.Context, start event.CommitStarted) (string, error) {
	if _, err := c.Worktree.ResetBranch(ctx); err != nil {
		return "", err
	}
	docs, err := c.Specs.Committed()
	if err != nil {
		return "", err
	}
	if err := c.Worktree.Track(ctx, start.Edited...); err != nil {
		return "", err
	}
	now, err := c.Worktree.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	_, err = c.Worktree.Revert(ctx, start.Tree, now, func(change git.Change) bool {
		return slices.Contains(start.Edited, change.Path) || strings.HasSuffix(change.Path, git.TempSuffix) || len(start.Tasks) > 0 && docs.IsProtected(change)
	})
	if err != nil {
		return "", err
	}
	return c.Worktree.Snapshot(ctx)
}

// StopIfUnfixable returns the stop for a refusal that no attempt could mend, or nil.
func (c *Committer) StopIfUnfixable(plan Plan, refusal *git.HookError, end event.CommitRefused) error {
	if refusal == nil || !refusal.Always || len(end.Findings) == 0 || plan.Memory {
		return nil
	}
	return &status.Stop{
		State:    status.Blocked,
		Reason:   "the " + refusal.Event + " hook cannot run. " + refusal.Lacks,
		Next:     c.Hints.Then("mend that, or have the agent try with: " + c.Hints.Answer("…")),
		Findings: end.Findings,
	}
}
