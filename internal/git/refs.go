package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// BranchRef is the full name of a local branch.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// Branch returns the branch that is checked out, or "" when HEAD is detached.
func (r *Repo) Branch(ctx context.Context) (string, error) {
	ref, err := r.git().text(ctx, "symbolic-ref", "--quiet", "HEAD")
	if exitedWith(err, 1) {
		return "", nil
	}
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// DefaultBranch returns the repository's main line: the remote's default branch,
// else the first usual name that exists. It is "" if there is none.
func (r *Repo) DefaultBranch(ctx context.Context, remote string) (string, error) {
	names := []string{"main", "master", "trunk", "develop"}
	prefix := "refs/remotes/" + remote + "/"
	if ref, err := r.git().text(ctx, "symbolic-ref", "--quiet", prefix+"HEAD"); err == nil {
		names = slices.Insert(names, 0, strings.TrimPrefix(ref, prefix))
	}
	for _, name := range names {
		if tip, err := r.Tip(name, remote); err != nil || tip != "" {
			return name, err
		}
	}
	return "", nil
}

// Tip returns the commit at a local branch, else at the remote's branch of that
// name, else "".
func (r *Repo) Tip(branch, remote string) (string, error) {
	if id, err := r.Resolve(BranchRef(branch)); err != nil || id != "" || remote == "" {
		return id, err
	}
	return r.Resolve("refs/remotes/" + remote + "/" + branch)
}

// SetRef points a ref at an object.
func (r *Repo) SetRef(ctx context.Context, ref, id string) error {
	return r.git().run(ctx, "update-ref", "-m", "aes", ref, id)
}

// DeleteBranch deletes a branch, unless it is checked out.
func (r *Repo) DeleteBranch(ctx context.Context, branch string) error {
	return r.git().run(ctx, "branch", "--quiet", "-D", branch)
}

// CheckedOutIn returns the folder of the worktree that has a branch checked out, or "".
func (r *Repo) CheckedOutIn(ctx context.Context, branch string) (string, error) {
	dirs, err := r.git().text(ctx, "for-each-ref", "--count=1", "--format=%(worktreepath)", BranchRef(branch))
	return filepath.FromSlash(dirs), err
}

// MergeBase returns the best common ancestor of two commits, or "".
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	id, err := r.git().text(ctx, "merge-base", a, b)
	if exitedWith(err, 1) {
		return "", nil
	}
	return id, err
}

// IsAncestor reports whether commit is reachable from tip.
func (r *Repo) IsAncestor(ctx context.Context, commit, tip string) (bool, error) {
	if commit == tip {
		return true, nil
	}
	base, err := r.MergeBase(ctx, commit, tip)
	return base == commit, err
}

// Contains reports whether merging commit into tip would add nothing, as after
// a merge, a rebase or a squash.
func (m Merges) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if merged, err := m.repo.IsAncestor(ctx, commit, tip); merged || err != nil {
		return merged, err
	}
	git, err := m.merger(ctx)
	if err != nil {
		return false, err
	}
	tree, err := git.text(ctx, "merge-tree", "--write-tree", "--allow-unrelated-histories", tip, commit)
	if exitedWith(err, 1) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	have, err := m.repo.Commit(tip)
	return tree == have.Tree, err
}

// Log returns up to limit commits of a revision range, newest first, without merges.
func (h History) Log(ctx context.Context, revs string, limit int) ([]Commit, error) {
	ids, err := h.repo.git().text(ctx, "rev-list", "--no-merges", "--max-count="+strconv.Itoa(limit), revs, "--")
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

// EmptyTree returns the id of the tree with no files.
func (r *Repo) EmptyTree(ctx context.Context) (string, error) { return r.git().text(ctx, "mktree") }

// EmptyCommit makes a root commit with no files, signed if the user signs.
func (r *Repo) EmptyCommit(ctx context.Context, message string) (string, error) {
	tree, err := r.EmptyTree(ctx)
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "-m", message, tree}
	sign, _ := r.git().text(ctx, "config", "--type=bool", "commit.gpgSign")
	if sign == "true" {
		args = append(args, "-S")
	}
	return r.porcelain().text(ctx, args...)
}

// ForBranch returns the remote that a branch's work is shared through: the
// branch's own, else origin, else the only one. It is "" if there is none.
func (r Remotes) ForBranch(ctx context.Context, branch string) (string, error) {
	out, err := r.repo.git().text(ctx, "remote")
	if err != nil || out == "" {
		return "", err
	}
	remotes := strings.Fields(out)
	if len(remotes) == 1 {
		return remotes[0], nil
	}
	own, _ := r.repo.git().text(ctx, "config", "branch."+branch+".remote")
	for _, name := range []string{own, "origin"} {
		if slices.Contains(remotes, name) {
			return name, nil
		}
	}
	return "", fmt.Errorf("there are several remotes (%s): set git.remote in .aes/config.yaml", strings.Join(remotes, ", "))
}

// URL returns a remote's address.
func (r Remotes) URL(ctx context.Context, remote string) (string, error) {
	if r.address(remote) != remote {
		return r.address(remote), nil
	}
	return r.repo.git().text(ctx, "remote", "get-url", "--", remote)
}

// Tip asks a remote where its branch is. It is "" if there is no such branch.
func (r Remotes) Tip(ctx context.Context, remote, branch string) (string, error) {
	return r.Ref(ctx, remote, BranchRef(branch))
}

// Push sets the remote's branch to commit, and touches no other ref. It must be
// a fast-forward, unless the remote's branch is exactly at replace. It runs no hook.
func (r Remotes) Push(ctx context.Context, remote, branch, commit, replace string) error {
	if err := r.uploadLargeFiles(ctx, remote, branch, commit, replace); err != nil {
		return err
	}
	args := []string{"push", "--quiet", "--no-verify", "--no-follow-tags"}
	if replace != "" {
		args = append(args, "--force-with-lease="+BranchRef(branch)+":"+replace)
	}
	err := r.repo.porcelain().run(ctx, append(args, "--", remote, commit+":"+BranchRef(branch))...)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the push to %s timed out", remote)
	}
	return err
}

// Fetch brings a remote's ref in, moving no local one, and returns its commit.
func (r Remotes) Fetch(ctx context.Context, remote, ref string) (string, error) {
	local := "refs/aes-fetched/" + strings.TrimPrefix(ref, "refs/")
	if err := r.repo.porcelain().run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap=", "--", r.address(remote), "+"+ref+":"+local); err != nil {
		return "", err
	}
	return r.repo.Resolve(local)
}

// LastChange returns the newest commit from rev that changed one of the paths,
// with its committer's address, or "" if there is none.
func (h History) LastChange(ctx context.Context, rev string, paths ...string) (commit, committer string, err error) {
	git := h.repo.porcelain()
	git.env = []string{"GIT_ICASE_PATHSPECS=1"} // some file systems ignore case
	out, err := git.text(ctx, append([]string{"rev-list", "-1", "--no-commit-header", "--format=%H %ce", rev, "--"}, paths...)...)
	commit, committer, _ = strings.Cut(out, " ")
	return commit, committer, err
}

// CommittedInClone reports whether the reflog shows a commit being made in this clone.
func (h History) CommittedInClone(ctx context.Context, commit string) bool {
	out, _ := h.repo.git().text(ctx, "log", "--walk-reflogs", "--all", "--no-show-signature", "--format=%H %gs")
	return strings.Contains(out, commit+" commit")
}

// Try returns the tree of a merge of two commits, with its conflicts marked, and their paths.
func (m Merges) Try(ctx context.Context, a, b string) (tree string, conflicts []string, err error) {
	var out strings.Builder
	git, err := m.merger(ctx)
	if err != nil {
		return "", nil, err
	}
	_, err = git.stream(ctx, &out, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", a, b)
	if err != nil && (!exitedWith(err, 1) || out.Len() == 0) {
		return "", nil, err
	}
	names := strings.Split(strings.Trim(out.String(), "\x00"), "\x00")
	return names[0], names[1:], nil
}
