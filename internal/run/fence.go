package run

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/run/journal"
	"aes/internal/spec"
)

// fence undoes the maker's edits outside its job, and returns their paths. A
// planner has its document and new notes beside it.
func (r *Run) fence(ctx context.Context, start *journal.Record, reset bool) ([]string, error) {
	docs, err := r.committedSpec()
	if err != nil || reset {
		return nil, err
	}
	if start.Document == "" {
		return r.fenceSpec(ctx, start, docs)
	}
	own, left := start.Document, r.tree
	undone, err := r.putBack(ctx, docs.tree.ID, r.tree, func(c git.Change) bool {
		return c.Path != own && !docs.owns(start.Unit, c.Path) && (!docs.holds(c.Path) || docs.protects(c))
	})
	if err != nil {
		return nil, err
	}
	r.tree = ""
	if revised, err := r.repo.Tree(left).Read(own); err == nil && own == docs.path(tasksDoc) && docs.written(tasksDoc) {
		return undone, r.work.Write(ctx, own, spec.KeepTicks(docs.files[own], spec.Unticked(revised)))
	}
	now, err := r.readFolder(r.work.Dir)
	if err != nil {
		return nil, err
	}
	written := slices.DeleteFunc(slices.Sorted(maps.Keys(now.files)), func(file string) bool { return !docs.owns(start.Unit, file) })
	return undone, r.work.Track(ctx, append(written, own)...) // many projects ignore their specs
}

// fenceSpec undoes what an implementer may never do to the spec: tick it, change
// its state, add a document, or remove one, the task in hand or aes's own files. Other edits stay, for the
// policy to put to a person.
func (r *Run) fenceSpec(ctx context.Context, start *journal.Record, docs *documents) ([]string, error) {
	changes, err := r.repo.Changes(start.Tree, r.tree)
	if err != nil || !slices.ContainsFunc(changes, func(c git.Change) bool { return docs.protects(c) }) {
		return nil, err
	}
	now, err := r.readTree(docs.dir, r.tree)
	if err != nil {
		return nil, err
	}
	file, edited := docs.path(tasksDoc), now.read(tasksDoc)
	ticked := spec.KeepTicks(docs.files[file], spec.Unticked(edited))
	plan, planErr := now.plan()
	keepsTasks := planErr == nil && !slices.ContainsFunc(start.Tasks, func(ref string) bool {
		return !slices.ContainsFunc(plan.Tasks, func(t spec.Task) bool { return t.Ref == ref })
	})
	onlyTicks := bytes.Equal(plain(spec.Unticked(edited)), plain(spec.Unticked(docs.files[file])))
	undone, err := r.putBack(ctx, docs.tree.ID, r.tree, func(c git.Change) bool {
		doc := docs.document(c.Path)
		return c.New.ID == "" && docs.protects(c) || c.Path == docs.meta() || doc != "" && (!docs.has(c.Path) || !docs.owns(doc, c.Path) || !now.written(doc)) || c.Path == file && (onlyTicks || !keepsTasks)
	})
	if err != nil || onlyTicks || !keepsTasks || bytes.Equal(ticked, edited) {
		return undone, err
	}
	r.tree = ""
	return undone, r.work.Write(ctx, file, ticked)
}

// protects reports whether a change touches the spec or aes's own files.
func (d *documents) protects(c git.Change) bool {
	return strings.HasPrefix(c.Path, ".aes/") || d.holds(c.Path) && (d.has(c.Path) || d.document(c.Path) != "" || c.Path == d.meta())
}
