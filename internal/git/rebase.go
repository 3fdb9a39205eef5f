package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// CommitsNotIn returns the commits that tips reach and none of others does, oldest first.
func (h History) CommitsNotIn(ctx context.Context, tips []string, others ...string) ([]Commit, error) {
	return h.revList(ctx, nil, tips, others)
}

func (h History) revList(ctx context.Context, flags, tips, others []string) ([]Commit, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	others = slices.DeleteFunc(slices.Clone(others), func(id string) bool { return id == "" })
	ids, err := h.repo.git().text(ctx, slices.Concat([]string{"rev-list", "--reverse", "--topo-order"}, flags, tips, []string{"--not"}, others, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for id := range strings.FieldsSeq(ids) {
		commit, err := h.repo.Commit(id)
		if err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
	return commits, nil
}

// Rebase asks for a branch's own commits to be copied onto another commit.
type Rebase struct {
	Head string
	// Bases are the commits that the branch started from or has merged. What they hold is left behind.
	Bases []string
	Onto  string
	// Keep names the paths that get Head's version where they would conflict or vanish.
	Keep func(path string) bool
}

// Rebased is the outcome of a Rebase.
type Rebased struct {
	Head string
	// Copies maps each old commit to the new one that holds its change.
	Copies map[string]string
}

// Rebase makes the copies, and moves no ref and no file. Merges become plain
// commits, and a commit that adds nothing is dropped. One that conflicts is
// joined to the next, so only a conflict that lasts to Head is a ConflictError.
func (m Merges) Rebase(ctx context.Context, req Rebase) (Rebased, error) {
	result := Rebased{Head: req.Onto, Copies: map[string]string{}}
	own, err := m.repo.History().revList(ctx, []string{"--first-parent"}, []string{req.Head}, append([]string{req.Onto}, req.Bases...))
	if err != nil {
		return result, err
	}
	parent, err := m.repo.Commit(req.Onto)
	if err != nil {
		return result, err
	}
	// This commit turns the old bases into the new one, so a merge with it swaps them in any tree of the branch.
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Replace the base", parent.Tree}
	for _, base := range req.Bases {
		args = append(args, "-p", base)
	}
	swap, err := m.repo.git().text(ctx, args...)
	if err != nil {
		return result, err
	}
	var waiting []Commit
	for _, commit := range own {
		waiting = append(waiting, commit)
		tree, conflicts, err := m.rebasedTree(ctx, req, commit, swap)
		switch {
		case err != nil:
			return result, err
		case len(conflicts) > 0 && commit.ID == req.Head:
			return result, &ConflictError{Paths: conflicts}
		case len(conflicts) > 0:
			continue
		case tree != parent.Tree:
			if parent, err = m.copyCommits(ctx, waiting, tree, parent.ID); err != nil {
				return result, err
			}
		}
		for _, old := range waiting {
			result.Copies[old.ID] = parent.ID
		}
		waiting = nil
	}
	result.Head = parent.ID
	return result, nil
}

// rebasedTree returns a commit's tree on the new base, or else the paths that conflict.
func (m Merges) rebasedTree(ctx context.Context, req Rebase, commit Commit, swap string) (string, []string, error) {
	tree, conflicts, err := m.Try(ctx, commit.ID, swap)
	if err != nil {
		return "", nil, err
	}
	open := slices.DeleteFunc(slices.Clone(conflicts), req.Keep)
	if len(open) > 0 {
		return "", open, nil
	}
	changes, err := m.repo.Changes(commit.Tree, tree)
	if err != nil {
		return "", nil, err
	}
	kept := conflicts
	for _, change := range changes {
		if change.New.ID == "" && req.Keep(change.Path) {
			kept = append(kept, change.Path)
		}
	}
	if len(kept) == 0 {
		return tree, nil, nil
	}
	paths := []byte(strings.Join(kept, "\x00"))
	tree, err = m.repo.Trees().edit(ctx, tree, paths, "reset", "--quiet", "--no-refresh", "--pathspec-from-file=-", "--pathspec-file-nul", req.Head)
	return tree, nil, err
}

// copyCommits commits a tree with the messages of some commits and the author of the first, signed if the user signs.
func (m Merges) copyCommits(ctx context.Context, commits []Commit, tree string, parents ...string) (Commit, error) {
	author, err := m.repo.git().text(ctx, "rev-list", "-1", "--no-commit-header", "--format=GIT_AUTHOR_NAME=%an%nGIT_AUTHOR_EMAIL=%ae%nGIT_AUTHOR_DATE=%aI", commits[0].ID, "--")
	if err != nil {
		return Commit{}, err
	}
	var messages []string
	for _, commit := range commits {
		messages = append(messages, commit.Message)
	}
	git := m.repo.porcelain()
	git.env = strings.Split(author, "\n")
	git.stdin = strings.NewReader(strings.Join(messages, "\n"))
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	sign, _ := m.repo.git().text(ctx, "config", "--type=bool", "commit.gpgSign")
	if sign == "true" {
		args = append(args, "-S")
	}
	id, err := git.text(ctx, args...)
	if err != nil {
		return Commit{}, fmt.Errorf("copy the commit %.8s: %w", commits[0].ID, err)
	}
	return m.repo.Commit(id)
}

// LastFetched returns where Fetch, or else git itself, last saw a remote's branch, or "".
func (r Remotes) LastFetched(remote, branch string) (string, error) {
	if id, err := r.repo.Resolve("refs/aes-fetched/heads/" + branch); id != "" || err != nil {
		return id, err
	}
	return r.repo.Resolve("refs/remotes/" + remote + "/" + branch)
}

// Mentions reports whether any file of a commit holds a word.
func (r *Repo) Mentions(ctx context.Context, commit, word string) (bool, error) {
	err := r.git().run(ctx, "grep", "--quiet", "--no-recurse-submodules", "--fixed-strings", "--word-regexp", "-e", word, commit, "--")
	if exitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}
