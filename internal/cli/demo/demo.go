// Package demo holds the sample app and the scripted agent of "aes demo".
//
// The agent is no model: it plays fixed edits from the story folder, two of
// them wrong on purpose, so that aes has a failing check and a fault to catch.
package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"aes/internal/git"
)

// What the demo asks aes to build.
const (
	Spec = "cancel-booking"
	Idea = "People can cancel their own booking"
)

const configFile = ".aes/config.yaml"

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
	return edit{path: configFile, text: config}.apply(dir)
}

// CreateApp writes the booking app and its eval cases into dir, which must be
// new or empty. It configures no agent.
func CreateApp(dir string) error {
	entries, _ := os.ReadDir(dir)
	if len(entries) > 0 {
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

// Commit makes dir a repository of one commit, whatever the user's own git settings are.
func Commit(ctx context.Context, dir string) error {
	return git.Init(ctx, dir, "Start the booking app", map[string]string{
		"user.name": "aes demo", "user.email": "demo@example.invalid", "commit.gpgSign": "false", "core.autocrlf": "false",
		"core.hooksPath": filepath.Join(dir, ".git", "hooks"), "core.excludesFile": filepath.Join(dir, ".git", "none"),
	})
}

func configFor(agent []string) (string, error) {
	argv, err := json.Marshal(agent) // JSON is YAML, and quotes any path
	if err != nil {
		return "", err
	}
	var b strings.Builder
	b.WriteString("# The demo's scripted agent serves every role. It calls no model.\nagents:\n")
	// Each role is named, or the user's own config could give it to a paid agent.
	for _, role := range []string{"default", "planner", "implementer", "reviewer", "evaluator", "tester", "learner"} {
		fmt.Fprintf(&b, "  %s:\n    provider: command\n    command: %s\n", role, argv)
	}
	b.WriteString("checks:\n  - name: test\n    run: go test ./...\n")
	return b.String(), nil
}
