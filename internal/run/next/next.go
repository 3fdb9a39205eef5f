// Package next chooses what a run does next. The order of priority stands here and nowhere
// else: in each function, the first rule that matches wins. It does no I/O of its own.
package next

import (
	"cmp"
	"strings"

	"aes/internal/check/policy"
	"aes/internal/finding"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/text"
)

// Choose returns the next action.
func Choose(o Observation) (Action, error) {
	switch {
	case o.Scaffold != "" && !o.ScaffoldWritten:
		return o.at(o.Workflow.Position(workflow.Init)).do(Scaffold), nil
	case o.Scaffold != "":
		describe := o.at(o.Workflow.Position(workflow.Describe))
		return describe.stop(status.NeedsInput, "the spec has no description yet", "describe it in "+o.Scaffold+", then: "+o.Hints.Run()), nil
	case o.PutAway:
		return o.forPull(), nil
	case o.NoWorktree:
		return Action{Verb: CreateWorktree}, nil
	case o.Interrupted:
		return Action{Verb: Recover}, nil
	}
	w, err := o.Worktree()
	switch {
	case err != nil:
		return Action{}, err
	case w.Moved != nil && w.MoveMayStand:
		return Action{Verb: AcceptHead}, nil
	case w.Moved != nil:
		return Action{Verb: Stop, Stop: w.Moved}, nil //nolint:nilerr // a stop is an action here
	case len(w.ChangedGitSettings) > 0:
		return Action{}.stop(status.Blocked, "git's settings changed while an agent was working: "+strings.Join(w.ChangedGitSettings, ", "),
			o.Hints.Then("put them back, or keep them with: "+o.Hints.Answer("keep the settings"))), nil
	case w.MayHaveBeenPushedTo:
		return Action{Verb: TakePushed}, nil
	case w.BaseMayConflict:
		return Action{Verb: ProbeBase}, nil
	case w.NoSetup:
		return Action{Verb: SetUp}, nil
	}
	return o.forSpec()
}

// forSpec chooses the action for a worktree that is in order.
func (o Observation) forSpec() (Action, error) {
	s, err := o.Spec()
	switch {
	case err != nil:
		return Action{}, err
	case s.IgnoredSpec != nil:
		return o.at(0).stopWith(o.Hints.AskApproval(history.IgnoredSpecUnit, *s.IgnoredSpec)), nil
	case s.Edited:
		return Action{Verb: ImportSpec}, nil
	case len(s.Missing) > 0:
		return Action{}.stop(status.Blocked, "the run cannot resume: the work so far rests on "+text.Few(s.Missing)+", which is missing",
			o.Hints.Then("put it back in the worktree, or edit it in your checkout")), nil
	}
	last := len(o.Workflow) - 1
	feedback, err := o.Feedback()
	switch {
	case err != nil:
		return Action{}, err
	case !feedback.Finished:
		o.LastStage = last // feedback is answered whatever --until says
		return o.forStage(s, last, feedback), nil
	case s.Offered:
		return o.forPull(), nil
	case s.ReadyToOffer:
		return o.forStage(s, last, Stage{}), nil
	}
	for i := range last {
		stage, err := o.Stage(i)
		if err != nil && i <= o.LastStage {
			return Action{}, err
		}
		if err != nil || !stage.Finished {
			return o.forStage(s, i, stage), nil //nolint:nilerr // the run ends before this stage
		}
	}
	return o.forStage(s, last, Stage{}), nil
}

// forStage chooses the action for the first stage that is not finished, which is at position i.
func (o Observation) forStage(s Spec, i int, stage Stage) Action {
	a := o.at(i)
	a.Unit = stage.Unit
	a.Command = stage.Command
	a.Reflection = stage.Reflection
	tasksAt := o.Workflow.Position(workflow.Implement)
	baseUnproved := !s.BaseProved && i <= tasksAt && tasksAt <= o.LastStage
	if baseUnproved && (len(s.BaseFindings) > 0 || i == tasksAt) {
		a.Stage.Name = o.Workflow.TaskStep(workflow.Verify).Name
	}
	switch {
	case s.UnsavedLessons:
		a.Verb = CommitLessons
	case i > o.LastStage:
		a = a.stop(status.Paused, "finished "+o.Until+", as asked", o.Hints.Run())
	case stage.Question != nil:
		a = o.ask(a, stage.Question)
	case stage.Gate != nil:
		a = a.stopWith(o.Hints.AskApproval(stage.GateUnit, *stage.Gate))
	case stage.BehindBase:
		a.Verb = MergeBase
	case stage.ChangeRequest != nil || stage.Advice != nil:
		a.Unit = nil
		a.NewFeedback = cmp.Or(stage.ChangeRequest, stage.Advice)
		a.Verb = RaiseFeedback
	case stage.Reflection != "":
		a.Verb = Reflect
	case stage.Untested:
		a.Verb = Test
	case a.Stage.Kind == workflow.Question:
		a.Verb = JudgeIdea
	case a.Stage.Kind == workflow.Study:
		a.Verb = Study
	case a.Stage.Kind == workflow.Transcribe:
		a.Verb = WriteBugTask
	case stage.Command != nil:
		a.Verb = RunCommand
	case len(stage.CommandFindings) > 0:
		hint := o.Hints.Then("put that right, in the worktree or the workflow")
		a = a.stop(status.Blocked, finding.Headline(stage.CommandFindings), hint, stage.CommandFindings...)
	case baseUnproved && (a.Unit == nil || a.Unit.Kind != unit.Document):
		a = o.forBase(a, s)
	case a.Unit != nil:
		a = o.forUnit(a)
	default:
		a.Verb = Publish
	}
	// No agent is called past a cap, or where its work would be wasted.
	switch {
	case a.Unit != nil && a.Unit.IsOptional() && (a.Verb == Stop || a.Verb.CallsAgent() && o.CapReached != ""): // the run keeps what had passed
		a.Stop = nil
		return a.do(Decline)
	case !a.Verb.CallsAgent():
	case o.CapReached != "":
		return a.stop(status.NeedsInput, o.CapReached, "raise that limit in .aes/config.yaml, then: "+o.Hints.Run())
	case baseUnproved:
		return o.forBase(a, s)
	case s.StaleSetup && (a.Verb == Attempt || a.Verb == AttemptWave):
		return a.do(SetUp)
	}
	return a
}

// forUnit chooses the action for a document, a task group, the branch or feedback.
// It commits only a tree that is verified, reviewed and allowed.
func (o Observation) forUnit(a Action) Action {
	u := a.Unit
	failed := len(u.Findings) > 0
	switch {
	case u.OtherWorkInTree:
		return a.do(Shelve)
	case u.MergeNotApplied:
		return a.do(LayConflicts)
	case u.HasDraft:
		return a.do(Adopt)
	case !u.Attempted && len(u.Wave) > 1:
		return a.do(AttemptWave)
	case !u.Attempted:
		return a.do(Attempt)
	case u.HasRequest(policy.Stop):
		stop := o.Hints.AskApproval(u.Key, u.Requests...)
		stop.State = status.Blocked
		return a.stopWith(stop)
	case failed && u.Attempts < u.Limit && !u.Stalled:
		return a.do(Attempt)
	case u.BestRound != "":
		return a.do(Rewind)
	case failed && u.CanHeal:
		return a.do(Heal)
	case failed && u.Kind == unit.Feedback && u.Origin != journal.FromRequest:
		return a.do(Decline)
	case failed && u.BlocksOthers:
		return a.do(Shelve)
	case failed:
		return o.giveUp(a)
	case !u.Verified:
		return a.do(Verify)
	case !u.Screened:
		return a.do(CheckPolicy)
	case u.HasRequest(policy.Fix): // no reviewer is shown a secret, or paid for hollow tests
		return a.stopWith(o.Hints.AskApproval(u.Key, u.Requests...))
	case u.NeedsProbes:
		return a.do(RunProbes)
	case u.NeedsReplay:
		return a.do(Replay)
	case u.NeedsRuling:
		return a.do(Rule)
	case !u.Reviewed:
		return a.do(Review)
	case len(u.Requests) > 0:
		return a.stopWith(o.Hints.AskApproval(u.Key, u.Requests...))
	}
	return a.do(Commit)
}

// forBase has the checks run on the base, or stops over what they found there.
func (o Observation) forBase(a Action, s Spec) Action {
	switch {
	case s.NoTestsRun:
		return a.stop(status.NeedsInput, "the project has tests, and aes can run none of them: "+finding.Headline(s.BaseFindings),
			o.Hints.Then("install what they need, or set `checks` and `setup` in .aes/config.yaml (`checks: []` goes on unverified)"), s.BaseFindings...)
	case len(s.BaseFindings) > 0:
		return a.stop(status.Blocked, "the checks fail before any task has been started: "+finding.Headline(s.BaseFindings),
			o.Hints.Then("fix the base branch, or the checks, setup and carry in .aes/config.yaml"), s.BaseFindings...)
	}
	return a.do(ProveBase)
}

// forPull chooses the action for a branch that is offered for merging.
func (o Observation) forPull() Action {
	a := o.at(len(o.Workflow) - 1)
	pull := o.Pull()
	switch {
	case pull.Unreplied != nil:
		a.Feedback = pull.Unreplied
		return a.do(Reply)
	case pull.Follow:
		return a.do(Watch)
	}
	return a.stopWith(pull.Stop)
}
