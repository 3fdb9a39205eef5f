package run

import (
	"context"

	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/run/base"
	"aes/internal/run/event"
	"aes/internal/run/pr"
)

// publish writes the pull request's text and, where there is a remote, pushes the branch and opens the pull request.
func (r *Run) publish(ctx context.Context, phase string) error {
	if err := r.archive(ctx); err != nil {
		return err
	}
	if r.History.Head == r.History.BaseCommit {
		return r.log.record(event.Published{Phase: phase, Head: r.History.Head})
	}
	r.Base.FindRemoteAgain()
	if err := r.log.recordAll(r.Pull.FindRoute(ctx)); err != nil {
		return err
	}
	now, err := r.readBase(ctx)
	if err != nil {
		return err
	}
	if now.Rewritten {
		return r.leaveRewrittenBase(ctx, now)
	}
	if r.Sync.ShouldOmitSpec() {
		return r.omitSpec(ctx, now)
	}
	if now.Fetched() {
		if err := r.log.recordResult(r.Sync.Scrub(ctx, now)); err != nil {
			return err
		}
	}
	proposal, offer, err := r.Pull.Write(ctx, phase, now)
	if err == nil && now.RemoteName != "" {
		err = r.offer(ctx, now, proposal, &offer)
	}
	if err != nil || r.History.Head != offer.Head || r.History.OpenFeedback() != nil {
		return err
	}
	if offer.Withheld != "" {
		r.log.tell("nothing was pushed, since %s", offer.Withheld)
	}
	if r.Request.Follow && offer.Pull == nil {
		r.log.tell("there is no pull request to follow")
	}
	return r.log.record(offer)
}

// offer pushes the branch, and opens its pull request if the remote is a forge. If the branch has to stay here, the offer says why.
// If people have pushed meanwhile, their commits join the branch instead, to be judged with it first.
func (r *Run) offer(ctx context.Context, now base.State, proposal forge.Proposal, offer *event.Published) error {
	if err := r.Sync.WithholdIgnoredSpec(ctx, offer); err != nil || offer.Withheld != "" {
		return err
	}
	if err := r.checkpoint(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pr.PushTimeout)
	defer cancel()
	if err := r.Pull.WithholdWithoutBase(ctx, now, offer); err != nil || offer.Withheld != "" {
		return err
	}
	if r.History.Pushed != r.History.Head {
		theirs, pushUndoes, err := r.Pull.RemoteBranch(ctx, now.PushRemote)
		if err != nil {
			return err
		}
		if pushUndoes {
			return r.takePushed(ctx, theirs)
		}
		r.Worktree.Close() // a person may edit it during a long push
		if err := r.log.recordResult(r.Pull.Push(ctx, offer.Phase, now.PushRemote, theirs)); err != nil || r.History.OpenFeedback() != nil {
			return err
		}
	}
	var err error
	offer.Pull, err = r.Pull.Open(ctx, proposal)
	return err
}

// omitSpec puts the branch on copies of its commits that leave the spec out.
func (r *Run) omitSpec(ctx context.Context, now base.State) error {
	start, end, err := r.Sync.WithoutSpec(ctx, now)
	if err := r.log.recordResult(start, err); err != nil {
		return err
	}
	return r.log.recordResult(end, r.Worktree.MoveTo(context.WithoutCancel(ctx), end.Head))
}

// takeNewlyPushed brings in what people have pushed to the branch since the last session.
func (r *Run) takeNewlyPushed(ctx context.Context) error {
	r.chores.TakePushed = false
	remote, err := r.Base.Remote(ctx)
	if err != nil || remote == "" {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, base.FetchTimeout)
	defer cancel()
	theirs, pushUndoes, err := r.Pull.RemoteBranch(limited, remote)
	if err != nil || !pushUndoes {
		return ctx.Err() // a remote that cannot be reached stops the push, and nothing before it
	}
	r.log.tell("someone pushed %s to %s, so the run takes that in", git.Short(theirs), r.Branch)
	return r.takePushed(ctx, theirs)
}

// takePushed brings in what people have pushed to the branch.
func (r *Run) takePushed(ctx context.Context, theirs string) error {
	remote, err := r.Base.PushRemote(ctx)
	if err != nil {
		return err
	}
	if err := r.ensureWorktree(ctx); err != nil {
		return err
	}
	if err := r.Pull.TakePushed(ctx, remote, theirs); err != nil {
		return err
	}
	return r.log.recordResult(event.Pushed{Head: theirs, Remote: remote, By: "someone else"}, r.acceptHead(ctx))
}
