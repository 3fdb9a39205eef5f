// Package base knows the branch that a run's work is for: where it is, here and on the
// remote, which of its commits the run's branch holds, and what a push would publish.
package base

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/route"
	"aes/internal/run/settings"
	"aes/internal/run/store"
	"aes/internal/run/worktree"
)

// FetchTimeout bounds a fetch of one branch.
const FetchTimeout = 2 * time.Minute

// Tracker follows one run's base branch.
type Tracker struct {
	*settings.Settings
	History *history.History

	routes map[journal.Branch]route.Route
}

// Remote returns the remote that has the base branch and gets the pull request, or "".
func (t *Tracker) Remote(ctx context.Context) (string, error) {
	found, err := t.routeOf(ctx, t.History.Branch)
	return found.Base, err
}

// PushRemote returns the remote that gets the run's branch, or "".
func (t *Tracker) PushRemote(ctx context.Context) (string, error) {
	found, err := t.routeOf(ctx, t.History.Branch)
	return found.Push, err
}

// FindRemoteAgain forgets the remotes, since one may have been added since the run began.
func (t *Tracker) FindRemoteAgain() { t.routes = nil }

func (t *Tracker) routeOf(ctx context.Context, branch journal.Branch) (route.Route, error) {
	if known, ok := t.routes[branch]; ok {
		return known, nil
	}
	found, err := route.Of(ctx, t.Repo, t.Config, branch)
	if err == nil {
		t.routes = map[journal.Branch]route.Route{branch: found}
	}
	return found, err
}

// Choose returns the branch that a new run's work is for, and its commit if it has one.
func (t *Tracker) Choose(ctx context.Context) (branch, tip string, err error) {
	branch = t.Config.Git.Base
	if branch == "" {
		branch, err = t.Repo.Branch(ctx)
	}
	if err != nil {
		return "", "", err
	}
	found, err := t.routeOf(ctx, journal.Branch{Base: branch})
	remote := found.Base
	if err == nil && branch == "" {
		branch, err = t.Repo.DefaultBranch(ctx, remote)
	}
	if err != nil {
		return "", "", err
	}
	if branch == "" || branch == t.Branch {
		return "", "", errors.New("cannot tell which branch the work is for: check that branch out, or set git.base in .aes/config.yaml")
	}
	tip, err = t.Repo.Tip(branch, remote)
	if err == nil && tip == "" && t.Config.Git.Base != "" && t.Repo.HasCommit("HEAD") {
		err = fmt.Errorf("git.base: there is no branch %s: fetch it, or correct the name in .aes/config.yaml", branch)
	}
	return branch, tip, err
}

// Begin chooses a new run's base and the first commit of its branch. A new repository gets a commit with the given subject.
func (t *Tracker) Begin(ctx context.Context, firstSubject string) (event.BranchBegun, error) {
	name, tip, err := t.Choose(ctx)
	if err != nil {
		return event.BranchBegun{}, err
	}
	from, err := t.Repo.Branch(ctx)
	if err != nil {
		return event.BranchBegun{}, err
	}
	begun := event.BranchBegun{Branch: &journal.Branch{Name: t.Branch, Base: name, From: cmp.Or(from, store.Detached)}, Head: tip, BaseCommit: tip}
	old, missing := t.Repo.Commit(git.BranchRef(t.Branch))
	switch {
	case missing == nil && !t.Request.AcceptHead && old.ID != tip && !strings.Contains(old.Message, "\n"+settings.SpecTrailer):
		err = fmt.Errorf("the branch %s exists, and aes did not make its last commit: rename it, or build on it with `aes run %s --accept-head`", t.Branch, t.Name)
	case missing == nil:
		begun.Head = old.ID
		begun.BaseCommit, err = t.forkPoint(ctx, old.ID, tip)
	case tip == "":
		begun.Head, err = t.Repo.EmptyCommit(ctx, firstSubject+"\n\n"+t.Trailer())
		begun.BaseCommit = begun.Head
	}
	return begun, err
}

// AcceptHead goes on from wherever the branch is. What others committed is checked and reviewed with the whole branch.
func (t *Tracker) AcceptHead(ctx context.Context, now State) (event.HeadAccepted, error) {
	tip, err := t.Repo.Commit(git.BranchRef(t.Branch))
	if err == nil && t.Repo.HasCommit(t.History.Head) {
		_, err = worktree.Refs{Repo: t.Repo, Name: t.Name}.SaveRef(ctx, t.History.Head)
	}
	if err != nil {
		return event.HeadAccepted{}, err
	}
	fork, err := t.forkPoint(ctx, tip.ID, now.Newest)
	return event.HeadAccepted{Title: tip.Subject(), Head: tip.ID, Tree: tip.Tree, BaseCommit: fork, By: "someone else"}, err
}

// forkPoint returns where head leaves the base or, if they share nothing, head's first commit.
func (t *Tracker) forkPoint(ctx context.Context, head, baseTip string) (string, error) {
	if baseTip != "" {
		fork, err := t.Repo.MergeBase(ctx, head, baseTip)
		if fork != "" || err != nil {
			return fork, err
		}
	}
	for {
		commit, err := t.Repo.Commit(head)
		if err != nil || len(commit.Parents) == 0 {
			return head, err
		}
		head = commit.Parents[0]
	}
}

// NewestKnown returns the newest commit of the base that is known without a fetch.
// The branch may not hold it yet, since it merges the base only in a clean worktree.
func (t *Tracker) NewestKnown(ctx context.Context) (git.Commit, error) {
	name := t.History.Branch.Base
	if name == "" {
		return t.Repo.Commit(t.History.BaseCommit)
	}
	remote, _ := t.Remote(ctx) // without one, only the local branch counts
	local, err := t.Repo.Tip(name, remote)
	fetched := ""
	if err == nil && remote != "" && local != "" {
		fetched, err = t.Repo.Remotes().LastFetched(remote, name)
	}
	if err != nil {
		return git.Commit{}, err
	}
	tip, err := newest(ctx, t.Repo, local, fetched)
	if err != nil {
		return git.Commit{}, err
	}
	return t.Repo.Commit(cmp.Or(tip, t.History.BaseCommit))
}

// newest returns the remote's commit if it is ahead of the local one, and else the local one.
func newest(ctx context.Context, repo *git.Repo, local, remote string) (string, error) {
	if remote == "" || remote == local {
		return local, nil
	}
	ahead, err := repo.IsAncestor(ctx, local, remote)
	if ahead {
		return remote, err
	}
	return local, err
}

// Successor returns the change to another base, if the run's own was merged and is gone from the remote, or else nil.
// The successor is the configured branch, else the default one. Unless a person has both deleted
// the base and configured another, it must hold the base's work.
func (t *Tracker) Successor(ctx context.Context, remote string) (*event.BaseChanged, error) {
	ctx, cancel := context.WithTimeout(ctx, FetchTimeout)
	defer cancel()
	target, err := t.successor(ctx, remote)
	if err != nil || target == "" {
		return nil, err
	}
	branch := t.History.Branch
	news := fmt.Sprintf("%s is gone from %s, so the work is now for %s", branch.Base, remote, target)
	branch.Base = target
	return &event.BaseChanged{Text: news, Branch: &branch}, nil
}

func (t *Tracker) successor(ctx context.Context, remote string) (string, error) {
	name := t.History.Branch.Base
	if tip, err := t.Repo.Remotes().Tip(ctx, remote, name); err != nil || tip != "" {
		return "", nil //nolint:nilerr // a remote that cannot be reached stops the push, and nothing before it
	}
	local, err := t.Repo.Resolve(git.BranchRef(name))
	if err != nil {
		return "", err
	}
	seen, err := t.Repo.Remotes().LastFetched(remote, name)
	if err != nil || local != "" && seen == "" && !t.Repo.Remotes().Tracks(ctx, name) {
		return "", err // it has yet to be pushed
	}
	target := t.Config.Git.Base
	if target == "" || target == name {
		target, err = t.Repo.DefaultBranch(ctx, remote)
	}
	if err != nil || target == "" || target == name {
		return "", err
	}
	tip, err := t.Repo.Remotes().Fetch(ctx, remote, git.BranchRef(target))
	if err != nil {
		return "", nil //nolint:nilerr // the remote lacks that one too, which the push reports
	}
	if local == "" && target == t.Config.Git.Base {
		return target, nil
	}
	merged, err := t.Repo.Merges().OnceContained(ctx, tip, cmp.Or(local, t.History.BaseCommit))
	if !merged {
		return "", err
	}
	return target, err
}
