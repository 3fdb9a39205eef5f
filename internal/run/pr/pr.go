// Package pr offers a run's finished branch as a pull request, and follows it: the text, the push,
// the verdict on whether it can be merged, the feedback that it brings, and the replies. It records nothing.
package pr

import (
	"context"
	"errors"
	"fmt"
	"time"

	"aes/internal/forge"
	"aes/internal/project"
	"aes/internal/run/base"
	"aes/internal/run/commit"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/route"
	"aes/internal/run/specs"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/secret"
	"aes/internal/text"
)

// PushTimeout allows for a pre-push hook that runs a test suite.
const PushTimeout = 30 * time.Minute

// Publisher looks after one run's pull request.
type Publisher struct {
	unit.Finder
	Specs   *specs.Reader
	Base    *base.Tracker
	Commits *commit.Committer
	Tell    status.Tell

	host       forge.Forge
	hostRemote string
}

// Forge returns the forge that gets the run's pull request.
func (p *Publisher) Forge(ctx context.Context) (forge.Forge, error) {
	remote, err := p.Base.Remote(ctx)
	if err != nil || p.host != nil && p.hostRemote == remote {
		return p.host, err
	}
	host, err := route.Open(ctx, p.Repo, p.Config, remote)
	if err != nil {
		return nil, err
	}
	p.host = host
	p.hostRemote = remote
	return host, nil
}

// Write stores the pull request's text in the run's folder, and returns it with the offer that names that file.
// Its error is a Stop if the push would publish what seems to be a secret.
func (p *Publisher) Write(ctx context.Context, phase string, now base.State) (forge.Proposal, event.Published, error) {
	offer := event.Published{Phase: phase, Head: p.History.Head, File: p.Dir.PullRequestFile()}
	if now.Fetched() {
		if err := p.Base.ScreenForeign(ctx, now); err != nil {
			return forge.Proposal{}, offer, err
		}
	}
	unpushed, err := p.Base.ScreenUnpushed(ctx, now)
	if err != nil {
		return forge.Proposal{}, offer, err
	}
	proposal, err := p.proposal(ctx, unpushed)
	if err != nil {
		return proposal, offer, err
	}
	offer.Title = proposal.Title
	return proposal, offer, project.Store(offer.File, []byte(secret.Redact("# "+proposal.Title+"\n\n"+proposal.Body)), 0o600)
}

// WithholdWithoutBase says in an offer if the remote lacks the base: on an empty remote, the first branch pushed would become its default.
func (p *Publisher) WithholdWithoutBase(ctx context.Context, now base.State, offer *event.Published) error {
	name := p.History.Branch.Base
	tip, err := p.Repo.Remotes().Tip(ctx, now.RemoteName, name)
	switch {
	case err != nil:
		return err
	case tip == "":
		offer.Withheld = now.RemoteName + " has no branch " + name
		offer.Next = p.Hints.Then("push " + name + ", or delete it and name another base as git.base in .aes/config.yaml")
	case now.FetchErr != nil: // without the remote's base, nobody knows what the push would publish
		return now.FetchErr
	case len(now.Unpushed) > 0:
		p.Tell("%s has commits that are not on %s: the pull request includes them, and lists them as not reviewed", name, now.RemoteName)
	}
	return nil
}

// Open opens or updates the pull request of a pushed branch. It returns nil if the remote is no forge.
func (p *Publisher) Open(ctx context.Context, proposal forge.Proposal) (*journal.Pull, error) {
	host, err := p.Forge(ctx)
	if errors.Is(err, forge.ErrNoForge) {
		p.Tell("no pull request was opened: %v", err)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	proposal.From, err = p.forkName(ctx)
	if err != nil {
		return nil, err
	}
	pull, err := host.Publish(ctx, proposal)
	if err != nil {
		return nil, err
	}
	for _, warning := range pull.Warnings {
		p.Tell("%s", warning)
	}
	return &journal.Pull{Number: pull.Number, URL: pull.URL, State: pull.State}, nil
}

// Done returns the stop of a run that has reached its end.
func (p *Publisher) Done() *status.Stop {
	published := p.History.Published
	pull := p.History.Pull()
	clean := "aes clean " + p.Name
	stop := &status.Stop{State: status.Done, Phase: published.Phase}
	switch {
	case pull.State == forge.StateOpen:
		stop.Reason = "the pull request is open: " + pull.URL
		stop.Next = "review and merge it, then: " + clean
	case pull.State == forge.StateMerged && p.History.Watched.Head != "":
		stop.Reason = "the pull request is merged: " + pull.URL
		stop.Next = "fetch, then: " + clean
	case published.Pull != nil:
		stop.Reason = fmt.Sprintf("the branch is pushed, but its pull request is already %s: %s", pull.State, pull.URL)
		stop.Next = "reopen it, or open another for " + p.Branch
	case published.Withheld != "":
		stop.Reason = fmt.Sprintf("nothing was pushed, since %s; the work is on the branch %s", published.Withheld, p.Branch)
		stop.Next = published.Next
	case published.File == "":
		stop.Reason = "every task is already done, so there is nothing to merge"
		stop.Next = clean
	default:
		stop.Reason = fmt.Sprintf("the work is on the branch %s, and the pull request's text is in %s", p.Branch, published.File)
		stop.Next = "review and merge " + p.Branch + ", then: " + clean
	}
	docs, err := p.Specs.Committed()
	if err != nil || len(docs.PlanOrEmpty().Held()) == 0 { // git may have pruned the branch
		return stop
	}
	if published.Pull == nil && published.File == "" {
		stop.Reason = "no task is left that aes can do, so there is nothing to merge"
		stop.Next = "aes tasks " + p.Name
	}
	stop.Reason = text.Count(len(docs.PlanOrEmpty().Held()), "task") + " left open for a person; " + stop.Reason
	return stop
}
