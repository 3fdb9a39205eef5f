// Package acceptance settles claims about a run's work by running code. It holds each fix to the
// probes that reproduced its findings, has a tester write a scenario for each acceptance
// criterion, and replays those after every later change. It returns events, and records nothing.
package acceptance

import (
	"context"
	"slices"
	"strconv"

	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/run/brief"
	"aes/internal/run/judge"
	"aes/internal/run/unit"
	"aes/internal/run/verify"
	"aes/internal/run/workflow"
	"aes/internal/spec/folder"
)

// Runner runs one run's probes and scenarios.
type Runner struct {
	unit.Finder
	Verify *verify.Runner
	Brief  brief.Writer
	Judge  *judge.Judge
}

// refusal returns why no agent's probe may run, or "".
func (r Runner) refusal() string {
	return probe.Refusal(r.Config.Review.Probes, r.Sandbox.Confines(), false)
}

// testDigest identifies what a tester is asked. A refusal is part of it, so that the tester is called once that is lifted.
func (r Runner) testDigest(docs *folder.Folder) string {
	return docs.Digest(docs.AcceptanceDoc()) + r.refusal()
}

// IsTested reports whether the tester has had its turn at the requirements as they are.
func (r Runner) IsTested(docs *folder.Folder) bool {
	return r.History.Tested.Digest == r.testDigest(docs)
}

// replayDigest identifies a replay on a tree. An answer asks for a new one, since the person may have mended the machine.
func (r Runner) replayDigest(tree string) string {
	return project.Digest("replay", r.CheckDigest(tree), strconv.Itoa(len(r.History.Answers)))
}

// AssessProbes fills in what the probes of a unit's reproduced findings say of its tree.
func (r Runner) AssessProbes(u *unit.Unit) error {
	held, err := r.heldProbes(u)
	if err != nil || len(held) == 0 {
		return err
	}
	verdict := r.History.Unit(u.Key).Probed
	u.NeedsProbes = verdict.Tree != u.Tree
	if !u.NeedsProbes {
		u.Findings = slices.DeleteFunc(slices.Clone(verdict.Findings), func(f finding.Finding) bool { return !hasID(held, f.ID) })
	}
	return nil
}

// AssessScenarios fills in what the scenarios say of a unit's tree, once there are any for its requirements.
func (r Runner) AssessScenarios(u *unit.Unit) error {
	if len(r.History.Tested.Scenarios) == 0 || r.Workflow.Position(workflow.Acceptance) < 0 || !r.IsTested(u.Spec) {
		return nil
	}
	u.NeedsReplay = r.History.ReplayOn(u.Tree).Digest != r.replayDigest(u.Tree)
	if u.NeedsReplay {
		return nil
	}
	failures, err := r.failures(u.Tree)
	upheld := r.History.Unit(u.Key).Upheld
	u.NeedsRuling = slices.ContainsFunc(failures, func(f finding.Finding) bool { return !slices.Contains(upheld, f.ID) })
	if !u.NeedsRuling {
		u.Findings = failures
	}
	return err
}

// failures returns the findings of the scenarios that fail on a tree, less those that are refuted or dismissed.
func (r Runner) failures(tree string) ([]finding.Finding, error) {
	return withoutDismissed(r.Project, r.History.Unrefuted(r.History.ReplayOn(tree).Findings))
}

// withoutDismissed leaves out the findings that a person has dismissed.
func withoutDismissed(p *project.Project, findings []finding.Finding) ([]finding.Finding, error) {
	if len(findings) == 0 {
		return nil, nil
	}
	resolutions, err := review.Resolutions(p)
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		if !f.Proved { // the scenarios of one criterion are too alike to be told apart by their words
			return IsDismissed(resolutions, f.ID)
		}
		return review.DismissalsDigest(resolutions, []finding.Finding{f}) != ""
	}), err
}

// IsDismissed reports whether a person has dismissed the finding of the scenario with an id.
func IsDismissed(resolutions []review.Resolution, id string) bool {
	return slices.ContainsFunc(resolutions, func(r review.Resolution) bool { return r.Finding.ID == id && r.As != review.Fixed })
}

func hasID(findings []finding.Finding, id string) bool {
	return slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.ID == id })
}

// withProbes has do run an agent's code on a tree.
func (r Runner) withProbes(ctx context.Context, tree string, do func(review.Probes) error) error {
	probes, err := r.Verify.Probes(tree)
	if err != nil {
		return err
	}
	defer probes.Runner.Close()
	if err := do(probes); err != nil || r.Sandbox.Confines() {
		return err
	}
	return r.Verify.AfterUnconfined(ctx)
}
