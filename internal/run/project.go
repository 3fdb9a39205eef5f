package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"aes/internal/git"
	"aes/internal/journal"
)

// checkoutFile, in the git directory of a run's worktree, names the checkout
// that the run was started from.
const checkoutFile = "aes-checkout"

// Project is a user's checkout, with the runs of its repository. Close it after use.
type Project struct {
	// StateDir, if set, holds the worktrees in place of the user's state folder.
	StateDir string

	repo *git.Repo
}

// OpenProject opens the checkout that holds dir. From inside a run's worktree it
// opens the checkout that started the run, whose configuration an agent cannot edit.
func OpenProject(ctx context.Context, dir string) (*Project, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	if checkout, err := os.ReadFile(filepath.Join(repo.GitDir, checkoutFile)); err == nil {
		if repo, err = git.Open(ctx, string(checkout)); err != nil {
			return nil, err
		}
	}
	return &Project{repo: repo}, nil
}

// Close releases the repository.
func (p *Project) Close() { p.repo.Close() }

// Root is the top of the checkout.
func (p *Project) Root() string { return p.repo.Dir }

func (p *Project) runsDir() string { return filepath.Join(p.repo.CommonDir, "aes", "runs") }

func (p *Project) runDir(name string) string { return filepath.Join(p.runsDir(), name) }

// Runs lists the specs that have a run.
func (p *Project) Runs() []string {
	entries, _ := os.ReadDir(p.runsDir()) // no folder, no runs
	names := []string{}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Log returns all that happened in a run.
func (p *Project) Log(name string) ([]journal.Record, error) {
	records, err := journal.Read(p.runDir(name))
	if err == nil && len(records) == 0 {
		err = p.noRun(name)
	}
	return records, err
}

func (p *Project) noRun(name string) error {
	hint := ""
	if runs := p.Runs(); len(runs) > 0 {
		hint = " (runs here: " + strings.Join(runs, ", ") + ")"
	}
	return fmt.Errorf("there is no run of %s%s: start one with `aes run %[1]s`", name, hint)
}

// scratchDir is where a run keeps its "worktrees" or its "reviews". It lies
// outside the repository, since agents and test runners avoid paths under .git
// and other tools would pick up a second copy of the code inside the checkout.
func (p *Project) scratchDir(kind, name string) (string, error) {
	state := cmp.Or(p.StateDir, os.Getenv("XDG_STATE_HOME"))
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("aes needs a place for its worktrees: set HOME or XDG_STATE_HOME: %w", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	project := strings.TrimSuffix(filepath.Base(strings.TrimSuffix(p.repo.CommonDir, string(filepath.Separator)+".git")), ".git")
	return filepath.Join(state, "aes", kind, fmt.Sprintf("%s-%.4x", project, sha256.Sum256([]byte(p.repo.CommonDir))), name), nil
}

// digest identifies a list of texts.
func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil))
}

func short(id string) string { return id[:min(len(id), 8)] }
