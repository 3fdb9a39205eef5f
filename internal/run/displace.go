package run

import (
	"slices"
	"strings"

	"aes/internal/run/journal"
	"aes/internal/spec"
)

// formerPrefix starts the name under which a task's work is set aside for good,
// once another task has taken its number.
const formerPrefix = "former "

// displaces reports whether other work is in a unit's way. No commit may hold
// work that was made, and perhaps refused, for something else.
func (r *Run) displaces(u *Unit, docs *documents) bool {
	pending := deref(r.past.Pending).Unit
	switch {
	case pending == "" || pending == u.Key:
		return r.formerWork(u, docs) != nil
	case strings.HasPrefix(pending, groupKey(spec.Group{})), r.past.unit(u.Key).Reopened:
		// A group with work in hand goes first, so it has been ticked, held or removed, or waits for a document.
		return true
	}
	// Feedback is taken up only in a clean worktree, so what is there is its own.
	return u.Kind != feedbackUnit && u.Tree != docs.tree.ID
}

// formerWork returns the work that is filed under a group's number, if it was
// made for another task that had that number then.
func (r *Run) formerWork(u *Unit, docs *documents) *journal.Record {
	work := r.past.Drafts[u.Key]
	if deref(r.past.Pending).Unit == u.Key {
		work = r.past.Pending
	}
	if u.Kind != groupUnit || work == nil || work.Head == r.past.Head {
		return nil
	}
	then, err := r.repo.Commit(work.Head)
	if err != nil {
		return nil
	}
	older, err := r.readTree(docs.dir, then.Tree)
	if err != nil {
		return nil
	}
	// A list that cannot be read has no groups.
	before, _ := older.plan()
	after, _ := docs.plan()
	if !renumbered(deref(before).Groups, deref(after).Groups, u.Key) {
		return nil
	}
	return work
}

// renumbered reports whether a unit's key has passed from one group to another.
// A group that is only reworded is the same one.
func renumbered(before, after []spec.Group, key string) bool {
	hasKey := func(g spec.Group) bool { return groupKey(g) == key }
	i, j := slices.IndexFunc(before, hasKey), slices.IndexFunc(after, hasKey)
	if i < 0 || j < 0 || before[i].Title == after[j].Title {
		return false
	}
	return slices.ContainsFunc(before, func(g spec.Group) bool { return g.Title == after[j].Title }) ||
		slices.ContainsFunc(after, func(g spec.Group) bool { return g.Title == before[i].Title })
}
