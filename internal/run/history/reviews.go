package history

import (
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/spec/folder"
)

// Reviews is what the run's passed reviews leave behind.
type Reviews struct {
	// Advice is the one list of what reviewers advised and still holds.
	Advice []finding.Finding
	// Responses holds what authors said of that advice, by its id.
	Responses map[string]journal.Response
	// PullText is the pull request's title and summary, as last written for work that passed.
	PullText journal.PullText
	// BranchReview is the last review that the whole branch passed. Its Tree is "" if there is none.
	BranchReview BranchReview
	// IsDismissed reports whether a person has dismissed a finding, which the journal does not record. It may be nil.
	IsDismissed func(finding.Finding) bool

	adviceGiven map[string]bool // by id, the advice that an author has been given
	adviceSpent bool            // the pass over the advice is made, until a person asks for a change
}

// BranchReview is a review of the whole branch, with where the run stood then.
type BranchReview struct {
	event.Reviewed
	BaseCommit string
	// Commits is how many commits the branch had.
	Commits int
	// Answers is how many answers people had given.
	Answers int
}

func (h *History) applyToReviews(e event.Event) {
	switch e := e.(type) {
	case event.Reviewed:
		if e.Unit == BranchUnit && len(finding.Blockers(e.Findings)) == 0 {
			h.BranchReview = BranchReview{Reviewed: e, BaseCommit: h.BaseCommit, Commits: len(h.Commits), Answers: len(h.Answers)}
			h.takeReview(e)
		}
	case event.Committed: // a unit's review counts once its work is on the branch
		h.takeReview(h.Commits[len(h.Commits)-1].Progress.Review)
	case event.Attempted:
		for _, response := range e.Responses {
			h.Responses[response.ID] = response
		}
	case event.FeedbackRaised:
		if e.Origin == journal.FromAdvice {
			h.adviceSpent = true
			for _, f := range e.Findings {
				h.adviceGiven[f.ID] = true
			}
		}
		if e.Origin == journal.FromRequest {
			h.adviceSpent = false
		}
	case event.Published:
		h.adviceSpent = true
	}
}

// takeReview merges a passed review's advice into the list, and drops what it found outdated.
func (r *Reviews) takeReview(e event.Reviewed) {
	r.Advice = slices.DeleteFunc(slices.Clone(r.Advice), func(f finding.Finding) bool { return slices.Contains(e.Outdated, f.ID) })
	for _, f := range finding.Advice(e.Findings) {
		at := slices.IndexFunc(r.Advice, func(old finding.Finding) bool { return old.ID == f.ID || finding.Same(old, f) })
		if at < 0 {
			r.Advice = append(r.Advice, f)
			continue
		}
		f.ID = r.Advice[at].ID
		r.Advice[at] = f
	}
	if e.PullText != nil {
		r.PullText = *e.PullText
	}
}

// StandingAdvice returns the advice that no person has dismissed. A dismissed block stays, since a maintainer should know of it.
func (r *Reviews) StandingAdvice() []finding.Finding {
	return slices.DeleteFunc(slices.Clone(r.Advice), func(f finding.Finding) bool {
		if f.Dismissed != "" {
			return f.Demoted == ""
		}
		return r.IsDismissed != nil && r.IsDismissed(f)
	})
}

// WorthActingOn reports whether advice is a warning or worse, that neither a person nor the evaluator has set aside.
func WorthActingOn(f finding.Finding) bool {
	return f.Severity != finding.Info && f.Dismissed == "" && !f.Refuted()
}

// AdviceToGive returns the complete advice on the code that is worth an author's one pass, if that pass is still to come.
func (r *Reviews) AdviceToGive(docs *folder.Folder) []finding.Finding {
	if r.adviceSpent {
		return nil
	}
	return slices.DeleteFunc(r.StandingAdvice(), func(f finding.Finding) bool {
		complete := f.Proved && strings.TrimSpace(f.Trigger) != "" && strings.TrimSpace(f.Consequence) != ""
		needsPerson := len(f.Options) > 1
		return !complete || needsPerson || !WorthActingOn(f) || r.adviceGiven[f.ID] || docs.IsSpecOrMemory(f.Path)
	})
}

// LeftByAuthor reports whether an author has said that it leaves a piece of advice as it is.
func (r *Reviews) LeftByAuthor(id string) bool {
	outcome := r.Responses[id].Outcome
	return outcome == journal.AdviceFollowUp || outcome == journal.AdviceDeclined
}

// OpenAdvice returns the advice that still holds, gravest first, with what authors said of it.
func (r *Reviews) OpenAdvice() []status.Advice {
	sorted := r.StandingAdvice()
	finding.Sort(sorted)
	open := []status.Advice{}
	for _, f := range sorted {
		advice := status.Advice{Finding: f}
		if r.LeftByAuthor(f.ID) {
			advice.Response = r.Responses[f.ID].Outcome
			advice.Reason = r.Responses[f.ID].Reason
		}
		open = append(open, advice)
	}
	return open
}
