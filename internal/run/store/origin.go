package store

import (
	"context"

	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/journal"
)

// Detached is the journal's name for a checkout that is on no branch.
const Detached = "HEAD"

// Origin returns the checkout as a run is to read it. While another branch is
// checked out than the one that the run was started from, its settings and its
// spec still come from that one.
func (s Store) Origin(ctx context.Context, name string) (*project.Project, error) {
	repo := s.Project.Repo
	begin := journal.Beginning(string(s.Dir(name)))
	if begin == nil || begin.Branch == nil {
		return s.Project, nil
	}
	started := *begin.Branch
	current, err := repo.Branch(ctx)
	if err != nil {
		return nil, err
	}
	if current != "" && current == started.From {
		return s.Project, nil
	}
	edits, err := project.LoadEdits(s.Dir(name).EditsFile())
	if err != nil {
		return nil, err
	}
	remote, _ := repo.Remotes().ForBranch(ctx, started.Base) // without one, only local branches count
	if started.From == Detached {
		return s.detachedOrigin(ctx, begin, current, remote, edits)
	}
	for _, branch := range []string{started.From, started.Base} {
		if branch == "" {
			continue
		}
		if branch == current {
			return s.Project, nil
		}
		tip, err := repo.Tip(branch, remote)
		if err != nil {
			return nil, err
		}
		if tip != "" {
			return s.Project.At(ctx, branch, tip, edits)
		}
	}
	// The base has been renamed or deleted, and its last known commit may be gone too.
	kept := s.firstCommit(edits.Commit, begin.BaseCommit)
	if kept == "" {
		return s.Project, nil
	}
	// If it was merged into the default branch, that one has its settings now.
	usual, _ := repo.DefaultBranch(ctx, remote)
	if usual != "" {
		tip, _ := repo.Tip(usual, remote) // DefaultBranch has just read it
		merged, _ := repo.Merges().OnceContained(ctx, tip, kept)
		if merged && usual == current {
			return s.Project, nil
		} else if merged {
			return s.Project.At(ctx, usual, tip, edits)
		}
	}
	return s.Project.At(ctx, started.Base, kept, edits)
}

// detachedOrigin is Origin for a run that began on no branch. It keeps to the commit that
// was checked out and what is committed on top of it, and follows the base if that has gone on from there.
func (s Store) detachedOrigin(ctx context.Context, begin *journal.Record, current, remote string, edits project.Edits) (*project.Project, error) {
	repo := s.Project.Repo
	baseBranch := begin.Branch.Base
	head, err := repo.Resolve("HEAD")
	if err != nil {
		return nil, err
	}
	own := s.firstCommit(edits.Commit, begin.BaseCommit)
	if own == "" || current == "" && (head == own || repo.History().StayedSince(ctx, own)) {
		return s.Project, nil
	}
	tip, err := repo.Tip(baseBranch, remote)
	if err != nil {
		return nil, err
	}
	follows := false
	if tip != "" {
		follows, err = repo.IsAncestor(ctx, own, tip)
	}
	switch {
	case err != nil:
		return nil, err
	case !follows:
		return s.Project.At(ctx, "commit "+git.Short(own), own, edits)
	case current == baseBranch || current == "" && head == tip:
		return s.Project, nil
	}
	return s.Project.At(ctx, baseBranch, tip, edits)
}

// firstCommit returns the first of some commits that the repository still has, or "".
func (s Store) firstCommit(ids ...string) string {
	for _, id := range ids {
		if s.Project.Repo.HasCommit(id) {
			return id
		}
	}
	return ""
}
