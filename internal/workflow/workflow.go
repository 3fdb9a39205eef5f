// Package workflow reads a workflow: a flat list of phases. What repeats, and
// when, is decided by the run loop and cannot be said here.
package workflow

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

//go:embed *.yaml
var builtin embed.FS

// Kind is what a phase does.
type Kind string

// The kinds of phase that start a stage.
const (
	Init      Kind = "init"      // find the spec, or write its scaffold
	Describe  Kind = "describe"  // wait until there is a description
	Question  Kind = "question"  // ask a person if the description is too thin
	Study     Kind = "study"     // read the codebase and report to the next document's writer
	Write     Kind = "write"     // write a document
	Implement Kind = "implement" // build each task group
	Review    Kind = "review"    // review the whole branch
	Publish   Kind = "publish"   // push and open the pull request
)

// The kinds of phase that belong to the stage before them.
const (
	Verify Kind = "verify"
	Judge  Kind = "judge"
	Commit Kind = "commit"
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
}

// Stage is a phase together with those that verify, judge and commit its work.
type Stage struct {
	Phase
	Steps []Phase
}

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

// Load returns the named workflow without the optional phases in skip.
func Load(name string, skip []string) (Workflow, error) {
	data, err := builtin.ReadFile(name + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("there is no workflow %q: use \"full\"", name)
	}
	var file struct {
		Phases []Phase `yaml:"phases"`
	}
	if err := yaml.UnmarshalWithOptions(data, &file, yaml.Strict()); err != nil {
		return nil, fmt.Errorf("workflow %s: %w", name, err)
	}
	var flow Workflow
	var optional []string
	for _, phase := range file.Phases {
		if phase.Optional {
			optional = append(optional, phase.Name)
		}
		switch {
		case phase.Optional && slices.Contains(skip, phase.Name):
		case phase.Kind == Verify || phase.Kind == Judge || phase.Kind == Commit:
			flow[len(flow)-1].Steps = append(flow[len(flow)-1].Steps, phase)
		default:
			flow = append(flow, Stage{Phase: phase})
		}
	}
	for _, phase := range skip {
		if !slices.Contains(optional, phase) {
			return nil, fmt.Errorf("skip: %q is not an optional phase: choose from %s", phase, strings.Join(optional, ", "))
		}
	}
	return flow, nil
}

// Index returns the position of the stage that holds the named phase.
func (w Workflow) Index(phase string) (int, error) {
	var names []string
	for i, stage := range w {
		for _, p := range append([]Phase{stage.Phase}, stage.Steps...) {
			if p.Name == phase {
				return i, nil
			}
			names = append(names, p.Name)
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
