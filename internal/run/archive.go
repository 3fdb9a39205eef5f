package run

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/check/cleancopy"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/journal"
	"aes/internal/spec"
)

// archiveUnit is the journal's name for the commit that archives an OpenSpec change.
const archiveUnit = "archive"

// archived returns the tree from before the change was archived, or "". The spec is still read from it.
func (h *history) archived() string {
	if i := slices.IndexFunc(h.Landed, func(l landing) bool { return l.Commit.Unit == archiveUnit }); i >= 0 {
		return h.Landed[i].Commit.Judged
	}
	return ""
}

// archive has OpenSpec merge a finished change into the project's specs, if that is configured.
func (r *Run) archive(ctx context.Context, phase string) error {
	if !r.cfg.OpenSpec.Archive || r.framework.Name != openSpecName || r.past.archived() != "" {
		return nil
	}
	docs, err := r.committedSpec()
	if err != nil {
		return err
	}
	if plan, err := docs.plan(); err != nil || slices.ContainsFunc(plan.Tasks, func(t spec.Task) bool { return !t.Done }) {
		return r.note("the change is not archived, since it has open tasks")
	}
	before, err := r.filesUnder(docs.tree, r.framework.Path("."))
	if err != nil {
		return err
	}
	after, err := r.archiveCopy(ctx, before)
	if err != nil {
		return err
	} else if after == nil {
		return r.note("the change is not archived, since the openspec program is missing or failed")
	}
	start := journal.Record{Phase: phase, Unit: archiveUnit, Title: r.subject(ctx, "docs", r.wording(docs).say("Archive the change %s", r.name)), Judged: docs.tree.ID}
	for name, data := range before {
		if now, kept := after[name]; !kept {
			start.Paths = append(start.Paths, name)
		} else if bytes.Equal(data, now) {
			delete(after, name)
		}
	}
	if err := r.land(ctx, start, after); err != nil || r.past.archived() != "" {
		return err
	}
	if err := r.restore(ctx, docs.tree.ID, "a git hook"); err != nil {
		return err
	}
	return r.note("the change is not archived, since a git hook refused or changed that commit")
}

// filesUnder reads a folder of a tree.
func (r *Run) filesUnder(tree git.Tree, dir string) (map[string][]byte, error) {
	entries, err := tree.Files()
	files := map[string][]byte{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Path, dir+"/") {
			if files[entry.Path], err = tree.Read(entry.Path); errors.Is(err, fs.ErrNotExist) {
				delete(files, entry.Path) // a link to a folder, or to nothing
			} else if err != nil {
				return nil, err
			}
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return files, err
}

// archiveCopy returns files as the program leaves them, or nil if it does not
// run. It works on a copy, so that a crash leaves nothing half moved.
func (r *Run) archiveCopy(ctx context.Context, files map[string][]byte) (map[string][]byte, error) {
	dir, err := r.project.ScratchDir("archives", r.name)
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for name, data := range files {
		if err := project.Store(filepath.Join(dir, name), data, 0o600); err != nil {
			return nil, err
		}
	}
	lent := r.lent()
	if err := cleancopy.CarryPaths(r.repo.Dir, dir, lent); err != nil {
		return nil, err
	}
	if reply, err := r.openSpec(ctx, dir, "archive", path.Base(r.specDir()), "--yes"); reply == nil {
		return nil, err
	}
	after, copied := map[string][]byte{}, os.DirFS(dir)
	return after, fs.WalkDir(copied, r.framework.Path("."), func(name string, entry fs.DirEntry, err error) error {
		if _, own := files[name]; err == nil && entry.Type().IsRegular() && (own || !slices.Contains(lent, name)) {
			after[name], err = fs.ReadFile(copied, name)
		}
		return err
	})
}
