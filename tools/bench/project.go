package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed agent.sh
var agentScript string

const (
	specName = "features"
	specDir  = ".kiro/specs/" + specName
)

// project is a repository to measure aes in.
type project struct {
	tasks, files int
	// unplanned leaves the spec for the agent to write, and the reviewers as they are by default.
	unplanned bool
}

// create writes the lab and commits the project.
func (l *lab) create(p project) error {
	config := fmt.Sprintf("agents: {default: {provider: command, command: [sh, %q]}}\nchecks: [{name: test, run: \"true\"}]\nsandbox: {writable: [%q]}\n",
		l.path("agent", "agent.sh"), l.path("agent", "calls"))
	if !p.unplanned {
		config += "review: {task: [rules], branch: [rules]}\n"
	}
	files := map[string]string{
		"home/.gitconfig":       "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
		"agent/agent.sh":        agentScript,
		"repo/.aes/config.yaml": config,
		"repo/app.py":           "def main():\n    return 0\n",
	}
	for name, text := range documents(p.tasks) {
		if p.unplanned {
			files["agent/"+name] = text
		} else {
			files["repo/"+specDir+"/"+name] = text
		}
	}
	for n := range p.files {
		files[fmt.Sprintf("repo/lib/p%d/m%d.py", n/100, n)] = fmt.Sprintf("def helper_%d(value):\n    return value + %d\n", n, n)
	}
	if err := l.write(files); err != nil {
		return err
	}
	_, _, err := l.shell(`mkdir ../tmp ../agent/calls; git init -q -b main; git add -A; git commit -qm Start; git gc -q`)
	return err
}

func (l *lab) write(files map[string]string) error {
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(l.path(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(l.path(name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// documents returns a spec with a requirement, a part of the design and a task for each feature.
func documents(features int) map[string]string {
	each := func(format string) string {
		var b strings.Builder
		for n := range features {
			fmt.Fprintf(&b, format, n+1)
		}
		return b.String()
	}
	return map[string]string{
		"requirements.md": "# Requirements Document\n\n## Introduction\n\nThe app gains numbered features.\n\n## Requirements\n" +
			each("\n### Requirement %[1]d: Feature %[1]d\n\n**User Story:** As a user, I want feature %[1]d, so that I learn its number.\n\n"+
				"#### Acceptance Criteria\n\n1. WHEN feature %[1]d is called THEN the system SHALL return its number\n"),
		"design.md": "# Design Document\n\n## Overview\n\nEach feature is a module.\n" +
			each("\n## Feature %[1]d\n\n`feature_%[1]d.py` serves requirement %[1]d.1.\n"),
		"tasks.md": "# Implementation Plan\n\n" +
			each("- [ ] %[1]d. Add feature %[1]d\n  - Write `feature_%[1]d.py`\n  - _Requirements: %[1]d.1_\n\n"),
	}
}

// build creates a project and has aes build its spec. A run that leaves out work is an error, not a figure.
func (l *lab) build(p project) (cost, error) {
	if err := l.create(p); err != nil {
		return cost{}, err
	}
	args := []string{"run", specName}
	if p.unplanned {
		args = append(args, "-m", "Add numbered features, each of which returns its number")
	}
	if err := l.settle(); err != nil {
		return cost{}, err
	}
	_, c, err := l.aes(args...)
	if err != nil {
		return c, err
	}
	count, _, err := l.shell(`git rev-list --count "$1" -- 'feature_*.py'`, "aes/"+specName)
	count = strings.TrimSpace(count)
	if err == nil && count != strconv.Itoa(p.tasks) {
		err = fmt.Errorf("aes committed %s of %d tasks", count, p.tasks)
	}
	return c, err
}

// settle flushes the disk, so that what is timed next does not pay for earlier writes.
func (l *lab) settle() error {
	_, _, err := l.run("sync")
	return err
}
