// Package demo holds the sample app and the scripted agent of "aes demo".
//
// The agent is no model: it plays fixed edits from the story folder, two of
// them wrong on purpose, so that aes has a failing check and a fault to catch.
package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

// What the demo asks aes to build.
const (
	Spec = "cancel-booking"
	Idea = "People can cancel their own booking"
)

// Create writes the booking app into dir, which must be new or empty, with a
// configuration in which the command agent serves every role.
func Create(dir string, agent []string) error {
	if len(agent) == 0 {
		return errors.New("the demo needs the command that starts its scripted agent")
	}
	config, err := configFor(agent)
	if err != nil {
		return err
	}
	if err := CreateApp(dir); err != nil {
		return err
	}
	return edit{path: ".aes/config.yaml", text: config}.apply(dir)
}

// CreateApp writes the booking app and its eval cases into dir, which must be
// new or empty. It configures no agent.
func CreateApp(dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; give the demo a new folder", dir)
	}
	for _, name := range []string{"app", "evals"} {
		files, err := load(name)
		if err != nil {
			return err
		}
		if err := files.apply(dir); err != nil {
			return err
		}
	}
	return nil
}

func configFor(agent []string) (string, error) {
	argv, err := json.Marshal(agent) // JSON is YAML, and quotes any path
	if err != nil {
		return "", err
	}
	var b strings.Builder
	b.WriteString("# The demo's scripted agent serves every role. It calls no model.\nagents:\n")
	// Each role is named, or the user's own config could give it to a paid agent.
	for _, role := range []string{"default", "planner", "implementer", "reviewer", "evaluator", "learner"} {
		fmt.Fprintf(&b, "  %s:\n    provider: command\n    command: %s\n", role, argv)
	}
	b.WriteString("checks:\n  - name: test\n    run: go test ./...\n")
	return b.String(), nil
}
