package run

import (
	"bytes"
	"context"
	"slices"

	"aes/internal/git"
	"aes/internal/memory"
	"aes/internal/review"
)

// standards returns the rules, the criteria and all the run's reviewers as they
// are at the base's tip. A reviewer that the base lacks may come from the checkout.
func (r *Run) standards(ctx context.Context) (review.Standards, error) {
	base, err := r.newestBase(ctx)
	if err != nil || r.judge.at == base.ID {
		return r.judge.Standards, err
	}
	task, branch := r.flow.Panels(r.cfg.Review.TaskReviewers(), r.cfg.Review.BranchReviewers())
	names := slices.Concat(task, branch, []string{"rules"})
	files, err := r.repo.Tree(base.Tree).List()
	if err != nil {
		return review.Standards{}, err
	}
	standards, err := review.ReadStandards(names, files)
	if err != nil {
		checkout, treeErr := r.project.Files(ctx)
		if treeErr != nil {
			return standards, err
		}
		if standards, err = review.ReadStandards(names, files, checkout); err != nil {
			return standards, err
		}
	}
	standards.Prompts = r.prompts
	r.judge.at, r.judge.Standards = base.ID, standards
	for _, warning := range standards.Rules.Warnings {
		if err := r.note("%s", warning); err != nil {
			return standards, err
		}
	}
	return standards, nil
}

// newestBase returns the newest commit of the base that is known without a fetch.
// The branch may not hold it yet, since it merges the base only in a clean worktree.
func (r *Run) newestBase(ctx context.Context) (git.Commit, error) {
	newest, base := r.past.BaseCommit, r.past.Branch.Base
	if base == "" {
		return r.repo.Commit(newest)
	}
	remote, _ := r.remote(ctx, base) // without one, only the local branch counts
	local, err := r.repo.Tip(base, remote)
	if err != nil {
		return git.Commit{}, err
	}
	tips := baseTips{local: local}
	if remote != "" && local != "" {
		if tips.remote, err = r.repo.LastFetched(remote, base); err != nil {
			return git.Commit{}, err
		}
	}
	if local == "" || local == newest && (tips.remote == "" || tips.remote == newest) {
		return r.repo.Commit(newest)
	}
	tip, err := tips.newest(ctx, r.repo)
	if err != nil {
		return git.Commit{}, err
	}
	return r.repo.Commit(tip)
}

// reviewMemory returns the branch's memory with the edits that it has had on the
// base since. Where the two conflict, the base's file stands.
func (r *Run) reviewMemory(ctx context.Context) (*memory.Memory, error) {
	tip, err := r.newestBase(ctx)
	if err != nil {
		return nil, err
	}
	if tip.ID == r.past.BaseCommit {
		return r.recalled()
	}
	fork, err := r.repo.Commit(r.past.BaseCommit)
	if err != nil {
		return nil, err
	}
	return memory.Load(func(name string) ([]byte, error) {
		ours, oursErr := r.committed.tree.Read(name)
		theirs, theirsErr := r.repo.Tree(tip.Tree).Read(name)
		old, _ := r.repo.Tree(fork.Tree).Read(name) // a new file has no earlier text
		if bytes.Equal(old, theirs) {
			return ours, oursErr
		}
		if merged, ok, _ := r.repo.MergeText(ctx, old, ours, theirs); ok {
			return merged, nil
		}
		return theirs, theirsErr
	})
}
