package history

import (
	"cmp"
	"strings"

	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/spec/folder"
)

// FormerPrefix starts the name under which a task's work is set aside for good, once another task has taken its number.
const FormerPrefix = "former "

// WorkInHand is the work that no commit holds yet.
type WorkInHand struct {
	// OpenAttempt is the attempt that has begun and not ended.
	OpenAttempt *event.AttemptStarted
	// Adopting is set if that attempt lays a draft over the worktree.
	Adopting bool
	// Pending is the work in the worktree. Its Unit is "" if there is none.
	Pending Work
	// LeftOut is what git ignored in the worktree after the last attempt.
	LeftOut []string
	// Drafting holds the work that is being made in side worktrees, by unit.
	Drafting map[string]*event.DraftStarted
	// Drafts holds the work that waits outside the worktree, by unit.
	Drafts map[string]*event.Drafted
	// Uncleared is set while shelved work is still in the worktree.
	Uncleared bool
}

// Work is a tree that was made for a unit, on top of the commit Head.
type Work struct {
	Unit     string
	Head     string
	Tree     string
	Document string // the file, if the unit is a document
}

func (h *History) applyToWork(e event.Event) {
	switch e := e.(type) {
	case event.AttemptStarted:
		h.OpenAttempt = &e
		h.Adopting = false
	case event.AdoptionStarted:
		h.OpenAttempt = &e.AttemptStarted
		h.Adopting = true
	case event.Attempted:
		h.attempted(e)
	case event.DraftStarted:
		h.Drafting[e.Unit] = &e
		h.unit(e.Unit).HadDraft = true
	case event.Drafted:
		h.drafted(e)
	case event.DraftDropped:
		delete(h.Drafts, e.Unit)
		h.unit(e.Unit).NeedsAttempt = true
		h.unit(e.Unit).Notices = []string{e.Reason}
	case event.Cleared:
		h.Uncleared = false
	case event.Unchanged:
		h.Gated[e.Unit] = false
		h.finish(e.Unit)
	case event.FeedbackDeclined:
		h.Uncleared = true
		h.finish(e.Unit)
	case event.ConflictsLaid:
		h.Pending = Work{Unit: e.Unit, Head: e.Head, Tree: e.Tree}
		h.unit(e.Unit).MergedTree = e.Tree
	case event.Rewound:
		h.rewound(e)
	}
}

// finish forgets a unit that needs no more work.
func (h *History) finish(unit string) {
	h.Pending = Work{}
	delete(h.units, unit)
}

func (h *History) attempted(e event.Attempted) {
	start := valueOf(h.OpenAttempt)
	h.OpenAttempt = nil
	h.Pending = Work{Unit: e.Unit, Head: e.Head, Tree: e.Tree, Document: e.Document}
	delete(h.Drafts, e.Unit)
	if e.Outcome == journal.Shelved { // shelved work goes on where it was
		return
	}
	h.LeftOut = e.LeftOut
	h.forgetFailedChecks()

	u := h.unit(e.Unit)
	if e.Outcome == journal.Finished {
		h.noteChancesUsed(u, start.Tree, e.Tree)
	}
	u.Message = cmp.Or(e.Message, u.Message)
	u.TaskDigest = start.TaskDigest
	u.Interrupted = e.Outcome == journal.Interrupted
	u.NeedsAttempt = e.Outcome != journal.Finished && e.Outcome != journal.Failed
	u.Failure = Objection{}
	u.Refusal = Objection{}
	u.HookRewrites = 0
	u.Notices = nil
	if e.Outcome == journal.Asked {
		u.Question = &Question{Unit: e.Unit, Reason: e.Text, Questions: e.Questions}
	} else if e.Text != "" {
		u.Notices = []string{e.Text}
	}
	if e.Outcome == journal.Failed {
		u.Failure = Objection{e.Tree, e.Findings}
	}
	if !u.NeedsAttempt {
		u.Attempted = true
		u.Attempts++
		u.TotalAttempts++
	}
	if e.Outcome != journal.Proposed {
		u.noteFailure(e.Findings)
	}
	h.sendBack(e.Unit, e.Reopens, func(string) []finding.Finding { return e.Findings })
}

// noteChancesUsed keeps what a finished attempt was told: a person's answer, and the policy's findings.
func (h *History) noteChancesUsed(u *Progress, before, after string) {
	if u.Answer != "" {
		h.ChosenFixes = append(h.ChosenFixes, ChosenFix{Answer: u.Answer, Before: before, After: after})
		u.Answer = ""
	}
	if len(u.Screen.Findings) > 0 {
		for _, request := range u.Screen.Requests {
			u.Warned = append(u.Warned, request.Entry)
		}
	}
}

func (h *History) drafted(e event.Drafted) {
	delete(h.Drafting, e.Unit)
	h.Drafts[e.Unit] = &e
	if e.Outcome == journal.Shelved {
		h.Pending = Work{}
		h.Uncleared = true
	}
	if key, former := strings.CutPrefix(e.Unit, FormerPrefix); former {
		delete(h.Drafts, key)
		delete(h.units, key)
	}
	if e.State == status.Escalated {
		h.unit(e.Unit).Stuck = true
		h.unit(e.Unit).OnTrial = nil
	}
}

func (h *History) rewound(e event.Rewound) {
	h.Pending = Work{Unit: e.Unit, Head: e.Head, Tree: e.Tree, Document: e.Document}
	u := h.unit(e.Unit)
	u.Rewound = true
	for _, round := range u.Rounds {
		if round.Tree == e.Tree {
			u.Findings = finding.Blockers(round.Findings)
			break
		}
	}
}

// sendBack reopens the documents that a unit's work found wrong. The unit is attempted again after them.
func (h *History) sendBack(unit string, docs []string, faults func(doc string) []finding.Finding) {
	if len(docs) == 0 {
		return
	}
	for _, doc := range docs {
		h.reopen(doc, faults(doc))
		if h.IsChangeRequest(unit) { // a person asked for this very change
			h.Gated[doc] = false
		}
	}
	h.unit(unit).NeedsAttempt = true
	h.unit(unit).Revisions++
}

// reopen sends a committed document back to its phase.
func (h *History) reopen(doc string, faults []finding.Finding) {
	u := h.unit(doc)
	u.NeedsAttempt = true
	u.Reopened = true
	u.Attempts = 0
	u.Findings = append(u.Findings, finding.Blockers(faults)...)
	if doc == folder.Requirements { // no agent changes what a person asked for without that person
		h.Gated[doc] = true
	}
}
