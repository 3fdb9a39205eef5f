package run

import (
	"cmp"
	"fmt"
	"strings"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/text"
)

// State is all that the choice of the next action rests on.
type State struct {
	Spec string
	// Flags are those with which to run again.
	Flags string
	// Scaffold is the file that waits for a description.
	Scaffold string
	// Done says how the run ended, if it has.
	Done *Stop
	// Unanswered is feedback that has been dealt with, and Watching holds while the pull request is followed.
	Unanswered string
	Watching   bool

	// What must be put in order before any work, most urgent first.
	NoWorktree bool
	Unsettled  bool  // an attempt or a commit was cut short
	Moved      *Stop // someone else moved the branch
	Acceptable bool  // and the move may stand
	Tampered   []string
	NoSetup    bool
	Unprobed   bool // the base may have drifted into conflict
	Incoming   bool // a person edited the spec
	// Missing names the documents that finished work rests on, and that are gone.
	Missing []string

	// Stage is the first one that is not finished.
	Stage workflow.Stage
	At    int // its position
	// Until is the phase that the run was told to end with, once that is finished.
	Until    string
	Question *journal.Record
	// Gate is a document that waits for a person's approval.
	Gate *policy.Request
	// Command is the verdict that the stage's command has yet to fill in, and Failed what it found.
	Command *journal.Record
	Failed  []finding.Finding
	// Unmerged holds until the base's new commits have been looked for.
	Unmerged bool
	// Reflection is the part of the run to look back on, and Unsaved holds while lessons wait to be committed.
	Reflection string
	Unsaved    bool
	// Spent names the spending cap that has been reached.
	Spent string
	// BaseUnproved holds until the checks have passed on the base.
	BaseUnproved bool
	BaseFindings []finding.Finding
	// NoTestsRun holds if BaseFindings say why none of the project's tests can be run.
	NoTestsRun bool
	// StaleSetup holds if the inputs of set-up have changed since it ran in the worktree.
	StaleSetup bool
	Unit       *Unit
}

// Verb is a kind of action.
type Verb string

const (
	doScaffold Verb = "write the scaffold"
	doPrepare  Verb = "make the worktree"
	doSettle   Verb = "finish what was cut short"
	doAccept   Verb = "take over the branch"
	doSetup    Verb = "set the worktree up"
	doImport   Verb = "take in the edited spec"
	doQuestion Verb = "judge the description"
	doStudy    Verb = "study the codebase"
	doBaseline Verb = "check the base"
	doMake     Verb = "work on"
	doFanOut   Verb = "work side by side, from"
	doAdopt    Verb = "take up the draft of"
	doShelve   Verb = "make way for"
	doVerify   Verb = "check"
	doScreen   Verb = "screen"
	doProbe    Verb = "compare the branch with its base"
	doMerge    Verb = "merge the base"
	doReview   Verb = "review"
	doHeal     Verb = "find the root cause for"
	doReflect  Verb = "reflect"
	doRemember Verb = "commit the lessons"
	doRewind   Verb = "go back to the best round of"
	doCommit   Verb = "commit"
	doPublish  Verb = "open the pull request"
	doWatch    Verb = "watch the pull request"
	doReply    Verb = "reply on the pull request"
	doLayMerge Verb = "merge the base, for"
	doDecline  Verb = "give up on"
	doStop     Verb = "stop"

	doTranscribe Verb = "make the description a task"
	doCommand    Verb = "run the workflow's command"
)

// Action is what to do next.
type Action struct {
	Verb Verb
	Stop Stop
}

// next chooses the action for a state. The first rule that matches wins.
func next(s State) Action {
	switch {
	case s.Done != nil:
		return Action{doStop, *s.Done}
	case s.Unanswered != "":
		return Action{Verb: doReply}
	case s.Watching:
		return Action{Verb: doWatch}
	case s.Stage.Kind == workflow.Init:
		return Action{Verb: doScaffold}
	case s.Stage.Kind == workflow.Describe:
		return s.stop(NeedsInput, "the spec has no description yet", "describe it in "+s.Scaffold+", then: aes run SPEC")
	case s.NoWorktree:
		return Action{Verb: doPrepare}
	case s.Unsettled:
		return Action{Verb: doSettle}
	case s.Moved != nil && s.Acceptable:
		return Action{Verb: doAccept}
	case s.Moved != nil:
		return Action{doStop, *s.Moved}
	case len(s.Tampered) > 0:
		return s.stop(Blocked, "git's settings changed while an agent was working: "+strings.Join(s.Tampered, ", "),
			`put them back, or keep them with: aes answer SPEC "keep the settings"; then: aes run SPEC`)
	case s.Unprobed:
		return Action{Verb: doProbe}
	case s.NoSetup:
		return Action{Verb: doSetup}
	case s.Incoming:
		return Action{Verb: doImport}
	case len(s.Missing) > 0:
		return s.stop(Blocked, "the restart packet is incomplete: the work so far rests on "+some(s.Missing)+", which is missing",
			"put it back in the worktree, or edit it in your checkout; then: aes run SPEC")
	case s.Unsaved:
		return Action{Verb: doRemember}
	case s.Until != "":
		return s.stop(Paused, "finished "+s.Until+", as asked", "aes run SPEC")
	case s.Question != nil:
		action := s.stop(NeedsInput, s.Question.Text, `aes answer SPEC "…", then: aes run SPEC`)
		action.Stop.Questions = s.Question.Questions
		action.Stop.unit = cmp.Or(s.Question.Unit, deref(s.Unit).Key)
		return action
	case s.Gate != nil:
		return s.ask(s.Stage.Makes, *s.Gate)
	case s.Unmerged:
		return Action{Verb: doMerge}
	case s.Reflection != "":
		return Action{Verb: doReflect}
	case s.Stage.Kind == workflow.Question:
		return s.spend(doQuestion)
	case s.Stage.Kind == workflow.Study:
		return s.spend(doStudy)
	case s.Stage.Kind == workflow.Transcribe:
		return Action{Verb: doTranscribe}
	case s.Command != nil:
		return Action{Verb: doCommand}
	case len(s.Failed) > 0:
		return s.stop(Blocked, titles(s.Failed), "put that right, in the worktree or the workflow; then: aes run SPEC", s.Failed...)
	case s.BaseUnproved && (s.Unit == nil || s.Unit.Kind != documentUnit):
		return s.proveBase()
	case s.Unit != nil:
		return s.work(s.Unit)
	}
	return Action{Verb: doPublish}
}

// work chooses the action for a document, a task group or the branch. It
// commits only a tree that is verified, reviewed and allowed.
func (s State) work(u *Unit) Action {
	switch {
	case u.Displaces:
		return Action{Verb: doShelve}
	case u.Unlaid:
		return Action{Verb: doLayMerge}
	case u.Drafted:
		return Action{Verb: doAdopt}
	case !u.Made && len(u.Wave) > 1:
		return s.spend(doFanOut)
	case !u.Made:
		return s.spend(doMake)
	case u.asks(policy.Stop):
		action := s.ask(u.Key, u.Requests...)
		action.Stop.State = Blocked
		return action
	case len(u.Findings) > 0 && u.Attempts < u.Limit && !u.Stalled:
		return s.spend(doMake)
	case u.Best != "":
		return Action{Verb: doRewind}
	case len(u.Findings) > 0 && u.Healable:
		return s.spend(doHeal)
	case len(u.Findings) > 0 && u.Kind == feedbackUnit:
		return Action{Verb: doDecline}
	case len(u.Findings) > 0 && u.HoldsUp:
		return Action{Verb: doShelve}
	case len(u.Findings) > 0:
		return s.giveUp(u)
	case !u.Verified:
		return Action{Verb: doVerify}
	case !u.Screened:
		return Action{Verb: doScreen}
	case !u.Reviewed && !u.asks(policy.Fix): // no reviewer is shown a secret, or paid for hollow tests
		return s.spend(doReview)
	case len(u.Requests) > 0:
		return s.ask(u.Key, u.Requests...)
	}
	return Action{Verb: doCommit}
}

// ask stops for a person's approval.
func (s State) ask(unit string, requests ...policy.Request) Action {
	reason := unit + " needs approval: " + text.Line(requests[0].Change, 200)
	if len(requests) > 1 {
		reason += fmt.Sprintf(" (and %d more)", len(requests)-1)
	}
	action := s.stop(NeedsApproval, reason, `aes approve SPEC, or aes reject SPEC "why"; then: aes run SPEC`)
	action.Stop.Requests, action.Stop.unit = requests, unit
	return action
}

// spend allows an action that calls an agent, unless a cap has been reached or the call would be wasted.
func (s State) spend(verb Verb) Action {
	switch {
	case s.Spent != "":
		return s.stop(NeedsInput, s.Spent, "raise that limit in .aes/config.yaml, then: aes run SPEC")
	case s.BaseUnproved:
		return s.proveBase()
	case s.StaleSetup && (verb == doMake || verb == doFanOut):
		return Action{Verb: doSetup}
	}
	return Action{Verb: verb}
}

// proveBase has the checks run on the base, or stops over what they found there.
func (s State) proveBase() Action {
	switch {
	case s.NoTestsRun:
		return s.stop(NeedsInput, "the project has tests, and aes can run none of them: "+titles(s.BaseFindings),
			"install what they need, or set `checks` and `setup` in .aes/config.yaml (`checks: []` goes on unverified); then: aes run SPEC", s.BaseFindings...)
	case len(s.BaseFindings) > 0:
		return s.stop(Blocked, "the checks fail before any task has been started: "+titles(s.BaseFindings),
			"fix the base branch, or the checks, setup and carry in .aes/config.yaml; then: aes run SPEC", s.BaseFindings...)
	}
	return Action{Verb: doBaseline}
}

func (s State) giveUp(u *Unit) Action {
	state, why := Blocked, "after "+text.Count(u.Attempts, "attempt")
	if u.Kind == groupUnit {
		state = Escalated
	}
	if u.Stalled {
		why += ", and the change grows while the findings do not fall"
	}
	action := s.stop(state, fmt.Sprintf("%s does not pass %s: %s", u.Key, why, titles(u.Findings)),
		`give guidance with: aes answer SPEC "…", or fix it in the worktree`+dismissal(u.Findings)+"; then: aes run SPEC", u.Findings...)
	action.Stop.Requests, action.Stop.unit, action.Stop.Analysis, action.Stop.Tried = u.Requests, u.Key, u.Analysis, u.Tried
	return action
}

// stop builds a stop. In hint, SPEC after a command stands for the spec's name.
func (s State) stop(state Standing, reason, hint string, findings ...finding.Finding) Action {
	hint = strings.NewReplacer(
		"run SPEC", "run "+s.Spec+s.Flags, "answer SPEC", "answer "+s.Spec, "approve SPEC", "approve "+s.Spec, "reject SPEC", "reject "+s.Spec,
	).Replace(hint)
	return Action{doStop, Stop{State: state, Phase: s.Stage.Name, Reason: reason, Next: hint, Findings: findings}}
}

func titles(findings []finding.Finding) string {
	title := text.Line(findings[0].Title, 200)
	if len(findings) > 1 {
		title += fmt.Sprintf(" (and %d more)", len(findings)-1)
	}
	return title
}
