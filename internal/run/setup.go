package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/forge"
	"aes/internal/journal"
	"aes/internal/project"
)

func (r *Run) setupDigest() string { return digest(append([]string{r.cfg.Setup}, r.cfg.Carry...)...) }

// setup makes the worktree able to build. What it copies in or generates stays
// out of every commit.
func (r *Run) setup(ctx context.Context) error {
	if r.past.Open[journal.SetupStart] == nil {
		tree, err := r.snapshot(ctx)
		if err != nil {
			return err
		}
		if err := r.record(journal.Record{Type: journal.SetupStart, Tree: tree, Text: r.cfg.Setup}); err != nil {
			return err
		}
	}
	before := r.repo.Tree(r.past.Open[journal.SetupStart].Tree)
	globs := r.carried(ctx)
	ignored := r.past.Ignored
	if len(globs) > 0 || r.cfg.Setup != "" {
		if err := r.install(ctx, r.work.Dir, globs); err != nil {
			return err
		}
		// By name, or the folder that they share with the spec might be left out whole.
		ignored = slices.Concat(ignored, r.lent())
		if err := r.reopenWorktree(ctx, ignored); err != nil {
			return err
		}
		left, err := r.work.Untracked(ctx)
		if err != nil {
			return err
		}
		ignored = append(slices.DeleteFunc(left, func(name string) bool {
			_, err := before.Find(strings.TrimSuffix(name, "/"))
			return err == nil
		}), ignored...)
		if err := r.reopenWorktree(ctx, ignored); err != nil {
			return err
		}
		if err := r.restore(ctx, before.ID, "the setup command"); err != nil {
			return err
		}
	}
	if err := r.recordSettings(ctx); err != nil { // a set-up command may install hooks
		return err
	}
	if err := r.forewarn(ctx); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Setup, Digest: r.setupDigest(), Paths: ignored})
}

// forewarn says, while the user may still be watching, what will be missing later.
func (r *Run) forewarn(ctx context.Context) error {
	if len(r.checks()) == 0 {
		if err := r.note("no checks are configured or detected: until a task adds some, the work is not verified"); err != nil {
			return err
		}
	}
	if remote, _ := r.remote(ctx, r.past.Branch.Base); remote != "" {
		if _, err := r.forge(ctx, remote); errors.Is(err, forge.ErrNoToken) {
			return r.note("the run will stop short of the pull request: %v", err)
		}
	}
	return nil
}

// carried returns the globs of what is copied into a worktree. Hook managers such
// as husky keep their hooks in an ignored folder, without which git would skip
// the hooks in silence.
func (r *Run) carried(ctx context.Context) []string {
	globs := slices.Concat(r.cfg.Carry, r.lentGlobs())
	if hooks := r.repo.HooksPath(ctx); hooks != "" && !strings.HasPrefix(hooks, ".git/") {
		globs = append(globs, hooks)
	}
	return globs
}

func (r *Run) install(ctx context.Context, dir string, globs []string) error {
	r.tree = ""
	for _, glob := range globs {
		names, err := doublestar.Glob(os.DirFS(r.repo.Dir), strings.Trim(strings.TrimPrefix(glob, "./"), "/"), doublestar.WithNoFollow())
		if err != nil {
			return fmt.Errorf("carry: %s: %w", glob, err)
		}
		for _, name := range names {
			if err := carry(r.repo.Dir, dir, name); err != nil {
				return fmt.Errorf("carry %s: %w", name, err)
			}
		}
	}
	if r.cfg.Setup == "" {
		return nil
	}
	runner := r.runner()
	runner.Dir = dir
	result, err := runner.Run(ctx, config.Check{Name: "setup", Run: r.cfg.Setup, Timeout: r.cfg.Limits.CheckTimeout})
	if err != nil || result.Passed() {
		return err
	}
	return &Stop{
		State: Blocked, Reason: "the setup command failed", Findings: []finding.Finding{result.Finding()},
		Next: "correct setup in .aes/config.yaml, then: aes run " + r.name,
	}
}

// carry copies a file or folder from the checkout, leaving alone what the worktree already has.
func carry(from, to, name string) error {
	return filepath.WalkDir(filepath.Join(from, name), func(source string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(to, source[len(from):])
		if entry.IsDir() && entry.Name() == ".git" {
			return filepath.SkipDir
		}
		if _, err := os.Lstat(target); entry.IsDir() || !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case info.Mode()&fs.ModeSymlink != 0:
			link, err := os.Readlink(source)
			if err != nil {
				return err
			}
			return os.Symlink(link, target)
		case info.Mode().IsRegular():
			data, err := os.ReadFile(source)
			if err != nil {
				return err
			}
			return project.Store(target, data, info.Mode().Perm())
		}
		return nil
	})
}
