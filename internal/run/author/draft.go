package author

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/worktree"
	"aes/internal/text"
)

// A draft is work that waits outside the worktree: made beside other work, or
// shelved to make way for it. It is laid over the branch when its turn comes,
// and only then checked and reviewed.

// Shelve makes a draft of the work that is in a unit's way, or of the unit's own if it is stuck. Clear then empties the worktree.
func (d *Service) Shelve(ctx context.Context, u *unit.Unit) (event.Drafted, error) {
	draft := event.Drafted{Unit: d.History.Pending.Unit, Head: d.History.Head, Tree: u.Tree}
	if draft.Unit == "" { // it waits outside the worktree already
		draft.Unit = u.Key
		draft.Head = d.History.Drafts[u.Key].Head
		draft.Tree = d.History.Drafts[u.Key].Tree
	}
	draft.Result = event.Result{Outcome: journal.Shelved, Text: d.Worktree.Ref(draft.Tree)}
	if draft.Unit == u.Key && u.OtherWorkInTree {
		draft.Unit = history.FormerPrefix + u.Key
	} else if draft.Unit == u.Key {
		draft.State = status.Escalated
	}
	_, err := d.Worktree.SaveRef(ctx, u.Tree)
	return draft, err
}

// Clear empties the worktree of what has been shelved.
func (d *Service) Clear(ctx context.Context) (event.Cleared, error) {
	head, err := d.Repo.TreeAt(d.History.Head)
	if err != nil {
		return event.Cleared{}, err
	}
	now, err := d.Worktree.Snapshot(ctx)
	if err != nil {
		return event.Cleared{}, err
	}
	if _, err := d.Worktree.SaveRef(ctx, now); err != nil {
		return event.Cleared{}, err
	}
	_, err = d.Worktree.Revert(ctx, head.ID, now, worktree.All)
	return event.Cleared{}, err
}

// StartAdoption begins to lay a unit's draft over the branch, as an attempt. A draft that
// conflicts with what has been committed since is dropped, and the unit is attempted again.
func (d *Service) StartAdoption(ctx context.Context, u *unit.Unit) (event.Event, error) {
	draft := d.History.Drafts[u.Key]
	_, conflicts, err := d.mergeDraft(ctx, draft, u.Tree)
	if len(conflicts) > 0 {
		const why = "its earlier work conflicts with the branch in %s, so it is done again; that work is kept at %s"
		return event.DraftDropped{Unit: u.Key, Reason: fmt.Sprintf(why, text.Few(conflicts), d.Worktree.Ref(draft.Tree))}, err
	}
	start := event.AttemptStarted{Assignment: u.Assignment(), Tree: u.Tree}
	start.TaskDigest = draft.TaskDigest
	return event.AdoptionStarted{AttemptStarted: start, Draft: draft.Tree}, err
}

// ApplyDraft writes the files of the draft that is being adopted, and returns its author's reply. Doing so twice does no harm.
func (d *Service) ApplyDraft(ctx context.Context) (Reply, error) {
	start := d.History.OpenAttempt
	draft := d.History.Drafts[start.Unit]
	reply := Reply{Result: draft.Result}
	if draft.Outcome != journal.Asked {
		reply.Text = ""
	}
	files, _, err := d.mergeDraft(ctx, draft, start.Tree)
	if err != nil {
		return reply, err
	}
	if err := d.Worktree.Repair(ctx); err != nil {
		return reply, err
	}
	now, err := d.Worktree.Snapshot(ctx)
	if err != nil {
		return reply, err
	}
	inDraft := func(c git.Change) bool {
		_, ok := files[c.Path]
		return ok
	}
	if _, err := d.Worktree.Revert(ctx, draft.Tree, now, inDraft); err != nil {
		return reply, err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if files[name] == nil {
			continue
		}
		if err := d.Worktree.Write(ctx, name, files[name]); err != nil {
			return reply, err
		}
	}
	if draft.Outcome == journal.Shelved { // shelving leaves ignored files where they are
		return reply, nil
	}
	return reply, worktree.RestoreIgnored(d.ignoredFilesOf(start.Unit), d.Worktree.Dir())
}

// ignoredFilesOf returns the folder that keeps the ignored files of a unit's side worktree.
func (d *Service) ignoredFilesOf(key string) string {
	return d.Dir.File("ignored-" + strings.NewReplacer(" ", "-", "/", "-", `\`, "-", ":", "-").Replace(key))
}

// mergeDraft returns the paths that a draft changes in the tree onto, each with its
// merged content, or nil where the draft's version stands.
func (d *Service) mergeDraft(ctx context.Context, draft *event.Drafted, onto string) (files map[string][]byte, conflicts []string, err error) {
	from, err := d.Repo.TreeAt(draft.Head)
	if err != nil {
		return nil, nil, err
	}
	changes, err := d.Repo.Changes(from.ID, draft.Tree)
	if err != nil {
		return nil, nil, err
	}
	since, err := d.Repo.Changes(from.ID, onto)
	if err != nil {
		return nil, nil, err
	}
	files = map[string][]byte{}
	for _, c := range changes {
		ours, err := d.Repo.Tree(onto).Find(c.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		sameAsOurs := func(e git.Entry) bool { return ours.ID == e.ID && (e.ID == "" || ours.Mode == e.Mode) }
		fileWhereFolderGoes := func(other git.Change) bool { return other.New.ID != "" && strings.HasPrefix(c.Path, other.Path+"/") }
		switch {
		case c.New.ID != "" && slices.ContainsFunc(since, fileWhereFolderGoes):
			conflicts = append(conflicts, c.Path)
		case sameAsOurs(c.Old) || sameAsOurs(c.New):
			files[c.Path] = nil
		default:
			files[c.Path] = d.mergeFile(ctx, c.Old, ours, c.New)
			if files[c.Path] == nil {
				conflicts = append(conflicts, c.Path)
			}
		}
	}
	return files, conflicts, nil
}

// mergeFile joins two edits of a text file, and returns nil for anything that cannot be joined.
func (d *Service) mergeFile(ctx context.Context, original, ours, theirs git.Entry) []byte {
	var texts [][]byte
	for _, entry := range []git.Entry{original, ours, theirs} {
		data, err := d.Repo.Blob(entry)
		if err != nil || entry.ID == "" || entry.Mode == git.ModeSymlink || entry.Mode != original.Mode {
			return nil
		}
		texts = append(texts, data)
	}
	if merged, ok, _ := d.Repo.Merges().Text(ctx, texts[0], texts[1], texts[2]); ok {
		return append([]byte{}, merged...)
	}
	return nil
}
