// Package history folds a run's journal into what the loop asks of it. It does no I/O.
// Only Apply changes a History, and only the loop calls that.
package history

import (
	"cmp"

	"aes/internal/run/event"
	"aes/internal/run/journal"
)

// The journal's names for work that is neither a document nor a task group.
const (
	// BaseUnit is the branch before its first task.
	BaseUnit = "base"
	// BranchUnit is the whole branch, with the fixes that its review needs.
	BranchUnit = "branch"
	// ArchiveUnit is the commit that archives an OpenSpec change.
	ArchiveUnit = "archive"
	// IgnoredSpecUnit is the question whether a spec that git ignores may be pushed.
	IgnoredSpecUnit = "publishing"
	// PushUnit is the question whether unpushed commits that seem to hold a secret may be pushed.
	PushUnit = "the push"
	// PushHookPrefix starts the name of the feedback that a pre-push hook gave.
	PushHookPrefix = "pre-push "
	// WholeRun is the subject of the reflection that follows the work on the code.
	WholeRun = "the run"
)

// History is all that has happened in a run.
type History struct {
	Idea
	BranchState
	WorktreeState
	WorkInHand
	Verdicts
	Acceptance
	Decisions
	Learning
	PullRequest
	Reviews
	Costs

	// Noted holds the news that the user has been told.
	Noted map[string]bool
	// Phase is the last phase that a record named.
	Phase string
	// LastUnit is the last unit that was worked on.
	LastUnit string
	// Last is the last event, or nil if there is none.
	Last event.Event
	// Records is the length of the journal.
	Records int

	units map[string]*Progress
}

// Idea is what the run is to build.
type Idea struct {
	Spec        journal.Spec
	Scaffolded  bool
	Description string
	Issue       int
	// ClosesIssue is set if the pull request closes that issue.
	ClosesIssue bool
	// ChosenWorkflow is the workflow that was found to fit the work, or "".
	ChosenWorkflow string
	// Studies holds the reports on the codebase, by phase.
	Studies map[string]string
}

// New returns the history of a run that has not begun.
func New() *History {
	return &History{
		Idea:        Idea{Studies: map[string]string{}},
		BranchState: newBranchState(),
		WorkInHand:  WorkInHand{Drafting: map[string]*event.DraftStarted{}, Drafts: map[string]*event.Drafted{}},
		Verdicts:    newVerdicts(),
		Decisions:   newDecisions(),
		Reviews:     Reviews{Responses: map[string]journal.Response{}, adviceGiven: map[string]bool{}},
		Costs:       newCosts(),
		Noted:       map[string]bool{},
		units:       map[string]*Progress{},
	}
}

// Fold returns the history that some records tell.
func Fold(records []journal.Record) *History {
	h := New()
	for _, record := range records {
		h.Apply(record)
	}
	return h
}

// Apply takes in the next record.
func (h *History) Apply(record journal.Record) {
	e := event.Decode(record)
	h.Last = e
	h.Records++
	h.Phase = cmp.Or(record.Phase, h.Phase)
	if record.Type != journal.Answer { // an answer may be for work that is set aside
		h.LastUnit = cmp.Or(record.Unit, h.LastUnit)
	}
	h.applyToPull(e) // first, since it copies a unit's progress before a commit clears that
	h.applyToIdea(e)
	h.WorktreeState.apply(e)
	h.Costs.apply(e)
	h.applyToDecisions(e)
	h.applyToAcceptance(e)
	h.applyToWork(e)
	h.applyToVerdicts(e)
	h.applyToBranch(e)
	h.applyToReviews(e)
	h.applyToLearning(e)
}

func (h *History) applyToIdea(e event.Event) {
	switch e := e.(type) {
	case event.SessionStarted:
		h.Spec = valueOf(e.Spec)
	case event.Scaffolded:
		h.Scaffolded = true
	case event.Described:
		h.Description = e.Text
		h.Issue = cmp.Or(e.Issue, h.Issue)
		h.ClosesIssue = h.ClosesIssue || e.Closes
	case event.Studied:
		h.Studies[e.Phase] = e.Report
	case event.Asked:
		h.ChosenWorkflow = cmp.Or(e.Workflow, h.ChosenWorkflow)
	case event.Reviewed:
		h.ChosenWorkflow = cmp.Or(e.Workflow, h.ChosenWorkflow)
	case event.Attempted:
		h.ChosenWorkflow = cmp.Or(e.Workflow, h.ChosenWorkflow)
	case event.Noted:
		h.Noted[e.Text] = true
	}
}

// Interrupted reports whether an attempt, a check or a commit began and has no end.
func (h *History) Interrupted() bool {
	return h.OpenAttempt != nil || h.OpenChecks != nil || h.OpenCommit != nil || h.OpenMerge != nil || len(h.Drafting) > 0 || h.Uncleared
}

func valueOf[T any](p *T) T {
	if p == nil {
		var zero T
		return zero
	}
	return *p
}
