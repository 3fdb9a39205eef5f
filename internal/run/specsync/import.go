// Package specsync brings a person's spec, and their later edits of it, from the checkout into a run.
// It also keeps out of a push what they have withdrawn, or what git ignores. It records nothing.
package specsync

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/base"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/settings"
	"aes/internal/run/specs"
	"aes/internal/run/status"
	"aes/internal/run/worktree"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// Syncer compares one run's spec with the checkout's.
type Syncer struct {
	*settings.Settings
	History  *history.History
	Specs    *specs.Reader
	Worktree *worktree.Worktree
	Base     *base.Tracker
	Tell     status.Tell

	ignored *[]string // the spec's standard files that git ignores, once that is known
}

// Edit is a change of some Files between two versions of the spec.
type Edit struct {
	Before *folder.Folder
	After  *folder.Folder
	Files  []string
}

// CheckoutEdited reports whether the checkout's spec has changes that have not joined the run.
func (s *Syncer) CheckoutEdited(ctx context.Context, checkout *folder.Folder) bool {
	return len(s.pendingFiles(checkout)) > 0 || len(s.withdrawn(ctx, checkout)) > 0
}

// HasEdits reports whether a person's edits of the spec, in the checkout or in the worktree's tree, wait to join the run.
func (s *Syncer) HasEdits(ctx context.Context, checkout, docs *folder.Folder, tree string) (bool, error) {
	edited, err := s.editedInWorktree(docs, tree)
	if err != nil {
		return false, err
	}
	ignored, err := s.newlyIgnored(ctx, checkout, docs)
	return len(edited) > 0 || len(ignored) > 0 || s.CheckoutEdited(ctx, checkout), err
}

// pendingFiles returns the checkout's spec files that have not joined the run yet. Scaffolds and blank templates never do.
func (s *Syncer) pendingFiles(checkout *folder.Folder) []string {
	return slices.DeleteFunc(checkout.Files(), func(file string) bool {
		blank := checkout.DocumentOf(file) != "" && !checkout.Filled(file)
		return blank || s.History.Imported[file] == project.Digest(string(checkout.File(file))) || s.editsPutAway(file, checkout.File(file))
	})
}

// editsPutAway reports whether, with another branch checked out, a file reads as it did before the
// edits that have joined the run. A person has then put those edits away to switch branches, and has not undone them.
func (s *Syncer) editsPutAway(file string, data []byte) bool {
	if s.Project.OtherBranch() == "" || s.History.Imported[file] == "" {
		return false
	}
	old, err := s.fork().Read(file)
	return err == nil && text.SameLines(old, data)
}

// fork returns the tree at which the branch leaves its base. One that cannot be read has no files.
func (s *Syncer) fork() git.Tree {
	tree, _ := s.Repo.TreeAt(s.History.BaseCommit)
	return tree
}

// editedInWorktree returns the accepted documents that a person has changed in the
// worktree: those that are neither as committed nor as the last attempt left them.
func (s *Syncer) editedInWorktree(docs *folder.Folder, tree string) ([]string, error) {
	changes, err := s.Repo.Changes(docs.Tree.ID, tree)
	var edited []string
	for _, change := range changes {
		doc := docs.DocumentOf(change.Path)
		if doc == "" || !docs.Written(doc) || change.New.ID == "" {
			continue
		}
		byAuthor, _ := s.Repo.Tree(s.History.Pending.Tree).Find(change.Path) // there may be no attempt
		if byAuthor.ID != change.New.ID {
			edited = append(edited, change.Path)
		}
	}
	return edited, err
}

// Import returns what a person has done to the spec, to be committed as it is, and the event that follows that commit.
func (s *Syncer) Import(ctx context.Context) (Edit, event.SpecImported, error) {
	imported := event.SpecImported{Digests: map[string]string{}}
	if s.History.ArchivedTree() != "" {
		return Edit{}, imported, &status.Stop{
			State:  status.Blocked,
			Reason: "the spec is archived or left out of the branch, so edits of it cannot join the run",
			Next:   "undo the edits in " + s.Layout.Dir() + ", and ask for the change with: " + s.Hints.Run() + ` -m "…"`,
		}
	}
	checkout, err := s.Specs.Checkout()
	if err != nil {
		return Edit{}, imported, err
	}
	edit, err := s.worktreeEdit(ctx)
	if err != nil {
		return edit, imported, err
	}
	ignored, err := s.newlyIgnored(ctx, checkout, edit.Before)
	if err != nil {
		return edit, imported, err
	}
	withdrawn := s.withdrawn(ctx, checkout)
	for _, file := range withdrawn {
		imported.Digests[file] = ""
	}
	for _, file := range slices.Concat(ignored, withdrawn) {
		if edit.Before.Has(file) {
			edit.After.Remove(file)
			edit.Files = append(edit.Files, file)
		}
	}
	pending := slices.Compact(slices.Sorted(slices.Values(append(s.pendingFiles(checkout), ignored...))))
	if err := s.takeIn(ctx, checkout, pending, &edit, &imported); err != nil {
		return edit, imported, err
	}
	list := edit.After.Path(folder.Tasks)
	if slices.Contains(edit.Files, list) || imported.Digests[list] != "" {
		ticked := spec.TickFinished(edit.After.File(list))
		if !bytes.Equal(ticked, edit.After.File(list)) {
			edit.After.Set(list, ticked)
			edit.Files = append(edit.Files, list)
		}
	}
	return edit, imported, nil
}

// worktreeEdit returns a person's edit of the documents in the worktree.
func (s *Syncer) worktreeEdit(ctx context.Context) (Edit, error) {
	before, err := s.Specs.Committed()
	if err != nil {
		return Edit{}, err
	}
	tree, err := s.Worktree.Snapshot(ctx)
	if err != nil {
		return Edit{}, err
	}
	after, err := s.Specs.At(tree)
	if err != nil {
		return Edit{}, err
	}
	files, err := s.editedInWorktree(before, tree)
	return Edit{Before: before, After: after, Files: files}, err
}

// takeIn merges some of the checkout's files into an edit, and notes them in imported.
func (s *Syncer) takeIn(ctx context.Context, checkout *folder.Folder, files []string, edit *Edit, imported *event.SpecImported) error {
	private, err := s.ignoredAttachments(ctx, checkout, files)
	if err != nil {
		return err
	}
	for _, file := range files {
		theirs := checkout.File(file)
		imported.Digests[file] = project.Digest(string(theirs))
		if has, _ := s.baseHas(file); has {
			imported.FromBase = append(imported.FromBase, file)
		}
		if slices.Contains(private, file) {
			s.Tell("%s is left out of the run, since git ignores it", file)
			continue
		}
		if edit.Before.Has(file) && !slices.Contains(edit.Files, file) {
			edit.After.Set(file, edit.Before.File(file)) // an author's edit does not ride in with a person's
		}
		if err := project.Store(s.Dir.ImportedFile(imported.Digests[file]), theirs, 0o600); err != nil {
			return err
		}
		merged, err := edit.After.Merge(ctx, s.Repo, file, s.lastImported(file), theirs, checkout.DocumentOf(file) == folder.Tasks)
		if errors.Is(err, folder.ErrConflict) {
			return &status.Stop{
				State:  status.Blocked,
				Reason: file + " was edited in both the checkout and the run, in the same place",
				Next:   "make it agree with " + filepath.Join(s.Worktree.Dir(), file) + ", then: " + s.Hints.Run(),
			}
		} else if err != nil {
			return err
		}
		if !edit.Before.Has(file) || !text.SameLines(merged, edit.Before.File(file)) {
			edit.After.Set(file, merged)
			edit.Files = append(edit.Files, file)
		}
	}
	return nil
}

// lastImported returns the version of a file that last joined the run, else the base's, else nil.
func (s *Syncer) lastImported(file string) []byte {
	data, err := os.ReadFile(s.Dir.ImportedFile(s.History.Imported[file]))
	if err != nil {
		data, _ = s.fork().Read(file)
	}
	return data
}

// BugReport returns the edit that makes the description the spec's one task.
func (s *Syncer) BugReport() (Edit, error) {
	before, err := s.Specs.Committed()
	if err != nil {
		return Edit{}, err
	}
	after, err := s.Specs.At(before.Tree.ID)
	if err != nil {
		return Edit{}, err
	}
	after.SetBugReport(s.History.Description)
	return Edit{Before: before, After: after, Files: []string{after.Path(folder.Tasks)}}, nil
}

// withdrawn returns the imported files that a person has since taken out of the checkout. The
// run cannot do without its documents. Where those are gone too, or a file was stashed or committed
// to switch branches, it was only put away, unless it has been taken out of the base.
func (s *Syncer) withdrawn(ctx context.Context, checkout *folder.Folder) []string {
	if s.History.ArchivedTree() != "" {
		return nil
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(s.History.Imported)), checkout.Has)
	allGone := slices.ContainsFunc(missing, checkout.IsMainFile)
	return slices.DeleteFunc(missing, func(file string) bool {
		needed := checkout.IsMainFile(file) || file == checkout.MetaFile() || file == checkout.StarterFile()
		putAway := allGone || s.Project.OtherBranch() != "" && (s.Project.Committed(file) || s.Repo.History().Stashed(ctx, file))
		return needed || putAway && !s.leftBase(file)
	})
}

// leftBase reports whether the base has lost a file that it had, while the run is unfinished.
func (s *Syncer) leftBase(file string) bool {
	has, known := s.baseHas(file)
	return s.History.ImportedFromBase[file] && s.History.Published.Head == "" && known && !has
}

// baseHas reports whether the local base branch has a file now, and whether there is such a branch.
func (s *Syncer) baseHas(file string) (has, known bool) {
	tip, err := s.Repo.TreeAt(git.BranchRef(s.History.Branch.Base))
	if err != nil {
		return false, false
	}
	_, err = tip.Find(file)
	return err == nil, true
}
