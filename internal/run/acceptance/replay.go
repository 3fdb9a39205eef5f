package acceptance

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// RunScenarios runs each scenario on a subject. The paths of screenshots are given from dir.
func RunScenarios(ctx context.Context, runner *probe.Runner, subject cleancopy.Subject, scenarios []journal.Scenario, dir string) ([]journal.ScenarioRun, error) {
	var runs []journal.ScenarioRun
	for _, s := range scenarios {
		if s.Refused != "" {
			runs = append(runs, journal.ScenarioRun{ID: s.ID, Outcome: probe.Broken, Why: s.Refused})
			continue
		}
		result, err := runner.Run(ctx, subject, s.Probe)
		if err != nil {
			return nil, fmt.Errorf("replay the scenario %q: %w", s.Title, err)
		}
		run := journal.ScenarioRun{ID: s.ID, Outcome: result.Outcome, Why: result.Why, Output: check.KeyLines(result.Output, outputLines)}
		for _, file := range result.Screenshots {
			if inside, err := filepath.Rel(dir, file); err == nil {
				file = filepath.ToSlash(inside)
			}
			run.Screenshots = append(run.Screenshots, file)
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// Replay runs the scenarios on a unit's tree. It calls no agent.
func (r Runner) Replay(ctx context.Context, u *unit.Unit) (event.Replayed, error) {
	replay := event.Replayed{Phase: r.Workflow.Stage(workflow.Acceptance).Name, Unit: u.Key, Tree: u.Tree, Digest: r.replayDigest(u.Tree)}
	scenarios := r.History.Tested.Scenarios
	err := r.withProbes(ctx, u.Tree, func(probes review.Probes) (err error) {
		replay.Runs, err = RunScenarios(ctx, probes.Runner, probes.Subject, scenarios, string(r.Dir))
		return err
	})
	for i, run := range replay.Runs {
		if run.Outcome == probe.ShowsFault {
			replay.Findings = append(replay.Findings, failureOf(scenarios[i], run, u.Spec))
		}
	}
	return replay, err
}

// failureOf returns the finding for a scenario that shows a fault.
func failureOf(s journal.Scenario, run journal.ScenarioRun, docs *folder.Folder) finding.Finding {
	f := finding.Fault("tester", "a scenario fails: "+strings.TrimSpace(s.Criterion+" "+s.Title), "")
	f.ID = s.ID
	f.Kind = finding.Bug
	criteria := docs.Criteria()
	i := slices.IndexFunc(criteria, func(c spec.Criterion) bool { return c.ID == s.Criterion })
	if i >= 0 {
		f.Consequence = "The product does not meet this acceptance criterion: " + text.Line(criteria[i].Text, 1000)
	}
	f.Reproduction = finding.Reproduction{Reproduced: true, Probe: &s.Probe, ProbeOutput: run.Output}
	return f
}

// EvaluateFailures has the evaluator say of each scenario that fails on a unit's tree whether the product or the scenario is wrong.
func (r Runner) EvaluateFailures(ctx context.Context, evaluator agent.Agent, u *unit.Unit) (event.Ruled, error) {
	ruling := event.Ruled{Phase: r.Workflow.Stage(workflow.Acceptance).Name, Unit: u.Key, Tree: u.Tree}
	failures, err := r.failures(u.Tree)
	if err != nil {
		return ruling, err
	}
	evaluated, err := r.Judge.EvaluateScenarios(ctx, evaluator, ruling.Phase, u, failures)
	// Only a refutation is taken over: each scenario keeps its own finding and its own probe.
	for _, f := range failures {
		i := slices.IndexFunc(evaluated, func(other finding.Finding) bool { return other.ID == f.ID })
		if i >= 0 && !evaluated[i].Blocking {
			f.Demote(evaluated[i].Demoted)
		}
		ruling.Findings = append(ruling.Findings, f)
	}
	return ruling, err
}
