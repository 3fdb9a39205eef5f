package history

import (
	"testing"

	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

func TestProbesAreHeldAndReleased(t *testing.T) {
	const key = "task 1"
	shown := finding.Finding{ID: "F-1", Blocking: true, Reproduction: finding.Reproduction{Reproduced: true, Probe: &finding.Probe{Run: "try"}}}
	other := shown
	other.ID = "F-2"
	review := func(tree string, findings ...finding.Finding) event.Reviewed {
		return event.Reviewed{Unit: key, Tree: tree, Findings: findings}
	}
	for name, c := range map[string]struct {
		then event.Event
		held int
	}{
		"a later round passes":       {review("second"), 1},
		"a later round adds another": {review("second", other), 2},
		"it is reproduced again":     {review("second", shown), 1},
		"a lesson is learned":        {event.Diagnosed{Unit: key}, 1},
		"the same task is attempted": {event.AttemptStarted{Assignment: event.Assignment{Unit: key}}, 1},
		"it is refuted later":        {review("second", finding.Finding{ID: "F-1", Demoted: "refuted"}), 0},
		"its tree passes after all":  {review("first"), 0},
		"a person answers":           {event.Answered{Unit: key}, 0},
		"the task is rewritten":      {event.AttemptStarted{Assignment: event.Assignment{Unit: key, TaskDigest: "new"}}, 0},
		"a document is sent back":    {event.Reviewed{Unit: key, Tree: "second", Reopens: []string{"design"}}, 0},
	} {
		read := finding.Finding{ID: "F-3", Blocking: true}
		if got := fold(review("first", shown, read), c.then).Unit(key).Reproduced; len(got) != c.held {
			t.Errorf("%s: %d probes are held, want %d", name, len(got), c.held)
		}
	}
}

func TestScenarioOutcomes(t *testing.T) {
	tested := event.Tested{Scenarios: []journal.Scenario{{ID: "F-1"}}}
	ran := func(tree string, outcome probe.Outcome) event.Replayed {
		return event.Replayed{Tree: tree, Runs: []journal.ScenarioRun{{ID: "F-1", Outcome: outcome}}}
	}
	refuted := event.Ruled{Findings: []finding.Finding{{ID: "F-1", Demoted: "it is wrong"}}}
	for name, c := range map[string]struct {
		events []event.Event
		want   status.ScenarioOutcome
	}{
		"it passes":                {[]event.Event{ran("head", probe.Passes)}, status.ScenarioPassed},
		"it fails":                 {[]event.Event{ran("head", probe.ShowsFault)}, status.ScenarioFailed},
		"it is broken":             {[]event.Event{ran("head", probe.Broken)}, status.ScenarioBroken},
		"it passed on other code":  {[]event.Event{ran("old", probe.Passes)}, status.ScenarioNotRun},
		"it was refuted earlier":   {[]event.Event{refuted, ran("head", probe.ShowsFault)}, status.ScenarioRefuted},
		"the tester wrote it anew": {[]event.Event{refuted, ran("head", probe.Passes), tested}, status.ScenarioNotRun},
	} {
		got := fold(append([]event.Event{tested}, c.events...)...).ScenariosOn("head")
		if len(got) != 1 || got[0].Outcome != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}
