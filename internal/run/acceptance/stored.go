package acceptance

import (
	"context"
	"fmt"

	"aes/internal/check/cleancopy"
	"aes/internal/check/probe"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/text"
)

// Stored is the scenarios that a spec's run has left, for use outside any run.
type Stored struct {
	project *project.Project
	name    string
	history *history.History
}

// Load returns the scenarios of a spec's run or, if it has none, of the latest one that was cleaned away.
// They are read from the journal, which no agent can write and which is never deleted.
func Load(p *project.Project, name string) (Stored, error) {
	h, err := store.In(p).LatestHistory(name, func(h *history.History) bool { return len(h.Tested.Scenarios) > 0 })
	if err == nil && h == nil {
		err = fmt.Errorf("%s has no scenarios in this repository: a tester writes them in the phase acceptance of `aes run %[1]s --workflow full`", text.Line(name, 100))
	}
	return Stored{project: p, name: name, history: h}, err
}

// Outdated reports whether a tree holds other requirements than those that the scenarios were written for.
func (s Stored) Outdated(tree string) bool {
	layout, err := store.In(s.project).Layout(s.name, s.history, nil)
	if err != nil {
		return false
	}
	docs, err := layout.ReadTree(s.project.Repo, tree)
	return err == nil && docs.Written(docs.AcceptanceDoc()) && docs.Digest(docs.AcceptanceDoc()) != s.history.Tested.Digest
}

// Replay runs the scenarios on a subject. One that a person has dismissed counts as refuted. The paths of screenshots are whole.
func (s Stored) Replay(ctx context.Context, runner *probe.Runner, subject cleancopy.Subject) ([]status.Scenario, error) {
	resolutions, err := review.Resolutions(s.project)
	if err != nil {
		return nil, err
	}
	runs, err := RunScenarios(ctx, runner, subject, s.history.Tested.Scenarios, "")
	results := s.history.Describe(runs)
	for i, result := range results {
		if result.Outcome == status.ScenarioFailed && IsDismissed(resolutions, result.ID) {
			results[i].Outcome = status.ScenarioRefuted
			results[i].Why = "a person dismissed it"
		}
	}
	return results, err
}
