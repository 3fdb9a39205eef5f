package run

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/journal"
	"aes/internal/review"
	"aes/internal/verify"
	"aes/internal/workflow"
)

// checks returns the checks for the worktree as it is. A detected check that
// has passed once stays, so that deleting a manifest does not switch it off.
func (r *Run) checks() []config.Check {
	dir := r.repo.Dir // for a preview
	if r.work != nil {
		dir = r.work.Dir
	}
	checks := verify.Checks(r.cfg, dir)
	if r.cfg.Checks != nil {
		return checks
	}
	for _, old := range r.past.Checks {
		if !slices.ContainsFunc(checks, func(c config.Check) bool { return c.Name == old.Name }) {
			checks = append(checks, config.Check{Name: old.Name, Run: old.Command, Timeout: r.cfg.Limits.CheckTimeout, Detected: true})
		}
	}
	return checks
}

// baseline proves that the checks pass before the first task, so that no maker
// is blamed for an old failure.
func (r *Run) baseline(ctx context.Context) error {
	if merged, err := r.mergeBase(ctx); merged || err != nil {
		return err
	}
	tree, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	verdict := journal.Record{Type: journal.Verified, Phase: r.verifyPhase(), Unit: baseUnit, Tree: tree, Digest: r.checkDigest(baseUnit, tree)}
	if bare, err := isBare(r.repo.Tree(tree)); err != nil {
		return err
	} else if bare {
		verdict.Digest, verdict.Text = "", "there is no code yet"
		return r.record(verdict)
	}
	if err := r.runChecks(ctx, &verdict); err != nil {
		return err
	}
	if r.tree != tree {
		if err := r.restore(ctx, tree, "a check"); err != nil {
			return err
		}
	}
	return r.record(verdict)
}

// isBare reports whether a tree holds only what a repository has before its first code.
func isBare(tree git.Tree) (bool, error) {
	files, err := tree.Files()
	return !slices.ContainsFunc(files, func(f git.Entry) bool {
		name := strings.ToLower(f.Path)
		return name[0] != '.' && !strings.HasPrefix(name, "licen") && !strings.HasPrefix(name, "readme") &&
			(path.Ext(name) != ".md" || strings.Contains(name, "/"))
	}), err
}

// verify checks a unit's tree: a document by its form, code by the project's checks.
func (r *Run) verify(ctx context.Context, u *Unit) error {
	verdict := journal.Record{Type: journal.Verified, Phase: u.Maker.Name, Unit: u.Key, Tree: u.Tree}
	var unrelated *Stop
	var err error
	switch u.Kind {
	case documentUnit:
		verdict.Text = "well formed"
		if verdict.Findings, err = r.checkDocument(u); err == nil && len(verdict.Findings) == 0 {
			verdict.Findings, err = r.strictFindings(ctx, u)
		}
	default:
		verdict.Phase = r.verifyPhase()
		if verdict.Findings = r.unresolved(u); len(verdict.Findings) > 0 {
			break
		}
		defer r.readAhead(ctx, u)()
		if err = r.checkCode(ctx, &verdict); err == nil {
			unrelated, err = r.blame(ctx, &verdict)
		}
	}
	if err != nil {
		return err
	}
	verdict.Digest = r.checkDigest(u.checkScope(), verdict.Tree)
	if err := r.record(verdict); err != nil || unrelated == nil {
		return err
	}
	return unrelated
}

// readAhead prepares, while the checks run, what the policy and the review will
// read. They meet any failure again. The function that it returns waits for it.
func (r *Run) readAhead(ctx context.Context, u *Unit) func() {
	var reading sync.WaitGroup
	engine, err := r.engine(u.Key)
	reading.Go(func() {
		_, _ = r.repo.Diff(ctx, u.Base, u.Tree)
		if err == nil && engine.Index() != nil {
			engine.Index().Ready(ctx, u.Tree, func(name string) bool { return review.Hidden(r.cfg.Review.Hide, name) })
		}
	})
	return reading.Wait
}

func (r *Run) verifyPhase() string {
	implement, _ := r.flow.Next(0, workflow.Implement)
	phase, _ := implement.Step(workflow.Verify)
	return phase.Name
}

// checkCode runs the checks until they leave the files as they found them. A
// formatter's edits are kept, and the result counts only for the edited tree.
func (r *Run) checkCode(ctx context.Context, verdict *journal.Record) error {
	if dirty, err := r.work.DirtySubmodules(ctx); err != nil || len(dirty) > 0 {
		verdict.Findings = []finding.Finding{finding.Fault("aes", "files were edited inside the submodule "+some(dirty)+", and this commit cannot hold them", "")}
		return err
	}
	for range 2 {
		if err := r.runChecks(ctx, verdict); err != nil {
			return err
		}
		if r.tree == verdict.Tree {
			return nil
		}
		changes, err := r.repo.Changes(verdict.Tree, r.tree)
		if err != nil {
			return err
		}
		if verdict.Tree = r.tree; len(verdict.Findings) > 0 {
			return nil
		}
		verdict.Findings = []finding.Finding{finding.Fault("checks", "the checks change "+changes[0].Path+" each time they run", "")}
	}
	return nil
}

// runChecks runs the checks in order, up to the first that fails, and clears
// away the files that they leave.
func (r *Run) runChecks(ctx context.Context, verdict *journal.Record) (err error) {
	verdict.Checks, verdict.Findings = nil, nil
	checks, err := r.checksFor(verdict.Unit, verdict.Tree)
	if err != nil || len(checks) == 0 {
		return err
	}
	if err := r.record(journal.Record{Type: journal.CheckStart, Phase: verdict.Phase, Unit: verdict.Unit, Tree: verdict.Tree}); err != nil {
		return err
	}
	defer func() {
		if cleanErr := r.closeChecks(context.WithoutCancel(ctx)); err == nil {
			err = cleanErr
		}
	}()
	switch {
	case verdict.Unit == baseUnit:
		verdict.Checks, err = r.runner().Baseline(ctx, checks)
	case !r.past.Drifted:
		verdict.Checks, err = r.runner().Suite(ctx, checks, r.past.HeadChecks)
	default:
		verdict.Checks, err = r.runner().SuiteAgainst(ctx, checks, func(check config.Check) (verify.Result, error) {
			return r.knownFailures(ctx, check)
		})
	}
	for i, result := range verdict.Checks {
		if !result.Passed() {
			verdict.Findings = []finding.Finding{result.Finding()}
		}
		verdict.Checks[i].Output = "" // the finding and the log have it
	}
	return err
}

// knownFailures returns the result that a known-failing check is compared with:
// the last commit's, and the failures that a merged base has brought since.
func (r *Run) knownFailures(ctx context.Context, check config.Check) (old verify.Result, err error) {
	if i := slices.IndexFunc(r.past.HeadChecks, func(c verify.Result) bool { return c.Name == check.Name }); i >= 0 {
		old = r.past.HeadChecks[i]
	}
	base, err := r.repo.Commit(r.past.BaseCommit)
	if err != nil {
		return old, err
	}
	engine, err := r.engine(r.past.Unit)
	if err != nil {
		return old, err
	}
	merged, err := engine.Baseline(ctx, base.Tree, check, func(name string) string { return r.runner().Log(name + " on the base") })
	if err != nil || len(merged.Failures) == 0 {
		return old, err
	}
	for signature, count := range old.Failures {
		merged.Failures[signature] = max(merged.Failures[signature], count)
	}
	return merged, nil
}

// closeChecks removes what the checks created, and undoes what they did to the
// branch, the spec and aes's files. After a trial it restores every file.
func (r *Run) closeChecks(ctx context.Context) error {
	start := r.past.Open[journal.CheckStart]
	before, trial := start.Tree, start.Text != ""
	guard := r.guardSettings(ctx)
	if _, err := r.reclaim(ctx); err != nil {
		return err
	}
	docs, err := r.committedSpec()
	if err != nil {
		return err
	}
	now, err := r.snapshot(ctx)
	if err := errors.Join(err, guard()); err != nil {
		return err
	}
	if now != before {
		if _, err := r.keep(ctx, now); err != nil {
			return err
		}
		if _, err := r.putBack(ctx, before, now, func(c git.Change) bool { return trial || c.Old.ID == "" || docs.protects(c) }); err != nil {
			return err
		}
		if _, err := r.snapshot(ctx); err != nil {
			return err
		}
	}
	return r.record(journal.Record{Type: journal.CheckEnd})
}

func (r *Run) runner() verify.Runner {
	first := r.past.Records
	return verify.Runner{Dir: r.work.Dir, Sandbox: r.sandbox, Log: func(check string) string {
		return filepath.Join(r.dir, "checks", fmt.Sprintf("%04d-%.6s-%d.log", first, digest(check), r.checkRuns.Add(1)))
	}}
}
