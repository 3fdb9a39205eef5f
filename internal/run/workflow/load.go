package workflow

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"aes/internal/agent/prompt"
	"aes/internal/config"
)

//go:embed *.yaml
var builtin embed.FS

// Dir is where a project keeps its own workflows.
const Dir = ".aes/workflows"

// The built-in workflows.
const (
	Bugfix = "bugfix"
	Quick  = "quick"
	Full   = "full"
	// Auto follows whichever of the three fits the work.
	Auto = "auto"
)

// BySize lists the workflows that Auto chooses from, lightest first.
var BySize = []string{Bugfix, Quick, Full}

// IsAuto reports whether a name means Auto, and not a project's own workflow of that name.
func IsAuto(name string, read func(string) ([]byte, error)) bool {
	if !strings.EqualFold(name, Auto) {
		return false
	}
	_, file, _ := find(name, read)
	return file == ""
}

// Load returns the named workflow: the project's, which read returns, or else a
// built-in one. It adds the project's prompts that the workflow names to prompts.
// file is the project's file, or "".
func Load(name string, read func(string) ([]byte, error), prompts *prompt.Set) (flow Workflow, file string, err error) {
	data, file, err := find(name, read)
	if err != nil {
		return nil, "", err
	}
	c := checker{file: file, usable: func(name string) error { return prompts.Add(name, read) }}
	if file == "" {
		c.file = name + ".yaml"
	}
	var content struct {
		Phases []Phase `yaml:"phases"`
	}
	if err := config.Decode(c.file, data, &content); err != nil {
		return nil, "", err
	}
	for _, phase := range content.Phases {
		c.add(phase)
	}
	if err := c.finish(); err != nil {
		return nil, "", err
	}
	return complete(c.flow), file, nil
}

func find(name string, read func(string) ([]byte, error)) (data []byte, file string, err error) {
	if !isName(name) {
		return nil, "", fmt.Errorf("%.60q is not a workflow's name: use auto, full, quick, bugfix or the NAME of %s/NAME.yaml", name, Dir)
	}
	for _, ext := range []string{".yaml", ".yml"} {
		file = path.Join(Dir, name+ext)
		data, err = read(file)
		if !errors.Is(err, fs.ErrNotExist) {
			return data, file, err
		}
	}
	data, err = builtin.ReadFile(strings.ToLower(name) + ".yaml")
	if err != nil {
		return nil, "", fmt.Errorf("there is no workflow %q: use auto, full, quick or bugfix, or write %s/%s.yaml", name, Dir, name)
	}
	return data, "", nil
}

func isName(name string) bool {
	return name != "" && len(name) <= 100 && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	})
}

// complete adds the phases that a run needs and a file may leave out. A review
// that was left out has no reviewers, but the branch is checked all the same.
func complete(flow Workflow) Workflow {
	for at, phase := range []Phase{{Name: "spec-init", Kind: Init}, {Name: "human-interaction", Kind: Describe}} {
		if flow[at].Kind != phase.Kind {
			flow = slices.Insert(flow, at, Stage{Phase: phase})
		}
	}
	for i, stage := range flow {
		_, judged := stage.Step(Judge)
		if stage.Kind == Implement && !judged {
			flow[i].Steps = slices.Insert(stage.Steps, 1, Phase{Name: "validate-impl", Kind: Judge, Role: "reviewer", Reviewers: []string{}})
		}
	}
	if _, ok := flow.Next(0, Review); !ok {
		at := slices.IndexFunc(flow, func(stage Stage) bool { return stage.Kind == Acceptance || stage.Kind == Publish })
		flow = slices.Insert(flow, at, Stage{Phase: Phase{Name: "review-branch", Kind: Review, Role: "reviewer", Reviewers: []string{}}})
	}
	return flow
}
