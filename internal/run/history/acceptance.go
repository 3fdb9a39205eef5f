package history

import (
	"slices"

	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

// Acceptance is the tester's scenarios, and what has come of them.
type Acceptance struct {
	// Tested is the tester's latest answer. It has no phase until there is one.
	Tested event.Tested
	// Refutations says why the evaluator found a scenario wrong, by the scenario's id.
	Refutations map[string]string

	replays map[string]*event.Replayed // by tree
}

// Reproductions is the part of a unit's progress that aes settled by running code.
type Reproductions struct {
	// Reproduced holds the findings whose probes a fix must pass.
	Reproduced []Reproduced
	// Probed is the latest verdict of those probes.
	Probed event.Probed
	// Upheld lists the ids of the failed scenarios that the evaluator let stand.
	Upheld []string
}

// Reproduced is a finding whose probe showed the fault on Tree.
type Reproduced struct {
	finding.Finding
	Tree string
}

func (h *History) applyToAcceptance(e event.Event) {
	switch e := e.(type) {
	case event.Reviewed:
		h.unit(e.Unit).keepProbes(e)
	case event.Answered: // the person may have changed what is right
		h.unit(e.Unit).Reproductions = Reproductions{}
	case event.AttemptStarted:
		u := h.unit(e.Unit)
		if u.TaskDigest != e.TaskDigest {
			u.Reproductions = Reproductions{}
		}
	case event.Attempted:
		if len(e.Reopens) > 0 {
			h.unit(e.Unit).Reproductions = Reproductions{}
		}
	case event.Probed:
		h.unit(e.Unit).Probed = e
		h.unit(e.Unit).judged(e, e.Findings)
	case event.Tested:
		h.Acceptance = Acceptance{Tested: e, Refutations: map[string]string{}, replays: map[string]*event.Replayed{}}
		h.unit(e.Unit).Upheld = nil
	case event.Replayed:
		h.replayed(e)
	case event.Ruled:
		h.ruled(e)
	}
}

// keepProbes takes in a review's reproduced findings, and releases those that the review replaces or lets pass.
func (r *Reproductions) keepProbes(review event.Reviewed) {
	if len(review.Reopens) > 0 { // what is right is about to change
		*r = Reproductions{}
		return
	}
	r.Reproduced = slices.DeleteFunc(slices.Clone(r.Reproduced), func(old Reproduced) bool {
		return old.Tree == review.Tree || slices.ContainsFunc(review.Findings, func(f finding.Finding) bool {
			return f.ID == old.ID && (f.Reproduced || f.Demoted != "")
		})
	})
	for _, f := range finding.Blockers(review.Findings) {
		if f.Reproduced && f.Probe != nil {
			r.Reproduced = append(r.Reproduced, Reproduced{Finding: f, Tree: review.Tree})
		}
	}
}

func (h *History) replayed(e event.Replayed) {
	if h.replays == nil {
		return
	}
	h.replays[h.JudgedAs(e.Tree)] = &e
	u := h.unit(e.Unit)
	u.judged(e, slices.DeleteFunc(h.Unrefuted(e.Findings), func(f finding.Finding) bool { return !slices.Contains(u.Upheld, f.ID) }))
}

func (h *History) ruled(e event.Ruled) {
	u := h.unit(e.Unit)
	for _, f := range e.Findings {
		if f.Blocking {
			u.Upheld = append(u.Upheld, f.ID)
		} else if h.Refutations != nil {
			h.Refutations[f.ID] = f.Demoted
		}
	}
	u.judged(e, finding.Blockers(e.Findings))
}

// Unrefuted returns the findings of the scenarios that the evaluator has not found wrong.
func (a *Acceptance) Unrefuted(failures []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(failures), func(f finding.Finding) bool { return a.Refutations[f.ID] != "" })
}

// ReplayOn returns the latest replay of the scenarios on a tree, which is zero if there is none.
func (h *History) ReplayOn(tree string) event.Replayed { return valueOf(h.replays[h.JudgedAs(tree)]) }

// ScenariosOn returns each scenario with what came of it on a tree.
func (h *History) ScenariosOn(tree string) []status.Scenario {
	return h.Describe(h.ReplayOn(tree).Runs)
}

// Describe returns each scenario with what came of it in some runs.
func (a *Acceptance) Describe(runs []journal.ScenarioRun) []status.Scenario {
	all := []status.Scenario{}
	for _, s := range a.Tested.Scenarios {
		shown := status.Scenario{ID: s.ID, Criterion: s.Criterion, Title: s.Title, Command: s.Probe.Run, Outcome: status.ScenarioNotRun, Screenshots: []string{}}
		i := slices.IndexFunc(runs, func(run journal.ScenarioRun) bool { return run.ID == s.ID })
		if i >= 0 {
			shown.Output = runs[i].Output
			shown.Screenshots = append(shown.Screenshots, runs[i].Screenshots...)
			shown.Outcome, shown.Why = a.outcomeOf(runs[i])
		}
		all = append(all, shown)
	}
	return all
}

func (a *Acceptance) outcomeOf(run journal.ScenarioRun) (outcome status.ScenarioOutcome, why string) {
	switch {
	case run.Outcome == probe.Passes:
		return status.ScenarioPassed, ""
	case run.Outcome != probe.ShowsFault:
		return status.ScenarioBroken, run.Why
	case a.Refutations[run.ID] != "":
		return status.ScenarioRefuted, a.Refutations[run.ID]
	}
	return status.ScenarioFailed, ""
}
