package run

import (
	"cmp"
	"context"
	"slices"

	"aes/internal/git"
)

// baseTips is where a run's base branch is. A commit is "" where there is no such branch.
type baseTips struct {
	local, remote string
	remoteName    string
	// fetchErr is why remote is only where the branch was last seen.
	fetchErr error
}

// fetchBase finds the base branch in the repository and on its remote, which may be "".
func fetchBase(ctx context.Context, repo *git.Repo, remote, base string) (tips baseTips, err error) {
	tips.remoteName = remote
	if tips.local, err = repo.Tip(base, remote); err != nil || remote == "" {
		return tips, err
	}
	limited, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	// A remote that cannot be reached stops the push, and nothing before it.
	if tips.remote, tips.fetchErr = repo.Fetch(limited, remote, git.BranchRef(base)); tips.fetchErr != nil {
		tips.remote, err = repo.LastFetched(remote, base)
		tips.local = cmp.Or(tips.local, tips.remote)
		return tips, err
	}
	tips.local = cmp.Or(tips.local, tips.remote)
	tracked, err := repo.Resolve("refs/remotes/" + remote + "/" + base)
	if err != nil || tracked == "" {
		return tips, err
	}
	// A local branch that only copies the remote's says nothing of its own, even if the remote was rewritten since.
	copied, err := repo.IsAncestor(ctx, tips.local, tracked)
	if copied {
		tips.local = tips.remote
	}
	return tips, err
}

// newest returns the remote's commit if it is ahead of the local one, and else the local one.
func (t baseTips) newest(ctx context.Context, repo *git.Repo) (string, error) {
	if t.remote == "" {
		return t.local, nil
	}
	ahead, err := repo.IsAncestor(ctx, t.local, t.remote)
	if ahead {
		return t.remote, err
	}
	return t.local, err
}

// baseState says which commits of the base a run's branch holds.
type baseState struct {
	baseTips
	// held are the commits that the branch started from or has merged.
	held []string
	// last is the one of them that it took last.
	last string
	// rewritten is set if they lead to a commit that has been amended, rebased or reset out of the base.
	rewritten bool
	// unpushed are the commits that they lead to and the remote's base lacks, oldest first.
	unpushed []git.Commit
}

// compareBase holds the commits that a run's branch took from its base against the base as it is now.
func compareBase(ctx context.Context, repo *git.Repo, h *history, tips baseTips) (baseState, error) {
	state := baseState{baseTips: tips, last: h.BaseCommit}
	if tips.local == "" {
		return state, nil
	}
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(h.Bases))) {
		if !hasCommit(repo, commit) {
			continue
		}
		held, err := repo.IsAncestor(ctx, commit, h.Head)
		if err != nil {
			return state, err
		}
		if held {
			state.held = append(state.held, commit)
		}
	}
	if len(state.held) > 0 {
		lost, err := broughtByHand(ctx, repo, h, tips.remoteName, append([]string{tips.local, tips.remote}, state.held...))
		if err != nil {
			return state, err
		}
		for _, commit := range lost {
			state.held, state.last = append(state.held, commit), commit
		}
	}
	if len(state.held) == 1 && state.held[0] == tips.local && (tips.remote == "" || tips.remote == tips.local) {
		return state, nil
	}
	dropped, err := repo.CommitsNotIn(ctx, state.held, tips.local, tips.remote)
	state.rewritten = len(dropped) > 0
	if err == nil && tips.remote != "" {
		state.unpushed, err = repo.CommitsNotIn(ctx, state.held, tips.remote)
	}
	return state, err
}

// readBase fetches the run's base, and compares the branch with it.
func (r *Run) readBase(ctx context.Context) (baseState, error) {
	remote, err := r.remote(ctx, r.past.Branch.Base)
	if err != nil {
		return baseState{}, err
	}
	tips, err := fetchBase(ctx, r.repo, remote, r.past.Branch.Base)
	if err != nil {
		return baseState{}, err
	}
	if tips.fetchErr != nil {
		if moved, err := r.retarget(ctx, remote); err != nil {
			return baseState{}, err
		} else if moved {
			return r.readBase(ctx)
		}
	}
	return compareBase(ctx, r.repo, r.past, tips)
}
