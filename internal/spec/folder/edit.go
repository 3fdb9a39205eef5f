package folder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/spec"
	"aes/internal/text"
)

// Edit is how two versions of a document differ.
type Edit struct {
	Requirements spec.Changes
	// Prose is the changed lines that belong to no requirement.
	Prose string
}

// Changed reports whether a document that was written says something else in a later version.
func Changed(doc string, before, after *Folder) bool {
	return before.Written(doc) && before.Digest(doc) != after.Digest(doc)
}

// Compare returns the edit between two versions of a document.
func Compare(doc string, before, after *Folder) Edit {
	was := before.Text(doc, MaxFile)
	is := after.Text(doc, MaxFile)
	if doc != Requirements {
		return Edit{Prose: spec.Difference(was, is)}
	}
	return Edit{
		Requirements: spec.Compare(before.Requirements(), after.Requirements()),
		Prose:        spec.Difference(spec.LinesOutsideRequirements(was, before.Requirements()), spec.LinesOutsideRequirements(is, after.Requirements())),
	}
}

// Summary words the edit. It is empty if the edit changes no meaning.
func (e Edit) Summary() string {
	var news []string
	for verb, ids := range map[string][]string{"edited": e.Requirements.Edited, "added": e.Requirements.Added, "removed": e.Requirements.Removed} {
		if len(ids) > 0 {
			news = append(news, verb+" "+strings.Join(ids, ", "))
		}
	}
	slices.Sort(news)
	if e.Prose != "" {
		news = append(news, "revised")
	}
	return strings.Join(news, "; ")
}

// HasNewTask reports whether the later list has a matching task that was not open in the earlier one.
func HasNewTask(before, after *Folder, match func(spec.Task) bool) bool {
	was := before.PlanOrEmpty().Tasks
	is := after.PlanOrEmpty().Tasks
	return slices.ContainsFunc(is, func(task spec.Task) bool { return match(task) && !wasOpen(task, was, is) })
}

// wasOpen reports whether a task of the list after was open in the list before, perhaps under another number or in other words.
func wasOpen(task spec.Task, before, after []spec.Task) bool {
	return slices.ContainsFunc(before, func(old spec.Task) bool {
		reworded := old.Ref == task.Ref && !slices.ContainsFunc(after, func(t spec.Task) bool { return t.Title == old.Title })
		return !old.Done && (old.Title == task.Title || reworded)
	})
}

// Renumbered reports whether a group's key has passed from one group to another. A group that is only reworded is the same one.
func Renumbered(key string, before, after *Folder) bool {
	was := before.PlanOrEmpty().Groups
	is := after.PlanOrEmpty().Groups
	hasKey := func(g spec.Group) bool { return g.Key == key }
	i := slices.IndexFunc(was, hasKey)
	j := slices.IndexFunc(is, hasKey)
	if i < 0 || j < 0 || was[i].Title == is[j].Title {
		return false
	}
	return slices.ContainsFunc(was, func(g spec.Group) bool { return g.Title == is[j].Title }) ||
		slices.ContainsFunc(is, func(g spec.Group) bool { return g.Title == was[i].Title })
}

// ErrConflict means that two edits of a file touch the same place.
var ErrConflict = errors.New("the edits conflict")

// Merge joins another version of a file with the folder's, keeping the ticks of both. base is the version that both began from, or nil.
func (f *Folder) Merge(ctx context.Context, repo *git.Repo, file string, base, theirs []byte, isTaskList bool) ([]byte, error) {
	ours := f.files[file]
	if base != nil && f.Has(file) && text.SameLines(base, theirs) {
		return ours, nil
	}
	normalize := text.WithLF
	keepTicks := func(merged []byte) []byte { return merged }
	if isTaskList {
		normalize = func(data []byte) []byte { return text.WithLF(spec.Unticked(data)) }
		keepTicks = func(merged []byte) []byte { return spec.KeepTicks(ours, spec.KeepTicks(theirs, merged)) }
	}
	nothingToKeep := spec.Blank(base) || spec.IsStub(base) || f.IsTemplate(file, base) || !f.Has(file) || file == f.MetaFile()
	if nothingToKeep || bytes.Equal(normalize(ours), normalize(base)) {
		return keepTicks(theirs), nil
	}
	merged, ok, err := repo.Merges().Text(ctx, normalize(base), normalize(ours), normalize(theirs))
	if err != nil {
		return nil, fmt.Errorf("merge the edits of %s: %w", file, err)
	}
	if !ok {
		return nil, ErrConflict
	}
	return keepTicks(merged), nil
}

// ReviseInPlace tells an author how to revise a document that has been accepted before.
const ReviseInPlace = "Revise the document in place. Change only what depends on this, and keep the other sections, ids and titles as they are. " +
	"If nothing does, leave the file alone."
