package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/workflow"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// Work checks a unit's tree: a document by its form, code by the project's checks. The verdict
// may be on the base instead, if that had to be proved again. With a verdict it may return
// a Stop, for a failure that no attempt could mend.
func (r *Runner) Work(ctx context.Context, u *unit.Unit) (event.Verified, *status.Stop, error) {
	verdict := event.Verified{Phase: r.Workflow.TaskStep(workflow.Verify).Name, Unit: u.Key, Tree: u.Tree}
	var err error
	if u.Kind == unit.Document {
		verdict.Phase = u.Author.Name
		verdict.Text = "well formed"
		verdict.Findings, err = r.checkDocument(ctx, u)
	} else {
		err = r.checkCode(ctx, u, &verdict)
	}
	if err != nil {
		return verdict, nil, err
	}
	verdict.Digest = r.CheckDigestOf(u, verdict.Tree)
	return r.findCause(ctx, u.Spec, verdict)
}

func (r *Runner) checkDocument(ctx context.Context, u *unit.Unit) ([]finding.Finding, error) {
	docs, err := r.Specs.At(u.Tree)
	if err != nil {
		return nil, err
	}
	changed, err := r.Repo.ChangedPaths(u.Base, u.Tree)
	if err != nil {
		return nil, err
	}
	var found []finding.Finding
	for _, name := range slices.DeleteFunc(changed, docs.Contains) {
		fault := finding.Fault("checks", "only the spec may change while it is being written", "")
		fault.Path = name
		found = append(found, fault)
	}
	found = append(found, docs.Check(u.Key, u.File, u.Spec)...)
	if len(found) > 0 {
		return found, nil
	}
	return r.Framework.Validate(ctx, u)
}

// checkCode runs the checks until they leave the files as they found them. A formatter's
// edits are made in the worktree too, and the result counts only for the edited tree.
func (r *Runner) checkCode(ctx context.Context, u *unit.Unit, verdict *event.Verified) error {
	var err error
	verdict.Findings, err = r.uncommittable(ctx, u)
	if err != nil || len(verdict.Findings) > 0 {
		return err
	}
	for range 2 {
		outcome, err := r.runChecks(ctx, u, verdict.Tree)
		if err != nil {
			return err
		}
		verdict.FromNothing = outcome.FromNothing
		verdict.Checks, verdict.Findings = summarize(outcome)
		if len(verdict.Findings) > 0 {
			if err := r.addDifferences(ctx, &verdict.Findings[0]); err != nil {
				return err
			}
		}
		afterChecks := cmp.Or(outcome.Edited, verdict.Tree)
		if len(verdict.Findings) == 0 && afterChecks == u.Tree && verdict.Tree == u.Tree {
			r.Worktree.AssumeTree(u.Tree)
			return nil
		}
		edited, err := r.takeEdits(ctx, u.Spec, verdict.Tree, afterChecks)
		if err != nil || len(edited) == 0 {
			return err
		}
		verdict.Tree, err = r.Repo.Trees().PickChanges(ctx, verdict.Tree, outcome.Edited, func(c git.Change) bool { return slices.Contains(edited, c.Path) })
		if err != nil || len(verdict.Findings) > 0 {
			return err
		}
		verdict.Findings = []finding.Finding{finding.Fault("checks", "the checks change "+edited[0]+" each time they run", "")}
	}
	return nil
}

// uncommittable reports what no commit may hold: conflict markers, and edits inside a submodule.
func (r *Runner) uncommittable(ctx context.Context, u *unit.Unit) ([]finding.Finding, error) {
	var found []finding.Finding
	for _, name := range u.Conflicts {
		data, _ := r.Repo.Tree(u.Tree).Read(name) // deleting a file resolves it too
		for line := range bytes.Lines(data) {
			if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
				found = append(found, finding.Fault("aes", "conflict markers are left in "+name, ""))
				break
			}
		}
	}
	work, err := r.Worktree.Git(ctx)
	if err != nil || len(found) > 0 {
		return found, err
	}
	dirty, err := work.DirtySubmodules(ctx)
	if len(dirty) > 0 {
		found = append(found, finding.Fault("aes", "files were edited inside the submodule "+text.Few(dirty)+", and this commit cannot hold them", ""))
	}
	return found, err
}

// runChecks runs a unit's checks on a tree in the clean copy, up to the first that fails.
func (r *Runner) runChecks(ctx context.Context, u *unit.Unit, tree string) (cleancopy.Outcome, error) {
	var outcome cleancopy.Outcome
	checks, err := r.checksFor(u, tree)
	if err != nil || len(checks) == 0 {
		return outcome, err
	}
	before, err := r.knownFailures(ctx, checks)
	if err != nil {
		return outcome, err
	}
	err = r.InCopy(ctx, tree, func(clean *cleancopy.Copy, s cleancopy.Subject) (err error) {
		s.FromNothing = u.IsPushedNext()
		s.NewCaches = slices.ContainsFunc(r.History.UncommittedTrees, func(other string) bool { return other != tree })
		outcome, err = clean.Check(ctx, s, checks, before)
		outcome.FromNothing = outcome.FromNothing && (s.FromNothing || !s.NewCaches)
		return err
	})
	return outcome, err
}

// Passes reports whether the branch's checks pass on a tree. It gives no verdict.
func (r *Runner) Passes(ctx context.Context, tree string) (bool, error) {
	outcome, err := r.runChecks(ctx, &unit.Unit{Kind: unit.Branch}, tree)
	return err == nil && outcome.Failure() == nil, err
}

// addDifferences tells the author of a failed check what its own folder has that the clean copy lacks.
func (r *Runner) addDifferences(ctx context.Context, failure *finding.Finding) error {
	work, err := r.Worktree.Git(ctx)
	if err != nil {
		return err
	}
	untracked, err := work.Ignored(ctx)
	if err != nil {
		return err
	}
	lines := r.copy.Differences(work.Dir, untracked, r.History.SetupAt)
	if len(lines) > 0 {
		failure.Fix = strings.TrimSpace(failure.Fix + " The check ran in a clean copy of what would be committed. " +
			"If it passes in your folder, look at how that differs: " + strings.Join(lines, "; ") + ".")
	}
	return nil
}

// takeEdits makes in the worktree the edits that the checks made to a tree, and returns their
// paths. It leaves out the spec, aes's files, what a person has edited meanwhile, and what the checks
// rewrite without the work too. If they deleted a file they are no formatter, and it takes nothing.
func (r *Runner) takeEdits(ctx context.Context, docs *folder.Folder, checked, edited string) ([]string, error) {
	now, err := r.Worktree.Rescan(ctx)
	if err != nil || edited == checked {
		return nil, err
	}
	byPerson, err := r.Repo.ChangedPaths(checked, now)
	if err != nil {
		return nil, err
	}
	byAuthor, err := r.Repo.ChangedPaths(docs.Tree.ID, checked)
	if err != nil {
		return nil, err
	}
	changes, err := r.Repo.Changes(checked, edited)
	if err != nil || slices.ContainsFunc(changes, func(c git.Change) bool { return c.New.ID == "" }) {
		return nil, err
	}
	return r.Worktree.Revert(ctx, edited, checked, func(c git.Change) bool {
		unrelated := slices.Contains(r.History.RewrittenOnBase, c.Path) && !slices.Contains(byAuthor, c.Path)
		return !unrelated && !docs.IsProtected(c) && !slices.Contains(byPerson, c.Path)
	})
}

// knownFailures returns the results that known-failing checks are compared with:
// the last commit's, and the failures that a merged base has brought since.
func (r *Runner) knownFailures(ctx context.Context, checks []config.Check) (check.BaseResult, error) {
	if !r.History.Drifted {
		return check.From(r.History.HeadChecks), nil
	}
	fork, err := r.Repo.TreeAt(r.History.BaseCommit)
	if err != nil {
		return nil, err
	}
	var results []check.Result
	for _, c := range checks {
		if !c.KnownFailing || c.Skip {
			continue
		}
		old, _ := check.Named(r.History.HeadChecks, c.Name)
		merged, err := r.RunOne(ctx, fork.ID, c, checks, nil)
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
	return check.From(results), nil
}

// findCause finds out whether a failure that seems far from the change happens without it too.
// If so the run stops, or the base is proved again where only the spec's documents can be the cause.
func (r *Runner) findCause(ctx context.Context, docs *folder.Folder, verdict event.Verified) (event.Verified, *status.Stop, error) {
	if len(verdict.Findings) == 0 || len(verdict.Checks) == 0 || verdict.Checks[len(verdict.Checks)-1].Passed() {
		return verdict, nil, nil
	}
	failed := &verdict.Checks[len(verdict.Checks)-1]
	// The spec's documents were committed after the base was proved, and a linter may read them.
	newDocuments := false
	if r.History.BaseTree != docs.Tree.ID && r.History.BaseTree != "" {
		code, err := r.differsInCode(r.History.BaseTree, docs.Tree.ID)
		newDocuments = err == nil && !code
	}
	suspect, earlier, err := r.suspect(docs.Tree.ID, verdict, newDocuments)
	if err != nil || suspect.Name == "" {
		return verdict, nil, err
	}
	before, err := r.RunOne(ctx, docs.Tree.ID, suspect, earlier, check.From(r.History.HeadChecks))
	if err != nil || before.Passed() {
		return verdict, nil, err
	}
	if suspect.Detected && newDocuments && before.Class != check.Environment {
		onBase, err := r.RunBaseChecks(ctx, docs.Tree)
		return onBase, nil, err
	}
	failed.Class = check.UnrelatedFailure
	return verdict, &status.Stop{
		State:    status.Blocked,
		Reason:   fmt.Sprintf("the check %q fails without the change too, so the failure is unrelated to it", failed.Name),
		Next:     r.Hints.Then("mend its cause, or have the agent try with: " + r.Hints.Answer("…")),
		Findings: verdict.Findings,
	}, nil
}

// suspect returns a verdict's failed check, and the checks before it, if that is worth trying on the tree head. Otherwise it has no name.
func (r *Runner) suspect(head string, verdict event.Verified, newDocuments bool) (config.Check, []config.Check, error) {
	failed := verdict.Checks[len(verdict.Checks)-1]
	failed.Output = verdict.Findings[0].Output
	changed, err := r.Repo.ChangedPaths(head, verdict.Tree)
	if err != nil {
		return config.Check{}, nil, err
	}
	checks, err := r.Checks(head)
	if err != nil {
		return config.Check{}, nil, err
	}
	plan, err := r.Planner.Plan(head)
	if err != nil {
		return config.Check{}, nil, err
	}
	sameName := func(c config.Check) bool { return c.Name == failed.Name }
	at := slices.IndexFunc(checks, sameName)
	old, _ := check.Named(r.History.HeadChecks, failed.Name)
	passedBefore := at >= 0 && old.Name != "" && old.Verifies()
	switch {
	case at < 0 && slices.ContainsFunc(plan.Setup, sameName) && (len(changed) > 0 || failed.Class == check.Environment):
		return config.Check{Name: failed.Name, Skip: true}, nil, nil // set-up alone
	case passedBefore && newDocuments,
		passedBefore && len(changed) > 0 && (failed.Class == check.Environment || check.Unrelated(failed, changed)):
		return checks[at], checks[:at], nil
	}
	return config.Check{}, nil, nil
}
