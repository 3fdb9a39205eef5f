package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/text"
)

// keptRefs is the folder of the refs that hold fixes which are not in the working tree.
const keptRefs = "refs/aes-fix/"

// deliver puts what passed into the working tree. What cannot go there is kept under a ref.
func (f *fixer) deliver(ctx context.Context) error {
	own := f.Request.Tree
	interrupted := ctx.Err() != nil
	ctx = context.WithoutCancel(ctx) // an interruption must neither lose work nor leave it half written
	if f.passed.tree != own {
		obstacle := errors.New("aes was interrupted")
		if !interrupted {
			obstacle = f.apply(ctx)
		}
		if obstacle != nil {
			return f.keep(ctx, own, f.passed.tree, fmt.Sprintf("The fix passed, but was not applied: %v.", obstacle))
		}
	}
	if f.refused == "" {
		return nil
	}
	return f.keep(ctx, f.passed.tree, f.refused, "The last attempt did not pass.")
}

// apply writes the fix to the working tree. The error says why it wrote nothing.
func (f *fixer) apply(ctx context.Context) error {
	own := f.Request.Tree
	branch, branchErr := f.repo.Branch(ctx)
	now, treeErr := f.repo.WorkingTree(ctx)
	if err := errors.Join(branchErr, treeErr); err != nil {
		return err
	}
	if branch != f.Branch {
		return errors.New("you switched branches meanwhile")
	}
	fixed, fixedErr := f.repo.ChangedPaths(own, f.passed.tree)
	edited, editedErr := f.repo.ChangedPaths(own, now)
	patch, patchErr := f.repo.Trees().Patch(ctx, own, f.passed.tree)
	if err := errors.Join(fixedErr, editedErr, patchErr); err != nil {
		return err
	}
	both := slices.DeleteFunc(slices.Clone(edited), func(name string) bool { return !slices.Contains(fixed, name) })
	if len(both) > 0 {
		return fmt.Errorf("you edited %s meanwhile", list(both))
	}
	if err := f.repo.ApplyToFiles(ctx, patch); err != nil {
		return err
	}
	f.result.Applied = true
	f.result.Files = fixed
	if len(edited) > 0 {
		f.note("You edited %s meanwhile. Those edits are kept, and were neither checked nor reviewed.", list(edited))
	}
	if len(f.passed.changedTests) > 0 {
		f.note("The fix changes what these tests expect, and they fail as you had them: %s.", list(f.passed.changedTests))
	}
	unread := slices.DeleteFunc(slices.Clone(fixed), func(name string) bool { return !slices.Contains(f.passed.report.NotReviewed, name) })
	if len(unread) > 0 {
		f.note("No reviewer read the fix's edits of %s.", list(unread))
	}
	return nil
}

// keep stores the change between two trees as a commit under a ref, and notes why.
func (f *fixer) keep(ctx context.Context, from, to, why string) error {
	commit := f.Subject.Parent
	for _, tree := range []string{from, to} {
		next, err := f.repo.ScratchCommit(ctx, tree, commit)
		if err != nil {
			return fmt.Errorf("keep the fix: %w", err)
		}
		commit = next
	}
	ref := keptRefs + git.Short(to)
	if err := f.repo.SetRef(ctx, ref, commit); err != nil {
		return fmt.Errorf("keep the fix: %w", err)
	}
	f.result.Ref = ref
	f.note("%s It is kept: see `git show %s`.", why, ref)
	return nil
}

func list(names []string) string { return text.Line(strings.Join(names, ", "), 300) }
