package next

import (
	"slices"

	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
)

// Verb is a kind of action, in the words that a status shows.
type Verb string

// The actions that put a run in order.
const (
	Scaffold       Verb = "write the scaffold"
	CreateWorktree Verb = "make the worktree"
	Recover        Verb = "finish what was cut short"
	AcceptHead     Verb = "take over the branch"
	ProbeBase      Verb = "compare the branch with its base"
	TakePushed     Verb = "look for commits that people pushed"
	SetUp          Verb = "set the worktree up"
	ImportSpec     Verb = "take in the edited spec"
	ProveBase      Verb = "check the base"
	MergeBase      Verb = "merge the base"
	Stop           Verb = "stop"
)

// The actions of a stage.
const (
	JudgeIdea     Verb = "judge the description"
	Study         Verb = "study the codebase"
	WriteBugTask  Verb = "make the description a task"
	RunCommand    Verb = "run the workflow's command"
	Test          Verb = "have a tester try"
	Reflect       Verb = "reflect"
	CommitLessons Verb = "commit the lessons"
	RaiseFeedback Verb = "take up what is still asked for"
	Publish       Verb = "open the pull request"
	Watch         Verb = "watch the pull request"
	Reply         Verb = "reply on the pull request"
)

// The actions on a unit.
const (
	Attempt      Verb = "work on"
	AttemptWave  Verb = "work side by side, from"
	Adopt        Verb = "take up the draft of"
	Shelve       Verb = "make way for"
	LayConflicts Verb = "merge the base, for"
	Verify       Verb = "check"
	CheckPolicy  Verb = "screen"
	RunProbes    Verb = "run the probes on"
	Replay       Verb = "run the scenarios on"
	Rule         Verb = "evaluate the failed scenarios of"
	Review       Verb = "review"
	Heal         Verb = "find the root cause for"
	Rewind       Verb = "go back to the best round of"
	Decline      Verb = "give up on"
	Commit       Verb = "commit"
)

// CallsAgent reports whether an action calls an agent.
func (v Verb) CallsAgent() bool {
	return slices.Contains([]Verb{JudgeIdea, Study, Reflect, Attempt, AttemptWave, Test, Rule, Review, Heal}, v)
}

// Action is what to do next, with what it is done to.
type Action struct {
	Verb Verb
	// Stop is why the run goes no further, for the verb Stop.
	Stop *status.Stop

	// Stage is the first stage that is not finished. It has no name while the run is being put in order.
	Stage workflow.Stage
	// Position is that stage's place in the workflow.
	Position int

	Unit        *unit.Unit
	Command     *event.CommandRan
	Reflection  string
	Feedback    *history.Feedback
	NewFeedback *event.FeedbackRaised
}

// String words the action.
func (a Action) String() string {
	if a.Unit != nil && a.Verb != ProveBase && a.Verb != SetUp {
		return string(a.Verb) + " " + a.Unit.Key
	}
	return string(a.Verb)
}

// AcceptsStaleSnapshot reports whether an action may start from a snapshot that lacks a person's latest edits.
// readOnly says that no reviewer can change the worktree.
func (a Action) AcceptsStaleSnapshot(readOnly bool) bool {
	switch a.Verb {
	case Attempt: // straight after a commit, such an edit is like one made a moment later, during the attempt
		return a.Unit.Tree == a.Unit.Spec.Tree.ID
	case CheckPolicy, Review: // their verdicts hold for the old tree only, so the edit gets its own
		return readOnly
	default:
		return false
	}
}

// NeedsBranch reports whether the worktree must have the branch checked out. The other
// actions take it up only if they come to change it, so the user may keep it meanwhile.
func (v Verb) NeedsBranch() bool { return v != Publish && v != Watch && v != Reply }
