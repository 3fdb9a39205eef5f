package run

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"aes/internal/agent"
	"aes/internal/git"
	"aes/internal/run/journal"
)

// affordable returns how many makers may start at once. Each is given an equal
// share of what is left, and none starts with less than a maker has cost so far.
func (r *Run) affordable() int {
	n := min(r.cfg.Limits.ParallelTasks, r.cfg.Limits.Calls-r.past.Calls)
	for _, share := range r.past.Shares.ByRole {
		if cost := share.counted(r.cfg.Limits); share.Name == "implementer" && cost > 0 {
			usual := cost / float64(max(1, share.Calls-share.UnpricedCalls))
			n = int(min(float64(n), (r.cfg.Limits.CostUSD-r.past.counted(r.cfg.Limits))/usual))
		}
	}
	return n
}

// fanOut makes the first attempt at several independent groups at once, each in
// a worktree of its own, and keeps the results as drafts.
func (r *Run) fanOut(ctx context.Context, wave []*Unit) error {
	requests := make([]agent.Request, len(wave))
	starts := make([]journal.Record, len(wave))
	for i, u := range wave {
		side, err := r.side(ctx, i)
		if err != nil {
			return err
		}
		if requests[i], err = r.makerRequest(ctx, u, side.Dir); err != nil {
			return err
		}
		requests[i].Concurrent = len(wave)
		starts[i] = r.attemptStart(u)
		starts[i].Type, starts[i].Head, starts[i].Tree, starts[i].Worktree = journal.DraftStart, r.past.Head, "", &side
	}
	for _, start := range starts {
		if err := r.record(start); err != nil {
			return err
		}
	}
	r.resumed = false
	var calls sync.WaitGroup
	var closing sync.Mutex
	errs := make([]error, len(wave))
	for i, u := range wave {
		calls.Go(func() {
			result, err := r.agent(u.Key).Run(ctx, requests[i])
			closing.Lock()
			defer closing.Unlock()
			end, err := r.outcome(u.Key, result, err)
			if agent.KindOf(err) == agent.Budget {
				err = nil // it was only this maker's share
			}
			errs[i] = errors.Join(err, r.closeDraft(context.WithoutCancel(ctx), &starts[i], end, result.Text))
		})
	}
	calls.Wait()
	return errors.Join(append(errs, r.guardSettings(context.WithoutCancel(ctx))())...)
}

// side returns the nth side worktree, set up and at the head of the branch.
func (r *Run) side(ctx context.Context, n int) (journal.Location, error) {
	if n == len(r.sides) {
		root, err := r.project.ScratchDir("sides", r.name)
		if err != nil {
			return journal.Location{}, err
		}
		at := journal.Location{Dir: filepath.Join(root, "side"+strconv.Itoa(n))}
		if at.GitDir, err = r.repo.AddWorktree(ctx, at.Dir, r.past.Head); err != nil {
			return at, err
		}
		if err := errors.Join(r.project.MarkWorktree(at.GitDir), r.installSide(ctx, at)); err != nil {
			return at, err
		}
		r.sides = append(r.sides, at)
	}
	work, err := r.repo.OpenWorktree(ctx, r.sides[n].Dir, r.sides[n].GitDir, "", r.past.Ignored)
	if err != nil {
		return r.sides[n], err
	}
	defer work.Close()
	return r.sides[n], work.Detach(ctx, r.past.Head)
}

// closeDraft keeps what a maker left in a side worktree, apart from edits of the
// spec, whose ticks would conflict with aes's own.
func (r *Run) closeDraft(ctx context.Context, start *journal.Record, end journal.Record, reply string) error {
	docs, err := r.committedSpec()
	if err != nil {
		return err
	}
	end.Type, end.Phase, end.Unit, end.Head, end.Tree = journal.Draft, start.Phase, start.Unit, start.Head, docs.tree.ID
	end.Digest = start.Digest
	if _, err := os.Stat(filepath.Join(start.Worktree.GitDir, "HEAD")); err != nil {
		return r.record(end) // the side worktree is gone
	}
	work, err := r.repo.OpenWorktree(ctx, start.Worktree.Dir, start.Worktree.GitDir, "", r.past.Ignored)
	if err != nil {
		return err
	}
	defer work.Close()
	if err := work.Repair(); err != nil {
		return err
	}
	if end.Tree, err = work.Snapshot(ctx); err != nil {
		return err
	}
	ignored := draftIgnoredDir(r.dir, start.Unit)
	if names, err := saveIgnored(ctx, work, ignored, r.repo.Dir, r.work.Dir); err != nil {
		return err
	} else if len(names) > 0 {
		if err := r.note("%s left files that git ignores (%s): they are kept in %s", start.Unit, some(names), ignored); err != nil {
			return err
		}
	}
	if kept, err := r.strayed(ctx, work, start, end.Tree); err != nil {
		return err
	} else if len(kept) > 0 {
		if end.Tree = docs.tree.ID; end.Outcome != journal.Interrupted {
			end.Outcome, end.Findings, end.Reopens = journal.Failed, setAside(kept), nil
		}
	}
	changes, err := r.repo.Changes(docs.tree.ID, end.Tree)
	if err != nil {
		return err
	}
	var fenced []string
	for _, c := range slices.DeleteFunc(changes, func(c git.Change) bool { return !docs.holds(c.Path) }) {
		fenced = append(fenced, c.Path)
	}
	if len(fenced) > 0 {
		if _, err := r.keep(ctx, end.Tree); err != nil {
			return err
		}
		if err := work.RestorePaths(ctx, docs.tree.ID, fenced); err != nil {
			return err
		}
		if end.Tree, err = work.Snapshot(ctx); err != nil {
			return err
		}
	}
	if end.Tree == docs.tree.ID {
		askInstead(&end, reply)
	}
	if _, err := r.keep(ctx, end.Tree); err != nil {
		return err
	}
	return r.record(end)
}

// strayed keeps the commits that a maker made in a side worktree. If it went back
// behind its start, its tree would undo what has landed: the refs that hold it are returned.
func (r *Run) strayed(ctx context.Context, work *git.Worktree, start *journal.Record, tree string) ([]string, error) {
	if head, _ := os.ReadFile(filepath.Join(start.Worktree.GitDir, "HEAD")); string(head) == start.Head+"\n" {
		return nil, nil
	}
	at, err := work.Position(ctx)
	if err != nil {
		return nil, err
	}
	var kept []string
	if at.Head != "" {
		ref, err := r.keep(ctx, at.Head)
		if err != nil {
			return nil, err
		}
		if ahead, err := r.repo.IsAncestor(ctx, start.Head, at.Head); err != nil || ahead {
			return nil, err
		}
		kept = []string{ref}
	}
	ref, err := r.keep(ctx, tree)
	return append([]string{ref}, kept...), err
}

// settleDrafts closes the drafts that a killed run left open.
func (r *Run) settleDrafts(ctx context.Context) error {
	for _, unit := range slices.Sorted(maps.Keys(r.past.Drafting)) {
		if err := r.closeDraft(ctx, r.past.Drafting[unit], journal.Record{Outcome: journal.Interrupted}, ""); err != nil {
			return err
		}
	}
	return r.guardSettings(ctx)()
}

// removeSides deletes the side worktrees, unless one may hold work that is not kept yet.
func (r *Run) removeSides(ctx context.Context) {
	root, err := r.project.ScratchDir("sides", r.name)
	if err != nil || len(r.past.Drafting) > 0 {
		return
	}
	entries, _ := os.ReadDir(root) // no folder, no worktrees
	for _, entry := range entries {
		_ = r.repo.RemoveWorktree(ctx, filepath.Join(root, entry.Name())) // the next session tries again
	}
}
