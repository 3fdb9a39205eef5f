package pr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"aes/internal/finding"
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
	now, err = host.Watch(ctx, p.History.Pull().Number, p.Config.Follow.Bots...)
	if err != nil || now.State != forge.StateOpen || now.HeadSHA == head {
		return now, "", err
	}
	remote, err := p.Base.PushRemote(ctx)
	if err != nil {
		return now, "", err
	}
	pushed, err = p.remoteHead(ctx, remote)
	if pushed != head && pushed != "" {
		return now, pushed, err
	}
	// The forge has not taken in the push yet.
	now.Checks = nil
	now.Required = []string{"any on " + git.Short(head)}
	return now, "", err
}

// Assessment is what one look at an open pull request comes to.
type Assessment struct {
	Verdict event.Watched
	// Feedback is what is new, and an author could answer.
	Feedback []event.Event
	// BaseToMerge is the commit of the base that the forge wants the branch to hold, or "".
	BaseToMerge string
}

// Evaluate tries findings against the branch. It returns the reason for each that is false, by id.
type Evaluate func(context.Context, []finding.Finding) (map[string]string, error)

// Assess returns the verdict on an open pull request, and what is to be done about it.
func (p *Publisher) Assess(ctx context.Context, now forge.Situation, evaluate Evaluate) (Assessment, error) {
	for _, login := range now.Ignored {
		p.Tell("%s has no write access, so their comments direct nothing", login)
	}
	look, err := p.lookAt(ctx, now)
	if err != nil {
		return Assessment{}, err
	}
	verdict, newFailures := Decide(p.History, look, p.Config)
	var feedback []event.FeedbackRaised
	if len(look.Conflicts) > 0 {
		feedback = append(feedback, p.ConflictFeedback(look.BaseTip, look.Conflicts))
	}
	if len(newFailures) > 0 {
		feedback = append(feedback, p.checksFeedback(ctx, newFailures))
	}
	comments, findings := newRemarks(p.History, now.Remarks)
	for _, remark := range comments {
		feedback = append(feedback, p.commentFeedback(remark))
	}
	if p.History.FindingRounds < p.Config.Limits.Attempts {
		evaluated, err := p.findingsFeedback(ctx, findings, evaluate)
		if err != nil {
			return Assessment{}, err
		}
		feedback = append(feedback, evaluated...)
	}
	assessed := Assessment{Verdict: verdict, Feedback: p.NewFeedback(feedback...)}
	if verdict.Reason == behindReason {
		assessed.BaseToMerge = look.BaseTip
	}
	return assessed, nil
}

// lookAt adds to what the forge says how the branch stands to the base's newest commit.
func (p *Publisher) lookAt(ctx context.Context, now forge.Situation) (Snapshot, error) {
	look := Snapshot{Situation: now, At: time.Now()}
	limited, cancel := context.WithTimeout(ctx, base.FetchTimeout)
	defer cancel()
	var err error
	look.BaseTip, err = p.Repo.Remotes().Fetch(limited, p.hostRemote, git.BranchRef(now.Base))
	if err == nil {
		look.HoldsBase, err = p.Repo.IsAncestor(ctx, look.BaseTip, p.History.Head)
	}
	if err == nil && !look.HoldsBase {
		_, look.Conflicts, err = p.Repo.Merges().Try(ctx, p.History.Head, look.BaseTip)
	}
	return look, err
}

// Merge merges the pull request at the run's head, or puts it in the merge queue. It returns the events that say which.
func (p *Publisher) Merge(ctx context.Context, gate forge.MergeGate, ready event.Watched) ([]event.Event, error) {
	number := p.History.Pull().Number
	if gate.Queue {
		ready.Verdict = status.Pending
		ready.Reason = queuedReason
		err := p.host.Enqueue(ctx, number, p.History.Head, p.Config.Follow.MergeMethod)
		if err != nil {
			return nil, err
		}
		return []event.Event{ready}, p.Wait(ready)
	}
	method, err := chooseMethod(p.Config.Follow.MergeMethod, gate.Methods)
	if err == nil {
		err = p.host.Merge(ctx, number, p.History.Head, method)
	}
	if err != nil {
		return nil, err
	}
	return p.StateIs(forge.StateMerged), nil
}

// chooseMethod returns the configured merge method or, if there is none, the first that the base allows.
func chooseMethod(configured string, allowed []string) (string, error) {
	switch {
	case allowed == nil:
		return cmp.Or(configured, "merge"), nil
	case len(allowed) == 0:
		return "", errors.New("the base allows none of the methods merge, squash and rebase: merge the pull request on the forge")
	case configured != "" && !slices.Contains(allowed, configured):
		return "", fmt.Errorf("follow.merge_method is %s, but the base allows only %s: change it, or leave it out", configured, strings.Join(allowed, ", "))
	}
	return cmp.Or(configured, allowed[0]), nil
}

// Wait returns the stop that lasts until the next look.
func (p *Publisher) Wait(verdict event.Watched) *status.Stop {
	return &status.Stop{State: status.Waiting, Reason: verdict.Reason, Next: "wait for the pull request", Until: time.Now().Add(p.Config.Follow.Poll)}
}

// MergedMeanwhile returns the events for a pull request that has been merged since the run last saw it open.
// A forge that cannot be asked gives none: it stops the push, and nothing before it.
func (p *Publisher) MergedMeanwhile(ctx context.Context) []event.Event {
	if p.History.Pull().State != forge.StateOpen {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, base.FetchTimeout)
	defer cancel()
	host, err := p.Forge(ctx)
	if err != nil {
		return nil
	}
	now, err := host.Pull(ctx, p.History.Pull().Number)
	if err != nil || now.State != forge.StateMerged {
		return nil
	}
	return p.StateIs(now.State)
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
		return []event.Event{verdict, published} // the state comes last, since a merged pull request is not watched again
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
	case status.FindingsOpen:
		stop.Next = p.Hints.Then("resolve its thread on the forge; or give guidance, or say that it may be left, with: " + p.Hints.Answer("…"))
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
