package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Rewrite copies commits, given oldest first, with the trees that edit returns. It keeps merges,
// drops a commit that the edit leaves empty, and moves no ref. Commits that stay as they are have no copy.
func (m Merges) Rewrite(ctx context.Context, commits []Commit, edit func(Commit) (tree string, err error)) (map[string]string, error) {
	copies := map[string]string{}
	for _, commit := range commits {
		tree, err := edit(commit)
		if err != nil {
			return nil, err
		}
		var parents []string
		for _, id := range commit.Parents {
			parents = append(parents, cmp.Or(copies[id], id))
		}
		if tree == commit.Tree && slices.Equal(parents, commit.Parents) {
			continue
		}
		if len(parents) == 1 && m.hasTree(parents[0], tree) && !m.hasTree(commit.Parents[0], commit.Tree) {
			copies[commit.ID] = parents[0]
			continue
		}
		copied, err := m.copyCommits(ctx, []Commit{commit}, tree, parents...)
		if err != nil {
			return nil, err
		}
		copies[commit.ID] = copied.ID
	}
	return copies, nil
}

func (m Merges) hasTree(id, tree string) bool {
	commit, err := m.repo.Commit(id)
	return err == nil && commit.Tree == tree
}

// FormerTips returns where a ref has been since it was first at a commit, as far as its reflog tells.
func (h History) FormerTips(ctx context.Context, ref, since string) []string {
	out, _ := h.repo.git().text(ctx, "rev-list", "--walk-reflogs", "--max-count=500", ref, "--") // there may be no such ref
	tips := strings.Fields(out)
	for i, tip := range slices.Backward(tips) { // a reset may have taken it back there since
		if tip == since {
			return tips[:i]
		}
	}
	return tips
}

// StayedSince reports whether nothing else has been checked out since HEAD was last at a commit, as far as its reflog tells.
func (h History) StayedSince(ctx context.Context, commit string) bool {
	out, _ := h.repo.git().text(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=500", "--format=%H %gs", "HEAD", "--") // there may be no reflog
	for line := range strings.Lines(out) {
		id, action, _ := strings.Cut(line, " ")
		if id == commit || strings.HasPrefix(action, "checkout:") {
			return id == commit
		}
	}
	return false
}

// Stashed reports whether any stash holds a file, tracked or not.
func (h History) Stashed(ctx context.Context, file string) bool {
	holds := func(id string) bool {
		commit, _ := h.repo.Commit(id) // one that cannot be read holds nothing
		_, err := h.repo.Tree(commit.Tree).Find(file)
		return err == nil
	}
	return slices.ContainsFunc(h.FormerTips(ctx, "refs/stash", ""), func(id string) bool {
		stash, _ := h.repo.Commit(id)
		return holds(id) || len(stash.Parents) > 2 && holds(stash.Parents[2])
	})
}

// OnceContained is Contains for a tip that may have changed the same lines again since it took the commit's work.
func (m Merges) OnceContained(ctx context.Context, tip, commit string) (bool, error) {
	const mostTries = 100 // each costs a merge
	if merged, err := m.Contains(ctx, tip, commit); merged || err != nil {
		return merged, err
	}
	changed, err := m.repo.git().list(ctx, "diff", "--name-only", "--no-renames", "-z", tip+"..."+commit, "--")
	if err != nil || len(changed) == 0 {
		return false, nil //nolint:nilerr // the two have no history in common
	}
	ids, err := m.repo.git().text(ctx, slices.Concat([]string{"rev-list", "--reverse", "--first-parent", tip, "^" + commit, "--"}, changed[:min(len(changed), mostTries)])...)
	if err != nil {
		return false, err
	}
	earlier := strings.Fields(ids)
	for _, id := range earlier[:min(len(earlier), mostTries)] {
		if merged, err := m.Contains(ctx, id, commit); merged || err != nil {
			return merged, err
		}
	}
	return false, nil
}

// Tracks reports whether a local branch has, or had, a remote's branch of the same name as its upstream.
func (r Remotes) Tracks(ctx context.Context, branch string) bool {
	upstream, _ := r.repo.git().text(ctx, "config", "branch."+branch+".merge")
	return upstream == BranchRef(branch)
}
