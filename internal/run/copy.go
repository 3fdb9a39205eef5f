package run

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	verify "aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
)

// cleanCopy returns the copy in which the run's checks and hooks run. The worktree must exist.
func (r *Run) cleanCopy(ctx context.Context) (*cleancopy.Copy, error) {
	if r.copy != nil {
		return r.copy, nil
	}
	opened, err := cleancopy.Open(ctx, r.copyOptions())
	r.copy = opened
	return opened, err
}

func (r *Run) copyOptions() cleancopy.Options {
	return cleancopy.Options{
		Project: r.project, Name: r.name, GitDir: r.past.Worktree.GitDir, Planner: r.planner(), Sandbox: r.sandbox,
		Log: r.checkLog, Watch: verify.Watch{Start: r.recordCommand, Line: r.opts.Output},
	}
}

func (r *Run) planner() *cleancopy.Planner {
	if r.plans == nil {
		r.plans = cleancopy.NewPlanner(r.repo, r.cfg)
	}
	return r.plans
}

func (r *Run) checkLog(check string) string {
	return filepath.Join(r.dir, "checks", fmt.Sprintf("%04d-%.6s-%d.log", r.firstRecord, digest(check), r.checkRuns.Add(1)))
}

// recordCommand says which command is about to run.
func (r *Run) recordCommand(command config.Check) error {
	return r.record(journal.Record{Type: journal.Running, Unit: r.unitInHand, Title: command.Name, Text: command.Line()})
}

// subjectFor describes a tree of the run's to the clean copy.
func (r *Run) subjectFor(tree string) (cleancopy.Subject, error) {
	s := cleancopy.Subject{Tree: tree, Parent: r.past.Head, Branch: r.branch()}
	for _, step := range r.past.SetAside {
		s.SetAside = append(s.SetAside, step.Name)
	}
	base, err := r.repo.Commit(r.past.BaseCommit)
	if err != nil {
		return s, err
	}
	changed, err := r.differsInCode(base.Tree, tree)
	if s.Base = tree; changed {
		s.Base = base.Tree
	}
	return s, err
}

// differsInCode reports whether two trees differ in more than the spec's documents and aes's memory.
func (r *Run) differsInCode(from, to string) (bool, error) {
	if _, err := r.committedSpec(); err != nil {
		return false, err
	}
	changes, err := r.repo.Changes(from, to)
	return slices.ContainsFunc(changes, func(c git.Change) bool { return !r.bookkeeping(c.Path) }), err
}

// checks returns the checks for a tree. A detected check that has run tests
// stays while its folder does, so that deleting a manifest does not switch it off.
func (r *Run) checks(tree string) ([]config.Check, error) {
	plan, err := r.planner().Plan(tree)
	if err != nil || r.cfg.Checks != nil {
		return slices.Clone(plan.Checks), err
	}
	checks := verify.AsOnBase(plan.Checks, r.past.SetAside, r.past.HeadChecks)
	for _, old := range r.past.Checks {
		tested := old.Tests != nil || strings.Contains(old.Name, "test")
		replaced := slices.ContainsFunc(slices.Concat(checks, plan.Checks), func(c config.Check) bool {
			number, isPart := strings.CutPrefix(old.Name, c.Name+"-")
			return c.Name == old.Name || isPart && c.Dir == old.Dir && strings.Trim(number, "0123456789-new") == ""
		})
		_, gone := r.repo.Tree(tree).Find(old.Dir)
		if tested && !replaced && !old.SetAside && (old.Dir == "" || gone == nil) {
			checks = append(checks, config.Check{
				Name: old.Name, Run: old.Command, Dir: old.Dir, Timeout: r.cfg.Limits.CheckTimeout, Detected: true, Tests: true, KnownFailing: old.Known,
			})
		}
	}
	return checks, nil
}

// reachesCode reports whether this session may get as far as the tasks.
func (r *Run) reachesCode() bool { return r.tasksAt() <= r.until }

// tasksAt returns the position of the stage that builds the tasks.
func (r *Run) tasksAt() int {
	return slices.IndexFunc(r.flow, func(stage workflow.Stage) bool { return stage.Kind == workflow.Implement })
}

// makersRunner returns a runner for a folder that makers work in, where the tree was last checked out.
func (r *Run) makersRunner(dir, tree string) (verify.Runner, error) {
	plan, err := r.planner().Plan(tree)
	if err != nil {
		return verify.Runner{}, err
	}
	if r.environment == nil {
		r.environment = cleancopy.NewEnvironment(r.project.Checkout)
	}
	runner := verify.Runner{Sandbox: r.sandbox, Log: r.checkLog}
	runner.Access.Workspace, runner.Access.Readable = dir, plan.Toolchains()
	runner.Env, runner.Unset = r.environment.For(dir, plan.Path)
	return runner, nil
}

// removeCopy deletes the run's clean copy.
func (r *Run) removeCopy() error {
	dir, err := cleancopy.Folder(r.project, r.name)
	if _, missing := os.Stat(dir); err != nil || missing != nil {
		return err
	}
	return git.RemoveAll(dir)
}
