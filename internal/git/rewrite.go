package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Rewrite copies commits, given oldest first, with the trees that edit returns. It keeps merges,
// drops a commit that the edit leaves empty, and moves no ref. Commits that stay as they are have no copy.
func (r *Repo) Rewrite(ctx context.Context, commits []Commit, edit func(Commit) (tree string, err error)) (map[string]string, error) {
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
		if len(parents) == 1 && r.hasTree(parents[0], tree) && !r.hasTree(commit.Parents[0], commit.Tree) {
			copies[commit.ID] = parents[0]
			continue
		}
		copied, err := r.copyCommits(ctx, []Commit{commit}, tree, parents...)
		if err != nil {
			return nil, err
		}
		copies[commit.ID] = copied.ID
	}
	return copies, nil
}

func (r *Repo) hasTree(id, tree string) bool {
	commit, err := r.Commit(id)
	return err == nil && commit.Tree == tree
}

// FormerTips returns where a ref has been since it was last at a commit, as far as its reflog tells.
func (r *Repo) FormerTips(ctx context.Context, ref, since string) []string {
	out, _ := r.git().text(ctx, "rev-list", "--walk-reflogs", "--max-count=500", ref, "--") // there may be no such ref
	tips := strings.Fields(out)
	if i := slices.Index(tips, since); i >= 0 {
		return tips[:i]
	}
	return tips
}

// Tracks reports whether a local branch has, or had, a remote's branch of the same name as its upstream.
func (r *Repo) Tracks(ctx context.Context, branch string) bool {
	upstream, _ := r.git().text(ctx, "config", "branch."+branch+".merge")
	return upstream == BranchRef(branch)
}
