package author

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/unit"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// FinishAttempt ends the open attempt. It takes back what the author had no right to do, and keeps the tree that it left.
func (d *Service) FinishAttempt(ctx context.Context, reply Reply) (event.Attempted, error) {
	start := d.History.OpenAttempt
	end := event.Attempted{Phase: start.Phase, Unit: start.Unit, Document: start.Document, Head: d.History.Head}
	docs, err := d.Specs.Committed()
	if err != nil {
		return end, err
	}
	setAside, err := d.Worktree.ResetBranch(ctx)
	if err != nil {
		return end, err
	}
	left, err := d.Worktree.Snapshot(ctx)
	if err != nil {
		return end, err
	}
	var undone []string
	if len(setAside) > 0 {
		reply.noteLeftBranch(setAside)
	} else {
		undone, err = d.revertForbiddenEdits(ctx, start, docs, left)
	}
	if err != nil {
		return end, err
	}
	end.Tree, err = d.Worktree.Snapshot(ctx)
	if err != nil {
		return end, err
	}
	if err := d.Repo.SetRefs(ctx, map[string]string{d.Worktree.Ref(left): left, d.Worktree.Ref(end.Tree): end.Tree}); err != nil {
		return end, err
	}
	if start.Document != "" {
		err = d.readDocument(start, docs, end.Tree, &reply)
	} else {
		end.LeftOut, err = d.readCode(ctx, start, docs, end.Tree, &reply)
	}
	end.Result = reply.Result
	switch {
	case end.Outcome == journal.Asked:
		end.Text = cmp.Or(end.Text, "the agent has a question")
	case end.Workflow != "":
		d.Tell("the work turned out larger, so the run moves up to the workflow %s, and keeps what it has", end.Workflow)
	case len(undone) > 0:
		end.Text = fmt.Sprintf("aes undid the edits to %s, which this call may not change; they are kept at %s", text.Few(undone), d.Worktree.Ref(left))
	}
	return end, err
}

// maxQuickGroups is how many task groups a plan may have and still count as small work.
const maxQuickGroups = 4

// readDocument makes a question of an attempt that left new [NEEDS CLARIFICATION] markers in its document,
// or wrote nothing and asked. A plan for small work that has many tasks moves the run up.
func (d *Service) readDocument(start *event.AttemptStarted, before *folder.Folder, tree string, reply *Reply) error {
	after, err := d.Specs.At(tree)
	if err != nil {
		return err
	}
	questions := after.NewQuestions(start.Unit, before)
	if reply.Outcome == journal.Finished && len(questions) > 0 {
		reply.Outcome = journal.Asked
		reply.Text = after.Path(start.Unit) + " needs clarification"
		reply.Questions = questions
	}
	if tree == start.Tree {
		reply.noteNoWork()
	}
	may := d.OptionsFor(&unit.Unit{Kind: unit.Document, Key: start.Unit, Spec: before})
	groups := len(after.PlanOrEmpty().Groups)
	if reply.Outcome == journal.Finished && may.Larger != "" && groups > maxQuickGroups {
		reply.Result = may.moveUp(fmt.Sprintf("The plan has %d task groups.", groups))
	}
	return nil
}

// readCode makes a question of an attempt that changed no code and asked. It returns
// the files that the author left and no commit will hold, other than set-up's.
func (d *Service) readCode(ctx context.Context, start *event.AttemptStarted, docs *folder.Folder, tree string, reply *Reply) ([]string, error) {
	const most = 20
	worked, err := d.ChangesCode(docs, start.Tree, tree)
	if err != nil {
		return nil, err
	}
	if !worked {
		reply.noteNoWork()
	}
	work, err := d.Worktree.Git(ctx)
	if err != nil {
		return nil, err
	}
	leftOut, err := work.LeftOut(ctx)
	fromSetup := slices.Concat(d.History.Excluded, d.History.Installed)
	leftOut = slices.DeleteFunc(leftOut, func(name string) bool {
		return slices.ContainsFunc(fromSetup, func(own string) bool { return strings.HasPrefix(name, own) || strings.HasPrefix(own, name) })
	})
	return leftOut[:min(len(leftOut), most)], err
}

// revertForbiddenEdits undoes the author's edits outside its job in the tree that it left, and returns their paths.
func (d *Service) revertForbiddenEdits(ctx context.Context, start *event.AttemptStarted, docs *folder.Folder, left string) ([]string, error) {
	if start.Document == "" {
		return d.revertSpecEdits(ctx, start, docs, left)
	}
	// A planner has its document, and new notes beside it.
	own := start.Document
	undone, err := d.Worktree.Revert(ctx, docs.Tree.ID, left, func(c git.Change) bool {
		return c.Path != own && !docs.Owns(start.Unit, c.Path) && (!docs.Contains(c.Path) || docs.IsProtected(c))
	})
	if err != nil {
		return nil, err
	}
	revised, err := d.Repo.Tree(left).Read(own)
	if err == nil && own == docs.Path(folder.Tasks) && docs.Written(folder.Tasks) {
		return undone, d.Worktree.Write(ctx, own, spec.KeepTicks(docs.File(own), spec.Unticked(revised)))
	}
	now, err := d.Layout.ReadDir(d.Worktree.Dir())
	if err != nil {
		return nil, err
	}
	written := slices.DeleteFunc(now.Files(), func(file string) bool { return !docs.Owns(start.Unit, file) })
	return undone, d.Worktree.Track(ctx, append(written, own)...) // many projects ignore their specs
}

// revertSpecEdits undoes what an implementer may never do to the spec: tick it, change its state, add a document,
// or remove one, the task in hand or aes's own files. Other edits stay, for the policy to put to a person.
func (d *Service) revertSpecEdits(ctx context.Context, start *event.AttemptStarted, docs *folder.Folder, left string) ([]string, error) {
	changes, err := d.Repo.Changes(start.Tree, left)
	if err != nil || !slices.ContainsFunc(changes, docs.IsProtected) {
		return nil, err
	}
	now, err := d.Specs.At(left)
	if err != nil {
		return nil, err
	}
	list := docs.Path(folder.Tasks)
	edited := now.Read(folder.Tasks)
	plan, planErr := now.Plan()
	keepsTasks := planErr == nil && !slices.ContainsFunc(start.Tasks, func(ref string) bool {
		return !slices.ContainsFunc(plan.Tasks, func(t spec.Task) bool { return t.Ref == ref })
	})
	revertList := !keepsTasks || text.SameLines(spec.Unticked(edited), spec.Unticked(docs.File(list)))
	undone, err := d.Worktree.Revert(ctx, docs.Tree.ID, left, func(c git.Change) bool {
		doc := docs.DocumentOf(c.Path)
		removed := c.New.ID == "" && docs.IsProtected(c)
		addedOrEmptied := doc != "" && (!docs.Has(c.Path) || !docs.Owns(doc, c.Path) || !now.Written(doc))
		return removed || addedOrEmptied || c.Path == docs.MetaFile() || c.Path == list && revertList
	})
	withOwnTicks := spec.KeepTicks(docs.File(list), spec.Unticked(edited))
	if err != nil || revertList || bytes.Equal(withOwnTicks, edited) {
		return undone, err
	}
	return undone, d.Worktree.Write(ctx, list, withOwnTicks)
}

// Rewind returns a unit whose fixes only made things worse to its best round.
func (d *Service) Rewind(ctx context.Context, u *unit.Unit) (event.Rewound, error) {
	ref, err := d.Worktree.SaveRef(ctx, u.Tree)
	if err == nil {
		_, err = d.Worktree.Revert(ctx, u.BestRound, u.Tree, func(c git.Change) bool { return u.Kind == unit.Document || !u.Spec.IsProtected(c) })
	}
	return event.Rewound{Unit: u.Key, Document: u.File, Head: d.History.Head, Tree: u.BestRound, SavedAt: ref}, err
}

// Decline gives feedback up, and sets its work aside so that the rest can be pushed.
func (d *Service) Decline(ctx context.Context, u *unit.Unit) (event.FeedbackDeclined, error) {
	ref, err := d.Worktree.SaveRef(ctx, u.Tree)
	return event.FeedbackDeclined{Unit: u.Key, Tree: u.Tree, SavedAt: ref, Findings: u.Findings}, err
}
