package verify

import (
	"context"
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/event"
	"aes/internal/run/status"
)

// SetupDigest identifies the inputs of set-up in a worktree that holds a tree.
func (r *Runner) SetupDigest(tree string) (string, error) {
	if !r.ReachesCode() {
		return project.Digest(append([]string{"documents only"}, r.Config.Carry...)...), nil
	}
	plan, err := r.Planner.Plan(tree)
	return plan.Digest, err
}

// SetUpWorktree makes the worktree, which holds a tree, able to build. What set-up copies in or generates stays out of every commit.
func (r *Runner) SetUpWorktree(ctx context.Context, tree git.Tree) (event.SetupFinished, error) {
	done := event.SetupFinished{Excluded: r.History.Excluded}
	plan, err := r.Planner.Plan(tree.ID)
	if err == nil && (r.hasSteps(plan) || len(r.carriedGlobs()) > 0) {
		err = r.installAndExclude(ctx, tree, &done)
	}
	if err != nil {
		return done, err
	}
	done.Digest, err = r.SetupDigest(tree.ID)
	return done, err
}

// hasSteps reports whether this session runs any step of a plan's set-up.
func (r *Runner) hasSteps(plan cleancopy.Plan) bool { return len(plan.Setup) > 0 && r.ReachesCode() }

// carriedGlobs names the checkout's files that are copied into a worktree.
func (r *Runner) carriedGlobs() []string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	globs := slices.Clone(r.Config.Carry)
	for _, name := range r.Framework.UntrackedFiles() {
		globs = append(globs, escape.Replace(name))
	}
	return globs
}

func (r *Runner) installAndExclude(ctx context.Context, tree git.Tree, done *event.SetupFinished) error {
	var ignoredBefore []string
	err := r.Worktree.Edit(ctx, func(work *git.Worktree) (err error) {
		ignoredBefore, err = work.Ignored(ctx)
		if err != nil {
			return err
		}
		// Where an agent has worked, ignored files are its own even if the tree is the base's.
		return r.Install(ctx, work, tree.ID, len(r.History.AuthorCalls) == 0)
	})
	if err != nil {
		return err
	}
	return r.excludeOutput(ctx, tree, ignoredBefore, done)
}

// excludeOutput keeps what set-up left out of the snapshots, undoes its edits of the tree, and lists both in done.
func (r *Runner) excludeOutput(ctx context.Context, tree git.Tree, ignoredBefore []string, done *event.SetupFinished) error {
	// The framework's files go by name, or the folder that they share with the spec might be left out whole.
	done.Excluded = slices.Concat(done.Excluded, r.Framework.UntrackedFiles())
	if err := r.Worktree.Exclude(ctx, done.Excluded); err != nil {
		return err
	}
	work, err := r.Worktree.Git(ctx)
	if err != nil {
		return err
	}
	untracked, err := work.Untracked(ctx)
	if err != nil {
		return err
	}
	generated := slices.DeleteFunc(untracked, func(name string) bool {
		_, err := tree.Find(strings.TrimSuffix(name, "/"))
		return err == nil
	})
	done.Excluded = slices.Concat(generated, done.Excluded)
	if err := r.Worktree.Exclude(ctx, done.Excluded); err != nil {
		return err
	}
	if err := r.Worktree.UndoChangesBy(ctx, "the setup command", tree.ID); err != nil {
		return err
	}
	work, err = r.Worktree.Git(ctx)
	if err != nil {
		return err
	}
	ignored, err := work.Ignored(ctx)
	done.Installed = slices.DeleteFunc(ignored, func(name string) bool { return slices.Contains(ignoredBefore, name) })
	return err
}

// Install carries files into an author's worktree that holds a tree, and runs set-up there.
// Set-up gets the user's registry logins only on the base's code, where no agent has worked.
//
// A failure stops the run only where the user's own command fails on the base. Any other is
// met again in the clean copy, which decides whose fault it is.
func (r *Runner) Install(ctx context.Context, work *git.Worktree, tree string, noAgentYet bool) error {
	if err := cleancopy.CopyLocalFiles(r.Project.Checkout, work.Dir, r.carriedGlobs()); err != nil {
		return err
	}
	plan, err := r.Planner.Plan(tree)
	if err != nil || !r.hasSteps(plan) {
		return err
	}
	subject, err := r.subjectFor(tree)
	if err != nil {
		return err
	}
	onBase := subject.Base == tree
	return work.WithStandIn(ctx, func(gitDir string) error {
		for _, step := range plan.Setup {
			runner, err := r.ForAuthor(work.Dir, tree) // anew, since a step may install what the next one finds on its PATH
			if err != nil {
				return err
			}
			runner.Access.Scratch = gitDir
			runner.Access.Registries = onBase && noAgentYet
			runner.Watch = r.Watch
			result, err := runner.Run(ctx, step, nil)
			if err != nil {
				return err
			}
			if !result.Passed() && !step.Detected && onBase {
				return &status.Stop{
					State:    status.Blocked,
					Reason:   "the setup command failed",
					Next:     "correct setup in .aes/config.yaml, then: " + r.Hints.Run(),
					Findings: []finding.Finding{result.Finding()},
				}
			}
		}
		return nil
	})
}

// ForAuthor returns a runner for a folder that authors work in, where a tree was last checked out.
func (r *Runner) ForAuthor(dir, tree string) (check.Runner, error) {
	plan, err := r.Planner.Plan(tree)
	if err != nil {
		return check.Runner{}, err
	}
	if r.environment == nil {
		r.environment = cleancopy.NewEnvironment(r.Project.Checkout)
	}
	runner := check.Runner{Sandbox: r.Sandbox, Log: r.logFile}
	runner.Access.Workspace = dir
	runner.Access.Readable = plan.Toolchains()
	runner.Env, runner.Unset = r.environment.For(dir, plan.Path)
	return runner, nil
}

// WarnIfUnchecked tells the user, who may still be watching, if a tree has no checks.
func (r *Runner) WarnIfUnchecked(tree string) error {
	plan, err := r.Planner.Plan(tree)
	if err == nil && len(plan.Checks) == 0 && (r.Config.Checks != nil || !plan.HasTests) {
		r.Tell("no checks are configured or detected: until a task adds some, the work is not verified")
	}
	return err
}
