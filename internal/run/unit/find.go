package unit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aes/internal/review/blind"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/settings"
	"aes/internal/run/workflow"
	"aes/internal/spec"
	"aes/internal/spec/folder"
)

const (
	groupPrefix = "task "
	// maxHeals is how often new lessons may give one group fresh attempts.
	maxHeals = 2
	// maxRevisions is how often one unit may send a document back.
	maxRevisions = 2
	// maxOptionalAttempts is how many attempts are spent on work that the run can do without.
	maxOptionalAttempts = 2
)

// Finder finds a run's units, and their digests.
type Finder struct {
	*settings.Settings
	History *history.History
}

// Document returns the unit for the document that a stage writes.
func (f Finder) Document(stage workflow.Stage, docs *folder.Folder) *Unit {
	judged, _ := stage.Step(workflow.Judge)
	return &Unit{Kind: Document, Key: stage.Makes, Author: stage.Phase, Judge: judged, Spec: docs, File: docs.Path(stage.Makes)}
}

// WholeBranch returns the unit for the branch as a whole.
func (f Finder) WholeBranch(docs *folder.Folder) *Unit {
	return &Unit{
		Kind:   Branch,
		Key:    history.BranchUnit,
		Author: f.Workflow.Stage(workflow.Implement).Phase,
		Judge:  f.Workflow.Stage(workflow.Review).Phase,
		Spec:   docs,
	}
}

// Feedback returns the feedback to work on, or nil if there is none, other work is in the worktree or a document must be revised first.
func (f Finder) Feedback(docs *folder.Folder, tree string) *Unit {
	item := f.History.FeedbackFor(f.History.Pending.Unit)
	if item == nil && (f.History.Pending.Unit == "" || tree == docs.Tree.ID) { // an attempt that changed nothing is never committed
		item = f.History.OpenFeedback()
	}
	if item == nil || slices.ContainsFunc(folder.Documents, func(doc string) bool { return f.History.Unit(doc).Reopened }) {
		return nil
	}
	u := &Unit{
		Origin:          item.Origin,
		Kind:            Feedback,
		Key:             item.Unit,
		Title:           item.Title,
		Author:          f.Workflow.Stage(workflow.Implement).Phase,
		Judge:           f.Workflow.TaskStep(workflow.Judge),
		Spec:            docs,
		Text:            item.Task,
		Merges:          item.BaseCommit,
		Conflicts:       item.Conflicts,
		MergeNotApplied: item.BaseCommit != "" && f.History.Unit(item.Unit).MergedTree == "",
	}
	u.Author.Prompt = "feedback"
	if u.Origin == journal.FromAdvice || u.Origin == journal.FromRequest {
		u.Author.Prompt = string(u.Origin)
	}
	u.Author.Proof = false
	return u
}

// NextGroup returns the task group to work on, or nil if none can be. One that
// has work in the worktree goes first, wherever it now stands in the list.
func (f Finder) NextGroup(docs *folder.Folder) (*Unit, error) {
	plan, err := docs.Plan()
	if err != nil {
		return nil, err
	}
	h := f.History
	ready := plan.Ready(f.Config.Tasks.Optional)
	free := slices.DeleteFunc(slices.Clone(ready), func(g spec.Group) bool { return h.Unit(groupPrefix + g.Key).Stuck })
	for _, g := range plan.Groups {
		if groupPrefix+g.Key == h.Pending.Unit && len(g.Open(f.Config.Tasks.Optional)) > 0 {
			u := f.Group(docs, g)
			u.BlocksOthers = slices.ContainsFunc(free, func(other spec.Group) bool { return other.Key != g.Key })
			return u, nil
		}
	}
	if len(ready) == 0 {
		return nil, nil
	}
	if len(free) == 0 { // groups that wait for a person come last
		return f.Group(docs, ready[0]), nil
	}
	u := f.Group(docs, free[0])
	for _, g := range free[:min(len(free), h.AffordableAuthors(f.Config.Limits))] {
		past := h.Unit(groupPrefix + g.Key)
		if past.HadDraft || past.Attempted || past.NeedsAttempt || h.Pending.Unit != "" {
			break
		}
		member := f.Group(docs, g)
		member.Base = docs.Tree.ID
		member.Tree = docs.Tree.ID
		member.Limit = f.Config.Limits.Attempts
		u.Wave = append(u.Wave, member)
	}
	return u, nil
}

// Group returns the unit for a group of tasks.
func (f Finder) Group(docs *folder.Folder, group spec.Group) *Unit {
	u := &Unit{
		Kind:   Group,
		Key:    groupPrefix + group.Key,
		Title:  group.Title,
		Author: f.Workflow.Stage(workflow.Implement).Phase,
		Judge:  f.Workflow.TaskStep(workflow.Judge),
		Spec:   docs,
		Tasks:  group.Open(f.Config.Tasks.Optional),
	}
	var written strings.Builder
	for _, task := range group.Tasks {
		switch {
		case slices.Contains(u.TaskRefs(), task.Ref):
			written.WriteString(strings.TrimRight(task.Text, "\n") + "\n")
		case task.Held != "":
			fmt.Fprintf(&written, "- [ ] %s %s (not part of this work, since %s)\n", task.ID, task.Title, task.Held)
		case task.Done:
			fmt.Fprintf(&written, "- [x] %s %s (already done)\n", task.ID, task.Title)
		}
	}
	u.Text = written.String()
	return u
}

// SetTree makes a tree the unit's work, and fills in what the history says of its attempts.
func (f Finder) SetTree(u *Unit, tree string) error {
	past := f.History.Unit(u.Key)
	outdated := past.TaskDigest != "" && past.TaskDigest != u.TaskDigest()
	u.Tree = tree
	u.Base = cmp.Or(past.MergedTree, u.Spec.Tree.ID)
	u.Attempts = past.Attempts
	u.Limit = f.Config.Limits.Attempts
	if u.IsOptional() {
		u.Limit = min(u.Limit, maxOptionalAttempts)
	}
	u.Attempted = !past.NeedsAttempt && !outdated && (past.Attempted || u.Kind == Branch)
	u.HasDraft = f.History.Drafts[u.Key] != nil
	u.OtherWorkInTree = f.otherWorkInTree(u)
	u.CanHeal = u.Kind == Group && f.Workflow.TaskStep(workflow.Heal).Name != "" && past.Heals < maxHeals && !past.NothingNew
	u.Analysis = past.Analysis
	u.Tried = past.EveryAttempt()
	if u.Kind == Branch {
		fork, err := f.Repo.TreeAt(f.History.BaseCommit)
		if err != nil {
			return err
		}
		u.Base = fork.ID
	}
	changed, err := f.ChangesCode(u.Spec, u.Base, tree)
	u.NoCodeChange = !changed
	return err
}

// ChangesCode reports whether two trees differ in more than the spec and what is hidden from reviewers.
func (f Finder) ChangesCode(docs *folder.Folder, from, to string) (bool, error) {
	changed, err := f.Repo.ChangedPaths(from, to)
	return slices.ContainsFunc(changed, func(name string) bool { return !docs.IsSpecFile(name) && !blind.Hidden(f.Config.Review.Hide, name) }), err
}

// otherWorkInTree reports whether other work is in a unit's way. No commit may hold
// work that was made, and perhaps refused, for something else.
func (f Finder) otherWorkInTree(u *Unit) bool {
	pending := f.History.Pending.Unit
	switch {
	case pending == "" || pending == u.Key:
		return f.holdsFormerTask(u)
	case strings.HasPrefix(pending, groupPrefix), f.History.Unit(u.Key).Reopened:
		// A group with work in hand goes first, so it has been ticked, held or removed, or waits for a document.
		return true
	}
	// Feedback is taken up only in a clean worktree, so what is there is its own.
	return u.Kind != Feedback && u.Tree != u.Spec.Tree.ID
}

// holdsFormerTask reports whether the work that is filed under a group's number was made for another task, which had that number then.
func (f Finder) holdsFormerTask(u *Unit) bool {
	madeOn := f.History.Head
	if f.History.Pending.Unit == u.Key {
		madeOn = f.History.Pending.Head
	} else if u.HasDraft {
		madeOn = f.History.Drafts[u.Key].Head
	}
	if u.Kind != Group || madeOn == f.History.Head {
		return false
	}
	then, err := f.Repo.TreeAt(madeOn)
	if err != nil {
		return false
	}
	older, err := f.Layout.ReadTree(f.Repo, then.ID)
	return err == nil && folder.Renumbered(strings.TrimPrefix(u.Key, groupPrefix), older, u.Spec)
}

// Revisable returns the documents that a unit may send back to their phases.
func (f Finder) Revisable(u *Unit) []string {
	if f.History.Unit(u.Key).Revisions >= maxRevisions || f.History.ArchivedTree() != "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(folder.Documents), func(doc string) bool {
		// Of feedback, only a person's own request may alter what was asked for.
		mayAlter := u.Kind != Feedback || u.Origin == journal.FromRequest && doc == folder.Requirements
		return !mayAlter || doc == u.Key || !f.Workflow.Writes(doc) || !u.Spec.Written(doc)
	})
}

// GroupKey returns the journal's name for the task group with a key.
func GroupKey(key string) string { return groupPrefix + key }

// LargerWorkflow returns the workflow to move up to if a unit's work turns out larger, or "". Once tasks are built, there is none.
func (f Finder) LargerWorkflow(u *Unit) string {
	at := slices.Index(workflow.BySize, f.WorkflowName)
	if !f.Auto || f.WorkflowName == workflow.Full || f.History.BuiltTasks() || u.Kind != Document && u.Kind != Group {
		return ""
	}
	return f.LightestWorkflow(workflow.BySize[at+1])
}
