package run

import (
	"context"
	"errors"
	"slices"
	"strings"

	verify "aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/run/journal"
)

// setupDigest identifies what set-up in a worktree that holds a tree rests on.
func (r *Run) setupDigest(tree string) (string, error) {
	if !r.reachesCode() {
		return digest(append([]string{"documents only"}, r.cfg.Carry...)...), nil
	}
	plan, err := r.planner().Plan(tree)
	return plan.Digest, err
}

// setup makes the worktree able to build, for the makers. What it copies in or
// generates stays out of every commit.
func (r *Run) setup(ctx context.Context) error {
	if r.past.Open[journal.SetupStart] == nil {
		tree, err := r.snapshot(ctx)
		if err != nil {
			return err
		}
		if err := r.record(journal.Record{Type: journal.SetupStart, Tree: tree}); err != nil {
			return err
		}
	} else if err := r.work.Repair(); err != nil {
		return err
	}
	before := r.repo.Tree(r.past.Open[journal.SetupStart].Tree)
	setup, err := r.setupDigest(before.ID)
	if err != nil {
		return err
	}
	r.sides = nil // they are set up anew when they are next needed
	ignored := r.past.Ignored
	makers, err := r.work.Ignored(ctx)
	if err != nil {
		return err
	}
	installed, err := r.install(ctx, r.work, before.ID)
	if err != nil {
		return err
	}
	var output []string
	if installed {
		// By name, or the folder that they share with the spec might be left out whole.
		ignored = slices.Concat(ignored, r.lent())
		if err := r.reopenWorktree(ctx, ignored); err != nil {
			return err
		}
		left, err := r.work.Untracked(ctx)
		if err != nil {
			return err
		}
		ignored = append(slices.DeleteFunc(left, func(name string) bool {
			_, err := before.Find(strings.TrimSuffix(name, "/"))
			return err == nil
		}), ignored...)
		if err := r.reopenWorktree(ctx, ignored); err != nil {
			return err
		}
		if err := r.restore(ctx, before.ID, "the setup command"); err != nil {
			return err
		}
		if output, err = r.work.Ignored(ctx); err != nil {
			return err
		}
		output = slices.DeleteFunc(output, func(name string) bool { return slices.Contains(makers, name) })
	}
	if r.past.Setup == "" {
		if err := errors.Join(r.recordSettings(ctx), r.forewarn(ctx, before.ID)); err != nil {
			return err
		}
	}
	return r.record(journal.Record{Type: journal.Setup, Digest: setup, Paths: ignored, Installed: output})
}

// forewarn says, while the user may still be watching, what will be missing later.
func (r *Run) forewarn(ctx context.Context, tree string) error {
	plan, err := r.planner().Plan(tree)
	if err != nil {
		return err
	}
	if len(plan.Checks) == 0 && (r.cfg.Checks != nil || !plan.HasTests) {
		if err := r.note("no checks are configured or detected: until a task adds some, the work is not verified"); err != nil {
			return err
		}
	}
	if remote, _ := r.remote(ctx, r.past.Branch.Base); remote != "" {
		if _, err := r.forge(ctx, remote); errors.Is(err, forge.ErrNoToken) {
			return r.note("the run will stop short of the pull request: %v", err)
		}
	}
	return nil
}

// install carries files into a makers' worktree that holds a tree, and runs set-up there. It reports whether it did either.
//
// A failure stops the run only where the user's own command fails on the base. Any other is
// met again in the clean copy, which decides whose fault it is.
func (r *Run) install(ctx context.Context, work *git.Worktree, tree string) (bool, error) {
	r.tree = ""
	globs := slices.Concat(r.cfg.Carry, r.lentGlobs())
	if err := cleancopy.Carry(r.project.Checkout, work.Dir, globs); err != nil {
		return false, err
	}
	plan, err := r.planner().Plan(tree)
	if err != nil || len(plan.Setup) == 0 || !r.reachesCode() {
		return len(globs) > 0, err
	}
	subject, err := r.subjectFor(tree)
	if err != nil {
		return false, err
	}
	// Where an agent has worked, ignored files are its own even if the tree is the base's.
	untouched := subject.Base == tree && (len(r.past.MakerCalls) == 0 || work != r.work)
	return true, work.WithStandIn(ctx, func(standIn string) error {
		for _, step := range plan.Setup {
			result, err := r.runSetupStep(ctx, work.Dir, tree, step, standIn, untouched)
			if err != nil {
				return err
			}
			if !result.Passed() && !step.Detected && subject.Base == tree {
				return &Stop{
					State: Blocked, Reason: "the setup command failed", Findings: []finding.Finding{result.Finding()},
					Next: "correct setup in .aes/config.yaml, then: aes run " + r.name,
				}
			}
		}
		return nil
	})
}

func (r *Run) runSetupStep(ctx context.Context, dir, tree string, step config.Check, gitDir string, withLogins bool) (verify.Result, error) {
	runner, err := r.makersRunner(dir, tree)
	if err != nil {
		return verify.Result{}, err
	}
	runner.Access.Scratch, runner.Access.Registries = gitDir, withLogins
	runner.Watch = verify.Watch{Start: r.recordCommand, Line: r.opts.Output}
	return runner.Run(ctx, step, nil)
}

// installSide sets up a new side worktree.
func (r *Run) installSide(ctx context.Context, at journal.Location) error {
	work, err := r.repo.OpenWorktree(ctx, at.Dir, at.GitDir, "", nil)
	if err != nil {
		return err
	}
	defer work.Close()
	_, err = r.install(ctx, work, r.committed.tree.ID)
	return err
}
