package run

import (
	"fmt"
	"os"
	"strings"

	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/journal"
)

// Runs is the runs of a user's checkout.
type Runs struct {
	project *project.Project
	repo    *git.Repo
}

// In returns the runs of a project, which must be at its home checkout.
func In(p *project.Project) *Runs { return &Runs{project: p, repo: p.Repo} }

func (p *Runs) runDir(name string) string { return p.project.DataDir("runs", name) }

// Names lists the specs that have a run.
func (p *Runs) Names() []string {
	entries, _ := os.ReadDir(p.runDir("")) // no folder, no runs
	names := []string{}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Log returns all that happened in a run.
func (p *Runs) Log(name string) ([]journal.Record, error) {
	records, err := journal.Read(p.runDir(name))
	if err == nil && len(records) == 0 {
		err = p.noRun(name)
	}
	return records, err
}

func (p *Runs) exists(name string) error {
	if journal.Size(p.runDir(name)) == 0 {
		return p.noRun(name)
	}
	return nil
}

func (p *Runs) noRun(name string) error {
	hint := ""
	if runs := p.Names(); len(runs) > 0 {
		hint = " (runs here: " + strings.Join(runs, ", ") + ")"
	}
	return fmt.Errorf("there is no run of %s%s: start one with `aes run %[1]s`", name, hint)
}

func digest(parts ...string) string { return project.Digest(parts...) }

func short(id string) string { return id[:min(len(id), 8)] }
