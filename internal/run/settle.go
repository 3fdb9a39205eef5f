package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"aes/internal/git"
	"aes/internal/run/journal"
	"aes/internal/text"
)

// settle closes the attempt, the checks or the commit that a killed run left open, with the
// same code that closes one that ran to its end.
func (r *Run) settle(ctx context.Context) error {
	switch {
	case r.past.Open[journal.CommitStart] != nil:
		return r.closeCommit(ctx, nil)
	case r.past.Open[journal.CheckStart] != nil:
		return r.closeChecks(ctx)
	case len(r.past.Drafting) > 0:
		return r.settleDrafts(ctx)
	case r.past.Uncleared:
		return r.clear(ctx)
	case r.past.Open[journal.AttemptStart].Judged != "":
		return r.closeAdoption(ctx)
	}
	return r.closeAttempt(ctx, journal.Record{Outcome: journal.Interrupted}, "")
}

// closeChecks returns the worktree to the tree that it had when a stored journal's last checks began there.
func (r *Run) closeChecks(ctx context.Context) error {
	if _, err := r.reclaim(ctx); err != nil {
		return err
	}
	if err := r.restore(ctx, r.past.Open[journal.CheckStart].Tree, "a check"); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.CheckEnd})
}

// reclaim puts the branch back where aes left it, after an agent has
// run. Commits on top of it are taken back and their files stay. If the branch
// was reset or left, all is kept under refs, whose names are returned, and the
// worktree returns to the last commit.
func (r *Run) reclaim(ctx context.Context) (kept []string, err error) {
	r.tree = ""
	if err := r.work.Repair(); err != nil {
		return nil, err
	}
	at, err := r.work.Position(ctx)
	if err != nil || at.OnBranch && at.Tip == r.past.Head {
		return nil, err
	}
	tree, err := r.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Compact([]string{tree, at.Head, at.Tip}) {
		if id != "" && id != r.past.Head {
			ref, err := r.keep(ctx, id)
			if err != nil {
				return nil, err
			}
			kept = append(kept, ref)
		}
	}
	if at.OnBranch && at.Tip != "" {
		if ahead, err := r.repo.IsAncestor(ctx, r.past.Head, at.Tip); err != nil {
			return nil, err
		} else if ahead {
			if err := r.work.MoveTo(ctx, r.past.Head); err != nil || r.past.Open[journal.CommitStart] != nil {
				return nil, err
			}
			return nil, r.note("took back commits that aes did not make: their files stay, and they are kept at %s", r.ref(at.Tip))
		}
	}
	r.tree = ""
	if err := r.work.Restore(ctx, r.past.Head); err != nil {
		return nil, err
	}
	return kept, r.work.MoveTo(ctx, r.past.Head)
}

// restore returns the worktree to a tree after something that should have left
// it alone, and keeps what that did under a ref.
func (r *Run) restore(ctx context.Context, tree, culprit string) error {
	now, err := r.resnapshot(ctx)
	if err != nil || now == tree {
		return err
	}
	ref, err := r.keep(ctx, now)
	if err != nil {
		return err
	}
	paths, err := r.putBack(ctx, tree, now, func(git.Change) bool { return true })
	if err != nil {
		return err
	}
	return r.note("%s changed %s; that was undone, and is kept at %s", culprit, some(paths), ref)
}

// some names the first few of many paths.
func some(paths []string) string { return text.Some(paths, 5, ", ") }

// moved describes a branch that is not where aes left it, and says whether the
// run may go on from there: if told to, or if the files are the same.
func (r *Run) moved(ctx context.Context) (*Stop, bool, error) {
	at, err := r.work.Position(ctx)
	if err != nil || at.OnBranch && at.Tip == r.past.Head {
		return nil, false, err
	}
	git := fmt.Sprintf("git -C %q ", r.work.Dir)
	if !at.OnBranch || at.Tip == "" {
		return &Stop{
			State: Blocked, Reason: "the worktree is no longer on the branch " + r.branch(),
			Next: fmt.Sprintf("%scheckout -B %s %s, then: aes run %s", git, r.branch(), short(r.past.Head), r.name),
		}, false, nil
	}
	now, err := r.repo.Commit(at.Tip)
	if err != nil {
		return nil, false, err
	}
	was, _ := r.repo.Commit(r.past.Head) // git may have pruned it since
	return &Stop{
		State:  Blocked,
		Reason: fmt.Sprintf("someone else moved %s from %s to %s", r.branch(), short(r.past.Head), short(at.Tip)),
		Next: fmt.Sprintf("build on it with: aes run %s --accept-head; or go back with: %sreset --keep %s",
			r.name, git, short(r.past.Head)),
	}, r.opts.AcceptHead || now.Tree == was.Tree, nil
}

// acceptHead goes on from wherever the branch is. What others committed is
// checked and reviewed with the whole branch.
func (r *Run) acceptHead(ctx context.Context) error {
	tip, err := r.repo.Commit(git.BranchRef(r.branch()))
	if err != nil {
		return err
	}
	if _, err := r.repo.Commit(r.past.Head); err == nil {
		if _, err := r.keep(ctx, r.past.Head); err != nil {
			return err
		}
	}
	baseTip, err := r.latestBase(ctx)
	if err != nil {
		return err
	}
	fork, err := r.forkPoint(ctx, tip.ID, baseTip)
	if err != nil {
		return err
	}
	r.closeWorktree()
	return r.record(journal.Record{Type: journal.Commit, Head: tip.ID, Tree: tip.Tree, BaseCommit: fork, Title: tip.Subject(), By: "someone else"})
}

func (r *Run) recordSettings(ctx context.Context) error {
	settings, err := r.work.Settings(ctx)
	if err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Settings, Files: settings})
}

// changedSettings names the git settings and hooks that differ from the recorded ones.
func (r *Run) changedSettings(ctx context.Context) ([]string, error) {
	now, err := r.work.Settings(ctx)
	if err != nil {
		return nil, err
	}
	return r.past.differing(now), nil
}

func (h *history) differing(now map[string]string) []string {
	all := maps.Clone(now)
	maps.Copy(all, h.Settings)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		newRemote := h.Settings[name] == "" && strings.HasPrefix(name, "remote.") && !strings.HasSuffix(name, ".pushurl")
		return newRemote || now[name] == h.Settings[name]
	})
}

// guardSettings starts to read git's settings after an agent's code has run.
// The function that it returns notes any change.
func (r *Run) guardSettings(ctx context.Context) func() error {
	var now map[string]string
	var reading errgroup.Group
	work := r.work
	reading.Go(func() (err error) {
		now, err = work.Settings(ctx)
		return err
	})
	return func() error {
		if err := reading.Wait(); err != nil {
			return err
		}
		if changed := r.past.differing(now); len(changed) > 0 {
			return r.record(journal.Record{Type: journal.Tampered, Paths: changed})
		}
		return nil
	}
}
