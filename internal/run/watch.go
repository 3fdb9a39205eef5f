package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/run/journal"
)

// watch takes one look at the pull request. It records new feedback or a
// verdict, and waits if that is not the last.
func (r *Run) watch(ctx context.Context) error {
	host, remote, err := r.pullForge(ctx)
	if err != nil {
		return err
	}
	now, err := host.Watch(ctx, r.past.Published.Pull.Number)
	if err != nil {
		return err
	}
	if now.State != forge.StateOpen {
		return r.ended(now.State)
	}
	if r.past.Published.Pull.State != now.State {
		return r.pullIs(now.State)
	}
	if now.HeadSHA != r.past.Head {
		if theirs, err := r.remoteHead(ctx, remote); err != nil {
			return err
		} else if theirs != r.past.Head && theirs != "" {
			return r.takePushed(ctx, remote, theirs)
		}
		now.Checks, now.Required = nil, []string{"any on " + short(r.past.Head)} // the forge has not taken in the push yet
	}
	for _, login := range now.Ignored {
		if err := r.note("%s has no write access, so their comments direct nothing", login); err != nil {
			return err
		}
	}
	verdict, heard, err := r.weigh(ctx, host, remote, now)
	if err != nil {
		return err
	}
	if err := r.raise(heard...); err != nil || r.past.openFeedback() != nil {
		return err
	}
	if verdict.State == string(Ready) && r.opts.Merge {
		return r.mergePull(ctx, host, verdict)
	}
	if last := deref(r.past.Watched); verdict.Final || last.Final || r.past.WatchedSince.IsZero() || last.Head != verdict.Head || last.Text != verdict.Text || !slices.Equal(last.Statuses, verdict.Statuses) {
		if err := r.record(verdict); err != nil || verdict.Final {
			return err
		}
	}
	return &Stop{State: Waiting, Reason: verdict.Text, Next: "wait for the pull request", Until: time.Now().Add(r.cfg.Follow.Poll)}
}

// weigh returns the verdict on an open pull request, and the feedback that a maker could answer.
func (r *Run) weigh(ctx context.Context, host forge.Forge, remote string, now forge.Situation) (verdict journal.Record, heard []journal.Record, err error) {
	limited, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	tip, err := r.repo.Fetch(limited, remote, git.BranchRef(now.Base))
	if err != nil {
		return verdict, nil, err
	}
	_, conflicts, err := r.repo.TryMerge(ctx, r.past.Head, tip)
	if err != nil {
		return verdict, nil, err
	}
	if _, err := r.committedSpec(); err != nil {
		return verdict, nil, err
	}
	verdict = journal.Record{Type: journal.Watched, Head: r.past.Head, Statuses: statuses(now.Checks)}
	var waited time.Duration
	last := deref(r.past.Watched)
	if last.Head == r.past.Head && !last.Final && !r.past.WatchedSince.IsZero() {
		waited = time.Since(r.past.WatchedSince)
	}
	steady := last.Head == r.past.Head && slices.Equal(last.Statuses, verdict.Statuses)
	if r.cfg.Follow.Checks == nil {
		now.Required = append(now.Required, r.past.failedBefore()...)
	}
	state, why := judgeChecks(now.Checks, now.Required, r.cfg.Follow, waited, steady)

	switch standing := r.past.standing(); {
	case len(conflicts) > 0:
		heard = append(heard, r.conflictFeedback(tip, conflicts))
		state, why, verdict.Findings, verdict.BaseCommit = Conflict, heard[0].Findings[0].Title, heard[0].Findings, tip
	case state == ChecksFailed:
		failed := slices.DeleteFunc(slices.Clone(now.Checks), func(c forge.Check) bool { return c.State != forge.CheckFailed })
		verdict.Findings = checkFaults(failed)
		if r.past.Repairs >= r.cfg.Limits.Attempts {
			why += fmt.Sprintf(", after %d rounds of fixes", r.past.Repairs)
		} else if fresh := slices.DeleteFunc(failed, r.past.heardOf); len(fresh) > 0 {
			heard = append(heard, r.checksFeedback(ctx, host, fresh))
		}
	case len(standing) > 0:
		state, why, verdict.Findings = FindingsOpen, "aes gave up on this: "+titles(standing), standing
	case state == Ready && now.Awaiting != "":
		state, why = AwaitsReview, now.Awaiting
	}
	for _, remark := range now.Remarks {
		heard = append(heard, r.remarkFeedback(remark))
	}
	verdict.State, verdict.Text = string(state), why
	verdict.Final = state != Pending && (state != AwaitsReview || waited >= r.cfg.Follow.Wait)
	return verdict, heard, nil
}

// standing returns the comments that were given up on.
func (f *following) standing() (found []finding.Finding) {
	for _, item := range f.Feedback {
		if item.Raised.Remark != nil && item.declined() {
			found = append(found, item.Raised.Findings...)
		}
	}
	return found
}

// failedBefore names the checks that were last seen to fail. A fix is proved only when they pass.
func (f *following) failedBefore() (names []string) {
	var on string
	for _, item := range f.Feedback {
		if len(item.Raised.Statuses) > 0 && item.Raised.Head != on {
			names, on = nil, item.Raised.Head
		}
		for _, status := range item.Raised.Statuses {
			names = append(names, status.Name)
		}
	}
	return names
}

func (r *Run) mergePull(ctx context.Context, host forge.Forge, ready journal.Record) error {
	base, err := r.readBase(ctx)
	if err != nil {
		return err
	}
	if base.rewritten { // the merge would bring back what was taken out of the base
		return r.leaveRewrittenBase(ctx, base)
	}
	ready.Final = false // so that a merge that must wait is tried again
	if err := r.record(ready); err != nil {
		return err
	}
	if err := r.checkpoint(ctx); err != nil {
		return err
	}
	if err := host.Merge(ctx, r.past.Published.Pull.Number, r.past.Head, r.cfg.Follow.MergeMethod); err != nil {
		return err
	}
	return r.ended(forge.StateMerged)
}

// ended records that the pull request is merged or closed.
func (r *Run) ended(state string) error {
	if state == forge.StateMerged { // a closed one may be reopened, and is then watched again
		if err := r.pullIs(state); err != nil {
			return err
		}
	}
	return r.record(journal.Record{Type: journal.Watched, Head: r.past.Head, State: state, Text: "the pull request is " + state, Final: true})
}

// pullIs records that the pull request's state has changed since it was published.
func (r *Run) pullIs(state string) error {
	published, pull := *r.past.Published, *r.past.Published.Pull
	pull.State, published.Pull, published.Time = state, &pull, time.Time{}
	return r.record(published)
}

func (r *Run) pullForge(ctx context.Context) (host forge.Forge, remote string, err error) {
	if remote, err = r.remote(ctx, r.past.Branch.Base); err == nil && r.host == nil {
		r.host, err = r.forge(ctx, remote)
	}
	return r.host, remote, err
}

// ErrOutage marks a forge's trouble that has had all the waiting that it is allowed.
var ErrOutage = errors.New("the forge is not back within follow.wait")

// outlast turns the passing trouble of a step that asks the forge into a wait, for
// as long as follow.wait allows. Only a whole step that goes well ends the outage.
func (r *Run) outlast(err error) error {
	_, stop := errors.AsType[*Stop](err)
	if (err == nil || stop) && !r.past.Outage.IsZero() {
		return cmp.Or(r.record(journal.Record{Type: journal.Outage, Text: "the forge answers again", Final: true}), err)
	}
	at, passing := forge.RetryAt(err)
	if stop || !passing || !r.opts.Follow {
		return err
	}
	since := cmp.Or(r.past.Outage, time.Now())
	if at = later(at, time.Now().Add(r.cfg.Follow.Poll)); at.Sub(since) > r.cfg.Follow.Wait {
		return fmt.Errorf("%w: %w", ErrOutage, err)
	}
	if r.past.Outage.IsZero() {
		if err := r.record(journal.Record{Type: journal.Outage, Text: err.Error()}); err != nil {
			return err
		}
	}
	return &Stop{State: Waiting, Reason: err.Error(), Next: "wait for the forge", Until: at}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
