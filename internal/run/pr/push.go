package pr

import (
	"context"
	"errors"
	"fmt"

	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/status"
	"aes/internal/text"
)

// RemoteBranch returns the commit that the remote has for a branch which was pushed before, and
// whether a push would undo what people did there: remove commits that they added, or bring back ones that they took off.
func (p *Publisher) RemoteBranch(ctx context.Context, remote string) (theirs string, pushUndoes bool, err error) {
	h := p.History
	if h.Pushed == "" {
		return "", false, nil
	}
	theirs, err = p.remoteHead(ctx, remote)
	if err != nil || theirs == "" || theirs == h.Pushed {
		return theirs, false, err
	}
	if has, err := p.Repo.IsAncestor(ctx, theirs, h.Head); !has || err != nil {
		return theirs, true, err
	}
	if rewound, err := p.Repo.IsAncestor(ctx, theirs, h.Pushed); !rewound || err != nil {
		return theirs, false, err
	}
	pushUndoes, err = p.Repo.IsAncestor(ctx, h.Pushed, h.Head)
	return theirs, pushUndoes, err
}

// remoteHead fetches the commit that the remote has for the branch, or returns "".
func (p *Publisher) remoteHead(ctx context.Context, remote string) (string, error) {
	tip, err := p.Repo.Remotes().Tip(ctx, remote, p.Branch)
	if err != nil || tip == "" || tip == p.History.Pushed {
		return tip, err
	}
	return p.Repo.Remotes().Fetch(ctx, remote, git.BranchRef(p.Branch))
}

// Push runs the pre-push hook, and moves the remote's branch from the commit old to the run's head.
func (p *Publisher) Push(ctx context.Context, phase, remote, old string) (event.Pushed, error) {
	refusal, err := p.Commits.BeforePush(ctx, remote, old)
	if refusal != nil {
		err = refusal
	} else if err == nil {
		err = p.Repo.Remotes().Push(ctx, remote, p.Branch, p.History.Head, old)
	}
	return event.Pushed{Phase: phase, Head: p.History.Head, Remote: remote}, err
}

// TakePushed brings into the worktree what people have pushed to the branch.
// History that they rewrote takes the place of the run's only if that is asked for.
func (p *Publisher) TakePushed(ctx context.Context, remote, theirs string) error {
	work := p.Commits.Worktree
	added, err := p.Repo.IsAncestor(ctx, p.History.Pushed, theirs)
	switch {
	case err != nil:
		return err
	case !added && p.Request.AcceptHead:
		return work.MoveTo(ctx, theirs)
	case !added:
		return &status.Stop{
			State:  status.Blocked,
			Reason: fmt.Sprintf("someone rewrote %s on %s, from %s to %s", p.Branch, remote, git.Short(p.History.Pushed), git.Short(theirs)),
			Next:   "build on their version with: " + p.Hints.Run() + " --accept-head",
		}
	}
	if _, err := work.Rescan(ctx); err != nil {
		return err
	}
	err = p.Commits.Merge(ctx, theirs, p.Commits.MergeTitle(remote+"/"+p.Branch))
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		return &status.Stop{
			State:  status.Blocked,
			Reason: fmt.Sprintf("someone pushed to %s, and their commits conflict with the run's in %s", p.Branch, text.Few(conflict.Paths)),
			Next:   p.Hints.Then(fmt.Sprintf("git -C %q merge %s, resolve and commit", work.Dir(), git.Short(theirs))) + " --accept-head",
		}
	}
	return err
}
