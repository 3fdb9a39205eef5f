// Package commit makes a run's commits and merges, with the user's hooks. Each has three
// parts, so that the loop can record it before and after: a plan, Run, and Finish, which
// also ends one that a crash cut short.
package commit

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"aes/internal/finding"
	"aes/internal/run/convention"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/settings"
	"aes/internal/run/specs"
	"aes/internal/run/specsync"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/verify"
	"aes/internal/run/workflow"
	"aes/internal/run/worktree"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// Committer makes one run's commits.
type Committer struct {
	*settings.Settings
	History  *history.History
	Specs    *specs.Reader
	Worktree *worktree.Worktree
	Verify   *verify.Runner
	Tell     status.Tell

	style *convention.Style // the base's, once that is known
	user  string            // who commits, once that is known
}

// Plan is a commit that is about to be made: the judged tree, with aes's own edits on top.
type Plan struct {
	event.Content
	Write  map[string][]byte
	Remove []string

	draft convention.Draft // the message before it is fitted; without one, it is Title
}

// ForUnit plans the commit of a unit that has passed, with its ticks or its spec.json.
func (c *Committer) ForUnit(ctx context.Context, u *unit.Unit) (Plan, error) {
	plan := Plan{Content: event.Content{Phase: "commit", Unit: u.Key, Tasks: u.TaskRefs(), Judged: u.Tree, Merges: u.Merges}, Write: map[string][]byte{}}
	docs, err := c.Specs.At(u.Tree)
	if err != nil {
		return plan, err
	}
	switch {
	case u.Kind == unit.Document:
		c.planDocument(ctx, u, docs, &plan)
	case u.Kind == unit.Group:
		list, err := docs.Plan() // anew, since an approved edit may have reworded the tasks
		if err != nil {
			return plan, err
		}
		tasks := slices.DeleteFunc(slices.Clone(list.Tasks), func(t spec.Task) bool { return !slices.Contains(plan.Tasks, t.Ref) })
		plan.Write[docs.Path(folder.Tasks)] = spec.Tick(docs.Read(folder.Tasks), tasks)
		c.word(ctx, &plan, c.unitDraft(u, TypeOf(u), c.wholeTitle(u.Title)))
	case u.Kind == unit.Branch:
		c.word(ctx, &plan, c.unitDraft(u, "fix", c.Phrases().Say("Address the review of %s", c.Name)))
	case u.Merges != "":
		c.word(ctx, &plan, mergeDraft(u.Title))
	default:
		c.word(ctx, &plan, c.unitDraft(u, "fix", u.Title))
	}
	if u.Origin == journal.FromRequest && c.History.ArchivedTree() == "" {
		heading := c.Specs.Phrases(docs).Say("Changes that were asked for later")
		plan.Write[docs.Path(folder.Tasks)] = docs.TasksWithNote(heading, u.Title)
	}
	return plan, nil
}

func (c *Committer) planDocument(ctx context.Context, u *unit.Unit, docs *folder.Folder, plan *Plan) {
	before := u.Spec
	phrases := c.phrasesWith(docs)
	title := phrases.Say("Write the %s for %s", phrases.Lookup(u.Key), c.Name)
	if before.Written(u.Key) {
		title = phrases.Say("Revise the %s for %s", phrases.Lookup(u.Key), c.Name)
		// A change request's own author brings the code into line, so nothing else is reopened for it.
		if c.History.OpenFeedback() == nil {
			c.reopenDependents(before, docs, plan)
		}
	}
	plan.Phase = u.Author.Name
	c.word(ctx, plan, c.unitDraft(u, "docs", title))
	starter := docs.StarterFile()
	if starter != "" && !docs.Has(starter) && !before.Started() {
		plan.Write[starter] = []byte(strings.ReplaceAll(docs.Framework.Starter.Text, "{date}", time.Now().Format(time.DateOnly)))
	}
	// A spec that came from Kiro or by hand has no spec.json, and gets none.
	if docs.Has(docs.MetaFile()) || docs.MetaFile() != "" && !before.Started() {
		c.updateMeta(docs, docs.Written, plan)
	}
}

// updateMeta adds to a plan the spec.json that says which documents are accepted.
func (c *Committer) updateMeta(docs *folder.Folder, isAccepted func(doc string) bool, plan *Plan) {
	file := docs.MetaFile()
	accepted := slices.DeleteFunc(slices.Clone(folder.Documents), func(doc string) bool { return !isAccepted(doc) })
	meta, err := spec.UpdateMeta(docs.File(file), c.Name, c.Specs.LanguageOf(docs), accepted, time.Now())
	if err != nil {
		c.Tell("%s is left as it is: %v", file, err)
	} else if !bytes.Equal(meta, docs.File(file)) {
		plan.Write[file] = meta
	}
}

// ForSpec plans a commit of some of a person's spec files alone, whatever work is pending beside
// them. Those that the later version lacks are removed. Its error is a Stop if they hold a secret.
func (c *Committer) ForSpec(ctx context.Context, edit specsync.Edit) (Plan, error) {
	before := edit.Before
	after := edit.After
	plan := Plan{Content: event.Content{Phase: c.Workflow.Stage(workflow.Init).Name, Judged: before.Tree.ID}, Write: map[string][]byte{}}
	requests := c.History.Unapproved(specs.Secrets(before, after, edit.Files))
	if len(requests) > 0 {
		stop := c.Hints.AskApproval("the spec", requests...)
		stop.Next = c.Hints.Then("remove the secret or, if it is none: " + c.Hints.Approve())
		return plan, stop
	}
	if err := c.warnOfTaskList(after); err != nil {
		return plan, err
	}
	for _, file := range edit.Files {
		if after.Has(file) {
			plan.Write[file] = after.File(file)
		} else {
			plan.Remove = append(plan.Remove, file)
		}
	}
	if after.Has(after.MetaFile()) {
		c.updateMeta(after, func(doc string) bool {
			return after.Written(doc) && (before.Written(doc) || plan.Write[after.Path(doc)] != nil)
		}, &plan)
	}
	title := c.phrasesWith(after).Say("Add the spec for %s", c.Name)
	if before.Started() {
		title = c.phrasesWith(after).Say("Update the spec for %s", c.Name)
	}
	plan.Title = c.Subject(ctx, "docs", title)
	if len(c.History.Imported) > 0 || len(c.History.Commits) > 0 { // a spec is first taken as it stands
		c.reopenDependents(before, after, &plan)
	}
	tree, err := c.Worktree.Snapshot(ctx)
	if err == nil {
		_, err = c.Worktree.SaveRef(ctx, tree)
	}
	return plan, err
}

// warnOfTaskList tells the user of the first oddity in a task list that they wrote, and of its first dangling citation.
func (c *Committer) warnOfTaskList(docs *folder.Folder) error {
	if !docs.Written(folder.Tasks) {
		return nil
	}
	list, err := docs.Plan()
	if err != nil {
		return err
	}
	if len(list.Warnings) > 0 {
		c.Tell("%s:%d: %s", docs.Path(folder.Tasks), list.Warnings[0].Line, list.Warnings[0].Message)
	}
	dangling := spec.Dangling(docs.Requirements(), list)
	if len(dangling) > 0 && docs.Written(folder.Requirements) {
		c.Tell("%s:%d: %s", docs.Path(folder.Tasks), dangling[0].Line, dangling[0].Message)
	}
	return nil
}

// ForLessons plans a commit of what the run has taught.
func (c *Committer) ForLessons(ctx context.Context, docs *folder.Folder, files map[string][]byte) Plan {
	title := c.Subject(ctx, "docs", c.Phrases().Say("Record what %s taught", c.Name))
	return Plan{Content: event.Content{Phase: c.History.Phase, Title: title, Judged: docs.Tree.ID, Memory: true}, Write: files}
}

// ForArchive plans the commit that archives an OpenSpec change.
func (c *Committer) ForArchive(ctx context.Context, docs *folder.Folder, write map[string][]byte, remove []string) Plan {
	title := c.Subject(ctx, "docs", c.Phrases().Say("Archive the change %s", c.Name))
	content := event.Content{Phase: c.Workflow.Stage(workflow.Publish).Name, Unit: history.ArchiveUnit, Title: title, Judged: docs.Tree.ID}
	return Plan{Content: content, Write: write, Remove: remove}
}

// reopenDependents adds to a commit of the spec what follows from it: the documents that rest on
// a changed one are reopened, unless they changed with it, and the tasks that cite an edited requirement lose their ticks.
func (c *Committer) reopenDependents(before, after *folder.Folder, plan *Plan) {
	for _, source := range []string{folder.Requirements, folder.Design} {
		if !folder.Changed(source, before, after) {
			continue
		}
		edit := folder.Compare(source, before, after)
		stale := before.PlanOrEmpty().DoneTasksCiting(edit.Requirements.Edited)
		if len(stale) > 0 {
			plan.Write[after.Path(folder.Tasks)] = spec.Untick(after.Read(folder.Tasks), stale)
		}
		if edit.Prose != "" && plan.Unit == "" {
			plan.EditedProse = after.Path(source)
		}
		outdated := c.outdatedBy(source, edit, before, after)
		if len(outdated) == 0 {
			continue
		}
		fault := finding.Fault("spec", after.Path(source)+" has changed: "+edit.Summary(), text.Excerpt([]byte(edit.Prose), folder.MaxSample))
		fault.Fix = "See the last commits for the edit. " + folder.ReviseInPlace +
			" A ticked task is not built again, so in a task list add a new task for each change that finished work needs."
		plan.Findings = append(plan.Findings, fault)
		plan.Reopens = append(plan.Reopens, outdated...)
	}
	plan.Reopens = slices.Compact(slices.Sorted(slices.Values(plan.Reopens)))
}

// outdatedBy returns the written documents that rest on an edited one, and have not followed the edit.
func (c *Committer) outdatedBy(source string, edit folder.Edit, before, after *folder.Folder) []string {
	var outdated []string
	for _, stage := range c.Workflow {
		doc := stage.Makes
		if edit.Summary() == "" || doc == "" || !slices.Contains(stage.Needs, source) || !before.Written(doc) {
			continue
		}
		follows := folder.Changed(doc, before, after)
		if doc == folder.Tasks && edit.Prose != "" { // no tick is lost over prose, so only new work answers it
			follows = follows && folder.HasNewTask(before, after, func(t spec.Task) bool { return !t.Done })
		}
		if !follows {
			outdated = append(outdated, doc)
		}
	}
	return outdated
}
