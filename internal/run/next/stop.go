package next

import (
	"cmp"
	"fmt"
	"slices"

	"aes/internal/finding"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/text"
)

// at returns an action, as yet without a verb, for the stage at a position.
func (o Observation) at(i int) Action { return Action{Stage: o.Workflow[i], Position: i} }

func (a Action) do(verb Verb) Action {
	a.Verb = verb
	return a
}

func (a Action) stop(state status.State, reason, hint string, findings ...finding.Finding) Action {
	return a.stopWith(&status.Stop{State: state, Reason: reason, Next: hint, Findings: findings})
}

func (a Action) stopWith(stop *status.Stop) Action {
	stop.Phase = cmp.Or(stop.Phase, a.Stage.Name)
	a.Stop = stop
	return a.do(Stop)
}

// ask stops for a person's answer.
func (o Observation) ask(a Action, question *history.Question) Action {
	a = a.stop(status.NeedsInput, question.Reason, o.Hints.Answer("…")+", then: "+o.Hints.Run())
	a.Stop.Questions = question.Questions
	a.Stop.Unit = question.Unit
	return a
}

// giveUp stops for a unit that has used up its attempts.
func (o Observation) giveUp(a Action) Action {
	u := a.Unit
	state := status.Blocked
	if u.HasTask() {
		state = status.Escalated
	}
	why := "after " + text.Count(u.Attempts, "attempt")
	if u.Stalled {
		why += ", and the change grows while the findings do not fall"
	}
	hint := "give guidance with: " + o.Hints.Answer("…") + ", or fix it in the worktree"
	byReviewer := slices.IndexFunc(u.Findings, func(f finding.Finding) bool { return f.Proved || f.Reproduced })
	if byReviewer >= 0 {
		hint += ", or dismiss a wrong finding with: aes review resolve " + u.Findings[byReviewer].ID + " wrong"
	}
	return a.stopWith(&status.Stop{
		State:    state,
		Reason:   fmt.Sprintf("%s does not pass %s: %s", u.Key, why, finding.Headline(u.Findings)),
		Next:     o.Hints.Then(hint),
		Findings: u.Findings,
		Analysis: u.Analysis,
		Tried:    u.Tried,
		Requests: u.Requests,
		Unit:     u.Key,
	})
}
