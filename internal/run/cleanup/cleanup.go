// Package cleanup removes what a finished or abandoned run has left, and loses no work.
package cleanup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"aes/internal/check/cleancopy"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/proc"
	"aes/internal/project"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/route"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/run/worktree"
	"aes/internal/text"
)

// ignoredDir, in a run's folder, holds the files that no commit or ref can: those that git ignores.
const ignoredDir = "ignored"

// Clean removes a run's worktree and branch if its base holds all of its work, and
// archives its journal. Attempts stay under refs/aes/. With abandon it also
// removes a run whose work is not merged, and keeps all of that under one ref.
func Clean(ctx context.Context, p *project.Project, name string, cfg *config.Config, abandon bool) (status.Cleaned, error) {
	result := status.Cleaned{Spec: name}
	runs := store.In(p)
	dir := runs.Dir(name)
	if _, err := os.Stat(string(dir)); err != nil {
		return result, runs.NoRunError(name)
	}
	lock, records, err := journal.Open(string(dir))
	switch {
	case errors.Is(err, journal.ErrLocked) && abandon:
		return result, fmt.Errorf("%s is running: end it first with `aes stop %s`", name, name)
	case errors.Is(err, journal.ErrLocked):
		result.Reason = "it is running"
		return result, nil
	case err != nil:
		return result, err
	}
	unlock := sync.OnceFunc(lock.Close)
	defer unlock()
	h := history.Fold(records)
	work := worktree.New(p, name, runs.Branch(ctx, name, h, nil), h, nil)
	defer work.Close()
	if abandon {
		proc.Sweep(string(dir)) // what a killed run left running could still write
		result.Ref, err = keepAll(ctx, work)
	} else {
		result.Reason, err = whyKeep(ctx, work, cfg)
	}
	if result.Reason != "" || err != nil {
		return result, err
	}
	ignored, err := remove(ctx, work, dir)
	if err != nil {
		return result, err
	}
	archive := p.DataDir("archive", name+time.Now().Format(store.ArchiveSuffix))
	if err := os.MkdirAll(filepath.Dir(archive), 0o700); err != nil {
		return result, err
	}
	unlock() // Windows renames no folder that has open files
	if err := os.Rename(string(dir), archive); err != nil {
		return result, err
	}
	result.Removed = true
	result.Reason = "it holds no unmerged work"
	if abandon {
		result.Reason = abandoned(work, result.Ref)
	}
	if len(ignored) > 0 {
		result.Kept = filepath.Join(archive, ignoredDir)
		result.Reason += fmt.Sprintf("; the files that git ignores (%s) are kept in %s", text.Few(ignored), result.Kept)
	}
	return result, nil
}

// remove deletes a run's worktree, branch and copies. It keeps the worktree's ignored files in the run's folder, and returns their names.
func remove(ctx context.Context, work *worktree.Worktree, dir store.Dir) ([]string, error) {
	var ignored []string
	if work.Exists() {
		opened, err := work.Git(ctx)
		if err != nil {
			return nil, err
		}
		ignored, err = worktree.SaveIgnored(ctx, opened, dir.File(ignoredDir), work.Repo.Dir)
		if err != nil {
			return nil, err
		}
	}
	if err := work.Remove(ctx); err != nil {
		return nil, err
	}
	blindCopies, err := work.Project.ScratchDir("reviews", work.Name)
	if err != nil {
		return nil, err
	}
	cleanCopy, err := cleancopy.Folder(work.Project, work.Name)
	if err != nil {
		return nil, err
	}
	for _, copied := range []string{blindCopies, cleanCopy} {
		if _, missing := os.Stat(copied); missing == nil {
			err = errors.Join(err, git.RemoveAll(copied))
		}
	}
	return ignored, err
}

// whyKeep says what would be lost with a run, or returns "".
func whyKeep(ctx context.Context, work *worktree.Worktree, cfg *config.Config) (string, error) {
	h := work.History
	if h.Published.Head == "" && len(h.Commits) == 0 && (h.Description != "" || h.Pending.Unit != "") {
		return "it has not finished", nil
	}
	tip, err := work.Repo.Resolve(git.BranchRef(work.Branch))
	if err != nil || h.Head == "" {
		return "", err
	}
	commits := []string{h.Head, tip}
	if work.Exists() {
		head, why, err := uncommitted(ctx, work)
		if why != "" || err != nil {
			return why, err
		}
		commits = append(commits, head)
	}
	for _, id := range commits {
		if merged, err := isMerged(ctx, work, cfg, id); !merged || err != nil {
			return fmt.Sprintf("%s is not merged into %s (if it was merged on the remote, fetch first)", work.Branch, h.Branch.Base), err
		}
	}
	return inUse(ctx, work)
}

// inUse says where the branch is checked out, and so cannot be deleted, or returns "".
func inUse(ctx context.Context, work *worktree.Worktree) (string, error) {
	dir, err := work.Holder(ctx)
	if dir == "" {
		return "", err
	}
	return fmt.Sprintf("%s is checked out in %s: leave it first with `%s`", work.Branch, dir, work.SwitchAway(dir)), nil
}

// uncommitted returns the commit that a worktree is at, and says if it holds work that this commit lacks.
func uncommitted(ctx context.Context, work *worktree.Worktree) (head, why string, err error) {
	opened, err := work.Git(ctx)
	if err != nil {
		return "", "", err
	}
	at, err := opened.Position(ctx)
	if err != nil {
		return "", "", err
	}
	tree, err := work.Snapshot(ctx)
	if err != nil {
		return "", "", err
	}
	committed, _ := work.Repo.TreeAt(at.Head) // with no HEAD, all of it is uncommitted
	if committed.ID != tree {
		return at.Head, "its worktree has uncommitted work: " + work.Dir(), nil
	}
	dirty, err := opened.DirtySubmodules(ctx)
	if len(dirty) > 0 {
		why = "its worktree has uncommitted work in " + text.Few(dirty)
	}
	return at.Head, why, err
}

// isMerged reports whether the run's base, here or as it was last fetched, holds all of a commit's work.
func isMerged(ctx context.Context, work *worktree.Worktree, cfg *config.Config, id string) (bool, error) {
	if id == "" {
		return true, nil
	}
	name := work.History.Branch.Base
	found, err := route.Of(ctx, work.Repo, cfg, work.History.Branch)
	if err != nil {
		return false, err
	}
	local, _ := work.Repo.Resolve(git.BranchRef(name))
	tracked, _ := work.Repo.Resolve("refs/remotes/" + found.Base + "/" + name)
	fetched, _ := work.Repo.Remotes().LastFetched(found.Base, name)
	for _, tip := range []string{local, tracked, fetched} {
		if tip == "" {
			continue
		}
		if merged, err := work.Repo.Merges().OnceContained(ctx, tip, id); merged || err != nil {
			return merged, err
		}
		if merged, err := isMergedWithoutSpec(ctx, work, tip, id); merged || err != nil {
			return merged, err
		}
	}
	return false, nil
}

// isMergedWithoutSpec reports whether tip lacks nothing of a commit's work but its spec, as when a maintainer
// left that out of a squash. The commit is then kept under refs/aes/, since it has the only copy of the spec.
func isMergedWithoutSpec(ctx context.Context, work *worktree.Worktree, tip, id string) (bool, error) {
	h := work.History
	outsideSpec := func(path string) bool { return h.Spec.Dir == "" || !strings.HasPrefix(path, h.Spec.Dir+"/") }
	if !h.BuiltTasks() || h.Published.Head != id {
		return false, nil
	}
	joined, conflicts, err := work.Repo.Merges().Try(ctx, tip, id)
	if err != nil || slices.ContainsFunc(conflicts, outsideSpec) {
		return false, nil //nolint:nilerr // the two have no history in common
	}
	base, err := work.Repo.TreeAt(tip)
	if err != nil {
		return false, err
	}
	lacking, err := work.Repo.ChangedPaths(base.ID, joined)
	if err != nil || slices.ContainsFunc(lacking, outsideSpec) {
		return false, err
	}
	_, err = work.SaveRef(ctx, id)
	return err == nil, err
}
