package next

import (
	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
)

// Observation is all that the choice of the next action rests on. Facts that cost something to read,
// or that exist only once earlier ones are in order, are behind functions, which change nothing.
type Observation struct {
	Hints    status.Hints
	Workflow workflow.Workflow
	// Until is the phase that the session was told to end with, and LastStage the position of its stage.
	Until     string
	LastStage int
	// CapReached names the spending cap that has been reached, or is "".
	CapReached string

	// Scaffold is the file that waits for a description, while the run has none.
	Scaffold string
	// ScaffoldWritten is set once that file exists.
	ScaffoldWritten bool
	// PutAway is set for a finished run whose branch or worktree was removed.
	PutAway    bool
	NoWorktree bool
	// Interrupted is set if an attempt or a commit was cut short.
	Interrupted bool

	Worktree func() (Worktree, error)
	Spec     func() (Spec, error)
	// Feedback returns the work on feedback. It is finished if there is none.
	Feedback func() (Stage, error)
	// Stage returns how far the stage at a position has come.
	Stage func(i int) (Stage, error)
	Pull  func() Pull
}

// Worktree says whether the worktree is as aes left it, and fit for work.
type Worktree struct {
	// Moved is how the run ends if someone else moved the branch.
	Moved *status.Stop
	// MoveMayStand is set if the run may go on from there instead.
	MoveMayStand bool
	// ChangedGitSettings names the settings that changed while an agent worked.
	ChangedGitSettings []string
	// BaseMayConflict is set until a resumed run has compared its branch with the base.
	BaseMayConflict bool
	// MayHaveBeenPushedTo is set until a resumed run with no work in hand has looked at its branch on the remote.
	MayHaveBeenPushedTo bool
	NoSetup             bool
}

// Spec is what holds for the spec and the branch, whatever the stage.
type Spec struct {
	// IgnoredSpec asks whether a spec that git ignores may be pushed.
	IgnoredSpec *policy.Request
	// Edited is set while a person's edits wait to join the run.
	Edited bool
	// Missing names the documents that finished work rests on, and that are gone.
	Missing []string
	// UnsavedLessons is set while lessons wait to be committed.
	UnsavedLessons bool
	// StaleSetup is set if the inputs of set-up have changed since it ran in the worktree.
	StaleSetup bool
	// ReadyToOffer is set if the branch was published as it is, so that no stage before the last needs looking at.
	ReadyToOffer bool
	// Offered is set if it also needs no new offer.
	Offered bool

	// BaseProved is set once the checks have passed on the base.
	BaseProved bool
	// BaseFindings are why they fail there.
	BaseFindings []finding.Finding
	// NoTestsRun is set if those say why none of the project's tests can be run.
	NoTestsRun bool
}

// Stage is how far one stage has come.
type Stage struct {
	Finished bool
	// Question is what a person has to answer first.
	Question *history.Question
	// Gate is what a person has to approve first, and GateUnit the unit whose author hears of a rejection.
	Gate     *policy.Request
	GateUnit string
	// BehindBase is set until the base's new commits have been looked for.
	BehindBase bool
	// Untested is set until a tester has tried the requirements as they are.
	Untested bool
	// ChangeRequest is the work that people have asked for, once the tasks are built.
	ChangeRequest *event.FeedbackRaised
	// Advice is the work on the open advice, once the branch has passed its review.
	Advice *event.FeedbackRaised
	// Reflection is the part of the run to look back on.
	Reflection string
	// Command is the verdict that the stage's command has yet to fill in.
	Command *event.CommandRan
	// CommandFindings are why that command failed, where no author is to fix it.
	CommandFindings []finding.Finding
	Unit            *unit.Unit
}

// Pull is what is left to do for a branch that is offered for merging.
type Pull struct {
	// Unreplied is feedback that has been dealt with, and not yet answered on the pull request.
	Unreplied *history.Feedback
	// Follow is set while the pull request is to be watched.
	Follow bool
	// Stop is how the run ends otherwise.
	Stop *status.Stop
}
