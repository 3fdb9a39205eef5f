package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	verify "aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/review/blind"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
)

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
		if err = r.checkCode(ctx, u, &verdict); err == nil {
			unrelated, err = r.blame(ctx, &verdict)
		}
	}
	if errors.Is(err, errBaseProvedAgain) {
		return nil // the work is checked again, against that
	} else if err != nil {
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
	code := r.codeIndex()
	reading.Go(func() {
		_, _ = r.repo.Diff(ctx, u.Base, u.Tree)
		if code != nil {
			code.Ready(ctx, u.Tree, func(name string) bool { return blind.Hidden(r.cfg.Review.Hide, name) })
		}
	})
	return reading.Wait
}

func (r *Run) verifyPhase() string {
	implement, _ := r.flow.Next(0, workflow.Implement)
	phase, _ := implement.Step(workflow.Verify)
	return phase.Name
}

// checkCode runs the checks until they leave the files as they found them. A formatter's
// edits are made in the worktree too, and the result counts only for the edited tree.
func (r *Run) checkCode(ctx context.Context, u *Unit, verdict *journal.Record) error {
	if dirty, err := r.work.DirtySubmodules(ctx); err != nil || len(dirty) > 0 {
		verdict.Findings = []finding.Finding{finding.Fault("aes", "files were edited inside the submodule "+some(dirty)+", and this commit cannot hold them", "")}
		return err
	}
	for range 2 {
		outcome, err := r.runChecks(ctx, u, verdict.Tree)
		if err != nil {
			return err
		}
		verdict.Findings = nil
		fillVerdict(verdict, outcome)
		if len(verdict.Findings) > 0 {
			if err := r.addDifferences(ctx, &verdict.Findings[0]); err != nil {
				return err
			}
		}
		edited, err := r.takeEdits(ctx, verdict.Tree, cmp.Or(outcome.Edited, verdict.Tree))
		if err != nil || len(edited) == 0 {
			return err
		}
		if verdict.Tree, err = r.repo.PickChanges(ctx, verdict.Tree, outcome.Edited, func(c git.Change) bool { return slices.Contains(edited, c.Path) }); err != nil {
			return err
		}
		if len(verdict.Findings) > 0 {
			return nil
		}
		verdict.Findings = []finding.Finding{finding.Fault("checks", "the checks change "+edited[0]+" each time they run", "")}
	}
	return nil
}

// runChecks runs a unit's checks on a tree in the clean copy, up to the first that fails.
func (r *Run) runChecks(ctx context.Context, u *Unit, tree string) (outcome cleancopy.Outcome, err error) {
	checks, err := r.checksFor(u, tree)
	if err != nil || len(checks) == 0 {
		return outcome, err
	}
	base := verify.From(r.past.HeadChecks)
	if r.past.Drifted {
		if base, err = r.knownFailures(ctx, checks); err != nil {
			return outcome, err
		}
	}
	err = r.inCopy(ctx, tree, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		s.FromNothing = u.published()
		s.NewCaches = slices.ContainsFunc(r.past.Uncommitted, func(other string) bool { return other != tree })
		outcome, err = clean.Check(ctx, s, checks, base)
		outcome.FromNothing = outcome.FromNothing && (s.FromNothing || !s.NewCaches)
		return err
	})
	return outcome, err
}

// inCopy has do run commands on a tree in the clean copy. With no sandbox they could change git's settings, which is noted.
func (r *Run) inCopy(ctx context.Context, tree string, do func(*cleancopy.Copy, cleancopy.Subject) error) error {
	subject, err := r.subjectFor(tree)
	if err != nil {
		return err
	}
	clean, err := r.cleanCopy(ctx)
	if err != nil {
		return err
	}
	if err := do(clean, subject); err != nil || r.sandbox.Confines() || r.work == nil {
		return err
	}
	return r.guardSettings(ctx)()
}

// fillVerdict puts the checks' results in a verdict, with a finding if one failed.
func fillVerdict(verdict *journal.Record, outcome cleancopy.Outcome) {
	if failure := outcome.Failure(); failure != nil {
		verdict.Findings = []finding.Finding{failure.Finding()}
	}
	verdict.Checks = slices.Clone(outcome.Results)
	verdict.FromNothing = outcome.FromNothing
	for i := range verdict.Checks {
		verdict.Checks[i].Output = "" // the finding and the log have it
	}
}

// addDifferences tells the maker of a failed check what its own folder has that the clean copy lacks.
func (r *Run) addDifferences(ctx context.Context, failure *finding.Finding) error {
	untracked, err := r.work.Ignored(ctx)
	if err != nil {
		return err
	}
	if lines := r.copy.Differences(r.work.Dir, untracked, r.past.SetupAt); len(lines) > 0 {
		failure.Fix = strings.TrimSpace(failure.Fix + " The check ran in a clean copy of what would be committed. " +
			"If it passes in your folder, look at how that differs: " + strings.Join(lines, "; ") + ".")
	}
	return nil
}

// takeEdits makes in the worktree the edits that the checks made to a tree, and returns their
// paths. It leaves out the spec, aes's files, what a person has edited meanwhile, and what the checks
// rewrite without the work too. If they deleted a file they are no formatter, and it takes nothing.
func (r *Run) takeEdits(ctx context.Context, checked, edited string) ([]string, error) {
	now, err := r.resnapshot(ctx)
	if err != nil || edited == checked {
		return nil, err
	}
	byPerson, err := r.strayChanges(checked, now, nil)
	if err != nil {
		return nil, err
	}
	changes, err := r.repo.Changes(checked, edited)
	if err != nil {
		return nil, err
	}
	byMaker, err := r.strayChanges(r.committed.tree.ID, checked, nil)
	if err != nil || slices.ContainsFunc(changes, func(c git.Change) bool { return c.New.ID == "" }) {
		return nil, err
	}
	var paths []string
	for _, change := range changes {
		unrelated := slices.Contains(r.past.EditedOnBase, change.Path) && !slices.Contains(byMaker, change.Path)
		if !unrelated && !r.committed.protects(change) && !slices.Contains(byPerson, change.Path) {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	r.tree = ""
	return paths, r.work.RestorePaths(ctx, edited, paths)
}

// knownFailures returns the results that known-failing checks are compared with:
// the last commit's, and the failures that a merged base has brought since.
func (r *Run) knownFailures(ctx context.Context, checks []config.Check) (verify.BaseResult, error) {
	base, err := r.repo.Commit(r.past.BaseCommit)
	if err != nil {
		return nil, err
	}
	var results []verify.Result
	for _, check := range checks {
		if !check.KnownFailing || check.Skip {
			continue
		}
		old, _ := verify.Named(r.past.HeadChecks, check.Name)
		merged, err := r.trial(ctx, base.Tree, check, checks, nil)
		if err != nil {
			return nil, err
		}
		if len(merged.Failures) == 0 {
			merged = old
		}
		merged.Failures = maps.Clone(merged.Failures)
		for signature, count := range old.Failures {
			merged.Failures[signature] = max(merged.Failures[signature], count)
		}
		results = append(results, merged)
	}
	return verify.From(results), nil
}
