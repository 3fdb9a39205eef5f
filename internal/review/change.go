package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
)

// Scope says which of a working tree's changes is meant: what is staged, or all
// since the merge base with Base, which by default is the base branch.
type Scope struct {
	Base   string
	Staged bool
}

// Sides is a change: two trees, with their names for a person.
type Sides struct {
	Base string
	// BaseCommit is the commit whose tree is Base, or "" if there is none.
	BaseCommit string
	Tree       string
	BaseName   string
	HeadName   string
}

// Change returns the current change of a working tree.
func Change(ctx context.Context, p *project.Project, cfg *config.Config, scope Scope) (sides Sides, err error) {
	repo := p.Repo
	branch, err := repo.Branch(ctx)
	if err != nil {
		return sides, err
	}
	head, err := repo.Resolve("HEAD")
	if err != nil {
		return sides, err
	}
	name := "HEAD"
	base := head
	if scope.Staged {
		sides.HeadName = "the index"
		sides.Tree, err = repo.StagedTree(ctx)
	} else {
		sides.HeadName = "the working tree of " + cmp.Or(branch, "a detached HEAD")
		sides.Tree, err = repo.WorkingTree(ctx)
		if err == nil && (head != "" || scope.Base != "") {
			name, base, err = mergeBase(ctx, repo, cfg, scope.Base, branch, head)
		}
	}
	if err != nil {
		return sides, err
	}
	if base == "" {
		sides.BaseName = "no commit"
		sides.Base, err = repo.EmptyTree(ctx)
		return sides, err
	}
	commit, err := repo.Commit(base)
	sides.Base = commit.Tree
	sides.BaseCommit = base
	sides.BaseName = fmt.Sprintf("%s (%.8s)", name, base)
	return sides, err
}

func mergeBase(ctx context.Context, repo *git.Repo, cfg *config.Config, name, branch, head string) (string, string, error) {
	remote := cfg.Git.Remote
	if remote == "" {
		remote, _ = repo.Remotes().ForBranch(ctx, branch) // with several, only local names count
	}
	if name == "" {
		found, err := repo.DefaultBranch(ctx, remote)
		name = cmp.Or(cfg.Git.Base, found)
		if err != nil || name == "" {
			return "", "", cmp.Or(err, errors.New("cannot tell which branch this one is based on: name it with --base"))
		}
		// On the base branch itself, the change is what has not been pushed.
		pushed, _ := repo.Resolve("refs/remotes/" + remote + "/" + name)
		if name == branch && pushed != "" {
			name = remote + "/" + name
		}
	}
	tip, err := repo.Resolve(name + "^{commit}")
	if err == nil && tip == "" {
		tip, err = repo.Tip(name, remote)
	}
	if err != nil || tip == "" {
		return "", "", cmp.Or(err, fmt.Errorf("there is no branch or commit %q: fetch it, or correct --base", name))
	}
	base, err := Fork(ctx, repo, tip, head)
	return name, base, err
}

// Fork returns the merge base of two commits, or an error that says how to get one.
func Fork(ctx context.Context, repo *git.Repo, base, head string) (string, error) {
	fork, err := repo.MergeBase(ctx, base, head)
	if err == nil && fork == "" {
		err = errors.New("the change and its base share no history here: in a shallow clone, run `git fetch --unshallow`")
	}
	return fork, err
}
