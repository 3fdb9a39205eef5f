package cleancopy

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/project/detect"
)

// Plan says how one tree is set up and checked.
type Plan struct {
	detect.Plan
	Tree string
	// Digest changes when the set-up's commands do, or a file that they read.
	Digest string
}

// Toolchains returns the installations outside the tree whose programs the plan puts on PATH.
func (p Plan) Toolchains() []string {
	var dirs []string
	for _, dir := range p.Path {
		if !filepath.IsAbs(dir) {
			continue
		}
		if filepath.Base(dir) == "bin" {
			dir = filepath.Dir(dir)
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

// Planner works out the plan of each tree, and remembers the last few. It is safe for concurrent use.
type Planner struct {
	repo *git.Repo
	cfg  *config.Config

	mu     sync.Mutex
	recent []Plan
}

// NewPlanner returns a planner that follows a configuration, and detects what that leaves out.
func NewPlanner(repo *git.Repo, cfg *config.Config) *Planner { return &Planner{repo: repo, cfg: cfg} }

// Plan returns the plan for a tree.
func (p *Planner) Plan(tree string) (Plan, error) {
	const remembered = 4
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.recent, func(plan Plan) bool { return plan.Tree == tree })
	if i >= 0 {
		return p.recent[i], nil
	}
	files, err := p.repo.Tree(tree).List()
	if err != nil {
		return Plan{}, fmt.Errorf("find the project's set-up and checks: %w", err)
	}
	plan := Plan{Plan: detect.Find(files, p.cfg), Tree: tree}
	parts := slices.Clone(p.cfg.Carry)
	for _, step := range plan.Setup {
		parts = append(parts, step.Line())
	}
	if len(plan.Setup) > 0 {
		for _, name := range plan.Inputs {
			entry, _ := files.Find(name) // one that is gone has no id
			parts = append(parts, name, entry.ID)
		}
	}
	plan.Digest = project.Digest(parts...)
	p.recent = append(p.recent[max(0, len(p.recent)-remembered+1):], plan)
	return plan, nil
}
