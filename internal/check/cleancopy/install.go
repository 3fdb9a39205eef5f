package cleancopy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"aes/internal/check"
	"aes/internal/git"
	"aes/internal/project"
)

// inputs returns a digest of the commands and files that set-up depends on.
func (c *Copy) inputs(plan Plan) string {
	return project.Digest(append(fileStamps(c.Project.Checkout, c.carried()), plan.Digest)...)
}

func (c *Copy) carried() []string {
	if c.Foreign {
		return nil
	}
	return c.Planner.cfg.Carry
}

// install runs set-up from scratch, and returns the result of a required step that failed, or nil.
func (c *Copy) install(ctx context.Context, s Subject, plan Plan) (*check.Result, error) {
	// What was installed stays listed, so that none of it is taken for a build cache.
	if err := c.save(state{Installed: c.state.Installed, Caches: c.state.Caches}); err != nil {
		return nil, err
	}
	if s.FromNothing && s.NewCaches {
		if err := c.renewCaches(); err != nil {
			return nil, err
		}
	}
	if err := c.checkOut(ctx, s, nil, !s.FromNothing); err != nil {
		return nil, err
	}
	pristine := c.pristine
	if len(plan.Setup) == 0 && len(c.carried()) == 0 {
		return nil, c.save(state{Inputs: c.inputs(plan), Tree: s.Tree, Caches: c.state.Caches})
	}
	if err := CopyLocalFiles(c.Project.Checkout, c.Dir(), c.carried()); err != nil {
		return nil, err
	}
	failed, err := c.setUp(ctx, s, plan, 0)
	if err == nil && s.Base != "" && !c.isBase(s) && slices.ContainsFunc(failed, func(r check.Result) bool { return r.Withheld != "" }) {
		failed, err = c.setUpOverBase(ctx, s, plan)
	}
	if err != nil {
		return nil, err
	}
	return c.finishSetUp(ctx, s, plan, failed, pristine)
}

// generate runs again only the steps that generate code, over the packages that are installed.
func (c *Copy) generate(ctx context.Context, s Subject, plan Plan) (*check.Result, error) {
	unfinished := c.state
	unfinished.Inputs = ""
	if err := errors.Join(c.save(unfinished), c.checkOut(ctx, s, c.state.Packages, true)); err != nil {
		return nil, err
	}
	failed, err := c.setUp(ctx, s, plan, plan.Installs)
	if err != nil {
		return nil, err
	}
	return c.finishSetUp(ctx, s, plan, failed, false)
}

// finishSetUp records the files that set-up created, or returns the result of a required step that failed.
func (c *Copy) finishSetUp(ctx context.Context, s Subject, plan Plan, failed []check.Result, pristine bool) (*check.Result, error) {
	n := len(failed)
	if n > 0 && !slices.Contains(s.SetAside, failed[n-1].Name) {
		return &failed[n-1], nil
	}
	installed, err := c.files.Untracked(ctx)
	if err != nil {
		return nil, fmt.Errorf("list what set-up installed: %w", err)
	}
	// Set-up may have rewritten a file of the tree, such as a lock file.
	if err := c.checkOut(ctx, s, installed, true); err != nil {
		return nil, err
	}
	c.pristine = pristine
	return nil, c.save(state{Inputs: c.inputs(plan), Tree: s.Tree, Installed: installed, Packages: c.state.Packages, Failed: failed, Caches: c.state.Caches})
}

// renewCaches gives the copy package caches that no command has written.
func (c *Copy) renewCaches() error {
	all := filepath.Join(c.dir, "caches")
	if err := git.RemoveAll(all); err != nil {
		return fmt.Errorf("remove the clean copy's caches: %w", err)
	}
	renewed := c.state
	renewed.Caches = filepath.Join(all, rand.Text()[:8]) // the sandbox fills each folder from the user's caches once
	return c.save(renewed)
}

// isBase reports whether the subject's set-up runs no code but the base's.
func (c *Copy) isBase(s Subject) bool { return !c.Foreign && s.Tree == s.Base }

// setUp runs the steps of set-up from the given one until a required step fails, and returns the results
// of those that failed.
func (c *Copy) setUp(ctx context.Context, s Subject, plan Plan, from int) (failed []check.Result, err error) {
	for i := from; i < len(plan.Setup); i++ {
		step := plan.Setup[i]
		if i > from && i == plan.Installs {
			if c.state.Packages, err = c.files.Untracked(ctx); err != nil {
				return nil, fmt.Errorf("list what set-up installed: %w", err)
			}
		}
		runner := c.runner(plan)                            // an earlier step may have made a virtual environment
		runner.Access.Registries = c.isBase(s) && from == 0 // or checks have run beside the packages
		result, err := runner.Run(ctx, step, nil)
		if err != nil {
			return nil, err
		}
		if result.Passed() {
			continue
		}
		failed = append(failed, result)
		if !slices.Contains(s.SetAside, step.Name) {
			break
		}
	}
	return failed, nil
}

// setUpOverBase is for a set-up that needs a registry's login, which no changed tree may have.
// The base's set-up fetches the packages with it, and the subject's then finds them installed.
func (c *Copy) setUpOverBase(ctx context.Context, s Subject, plan Plan) ([]check.Result, error) {
	base := s
	base.Tree = s.Base
	basePlan, err := c.Planner.Plan(base.Tree)
	if err != nil {
		return nil, err
	}
	// Nothing that the changed tree's set-up left may run beside a login.
	if err := errors.Join(c.renewCaches(), c.checkOut(ctx, base, nil, false)); err != nil {
		return nil, err
	}
	if err := CopyLocalFiles(c.Project.Checkout, c.Dir(), c.carried()); err != nil {
		return nil, err
	}
	if _, err := c.setUp(ctx, base, basePlan, 0); err != nil {
		return nil, err
	}
	installed, err := c.files.Untracked(ctx)
	if err != nil {
		return nil, fmt.Errorf("list what set-up installed: %w", err)
	}
	if err := c.checkOut(ctx, s, installed, true); err != nil {
		return nil, err
	}
	return c.setUp(ctx, s, plan, 0)
}
