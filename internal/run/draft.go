package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/run/journal"
)

// A draft is work that waits outside the worktree: made beside other work, or
// shelved to make way for it. It is laid over the branch when its turn comes,
// and only then checked and reviewed.

// shelve takes the work in hand out of the worktree.
func (r *Run) shelve(ctx context.Context, u *Unit) error {
	tree, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	if _, err := r.keep(ctx, tree); err != nil {
		return err
	}
	draft := journal.Record{Type: journal.Draft, Unit: deref(r.past.Pending).Unit, Head: r.past.Head, Tree: tree, Outcome: journal.Shelved, Text: r.ref(tree)}
	if draft.Unit == "" { // it waits outside the worktree already
		waiting := r.past.Drafts[u.Key]
		draft.Unit, draft.Head, draft.Tree, draft.Text = u.Key, waiting.Head, waiting.Tree, r.ref(waiting.Tree)
	}
	if draft.Unit == u.Key && u.Displaces {
		draft.Unit = formerPrefix + u.Key
	}
	if draft.Unit == u.Key { // it makes way because it is stuck
		draft.State = string(Escalated)
	}
	return r.record(draft)
}

// clear empties the worktree of what has been shelved.
func (r *Run) clear(ctx context.Context) error {
	docs, err := r.committedSpec()
	if err != nil {
		return err
	}
	now, err := r.snapshot(ctx)
	if err != nil {
		return err
	}
	if _, err := r.keep(ctx, now); err != nil {
		return err
	}
	if _, err := r.putBack(ctx, docs.tree.ID, now, func(git.Change) bool { return true }); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Cleared})
}

// adopt lays a unit's draft over the branch, as an attempt. One that conflicts
// with what has landed since is dropped, and the unit is made again.
func (r *Run) adopt(ctx context.Context, u *Unit) error {
	draft := r.past.Drafts[u.Key]
	_, conflicts, err := r.rebase(ctx, draft, u.Tree)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		why := fmt.Sprintf("its earlier work conflicts with the branch in %s, so it is done again; that work is kept at %s", some(conflicts), r.ref(draft.Tree))
		return r.record(journal.Record{Type: journal.DraftDropped, Unit: u.Key, Text: why})
	}
	start := r.attemptStart(u)
	start.Judged, start.Digest = draft.Tree, draft.Digest
	if err := r.record(start); err != nil {
		return err
	}
	return r.closeAdoption(context.WithoutCancel(ctx))
}

// closeAdoption writes the draft's files. Doing so twice does no harm.
func (r *Run) closeAdoption(ctx context.Context) error {
	start := r.past.Open[journal.AttemptStart]
	draft := r.past.Drafts[start.Unit]
	files, _, err := r.rebase(ctx, draft, start.Tree)
	if err != nil {
		return err
	}
	if err := r.work.Repair(); err != nil {
		return err
	}
	if _, err := r.resnapshot(ctx); err != nil {
		return err
	}
	if _, err := r.putBack(ctx, draft.Tree, r.tree, func(c git.Change) bool { _, ok := files[c.Path]; return ok }); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if files[name] != nil {
			if err := r.work.Write(ctx, name, files[name]); err != nil {
				return err
			}
		}
	}
	if draft.Outcome != journal.Shelved { // shelving leaves ignored files where they are
		if err := restoreIgnored(draftIgnoredDir(r.dir, start.Unit), r.work.Dir); err != nil {
			return err
		}
	}
	end := journal.Record{Outcome: draft.Outcome, Findings: draft.Findings, Questions: draft.Questions, Reopens: draft.Reopens}
	if draft.Outcome == journal.Asked {
		end.Text = draft.Text
	}
	return r.closeAttempt(ctx, end, "")
}

// rebase returns the paths that a draft changes in the tree onto, each with its
// merged content, or nil where the draft's version stands.
func (r *Run) rebase(ctx context.Context, draft *journal.Record, onto string) (files map[string][]byte, conflicts []string, err error) {
	from, err := r.repo.Commit(draft.Head)
	if err != nil {
		return nil, nil, err
	}
	changes, err := r.repo.Changes(from.Tree, draft.Tree)
	if err != nil {
		return nil, nil, err
	}
	landed, err := r.repo.Changes(from.Tree, onto)
	if err != nil {
		return nil, nil, err
	}
	files = map[string][]byte{}
	for _, c := range changes {
		ours, err := r.repo.Tree(onto).Find(c.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		is := func(e git.Entry) bool { return ours.ID == e.ID && (e.ID == "" || ours.Mode == e.Mode) }
		inTheWay := func(l git.Change) bool { return l.New.ID != "" && strings.HasPrefix(c.Path, l.Path+"/") }
		if c.New.ID != "" && slices.ContainsFunc(landed, inTheWay) { // a file stands where it needs a folder
			conflicts = append(conflicts, c.Path)
		} else if is(c.Old) || is(c.New) {
			files[c.Path] = nil
		} else if files[c.Path] = r.mergeFile(ctx, c.Old, ours, c.New); files[c.Path] == nil {
			conflicts = append(conflicts, c.Path)
		}
	}
	return files, conflicts, nil
}

// mergeFile joins two edits of a text file, and returns nil for anything that cannot be joined.
func (r *Run) mergeFile(ctx context.Context, base, ours, theirs git.Entry) []byte {
	var texts [3][]byte
	for i, entry := range []git.Entry{base, ours, theirs} {
		var err error
		if texts[i], err = r.repo.Blob(entry); err != nil || entry.ID == "" || entry.Mode == git.ModeSymlink || entry.Mode != base.Mode {
			return nil
		}
	}
	if merged, ok, _ := r.repo.MergeText(ctx, texts[0], texts[1], texts[2]); ok {
		return append([]byte{}, merged...)
	}
	return nil
}

func (h *history) drafted(r *journal.Record) {
	switch u := h.unit(r.Unit); r.Type {
	case journal.DraftStart:
		h.Drafting[r.Unit], u.Drafted = r, true
	case journal.DraftDropped:
		delete(h.Drafts, r.Unit)
		u.Owed, u.Notices = true, []string{r.Text}
	case journal.Draft:
		delete(h.Drafting, r.Unit)
		if h.Drafts[r.Unit] = r; r.Outcome == journal.Shelved {
			h.Pending, h.Uncleared = nil, true
		}
		if key, former := strings.CutPrefix(r.Unit, formerPrefix); former {
			delete(h.Drafts, key)
			delete(h.Units, key)
		}
		if r.State == string(Escalated) {
			u.Stuck, u.OnTrial = true, nil
		}
	}
}
