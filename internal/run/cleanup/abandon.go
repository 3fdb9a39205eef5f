package cleanup

import (
	"context"
	"errors"
	"fmt"

	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/run/worktree"
	"aes/internal/text"
)

// keepAll saves all of a run's work, committed or not, under one ref, and returns it. It returns "" if the run has no branch yet.
func keepAll(ctx context.Context, work *worktree.Worktree) (string, error) {
	if work.History.Head == "" {
		return "", nil
	}
	why, err := inUse(ctx, work)
	if err != nil {
		return "", err
	} else if why != "" {
		return "", errors.New(why)
	}
	tip, err := work.Repo.Resolve(git.BranchRef(work.Branch))
	if err != nil {
		return "", err
	}
	if !work.Exists() {
		return work.KeepWork(ctx, tip, work.History.Head)
	}
	opened, err := work.Git(ctx)
	if err != nil {
		return "", err
	}
	at, err := opened.Position(ctx)
	if err != nil {
		return "", err
	}
	ref, err := work.KeepWork(ctx, at.Head, tip, work.History.Head)
	if err != nil {
		return "", err
	}
	dirty, err := opened.DirtySubmodules(ctx)
	if len(dirty) > 0 {
		return "", fmt.Errorf("no ref can keep the edits in the submodule %s: copy or discard them in %s, then try again", text.Few(dirty), work.Dir())
	}
	return ref, err
}

// abandoned tells where an abandoned run's work is, and what is left of it on the remote.
func abandoned(work *worktree.Worktree, ref string) string {
	if ref == "" {
		return "it was abandoned before any work was done"
	}
	reason := fmt.Sprintf("it was abandoned, and its work is kept at %s (`git branch NAME %s` brings it back)", ref, ref)
	pull := work.History.Pull()
	switch {
	case pull.State == forge.StateOpen:
		reason += "; its pull request stays as it is: " + pull.URL
	case work.History.Pushed != "":
		reason += "; the remote's branch stays as it is"
	}
	return reason
}
