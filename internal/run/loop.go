package run

import (
	"context"
	"errors"
	"fmt"

	"aes/internal/agent"
	"aes/internal/proc"
	"aes/internal/run/event"
	"aes/internal/run/inspect"
	"aes/internal/run/next"
	"aes/internal/run/status"
)

// Advance works until the next commit, or until it returns a Stop. One whose
// state is Waiting needs no person: call Advance again when its time has come.
func (r *Run) Advance(ctx context.Context) (*status.Stop, error) {
	ctx = proc.WithOwner(ctx, string(r.Dir))
	var err error
	if !r.started {
		r.started = true
		err = r.startSession(ctx)
	}
	head := r.History.Head
	for err == nil && r.History.Head == head {
		calls := r.History.LastCall
		err = r.step(ctx)
		if err == nil && (r.History.LastCall != calls || r.History.Head != head) {
			err = r.checkpoint(ctx)
		}
	}
	if stop, ok := errors.AsType[*status.Stop](err); ok {
		return stop, nil
	}
	return nil, err
}

// step takes one step. Its error is a Stop when there is none to take.
func (r *Run) step(ctx context.Context) error {
	if err := errors.Join(ctx.Err(), r.drainInbox()); err != nil {
		return err
	}
	if err := r.SwitchWorkflow(r.History.ChosenWorkflow); err != nil {
		return err
	}
	action, err := r.chooseAction(ctx)
	if err != nil {
		return err
	}
	if action.Verb == next.Stop {
		return action.Stop
	}
	if action.Stage.Name != "" && action.Verb != next.Scaffold {
		r.chores.ImportSpec = false // no edit stood in the way of this stage
	}
	if action.Stage.Name != "" && r.opts.OnProgress != nil {
		r.opts.OnProgress(inspect.Progress(r.Parts, action))
	}
	r.unitInHand = ""
	if action.Unit != nil {
		r.unitInHand = action.Unit.Key
	}
	if action.Verb.NeedsBranch() {
		if err := r.Worktree.TakeBranch(ctx); err != nil {
			return err
		}
	}
	r.agents.beginStep()
	err = r.do(ctx, action)
	limit := r.agents.rateLimit.Load()
	switch {
	case ctx.Err() != nil:
		return err
	case errors.Is(err, agent.ErrCapReached):
		return nil // the next step says which cap
	case err != nil && limit != nil:
		return &status.Stop{State: status.Waiting, Reason: limit.Message, Next: "wait for the rate limit to pass", Until: limit.RetryAt}
	case err != nil && action.Verb == next.Review && action.Unit.IsOptional():
		return r.leaveOutUnreviewed(ctx, action.Unit, err)
	case action.Verb == next.Publish || action.Verb == next.Watch || action.Verb == next.Reply:
		return r.log.recordAll(r.Pull.RetryOutage(err))
	}
	return err
}

// chooseAction returns the next action, with a new look at the worktree if the action needs one.
func (r *Run) chooseAction(ctx context.Context) (next.Action, error) {
	action, err := r.Observer.Next(ctx, r.chores)
	if err != nil || !r.Worktree.IsStale() || action.AcceptsStaleSnapshot(r.Sandbox.EnforcesReadOnly()) {
		return action, err
	}
	if err := r.Worktree.Confirm(ctx); err != nil {
		return next.Action{}, err
	}
	return r.Observer.Next(ctx, r.chores)
}

// do takes an action, and records what came of it.
func (r *Run) do(ctx context.Context, a next.Action) error {
	u := a.Unit
	switch a.Verb {
	case next.Scaffold:
		file, err := r.Specs.WriteScaffold(r.Name)
		return r.log.recordResult(event.Scaffolded{Phase: a.Stage.Name, Paths: []string{file}}, err)
	case next.CreateWorktree:
		return r.createWorktree(ctx)
	case next.Recover:
		return r.recover(ctx)
	case next.AcceptHead:
		return r.acceptHead(ctx)
	case next.ProbeBase:
		return r.checkBaseConflicts(ctx)
	case next.TakePushed:
		return r.takeNewlyPushed(ctx)
	case next.SetUp:
		return r.setUp(ctx)
	case next.ImportSpec:
		return r.importSpec(ctx)
	case next.ProveBase:
		return r.proveBase(ctx)
	case next.MergeBase:
		return r.catchUpWithBase(ctx)

	case next.JudgeIdea:
		return r.log.recordResult(r.Judge.Idea(ctx, r.agents.forUnit(a.Stage.Name), a.Stage))
	case next.Study:
		return r.log.recordResult(r.Judge.Study(ctx, r.agents.forUnit(a.Stage.Name), a.Stage))
	case next.WriteBugTask:
		return r.writeBugTask(ctx)
	case next.RunCommand:
		r.unitInHand = a.Command.Unit
		return r.log.recordResult(r.Verify.Command(ctx, a.Stage, *a.Command))
	case next.Test:
		return r.log.recordResult(r.Acceptance.Test(ctx, r.agents.forUnit(a.Stage.Name), a.Stage, u))
	case next.Reflect:
		return r.log.recordResult(r.Learner.Reflect(ctx, r.agents.forUnit(a.Stage.Name), a.Stage, a.Reflection, r.Specs.Latest()))
	case next.CommitLessons:
		return r.commitLessons(ctx)
	case next.RaiseFeedback:
		return r.log.record(*a.NewFeedback)
	case next.Publish:
		return r.publish(ctx, a.Stage.Name)
	case next.Watch:
		return r.watch(ctx)
	case next.Reply:
		return r.reply(ctx, a.Feedback)

	case next.Attempt:
		return r.attempt(ctx, u)
	case next.AttemptWave:
		return r.attemptWave(ctx, u.Wave)
	case next.Adopt:
		return r.adopt(ctx, u)
	case next.Shelve:
		return r.log.recordResult(r.Authors.Shelve(ctx, u))
	case next.LayConflicts:
		return r.log.recordResult(r.Commits.LayConflicts(ctx, u))
	case next.Verify:
		return r.verify(ctx, u)
	case next.CheckPolicy:
		return r.log.recordResult(r.Judge.CheckPolicy(ctx, u))
	case next.RunProbes:
		return r.log.recordResult(r.Acceptance.Probe(ctx, u))
	case next.Replay:
		return r.log.recordResult(r.Acceptance.Replay(ctx, u))
	case next.Rule:
		return r.log.recordResult(r.Acceptance.EvaluateFailures(ctx, r.agents.forUnit(u.Key), u))
	case next.Review:
		return r.log.recordResult(r.Judge.Review(ctx, r.agents.forUnit(u.Key), u))
	case next.Heal:
		return r.log.recordResult(r.Learner.Heal(ctx, r.agents.forUnit(u.Key), u))
	case next.Rewind:
		return r.log.recordResult(r.Authors.Rewind(ctx, u))
	case next.Decline:
		return r.log.recordResult(r.Authors.Decline(ctx, u))
	case next.Commit:
		return r.commitUnit(ctx, u)
	default:
		return fmt.Errorf("unknown action %q", a.Verb)
	}
}
