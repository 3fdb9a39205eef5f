package run

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/spec"
)

// offered returns the checkout's spec files that have not joined the run yet.
// Scaffolds and blank templates never do.
func (r *Run) offered(checkout *documents) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(checkout.files)), func(file string) bool {
		return checkout.document(file) != "" && !checkout.filled(file) ||
			r.past.Imported[file] == digest(string(checkout.files[file])) || r.outdated(file, checkout.files[file])
	})
}

// outdated reports whether, with another branch checked out, a file reads as it
// did before the edits that have joined the run. A person has then put those
// edits away to switch branches, and has not undone them.
func (r *Run) outdated(file string, data []byte) bool {
	if r.project.OtherBranch() == "" || r.past.Imported[file] == "" {
		return false
	}
	base, err := r.repo.Commit(r.past.BaseCommit)
	if err != nil {
		return false
	}
	old, err := r.repo.Tree(base.Tree).Read(file)
	return err == nil && bytes.Equal(plain(old), plain(data))
}

// isSpecFile reports whether a file is the spec's, or one that a person put beside it.
func (r *Run) isSpecFile(name string) bool {
	return r.committed.describes(name) || r.committed.has(name) && r.past.Imported[name] != ""
}

func (r *Run) edited(ctx context.Context, checkout *documents) bool {
	return len(r.offered(checkout)) > 0 || len(r.withdrawn(ctx, checkout)) > 0
}

// editedInWorktree returns the accepted documents that a person has changed in
// the worktree: those that are neither as committed nor as the last attempt left them.
func (r *Run) editedInWorktree(docs *documents, tree string) ([]string, error) {
	changes, err := r.repo.Changes(docs.tree.ID, tree)
	var edited []string
	for _, change := range changes {
		if doc := docs.document(change.Path); doc != "" && docs.written(doc) && change.New.ID != "" && !r.leftByMaker(change.New) {
			edited = append(edited, change.Path)
		}
	}
	return edited, err
}

func (r *Run) leftByMaker(file git.Entry) bool {
	left, err := r.repo.Tree(deref(r.past.Pending).Tree).Find(file.Path)
	return err == nil && left.ID == file.ID
}

// incoming reports whether a person's edits of the spec wait to join the run.
// They join once, when a session begins.
func (r *Run) incoming(ctx context.Context, checkout, docs *documents, tree string) (bool, error) {
	if r.synced {
		return false, nil
	}
	edited, err := r.editedInWorktree(docs, tree)
	if err != nil {
		return false, err
	}
	ignored, err := r.newlyIgnored(ctx, docs)
	r.synced = len(edited) == 0 && len(ignored) == 0 && !r.edited(ctx, checkout)
	return !r.synced, err
}

// importSpec commits a person's spec, or their edits of it, as it is.
func (r *Run) importSpec(ctx context.Context) error {
	if r.past.archived() != "" {
		return &Stop{
			State: Blocked, Reason: "the change is archived, so edits of it cannot join the run",
			Next: "move the edits in " + r.specDir() + " to a new change; then: aes run " + r.name,
		}
	}
	r.synced = true
	docs, err := r.committedSpec()
	if err != nil {
		return err
	}
	tree, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	paths, err := r.editedInWorktree(docs, tree)
	if err != nil {
		return err
	}
	joined, err := r.readTree(docs.dir, tree)
	if err != nil {
		return err
	}
	ignored, err := r.newlyIgnored(ctx, docs)
	if err != nil {
		return err
	}
	for _, file := range ignored {
		delete(joined.files, file)
		paths = append(paths, file)
	}
	offered := slices.Compact(slices.Sorted(slices.Values(append(r.offered(r.checkout), ignored...))))
	private, err := r.strayIgnored(ctx, offered)
	if err != nil {
		return err
	}
	imported := map[string]string{}
	for _, file := range r.withdrawn(ctx, r.checkout) {
		if imported[file] = ""; docs.has(file) {
			delete(joined.files, file)
			paths = append(paths, file)
		}
	}
	var fromBase []string
	for _, file := range offered {
		if has, _ := r.baseHas(file); has {
			fromBase = append(fromBase, file)
		}
		if slices.Contains(private, file) {
			imported[file] = digest(string(r.checkout.files[file]))
			if err := r.note("%s is left out of the run, since git ignores it", file); err != nil {
				return err
			}
			continue
		}
		if docs.has(file) && !slices.Contains(paths, file) {
			joined.files[file] = docs.files[file] // a maker's edit does not ride in with a person's
		}
		theirs := r.checkout.files[file]
		imported[file] = digest(string(theirs))
		if err := project.Store(r.importedFile(imported[file]), theirs, 0o600); err != nil {
			return err
		}
		merged, err := r.join(ctx, file, joined, theirs)
		if err != nil {
			return err
		}
		if !docs.has(file) || !bytes.Equal(plain(merged), plain(docs.files[file])) {
			joined.files[file], paths = merged, append(paths, file)
		}
	}
	if file := joined.path(tasksDoc); slices.Contains(paths, file) || imported[file] != "" {
		if ticked := spec.TickFinished(joined.files[file]); !bytes.Equal(ticked, joined.files[file]) {
			joined.files[file], paths = ticked, append(paths, file)
		}
	}
	if len(paths) > 0 {
		if err := r.commitSpec(ctx, docs, joined, paths); err != nil {
			return err
		}
	}
	return r.record(journal.Record{Type: journal.Import, Files: imported, Paths: fromBase})
}

// plain evens out line ends, which git may have converted on checkout.
func plain(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// join merges the checkout's version of a file into the run's, keeping ticks.
func (r *Run) join(ctx context.Context, file string, run *documents, theirs []byte) ([]byte, error) {
	ours := run.files[file]
	base, err := os.ReadFile(r.importedFile(r.past.Imported[file]))
	if err != nil {
		if commit, err := r.repo.Commit(r.past.BaseCommit); err == nil {
			base, _ = r.repo.Tree(commit.Tree).Read(file) // a new file has no base
		}
	}
	if base != nil && run.has(file) && bytes.Equal(plain(base), plain(theirs)) {
		return ours, nil
	}
	even, ticks := plain, func(merged []byte) []byte { return merged }
	if r.checkout.document(file) == tasksDoc {
		even = func(data []byte) []byte { return plain(spec.Unticked(data)) }
		ticks = func(merged []byte) []byte { return spec.KeepTicks(ours, spec.KeepTicks(theirs, merged)) }
	}
	_, wasStub := spec.Description(base)
	if spec.Blank(base) || wasStub || run.template(file, base) || !run.has(file) || file == run.meta() || bytes.Equal(even(ours), even(base)) {
		return ticks(theirs), nil
	}
	merged, ok, err := r.repo.MergeText(ctx, even(base), even(ours), even(theirs))
	if err == nil && !ok {
		err = &Stop{
			State: Blocked, Reason: file + " was edited in both the checkout and the run, in the same place",
			Next: fmt.Sprintf("make it agree with %s, then: aes run %s", filepath.Join(r.work.Dir, file), r.name),
		}
	}
	return ticks(merged), err
}

// commitSpec commits the given spec files alone, whatever work is pending beside them.
// Those that docs lacks are removed.
func (r *Run) commitSpec(ctx context.Context, before, docs *documents, paths []string) error {
	if err := r.screenSpec(before, docs, paths); err != nil {
		return err
	}
	if docs.written(tasksDoc) {
		plan, err := docs.plan()
		if err != nil {
			return err
		}
		if len(plan.Warnings) > 0 {
			if err := r.note("%s:%d: %s", docs.path(tasksDoc), plan.Warnings[0].Line, plan.Warnings[0].Message); err != nil {
				return err
			}
		}
		if dangling := spec.Dangling(docs.requirements(), plan); len(dangling) > 0 && docs.written(requirementsDoc) {
			if err := r.note("%s:%d: %s", docs.path(tasksDoc), dangling[0].Line, dangling[0].Message); err != nil {
				return err
			}
		}
	}
	if _, err := r.keep(ctx, r.tree); err != nil {
		return err
	}
	edits := map[string][]byte{}
	var removed []string
	for _, file := range paths {
		if docs.has(file) {
			edits[file] = docs.files[file]
		} else {
			removed = append(removed, file)
		}
	}
	if docs.has(docs.meta()) {
		accepted := slices.DeleteFunc(slices.Clone(documentNames), func(doc string) bool {
			return !docs.written(doc) || !before.written(doc) && edits[docs.path(doc)] == nil
		})
		if err := r.updateMeta(docs, accepted, edits); err != nil {
			return err
		}
	}
	title := "Add the spec for %s"
	if before.started() {
		title = "Update the spec for %s"
	}
	stage, _ := r.flow.Next(0, workflow.Init)
	start := journal.Record{Phase: stage.Name, Title: r.subject(ctx, "docs", r.wording(docs).say(title, r.name)), Judged: before.tree.ID, Paths: removed}
	if len(r.past.Imported) > 0 || len(r.past.Landed) > 0 { // a spec is first taken as it stands
		r.ripple(before, docs, &start, edits)
	}
	if err := r.land(ctx, start, edits); err != nil {
		return err
	}
	if last := r.past.Last; last.Type == journal.Refused {
		return &Stop{State: Blocked, Reason: "a git hook did not let the spec be committed", Findings: last.Findings, Next: "put that right, then: aes run " + r.name}
	}
	return nil
}
