package run

import (
	"cmp"
	"context"
	"fmt"

	"aes/internal/git"
	"aes/internal/run/journal"
)

// retarget gives the run another base if its own was merged and deleted, and reports whether it did.
func (r *Run) retarget(ctx context.Context, remote string) (bool, error) {
	if r.looking() || r.opts.Checkpoint != nil { // a worker checks the base out before it opens the run
		return false, nil
	}
	limited, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	target, err := successor(limited, r.repo, r.past, remote, r.cfg.Git.Base)
	if err != nil || target == "" {
		return false, err
	}
	branch := r.past.Branch
	news := fmt.Sprintf("%s is gone from %s, so the work is now for %s", branch.Base, remote, target)
	branch.Base = target
	return true, r.record(journal.Record{Type: journal.Note, Text: news, Branch: &branch})
}

// successor returns the branch that takes the place of a base which the remote no longer has, or "".
// It is the configured one, else the default one. Unless a person has both deleted the base and
// configured another, it must hold the base's work.
func successor(ctx context.Context, repo *git.Repo, h *history, remote, configured string) (string, error) {
	base := h.Branch.Base
	if tip, err := repo.RemoteTip(ctx, remote, base); err != nil || tip != "" {
		return "", nil //nolint:nilerr // a remote that cannot be reached stops the push, and nothing before it
	}
	local, err := repo.Resolve(git.BranchRef(base))
	if err != nil {
		return "", err
	}
	if seen, err := repo.LastFetched(remote, base); err != nil || local != "" && seen == "" && !repo.Tracks(ctx, base) {
		return "", err // it has yet to be pushed
	}
	target := configured
	if target == "" || target == base {
		if target, err = repo.DefaultBranch(ctx, remote); err != nil || target == "" || target == base {
			return "", err
		}
	}
	tip, err := repo.Fetch(ctx, remote, git.BranchRef(target))
	if err != nil {
		return "", nil //nolint:nilerr // the remote lacks that one too, which the push reports
	}
	if local == "" && target == configured {
		return target, nil
	}
	if merged, err := repo.OnceContained(ctx, tip, cmp.Or(local, h.BaseCommit)); !merged || err != nil {
		return "", err
	}
	return target, nil
}
