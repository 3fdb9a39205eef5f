package pr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/run/base"
	"aes/internal/run/event"
	"aes/internal/run/status"
)

// Watch asks the forge about the pull request. If it is open and people have pushed to its branch, their commit is returned too.
func (p *Publisher) Watch(ctx context.Context) (now forge.Situation, pushed string, err error) {
	host, err := p.Forge(ctx)
	if err != nil {
		return now, "", err
	}
	head := p.History.Head
	now, err = host.Watch(ctx, p.History.Pull().Number)
	if err != nil || now.State != forge.StateOpen || now.HeadSHA == head {
		return now, "", err
	}
	pushed, err = p.remoteHead(ctx, p.hostRemote)
	if pushed != head && pushed != "" {
		return now, pushed, err
	}
	// The forge has not taken in the push yet.
	now.Checks = nil
	now.Required = []string{"any on " + git.Short(head)}
	return now, "", err
}

// Assess returns the verdict on an open pull request, and the new feedback that an author could answer.
func (p *Publisher) Assess(ctx context.Context, now forge.Situation) (event.Watched, []event.Event, error) {
	for _, login := range now.Ignored {
		p.Tell("%s has no write access, so their comments direct nothing", login)
	}
	limited, cancel := context.WithTimeout(ctx, base.FetchTimeout)
	defer cancel()
	tip, err := p.Repo.Remotes().Fetch(limited, p.hostRemote, git.BranchRef(now.Base))
	if err != nil {
		return event.Watched{}, nil, err
	}
	_, conflicts, err := p.Repo.Merges().Try(ctx, p.History.Head, tip)
	if err != nil {
		return event.Watched{}, nil, err
	}
	verdict, newFailures := Decide(p.History, Look{Situation: now, At: time.Now(), BaseTip: tip, Conflicts: conflicts}, p.Config)
	var feedback []event.FeedbackRaised
	if len(conflicts) > 0 {
		feedback = append(feedback, p.ConflictFeedback(tip, conflicts))
	}
	if len(newFailures) > 0 {
		feedback = append(feedback, p.checksFeedback(ctx, newFailures))
	}
	for _, remark := range now.Remarks {
		feedback = append(feedback, p.commentFeedback(remark))
	}
	return verdict, p.NewFeedback(feedback...), nil
}

// Merge merges the pull request at the run's head.
func (p *Publisher) Merge(ctx context.Context) error {
	return p.host.Merge(ctx, p.History.Pull().Number, p.History.Head, p.Config.Follow.MergeMethod)
}

// StateIs returns the events for a pull request that has been merged, closed or reopened.
func (p *Publisher) StateIs(state string) []event.Event {
	pull := p.History.Pull()
	pull.State = state
	published := p.History.Published
	published.Pull = &pull
	verdict := event.Watched{Head: p.History.Head, Verdict: status.PullVerdict(state), Reason: "the pull request is " + state, Final: true}
	switch state {
	case forge.StateOpen:
		return []event.Event{published}
	case forge.StateMerged:
		return []event.Event{published, verdict}
	}
	return []event.Event{verdict} // a closed one may be reopened, and is then watched again
}

// Conclusion turns the session's last verdict into the way that the run ends.
func (p *Publisher) Conclusion() *status.Stop {
	last := p.History.Watched
	address := p.History.Pull().URL
	stop := &status.Stop{State: status.Blocked, Phase: p.History.Published.Phase, Reason: last.Reason + ": " + address, Findings: last.Findings}
	switch last.Verdict {
	case status.Ready:
		stop.State = status.Done
		stop.Reason = "the pull request is ready (" + last.Reason + "): " + address
		stop.Next = "merge it, then: aes clean " + p.Name
	case status.Merged:
		return p.Done()
	case status.Closed:
		stop.Next = "reopen it, then: " + p.Hints.Run()
	case status.AwaitsReview:
		stop.State = status.NeedsApproval
		stop.Next = "review it on the forge, then: " + p.Hints.Run()
	case status.NoChecks:
		stop.Next = p.Hints.Then("start the CI or, if there is none, set follow.checks to []")
	case status.ChecksLate, status.ChecksStuck:
		stop.Next = p.Hints.Then("look at the CI, or at follow in .aes/config.yaml")
	case status.FindingsOpen: // nothing on the forge withdraws a comment that has its reply
		stop.Next = p.Hints.Then("give guidance, or say that it may be left, with: " + p.Hints.Answer("…"))
	default:
		stop.Next = p.Hints.Then("give guidance with: " + p.Hints.Answer("…") + ", or put it right on the forge")
	}
	return stop
}

// ErrOutage marks a forge's trouble that has had all the waiting that it is allowed.
var ErrOutage = errors.New("the forge is not back within follow.wait")

// RetryOutage turns a step's temporary forge error into a Waiting stop, until follow.wait has passed.
// It also returns the event that an outage began, or that it is over since a whole step went well.
func (p *Publisher) RetryOutage(err error) ([]event.Event, error) {
	since := p.History.OutageSince
	_, stopped := errors.AsType[*status.Stop](err)
	if (err == nil || stopped) && !since.IsZero() {
		return []event.Event{event.Outage{Text: "the forge answers again", Over: true}}, err
	}
	retryAt, temporary := forge.RetryAt(err)
	if stopped || !temporary || !p.Request.Follow {
		return nil, err
	}
	nextPoll := time.Now().Add(p.Config.Follow.Poll)
	if retryAt.Before(nextPoll) {
		retryAt = nextPoll
	}
	if retryAt.Sub(cmp.Or(since, time.Now())) > p.Config.Follow.Wait {
		return nil, fmt.Errorf("%w: %w", ErrOutage, err)
	}
	wait := &status.Stop{State: status.Waiting, Reason: err.Error(), Next: "wait for the forge", Until: retryAt}
	if since.IsZero() {
		return []event.Event{event.Outage{Text: err.Error()}}, wait
	}
	return nil, wait
}
