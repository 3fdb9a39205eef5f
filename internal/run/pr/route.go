package pr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"aes/internal/forge"
	"aes/internal/run/base"
	"aes/internal/run/event"
	"aes/internal/run/route"
)

// FindRoute returns the event, if any, that the branch or its pull request is to go elsewhere
// than the run has thought. A branch that has been pushed stays on its way.
func (p *Publisher) FindRoute(ctx context.Context) ([]event.Event, error) {
	before := p.History.Branch
	if p.History.Published.Pull != nil || before.Parent != "" {
		return nil, nil
	}
	found, note, err := route.Discover(ctx, p.Repo, p.Config, before)
	if note != "" {
		p.Tell("%s", note)
	}
	switch {
	case err != nil || found == before || p.History.Pushed != "" && found.PushTo != before.PushTo:
		return nil, err
	case found.Parent != "":
		return []event.Event{event.BaseChanged{Branch: &found, Text: "the remote is a fork, so the work is for its parent, " + found.Parent}}, nil
	}
	return []event.Event{event.BaseChanged{Branch: &found, Text: "the branch will be pushed to " + cmp.Or(found.PushTo, "the base's remote")}}, nil
}

// TellRoute tells the user, who may still be watching, where the pull request will go and what will stop it.
// It returns the events of FindRoute. A server that cannot be reached stops nothing yet.
func (p *Publisher) TellRoute(ctx context.Context) []event.Event {
	ctx, cancel := context.WithTimeout(ctx, base.FetchTimeout)
	defer cancel()
	events, err := p.FindRoute(ctx)
	if err != nil {
		p.Tell("the run may stop short of the pull request: %v", err)
		return nil
	}
	branch := p.History.Branch
	if len(events) > 0 {
		branch = *events[0].(event.BaseChanged).Branch
	}
	found, err := route.Of(ctx, p.Repo, p.Config, branch)
	if err != nil || found.Base == "" {
		return events
	}
	if tip, err := p.Repo.Remotes().Tip(ctx, found.Base, branch.Base); err == nil && tip == "" {
		p.Tell("%s has no branch %s: push it before the run ends, or nothing will be pushed", found.Base, branch.Base)
	}
	news, err := p.describeRoute(ctx, found, branch.Base)
	switch {
	case errors.Is(err, forge.ErrNoForge):
		news = fmt.Sprintf("the branch will be pushed to %s, where aes can open no pull request", found.Push)
	case errors.Is(err, forge.ErrNoToken):
		news = fmt.Sprintf("the run will stop short of the pull request: %v", err)
	case err != nil:
		news = fmt.Sprintf("the run may stop short of the pull request: %v", err)
	}
	p.Tell("%s", news)
	remotes, _ := p.Repo.Remotes().Names(ctx) // this is only a hint
	if slices.Contains(remotes, "upstream") && found.Base != "upstream" {
		p.Tell("the work is for %s, not for upstream: to change that, have %s track upstream, and set git's remote.pushDefault to %s", found.Base, branch.Base, found.Push)
	}
	return events
}

func (p *Publisher) describeRoute(ctx context.Context, found route.Route, baseBranch string) (string, error) {
	target, err := p.repositoryOf(ctx, found.Base)
	source := target
	if err == nil && found.Push != found.Base {
		source, err = p.repositoryOf(ctx, found.Push)
	}
	switch {
	case source.ReadOnly:
		return fmt.Sprintf("the push may be refused, since the token may not push to %s: fork it, and add the fork as a remote", source.Name), err
	case source.Name != target.Name:
		return fmt.Sprintf("the pull request will go from the fork %s to %s of %s", source.Name, baseBranch, target.Name), err
	}
	return fmt.Sprintf("the pull request will go to %s of %s", baseBranch, target.Name), err
}

func (p *Publisher) repositoryOf(ctx context.Context, remote string) (forge.Fork, error) {
	host, err := route.Open(ctx, p.Repo, p.Config, remote)
	if err != nil {
		return forge.Fork{}, err
	}
	return host.Fork(ctx)
}

// forkName names the repository that holds the branch, or is "" if that one also gets the pull request.
func (p *Publisher) forkName(ctx context.Context) (string, error) {
	remote, err := p.Base.PushRemote(ctx)
	if err != nil || remote == p.hostRemote {
		return "", err
	}
	fork, err := p.repositoryOf(ctx, remote)
	return fork.Name, err
}
