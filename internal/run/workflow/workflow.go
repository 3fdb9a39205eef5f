// Package workflow reads a workflow: a flat list of phases. What repeats, and
// when, is decided by the run loop and cannot be said here.
package workflow

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Kind is what a phase does.
type Kind string

// The kinds of phase that start a stage.
const (
	Init       Kind = "init"       // find the spec, or write its scaffold
	Describe   Kind = "describe"   // wait until there is a description
	Question   Kind = "question"   // ask a person if the description is too thin
	Study      Kind = "study"      // read the codebase and report to the next document's writer
	Write      Kind = "write"      // write a document
	Transcribe Kind = "transcribe" // make the description the one task, with no agent
	Implement  Kind = "implement"  // build each task group
	Command    Kind = "command"    // run a command on the work so far
	Approval   Kind = "approval"   // wait for a person to approve the work so far
	Review     Kind = "review"     // check and review the whole branch
	Acceptance Kind = "acceptance" // have a tester try the requirements, and replay its scenarios
	Reflect    Kind = "reflect"    // ask what the work since the last document taught
	Publish    Kind = "publish"    // push and open the pull request
)

// The kinds of phase that belong to the stage before them.
const (
	Verify Kind = "verify"
	Judge  Kind = "judge"
	Commit Kind = "commit"
	Heal   Kind = "heal"
)

// Phase is one entry of a workflow.
type Phase struct {
	Name     string   `yaml:"name"`
	Kind     Kind     `yaml:"kind"`
	Role     string   `yaml:"role"`
	Prompt   string   `yaml:"prompt"`
	Needs    []string `yaml:"needs"`
	Makes    string   `yaml:"makes"`
	Optional bool     `yaml:"optional"`
	// Proof requires a test that fails on the code before the change.
	Proof bool `yaml:"proof"`
	// Reviewers, unless nil, take the place of the configured panel.
	Reviewers []string `yaml:"reviewers"`

	Run       string        `yaml:"run"`
	Timeout   time.Duration `yaml:"timeout"`
	OnFailure string        `yaml:"on_failure" oneof:"stop fix"`

	line int
}

// SetLine notes where the phase stands in its file.
func (p *Phase) SetLine(line int) { p.line = line }

// Panel returns who reviews in this phase.
func (p Phase) Panel(configured []string) []string {
	if p.Reviewers != nil {
		return p.Reviewers
	}
	return configured
}

// Fixes reports whether a command's failure goes to the implementer.
func (p Phase) Fixes() bool { return p.OnFailure == "fix" }

// Stage is a phase together with those that verify, judge and commit its work.
type Stage struct {
	Phase
	Steps []Phase
}

// Phases returns the stage's own phase and its steps.
func (s Stage) Phases() []Phase { return append([]Phase{s.Phase}, s.Steps...) }

// Step returns the stage's phase of the given kind.
func (s Stage) Step(kind Kind) (Phase, bool) {
	i := slices.IndexFunc(s.Steps, func(p Phase) bool { return p.Kind == kind })
	if i < 0 {
		return Phase{}, false
	}
	return s.Steps[i], true
}

// Workflow is the stages of a run, in order.
type Workflow []Stage

// Phases returns every phase, in order.
func (w Workflow) Phases() []Phase {
	var all []Phase
	for _, stage := range w {
		all = append(all, stage.Phases()...)
	}
	return all
}

// Without returns the workflow less the optional phases in skip.
func (w Workflow) Without(skip []string) Workflow {
	skipped := func(p Phase) bool { return p.Optional && slices.Contains(skip, p.Name) }
	var flow Workflow
	for _, stage := range w {
		if !skipped(stage.Phase) {
			flow = append(flow, Stage{stage.Phase, slices.DeleteFunc(slices.Clone(stage.Steps), skipped)})
		}
	}
	return flow
}

// CheckSkip refuses a name that is no optional phase.
func (w Workflow) CheckSkip(skip []string) error {
	var optional []string
	for _, phase := range w.Phases() {
		if phase.Optional && !slices.Contains(optional, phase.Name) {
			optional = append(optional, phase.Name)
		}
	}
	for _, phase := range skip {
		if !slices.Contains(optional, phase) {
			return fmt.Errorf("skip: %q is not an optional phase: choose from %s", phase, strings.Join(optional, ", "))
		}
	}
	return nil
}

// Index returns the position of the stage that holds the named phase.
func (w Workflow) Index(phase string) (int, error) {
	var names []string
	for i, stage := range w {
		for _, p := range stage.Phases() {
			if p.Name == phase {
				return i, nil
			}
			if !slices.Contains(names, p.Name) {
				names = append(names, p.Name)
			}
		}
	}
	return 0, fmt.Errorf("there is no phase %q: choose from %s", phase, strings.Join(names, ", "))
}

// Next returns the first stage of a kind at or after position from.
func (w Workflow) Next(from int, kind Kind) (Stage, bool) {
	for _, stage := range w[from:] {
		if stage.Kind == kind {
			return stage, true
		}
	}
	return Stage{}, false
}

// Panels returns the reviewers of each task group and of the branch, given the configured ones.
func (w Workflow) Panels(task, branch []string) (_, _ []string) {
	implement, _ := w.Next(0, Implement)
	judge, _ := implement.Step(Judge)
	review, _ := w.Next(0, Review)
	return judge.Panel(task), review.Panel(branch)
}

// Subject returns the position of the last stage before i that writes or implements, or 0.
func (w Workflow) Subject(i int) int {
	for i > 0 && w[i].Kind != Write && w[i].Kind != Implement {
		i--
	}
	return i
}

// Position returns the position of the first stage of a kind, or -1.
func (w Workflow) Position(kind Kind) int {
	return slices.IndexFunc(w, func(stage Stage) bool { return stage.Kind == kind })
}

// Stage returns the first stage of a kind, which is zero if there is none.
func (w Workflow) Stage(kind Kind) Stage {
	stage, _ := w.Next(0, kind)
	return stage
}

// TaskStep returns the phase that verifies, judges, commits or heals each task group. It is zero if there is none.
func (w Workflow) TaskStep(kind Kind) Phase {
	phase, _ := w.Stage(Implement).Step(kind)
	return phase
}

// Writes reports whether a stage writes a document.
func (w Workflow) Writes(doc string) bool {
	return slices.ContainsFunc(w, func(stage Stage) bool { return stage.Makes == doc })
}

// WithQuestion returns the workflow with a stage that judges the description, unless it has one or that stage is zero.
func (w Workflow) WithQuestion(question Stage) Workflow {
	if question.Name == "" || w.Position(Question) >= 0 {
		return w
	}
	return slices.Insert(slices.Clone(w), w.Position(Describe)+1, question)
}
