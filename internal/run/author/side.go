package author

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"aes/internal/agent"
	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/unit"
	"aes/internal/run/worktree"
	"aes/internal/text"
)

// SideCall is the first attempt at a group, to be made in a worktree of its own beside others.
type SideCall struct {
	Start   event.DraftStarted
	Request agent.Request
	Options Options
}

// PrepareWave returns a call for each of several independent groups, with its side worktree ready.
func (d *Service) PrepareWave(ctx context.Context, wave []*unit.Unit, resumed bool) ([]SideCall, error) {
	var calls []SideCall
	for i, u := range wave {
		side, err := d.side(ctx, i, u.Spec.Tree.ID)
		if err != nil {
			return nil, err
		}
		req, err := d.Request(ctx, u, side.Dir, resumed)
		if err != nil {
			return nil, err
		}
		req.Concurrent = len(wave)
		start := event.DraftStarted{Assignment: u.Assignment(), Head: d.History.Head, Worktree: &side}
		calls = append(calls, SideCall{Start: start, Request: req, Options: d.OptionsFor(u)})
	}
	return calls, nil
}

// side returns the nth side worktree, set up and at the head of the branch.
func (d *Service) side(ctx context.Context, n int, headTree string) (journal.Location, error) {
	if n == len(d.sides) {
		if err := d.addSide(ctx, headTree); err != nil {
			return journal.Location{}, err
		}
	}
	at := d.sides[n]
	work, err := d.Repo.Worktrees().Open(ctx, at.Dir, at.GitDir, "", d.History.Excluded)
	if err != nil {
		return at, err
	}
	defer work.Close()
	return at, work.Detach(ctx, d.History.Head)
}

func (d *Service) addSide(ctx context.Context, headTree string) error {
	root, err := d.Project.ScratchDir("sides", d.Name)
	if err != nil {
		return err
	}
	dir := filepath.Join(root, "side"+strconv.Itoa(len(d.sides)))
	gitDir, err := d.Repo.Worktrees().Add(ctx, dir, d.History.Head)
	if err != nil {
		return err
	}
	if err := d.Project.MarkWorktree(gitDir); err != nil {
		return err
	}
	work, err := d.Repo.Worktrees().OpenNew(ctx, dir, gitDir, "")
	if err != nil {
		return err
	}
	defer work.Close()
	if err := d.Verify.Install(ctx, work, headTree, true); err != nil {
		return err
	}
	d.sides = append(d.sides, journal.Location{Dir: dir, GitDir: gitDir})
	return nil
}

// ForgetSides has the side worktrees set up anew when they are next needed.
func (d *Service) ForgetSides() { d.sides = nil }

// RemoveSides deletes the side worktrees, unless one may hold work that is not kept yet.
func (d *Service) RemoveSides(ctx context.Context) {
	root, err := d.Project.ScratchDir("sides", d.Name)
	if err != nil || len(d.History.Drafting) > 0 {
		return
	}
	entries, _ := os.ReadDir(root) // no folder, no worktrees
	for _, entry := range entries {
		_ = d.Repo.Worktrees().Remove(ctx, filepath.Join(root, entry.Name())) // the next session tries again
	}
}

// FinishDraft keeps what an author left in a side worktree, apart from edits of the spec, whose ticks would conflict with aes's own.
func (d *Service) FinishDraft(ctx context.Context, start event.DraftStarted, reply Reply) (event.Drafted, error) {
	head, err := d.Repo.TreeAt(d.History.Head)
	end := event.Drafted{Result: reply.Result, Phase: start.Phase, Unit: start.Unit, Head: start.Head, Tree: head.ID, TaskDigest: start.TaskDigest}
	if _, gone := os.Stat(filepath.Join(start.Worktree.GitDir, "HEAD")); err != nil || gone != nil {
		return end, err
	}
	work, err := d.Repo.Worktrees().Open(ctx, start.Worktree.Dir, start.Worktree.GitDir, "", d.History.Excluded)
	if err != nil {
		return end, err
	}
	defer work.Close()
	left, err := d.saveSide(ctx, work, start.Unit)
	if err != nil {
		return end, err
	}
	setAside, err := d.saveStrayCommits(ctx, work, start, left)
	if len(setAside) > 0 {
		reply.noteLeftBranch(setAside)
	} else if err == nil {
		end.Tree, err = d.withoutSpecEdits(ctx, work, head.ID, left)
	}
	if err != nil {
		return end, err
	}
	if end.Tree == head.ID {
		reply.noteNoWork()
	}
	end.Result = reply.Result
	_, err = d.Worktree.SaveRef(ctx, end.Tree)
	return end, err
}

// saveSide keeps a side worktree's ignored files, and returns its tree.
func (d *Service) saveSide(ctx context.Context, work *git.Worktree, key string) (string, error) {
	if err := work.Repair(); err != nil {
		return "", err
	}
	tree, err := work.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	names, err := worktree.SaveIgnored(ctx, work, d.ignoredFilesOf(key), d.Repo.Dir, d.Worktree.Dir())
	if err == nil && len(names) > 0 {
		d.Tell("%s left files that git ignores (%s): they are kept in %s", key, text.Few(names), d.ignoredFilesOf(key))
	}
	return tree, err
}

// saveStrayCommits keeps the commits that an author made in a side worktree. If it went back
// behind its start, its tree would undo what has been committed, and the refs that hold it are returned.
func (d *Service) saveStrayCommits(ctx context.Context, work *git.Worktree, start event.DraftStarted, tree string) ([]string, error) {
	head, _ := os.ReadFile(filepath.Join(start.Worktree.GitDir, "HEAD"))
	if string(head) == start.Head+"\n" {
		return nil, nil
	}
	at, err := work.Position(ctx)
	if err != nil {
		return nil, err
	}
	var saved []string
	if at.Head != "" {
		ref, err := d.Worktree.SaveRef(ctx, at.Head)
		if err != nil {
			return nil, err
		}
		if ahead, err := d.Repo.IsAncestor(ctx, start.Head, at.Head); err != nil || ahead {
			return nil, err
		}
		saved = []string{ref}
	}
	ref, err := d.Worktree.SaveRef(ctx, tree)
	return append([]string{ref}, saved...), err
}

// withoutSpecEdits reverts a side worktree's edits of the spec, and returns its tree.
func (d *Service) withoutSpecEdits(ctx context.Context, work *git.Worktree, headTree, left string) (string, error) {
	changed, err := d.Repo.ChangedPaths(headTree, left)
	inSpec := slices.DeleteFunc(changed, func(name string) bool { return !d.Layout.Contains(name) })
	if err != nil || len(inSpec) == 0 {
		return left, err
	}
	if _, err := d.Worktree.SaveRef(ctx, left); err != nil {
		return "", err
	}
	if err := work.RestorePaths(ctx, headTree, inSpec); err != nil {
		return "", err
	}
	return work.Snapshot(ctx)
}
