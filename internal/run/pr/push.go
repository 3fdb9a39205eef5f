package pr

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/history"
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
// If the hook refuses, the event is the feedback that takes its output to an author, or the error is a Stop.
func (p *Publisher) Push(ctx context.Context, phase, remote, old string) (event.Event, error) {
	refusal, err := p.Commits.BeforePush(ctx, remote, old)
	if refusal != nil {
		return p.refusedPush(phase, refusal)
	}
	if err == nil {
		err = p.Repo.Remotes().Push(ctx, remote, p.Branch, p.History.Head, old)
	}
	return event.Pushed{Phase: phase, Head: p.History.Head, Remote: remote}, err
}

// refusedPush returns the feedback for a pre-push hook's refusal. Its error is a Stop if the hook
// cannot run, if an author has left the branch as it was, or if limits.attempts fixes have not helped.
func (p *Publisher) refusedPush(phase string, refusal *git.HookError) (event.Event, error) {
	h := p.History
	fault := finding.Fault("hooks", "the pre-push hook refused the push", refusal.Output)
	stop := &status.Stop{
		State:    status.Blocked,
		Phase:    phase,
		Reason:   "the pre-push hook refuses the branch, and no attempt has changed that",
		Next:     p.Hints.Then("mend the cause, or have the agent try again with: " + p.Hints.Answer("…")),
		Findings: []finding.Finding{fault},
	}
	if refusal.Lacks != "" {
		stop.Reason = "the pre-push hook cannot run. " + refusal.Lacks
		stop.Next = p.Hints.Then("mend that")
		return nil, stop
	}
	if slices.Contains(h.RefusedPushes, h.Head) || len(h.RefusedPushes) >= p.Config.Limits.Attempts {
		return nil, stop
	}
	n := 1
	for h.FeedbackFor(fmt.Sprint(history.PushHookPrefix, n)) != nil {
		n++
	}
	return event.FeedbackRaised{
		Unit:     fmt.Sprint(history.PushHookPrefix, n),
		Head:     h.Head,
		Title:    p.Commits.Phrases().Say("Make the check %s pass", "pre-push"),
		Findings: stop.Findings,
		Task: "The repository's pre-push hook refused this branch, with the output below. Remove the cause, and leave the hook as it is. " +
			"If the cause is not in the repository's files, the task is done by changing nothing.\n\n" +
			text.Fence(text.Excerpt([]byte(refusal.Output), maxFeedback), "log"),
	}, nil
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
