package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/run/journal"
)

// Cleaned says what Clean did with one run.
type Cleaned struct {
	Spec    string `json:"spec"`
	Removed bool   `json:"removed"`
	Reason  string `json:"reason"`
	// Kept is the folder that holds the worktree's ignored files, if it had the only copy of any.
	Kept string `json:"kept"`
}

// Clean removes a run's worktree and branch if its base holds all of its work,
// and archives its journal. Attempts stay under refs/aes/.
func (p *Runs) Clean(ctx context.Context, name string, cfg *config.Config) (Cleaned, error) {
	result := Cleaned{Spec: name}
	r := p.bare(name)
	r.cfg = cfg
	if _, err := os.Stat(r.dir); err != nil {
		return result, p.noRun(name)
	}
	defer r.Close()
	if err := r.lock(); errors.Is(err, journal.ErrLocked) {
		result.Reason = "it is running"
		return result, nil
	} else if err != nil {
		return result, err
	}
	var err error
	if result.Reason, err = r.unmerged(ctx); result.Reason != "" || err != nil {
		return result, err
	}
	var ignored []string
	if r.work != nil {
		if ignored, err = saveIgnored(ctx, r.work, filepath.Join(r.dir, ignoredDir), p.repo.Dir); err != nil {
			return result, err
		}
	}
	archive := p.project.DataDir("archive", name+time.Now().Format("-20060102-150405.000"))
	if err := r.remove(ctx, archive); err != nil {
		return result, err
	}
	result.Removed = true
	result.Reason = "it holds no unmerged work"
	if len(ignored) > 0 {
		result.Kept = filepath.Join(archive, ignoredDir)
		result.Reason += fmt.Sprintf("; the files that git ignores (%s) are kept in %s", some(ignored), result.Kept)
	}
	return result, nil
}

// unmerged says what would be lost with the run, if anything.
func (r *Run) unmerged(ctx context.Context) (string, error) {
	if r.past.Published == nil && len(r.past.Landed) == 0 && (r.past.Description != "" || r.past.Pending != nil) {
		return "it has not finished", nil
	}
	tip, err := r.repo.Resolve(git.BranchRef(r.branch()))
	if err != nil || r.past.Head == "" {
		return "", err
	}
	commits := []string{r.past.Head, tip}
	if r.hasWorktree() {
		if err := r.openWorktree(ctx); err != nil {
			return "", err
		}
		at, err := r.work.Position(ctx)
		if err != nil {
			return "", err
		}
		tree, err := r.snapshot(ctx)
		if err != nil {
			return "", err
		}
		if head, err := r.repo.Commit(at.Head); err != nil || head.Tree != tree {
			return "its worktree has uncommitted work: " + r.work.Dir, nil //nolint:nilerr // with no HEAD, all of it is uncommitted
		}
		if dirty, err := r.work.DirtySubmodules(ctx); err != nil || len(dirty) > 0 {
			return "its worktree has uncommitted work in " + some(dirty), err
		}
		commits = append(commits, at.Head)
	}
	base := r.past.Branch.Base
	remote, err := r.remote(ctx, base)
	if err != nil {
		return "", err
	}
	for _, commit := range commits {
		merged := commit == ""
		for _, ref := range []string{git.BranchRef(base), "refs/remotes/" + remote + "/" + base} {
			if baseTip, _ := r.repo.Resolve(ref); baseTip != "" && !merged {
				if merged, err = r.repo.Contains(ctx, baseTip, commit); err != nil {
					return "", err
				}
			}
		}
		if !merged {
			return fmt.Sprintf("%s is not merged into %s (if it was merged on the remote, fetch first)", r.branch(), base), nil
		}
	}
	return "", nil
}

// dismantle removes the run's worktree and its branch.
func (r *Run) dismantle(ctx context.Context) error {
	r.closeWorktree()
	if at := r.past.Worktree; r.hasWorktree() || at.Dir != "" && at.GitDir == "" {
		if err := r.repo.RemoveWorktree(ctx, at.Dir); err != nil {
			return err
		}
	} else if err := r.forgetWorktree(); err != nil {
		return err
	}
	if tip, _ := r.repo.Resolve(git.BranchRef(r.branch())); tip != "" && r.past.Head != "" {
		return r.repo.DeleteBranch(ctx, r.branch())
	}
	return nil
}

// remove dismantles the run, and moves its records to the folder archive.
func (r *Run) remove(ctx context.Context, archive string) error {
	if err := r.dismantle(ctx); err != nil {
		return err
	}
	blind, err := r.project.ScratchDir("reviews", r.name)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(blind), r.removeCopy(), os.MkdirAll(filepath.Dir(archive), 0o700)); err != nil {
		return err
	}
	r.journal.Close() // Windows renames no folder that has open files
	r.journal = nil
	return os.Rename(r.dir, archive)
}
