package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

// PullRequest is what became of the finished branch.
type PullRequest struct {
	// Pushed is the commit that the remote has for the branch.
	Pushed string
	// Published is the last offer of the branch. Its Head is "" before the first.
	Published event.Published
	// Offered is set once this session, or a pull request, has offered the branch for merging.
	Offered bool
	// Feedback holds what the pull request has brought back, in order.
	Feedback []*Feedback
	// Watched is the latest verdict on the pull request. Its Head is "" if there is none.
	Watched event.Watched
	// WatchedSince is when the wait for that verdict began.
	WatchedSince time.Time
	// OutageSince is when the forge stopped answering, until it answers again.
	OutageSince time.Time
	// CheckRepairs counts the answers to failed checks since the checks last passed.
	CheckRepairs int
	// FindingRounds counts the commits on which review bots found something, since a person last answered.
	FindingRounds int
	// RefusedPushes are the commits whose refusal by a pre-push hook went to an author, since the last push or answer.
	RefusedPushes []string

	doneWaiting    bool // this session waits no longer
	stoppedToSleep bool // the last session ended only to wait
}

// FeedbackOutcome says what became of a piece of feedback.
type FeedbackOutcome int

// The outcomes of feedback.
const (
	FeedbackOpen      FeedbackOutcome = iota
	FeedbackFixed                     // by a commit
	FeedbackUnchanged                 // a reviewer found that nothing needs to change
	FeedbackDeclined                  // no attempt passed
	FeedbackRefuted                   // the evaluator found a bot's finding false
)

// Feedback is a comment, some failed checks or a conflict, with what became of it.
type Feedback struct {
	event.FeedbackRaised
	Outcome FeedbackOutcome
	// Commit is the commit that fixed it.
	Commit event.Committed
	// Objections are what stood against the last attempt, if it was declined.
	Objections []finding.Finding
	// Progress is the evidence for the outcome.
	Progress Progress
	Replied  bool
	// Round counts how often a person has reopened it.
	Round int
	// Reflected is set once a reflection has been told of it.
	Reflected bool
}

func (f *Feedback) isFinding() bool { return f.Remark != nil && f.Remark.Finding }

func (p *PullRequest) findFeedback(match func(*Feedback) bool) *Feedback {
	for _, item := range p.Feedback {
		if match(item) {
			return item
		}
	}
	return nil
}

// FeedbackFor returns the feedback that a unit answers, or nil.
func (p *PullRequest) FeedbackFor(unit string) *Feedback {
	return p.findFeedback(func(item *Feedback) bool { return item.Unit == unit })
}

// OpenFeedback returns the first feedback that has no outcome yet, or nil.
func (p *PullRequest) OpenFeedback() *Feedback {
	return p.findFeedback(func(item *Feedback) bool { return item.Outcome == FeedbackOpen })
}

// UnrepliedFeedback returns the first feedback that has an outcome and no reply, or nil.
func (p *PullRequest) UnrepliedFeedback() *Feedback {
	return p.findFeedback(func(item *Feedback) bool { return item.Outcome != FeedbackOpen && !item.Replied })
}

// Pull returns the pull request, which is zero if none was opened.
func (p *PullRequest) Pull() journal.Pull { return valueOf(p.Published.Pull) }

// HeadIsPublished reports whether the branch has been offered as it is, and nobody has asked for more.
func (h *History) HeadIsPublished() bool {
	return h.Head != "" && h.Published.Head == h.Head && h.OpenFeedback() == nil && len(h.UnansweredWishes()) == 0
}

// IsFinished reports whether the branch has been offered as it is, and the run asks nothing. A person's words are then a change request.
func (h *History) IsFinished() bool {
	stuck := h.Watched.Final && slices.Contains([]status.PullVerdict{status.ChecksFailed, status.FindingsOpen, status.Conflict}, h.Watched.Verdict)
	return h.Head != "" && h.Published.Head == h.Head && h.OpenFeedback() == nil && h.Pending.Unit == "" && h.stoppedOn == "" && !stuck && !h.Tampered
}

// IsChangeRequest reports whether a unit answers a person's change request.
func (p *PullRequest) IsChangeRequest(unit string) bool {
	return valueOf(p.FeedbackFor(unit)).Origin == journal.FromRequest
}

// DoneWatching reports whether this session has its last verdict on the pull request as it is.
func (h *History) DoneWatching() bool { return h.doneWaiting && h.Watched.Head == h.Head }

// Readiness returns the latest verdict on the pull request, if it is about the branch as it is.
func (h *History) Readiness(state status.State) status.Readiness {
	last := h.Watched
	if last.Head != h.Head || last.Head == "" || last.Verdict == status.Ready && state != status.Done {
		return status.Readiness{Verdict: status.Unknown, Checks: []journal.Status{}}
	}
	return status.Readiness{Verdict: last.Verdict, Reason: last.Reason, Head: last.Head, Checks: append([]journal.Status{}, last.Statuses...)}
}

func (h *History) applyToPull(e event.Event) {
	switch e := e.(type) {
	case event.SessionStarted:
		if !h.stoppedToSleep { // nobody was waiting meanwhile
			h.WatchedSince = time.Time{}
			h.OutageSince = time.Time{}
		}
		h.doneWaiting = false
		h.stoppedToSleep = false
		h.Offered = h.Published.Pull != nil
	case event.Stopped:
		h.stoppedToSleep = e.State == status.Waiting
	case event.Pushed:
		h.Pushed = e.Head
		h.RefusedPushes = nil
	case event.Published:
		h.Published = e
		h.Offered = true
	case event.Outage:
		h.OutageSince = e.Time
		if e.Over {
			h.OutageSince = time.Time{}
		}
	case event.Watched:
		h.watched(e)
	case event.Answered:
		h.RefusedPushes = nil
		h.reopenFeedback()
	default:
		h.applyToFeedback(e)
	}
}

func (p *PullRequest) watched(e event.Watched) {
	if p.Watched.Head != e.Head || p.Watched.Final || p.WatchedSince.IsZero() {
		p.WatchedSince = e.Time
	}
	p.Watched = e
	p.doneWaiting = e.Final
	if e.Verdict == status.Ready || e.Verdict == status.AwaitsReview {
		p.CheckRepairs = 0
	}
}

func (h *History) applyToFeedback(e event.Event) {
	switch e := e.(type) {
	case event.FeedbackRaised:
		// Before the first offer there is no pull request to reply on, and only what came from there is answered there.
		item := &Feedback{FeedbackRaised: e, Replied: h.Published.Head == "" || e.Origin != ""}
		if item.isFinding() && h.findFeedback(func(other *Feedback) bool { return other.isFinding() && other.Head == e.Head }) == nil {
			h.FindingRounds++
		}
		if item.isFinding() && e.Remark.Refutation != "" {
			item.Outcome = FeedbackRefuted
		}
		if strings.HasPrefix(e.Unit, PushHookPrefix) {
			h.RefusedPushes = append(h.RefusedPushes, e.Head)
			item.Replied = true // the pull request never saw it
		}
		h.Feedback = append(h.Feedback, item)
		h.Watched = event.Watched{}
		if len(e.FailedChecks) > 0 {
			h.CheckRepairs++
		}
	case event.Committed:
		h.closeFeedback(e.Unit, FeedbackFixed).Commit = e
	case event.Unchanged:
		h.closeFeedback(e.Unit, FeedbackUnchanged)
	case event.FeedbackDeclined:
		h.closeFeedback(e.Unit, FeedbackDeclined).Objections = e.Findings
	case event.Reflected:
		for _, item := range h.Feedback {
			item.Reflected = item.Reflected || e.Subject == WholeRun && item.Outcome != FeedbackOpen
		}
	case event.Replied:
		h.FeedbackFor(e.Unit).Replied = true
	case event.FeedbackDropped:
		item := h.FeedbackFor(e.Unit)
		item.Outcome = FeedbackOpen
		if item.Remark == nil { // the next look at the pull request says whether it still holds
			h.Feedback = slices.DeleteFunc(h.Feedback, func(other *Feedback) bool { return other == item })
		}
	}
}

// closeFeedback gives a unit's feedback its outcome, and returns it. For a unit that answers none it returns a spare.
func (h *History) closeFeedback(unit string, outcome FeedbackOutcome) *Feedback {
	item := cmp.Or(h.FeedbackFor(unit), &Feedback{})
	item.Outcome = outcome
	item.Progress = h.Unit(unit)
	return item
}

// reopenFeedback gives new attempts to the feedback that still stands against the head.
func (h *History) reopenFeedback() {
	if !h.Watched.Final {
		return
	}
	h.doneWaiting = false
	h.CheckRepairs = 0
	h.FindingRounds = 0
	for _, item := range h.Feedback {
		stillFails := len(item.FailedChecks) > 0 && item.Head == h.Head && h.Watched.Verdict == status.ChecksFailed
		stillConflicts := item.BaseCommit != "" && item.BaseCommit == h.Watched.BaseCommit
		if stillFails || item.Outcome == FeedbackDeclined && (item.Remark != nil || stillConflicts) {
			item.Outcome = FeedbackOpen
			item.Replied = false
			item.Round++
		}
	}
}

// CanChange refuses a change request for work that is merged.
func (h *History) CanChange() error {
	if h.Pull().State != "merged" {
		return nil
	}
	return fmt.Errorf("the pull request of %s is merged, so it takes no change: start another run with `aes run NAME -m \"…\"`", h.Spec.Name)
}
