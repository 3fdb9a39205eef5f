// Package verify runs a project's set-up and checks for a run: on the base, on each unit's
// work in the clean copy, and in the authors' worktrees. It returns verdicts, and records nothing.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/check/probe"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/run/event"
	"aes/internal/run/installed"
	"aes/internal/run/specs"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/run/worktree"
)

// Runner runs one run's commands. Close it after use.
type Runner struct {
	unit.Finder
	Specs     *specs.Reader
	Worktree  *worktree.Worktree
	Framework installed.Framework
	Planner   *cleancopy.Planner
	Tell      status.Tell
	// Watch sees each command start, and each line that it prints.
	Watch check.Watch
	// AfterUnconfined is called after commands ran with no sandbox, when they could have changed git's settings.
	AfterUnconfined func(context.Context) error
	// Session numbers this session's logs apart from those of earlier ones.
	Session int

	copy        *cleancopy.Copy
	environment *cleancopy.Environment
	hooks       *git.Hooks
	logs        atomic.Int64
}

// Close releases the clean copy.
func (r *Runner) Close() {
	if r.copy != nil {
		r.copy.Close()
	}
}

// InCopy has do run commands on a tree in the clean copy. The worktree must exist.
func (r *Runner) InCopy(ctx context.Context, tree string, do func(*cleancopy.Copy, cleancopy.Subject) error) error {
	subject, err := r.subjectFor(tree)
	if err != nil {
		return err
	}
	if r.copy == nil {
		r.copy, err = cleancopy.Open(ctx, r.copyOptions())
	}
	if err != nil {
		return err
	}
	if err := do(r.copy, subject); err != nil || r.Sandbox.Confines() || !r.Worktree.Exists() {
		return err
	}
	return r.AfterUnconfined(ctx)
}

func (r *Runner) copyOptions() cleancopy.Options {
	return cleancopy.Options{
		Project: r.Project,
		Name:    r.Name,
		GitDir:  r.History.Worktree.GitDir,
		Planner: r.Planner,
		Sandbox: r.Sandbox,
		Log:     r.logFile,
		Watch:   r.Watch,
	}
}

// Probes returns how an agent's probes are run on a tree. The caller closes their runner.
func (r *Runner) Probes(tree string) (review.Probes, error) {
	subject, err := r.subjectFor(tree)
	refusal := probe.Refusal(r.Config.Review.Probes, r.Sandbox.Confines(), false)
	return review.Probes{Runner: probe.NewRunner(r.copyOptions()), Subject: subject, Refusal: refusal}, err
}

// Hooks returns the user's git hooks, as they were when first asked for.
func (r *Runner) Hooks(ctx context.Context) (git.Hooks, error) {
	if r.hooks == nil {
		hooks, err := r.Repo.Hooks(ctx)
		if err != nil {
			return hooks, err
		}
		r.hooks = &hooks
	}
	return *r.hooks, nil
}

func (r *Runner) logFile(name string) string {
	return r.Dir.File("checks", fmt.Sprintf("%04d-%.6s-%d.log", r.Session, project.Digest(name), r.logs.Add(1)))
}

// subjectFor describes a tree of the run's to the clean copy.
func (r *Runner) subjectFor(tree string) (cleancopy.Subject, error) {
	subject := cleancopy.Subject{Tree: tree, Base: tree, Parent: r.History.Head, Branch: r.Branch}
	for _, step := range r.History.SetAside {
		subject.SetAside = append(subject.SetAside, step.Name)
	}
	fork, err := r.Repo.TreeAt(r.History.BaseCommit)
	if err != nil {
		return subject, err
	}
	changed, err := r.differsInCode(fork.ID, tree)
	if changed {
		subject.Base = fork.ID
	}
	return subject, err
}

// differsInCode reports whether two trees differ in more than the spec and aes's memory.
func (r *Runner) differsInCode(from, to string) (bool, error) {
	docs, err := r.Specs.Committed()
	if err != nil {
		return false, err
	}
	changed, err := r.Repo.ChangedPaths(from, to)
	return slices.ContainsFunc(changed, func(name string) bool { return !docs.IsSpecOrMemory(name) }), err
}

// Checks returns the checks for a tree. A detected check that has run tests stays
// while its folder does, so that deleting a manifest does not switch it off.
func (r *Runner) Checks(tree string) ([]config.Check, error) {
	plan, err := r.Planner.Plan(tree)
	if err != nil || r.Config.Checks != nil {
		return slices.Clone(plan.Checks), err
	}
	checks := check.AsOnBase(plan.Checks, r.History.SetAside, r.History.HeadChecks)
	for _, old := range r.History.PassedChecks {
		ranTests := old.Tests != nil || strings.Contains(old.Name, "test")
		replaced := slices.ContainsFunc(slices.Concat(checks, plan.Checks), func(c config.Check) bool {
			number, isPart := strings.CutPrefix(old.Name, c.Name+"-")
			return c.Name == old.Name || isPart && c.Dir == old.Dir && strings.Trim(number, "0123456789-new") == ""
		})
		_, folderErr := r.Repo.Tree(tree).Find(old.Dir)
		if ranTests && !replaced && !old.SetAside && (old.Dir == "" || folderErr == nil) {
			checks = append(checks, config.Check{
				Name:         old.Name,
				Run:          old.Command,
				Dir:          old.Dir,
				Timeout:      r.Config.Limits.CheckTimeout,
				Detected:     true,
				Tests:        true,
				KnownFailing: old.Known,
			})
		}
	}
	return checks, nil
}

// checksFor returns the checks, marked by whether a unit's work touches their paths. The branch's work is all since its base.
func (r *Runner) checksFor(u *unit.Unit, tree string) ([]config.Check, error) {
	since := r.History.Head
	if u.Kind == unit.Branch {
		since = r.History.BaseCommit
	}
	before, err := r.Repo.TreeAt(since)
	if err != nil {
		return nil, err
	}
	checks, err := r.Checks(tree)
	if err != nil {
		return nil, err
	}
	if u.IsPushedNext() && r.Config.Checks == nil { // one project may use another in ways that detection cannot see
		return checks, nil
	}
	return check.Scope(r.Repo, checks, before.ID, tree)
}

// Current returns the checks' verdict on a unit, or nil if there is none that will do. One will not
// if it skipped a check that this unit needs, or passed in a kept copy where this unit needs one made from nothing.
func (r *Runner) Current(u *unit.Unit) (*event.Verified, error) {
	verdict := r.History.CheckVerdicts[r.CheckDigestOf(u, u.Tree)]
	if verdict == nil || u.IsPushedNext() && !verdict.FromNothing && len(verdict.Checks) > 0 && len(verdict.Findings) == 0 {
		return nil, nil
	}
	if !slices.ContainsFunc(verdict.Checks, func(result check.Result) bool { return result.Skipped }) {
		return verdict, nil
	}
	checks, err := r.checksFor(u, u.Tree)
	for _, result := range verdict.Checks {
		if result.Skipped && slices.ContainsFunc(checks, func(c config.Check) bool { return c.Name == result.Name && !c.Skip }) {
			return nil, err
		}
	}
	return verdict, err
}

// RunOne runs one check on a tree in the clean copy, with no second try. Those of
// all the checks that come before it and build what it may need run first.
func (r *Runner) RunOne(ctx context.Context, tree string, one config.Check, all []config.Check, before check.BaseResult) (check.Result, error) {
	var builds []config.Check
	for _, earlier := range all {
		if earlier.Name == one.Name {
			break
		}
		if check.Builds(earlier) {
			builds = append(builds, earlier)
		}
	}
	var result check.Result
	err := r.InCopy(ctx, tree, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		result, err = clean.Run(ctx, s, one, before, builds...)
		return err
	})
	return result, err
}

// Command runs a stage's command in the clean copy, so that nothing it does to the files is kept, and completes its verdict.
func (r *Runner) Command(ctx context.Context, stage workflow.Stage, verdict event.CommandRan) (event.CommandRan, error) {
	checks, err := r.Checks(verdict.Tree)
	if err != nil {
		return verdict, err
	}
	command := config.Check{Name: stage.Name, Run: stage.Run, Timeout: cmp.Or(stage.Timeout, r.Config.Limits.CheckTimeout)}
	result, err := r.RunOne(ctx, verdict.Tree, command, checks, nil)
	verdict.Checks, verdict.Findings = summarize(cleancopy.Outcome{Results: []check.Result{result}})
	return verdict, err
}

// FailureWith runs the checks that cover some files, with those laid over a tree. It returns the one that fails, or nil.
func (r *Runner) FailureWith(ctx context.Context, tree string, files map[string][]byte) (*check.Result, error) {
	checks, err := r.Checks(tree)
	if err != nil || len(checks) == 0 {
		return nil, err
	}
	var outcome cleancopy.Outcome
	err = r.InCopy(ctx, tree, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		s.Files = files
		outcome, err = clean.Check(ctx, s, check.ScopeTo(checks, slices.Collect(maps.Keys(files))), check.From(r.History.HeadChecks))
		return err
	})
	return outcome.Failure(), err
}

// summarize returns the results as a verdict stores them, and a finding if one failed.
func summarize(outcome cleancopy.Outcome) ([]check.Result, []finding.Finding) {
	results := slices.Clone(outcome.Results)
	for i := range results {
		results[i].Output = "" // the finding and the log have it
	}
	if outcome.Failure() == nil {
		return results, nil
	}
	return results, []finding.Finding{outcome.Failure().Finding()}
}
