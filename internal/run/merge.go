package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/journal"
)

const fetchTimeout = 2 * time.Minute

// catchUp brings the finished work up to date with its base. When the pull request
// is followed, a conflict is the maker's to resolve.
func (r *Run) catchUp(ctx context.Context) error {
	r.behind = false
	base, err := r.readBase(ctx)
	if err != nil {
		return err
	}
	if base.rewritten {
		if err := r.leaveRewrittenBase(ctx, base); err != nil {
			return err
		}
		if base, err = compareBase(ctx, r.repo, r.past, base.baseTips); err != nil {
			return err
		}
	}
	if len(base.unpushed) > 0 && base.fetchErr == nil {
		if err := r.leaveOutUnpushed(ctx, base); err != nil {
			return err
		}
		if base, err = compareBase(ctx, r.repo, r.past, base.baseTips); err != nil {
			return err
		}
	}
	tip, err := base.newest(ctx, r.repo)
	if err != nil {
		return err
	}
	// Sound work that has done without unpushed commits gets none. Failing work may get its fix from one.
	if base.remote != "" && base.fetchErr == nil && len(base.unpushed) == 0 && len(r.past.unit(branchKey).Findings) == 0 {
		tip = base.remote
	}
	if r.opts.Follow {
		if paths, err := r.conflicts(ctx, tip); err != nil {
			return err
		} else if len(paths) > 0 {
			return r.raise(r.conflictFeedback(tip, paths))
		}
	}
	_, err = r.mergeCommit(ctx, tip)
	return err
}

// mergeBase brings in what the base branch has gained, and reports whether it did.
func (r *Run) mergeBase(ctx context.Context) (bool, error) {
	base, err := r.readBase(ctx)
	if err != nil || r.tree != r.committed.tree.ID {
		return false, err
	}
	if base.rewritten {
		return true, r.leaveRewrittenBase(ctx, base)
	}
	tip, err := base.newest(ctx, r.repo)
	if err != nil {
		return false, err
	}
	return r.mergeCommit(ctx, tip)
}

// mergeCommit merges a commit of the base that the branch lacks, and reports whether it did.
func (r *Run) mergeCommit(ctx context.Context, tip string) (bool, error) {
	base := r.past.Branch.Base
	if tip == "" || tip == r.past.BaseCommit || r.tree != r.committed.tree.ID {
		return false, nil
	}
	if has, err := r.repo.IsAncestor(ctx, tip, r.past.Head); has || err != nil {
		return false, err
	}
	title := r.wording(r.committed).say("Merge branch '%s' into %s", base, r.branch())
	if err := r.record(journal.Record{Type: journal.CommitStart, Title: title, Head: r.past.Head, Tree: r.tree, BaseCommit: tip}); err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, r.cfg.Limits.CommitTimeout)
	defer cancel()
	err := r.merge(limited, tip, title+"\n\n"+specTrailer+r.name, r.joined(tip)...)
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		err = r.conflict(tip, conflict.Paths)
	}
	return true, errors.Join(err, r.closeCommit(context.WithoutCancel(ctx), nil))
}

// latestBase returns the base branch's newest commit, here or on the remote.
func (r *Run) latestBase(ctx context.Context) (string, error) {
	base, err := r.readBase(ctx)
	if err != nil {
		return "", err
	}
	return base.newest(ctx, r.repo)
}

// probeBase stops a resumed run before it builds on a branch that can no longer be merged.
func (r *Run) probeBase(ctx context.Context) error {
	r.unprobed = false
	base, err := r.readBase(ctx)
	if err != nil || base.rewritten { // a rewritten base is not merged: the finished work moves onto it
		return err
	}
	tip, err := base.newest(ctx, r.repo)
	if err != nil {
		return err
	}
	if paths, _ := r.conflicts(ctx, tip); len(paths) > 0 { // where git cannot tell, the merge itself will
		return r.conflict(tip, paths)
	}
	return nil
}

// conflicts returns the paths in which the branch conflicts with a commit of its base.
func (r *Run) conflicts(ctx context.Context, tip string) ([]string, error) {
	if tip == "" || tip == r.past.BaseCommit {
		return nil, nil
	}
	_, paths, err := r.repo.TryMerge(ctx, r.past.Head, tip)
	joined := r.joined(tip)
	return slices.DeleteFunc(paths, func(name string) bool { return slices.Contains(joined, name) }), err
}

// layMerge puts the merge that a unit is to finish into the worktree, with its conflicts marked.
func (r *Run) layMerge(ctx context.Context, u *Unit) error {
	merged, paths, err := r.repo.TryMerge(ctx, r.past.Head, u.Merges)
	if err != nil {
		return err
	}
	if _, err := r.keep(ctx, u.Tree); err != nil {
		return err
	}
	r.tree = ""
	if err := r.work.Restore(ctx, merged); err != nil {
		return err
	}
	joined := r.joined(u.Merges)
	ours := func(c git.Change) bool { return slices.Contains(paths, c.Path) && slices.Contains(joined, c.Path) }
	if _, err := r.putBack(ctx, r.committed.tree.ID, merged, ours); err != nil {
		return err
	}
	if merged, err = r.snapshot(ctx); err != nil {
		return err
	}
	if _, err := r.keep(ctx, merged); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Merging, Unit: u.Key, Head: r.past.Head, Tree: merged})
}

// unresolved reports the conflicts whose marks are still in a unit's work.
func (r *Run) unresolved(u *Unit) (found []finding.Finding) {
	for _, name := range u.Conflicts {
		data, _ := r.repo.Tree(u.Tree).Read(name) // deleting a file resolves it too
		for line := range bytes.Lines(data) {
			if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
				found = append(found, finding.Fault("aes", "conflict markers are left in "+name, ""))
				break
			}
		}
	}
	return found
}

// joined returns the spec's files that a commit of the base has as the checkout
// has or had them. The run takes in those edits itself, keeping its ticks, so
// git's conflicts in them are no real ones.
func (r *Run) joined(tip string) (paths []string) {
	commit, err := r.repo.Commit(tip)
	if err != nil {
		return nil
	}
	checkout, err := r.checkoutSpec()
	if err != nil {
		return nil
	}
	for file, now := range checkout.files {
		theirs, err := r.repo.Tree(commit.Tree).Read(file)
		if err != nil {
			continue
		}
		if _, err := os.Stat(r.importedFile(digest(string(theirs)))); err == nil || bytes.Equal(plain(theirs), plain(now)) {
			paths = append(paths, file)
		}
	}
	return paths
}

// advise records a commit of the base that a person is about to be told to bring into the branch.
func (r *Run) advise(tip string) error {
	if slices.Contains(r.past.Advised, tip) {
		return nil
	}
	return r.record(journal.Record{Type: journal.Note, Text: fmt.Sprintf("%s is at %s", r.past.Branch.Base, short(tip)), BaseCommit: tip})
}

// conflict returns the Stop for a commit of the base that a person has to merge.
func (r *Run) conflict(tip string, paths []string) error {
	if err := r.advise(tip); err != nil {
		return err
	}
	return &Stop{
		State: Blocked, Reason: fmt.Sprintf("%s has moved on, and conflicts with the branch in %s", r.past.Branch.Base, some(paths)),
		Next: fmt.Sprintf("git -C %q merge --autostash %s, resolve and commit; then: aes run %s --accept-head; or leave it to the agent with --follow", r.work.Dir, short(tip), r.name),
	}
}

// closeMerge records a merge that was made, or undoes what there is of it.
func (r *Run) closeMerge(ctx context.Context, start journal.Record) error {
	tip, err := r.repo.Commit(git.BranchRef(r.branch()))
	if err != nil {
		return err
	}
	if tip.ID == start.BaseCommit || slices.Equal(tip.Parents, []string{start.Head, start.BaseCommit}) {
		r.closeWorktree()
		return r.record(journal.Record{Type: journal.Commit, Title: start.Title, Head: tip.ID, Tree: tip.Tree, BaseCommit: start.BaseCommit})
	}
	if _, err := r.reclaim(ctx); err != nil {
		return err
	}
	if err := r.restore(ctx, start.Tree, "an unfinished merge"); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Refused})
}
