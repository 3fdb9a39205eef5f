package run

import (
	"fmt"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/spec"
	"aes/internal/text"
)

// maxRevisions is how often one piece of work may send a document back.
const maxRevisions = 2

const reviseInPlace = "Revise the document in place. Change only what depends on this, and keep the other sections, ids and titles as they are. " +
	"If nothing does, leave the file alone."

// revisionAnswer is how an implementer says that the plan is wrong.
type revisionAnswer struct {
	Revise struct {
		Document string `json:"document"`
		Reason   string `json:"reason"`
	} `json:"revise"`
}

// revisable reports whether a unit may send a document back to its phase.
func (r *Run) revisable(unit, doc string) bool {
	r.mu.Lock() // makers may end side by side
	defer r.mu.Unlock()
	writes := slices.ContainsFunc(r.flow, func(s workflow.Stage) bool { return s.Makes == doc })
	return writes && doc != "" && doc != unit && r.past.feedbackOn(unit) == nil && r.committed.written(doc) && r.past.unit(unit).Revisions < maxRevisions
}

// propose turns an implementer's proposal into the end of its attempt. One that
// cannot be followed goes to a person.
func (r *Run) propose(unit string, answer revisionAnswer) journal.Record {
	doc, reason := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(answer.Revise.Document)), ".md"), text.Line(answer.Revise.Reason, 2000)
	if !r.revisable(unit, doc) {
		return journal.Record{Outcome: journal.Asked, Text: "the agent finds the plan wrong", Questions: []string{reason}}
	}
	f := finding.Fault("implementer", fmt.Sprintf("the implementer of %s finds the %s wrong", unit, doc), reason)
	f.Fix = "Check the claim against the code first. " + reviseInPlace
	return journal.Record{Outcome: journal.Proposed, Reopens: []string{doc}, Findings: []finding.Finding{f}}
}

// causes returns the documents that a review's blocking findings lay the fault on.
func (r *Run) causes(unit string, findings []finding.Finding) []string {
	var docs []string
	for _, f := range finding.Blockers(findings) {
		if r.revisable(unit, f.Cause) && !slices.Contains(docs, f.Cause) {
			docs = append(docs, f.Cause)
		}
	}
	return docs
}

// ripple adds to a commit of the spec what follows from it: the documents that
// rest on a changed one are reopened, unless they changed with it, and the tasks
// that cite an edited requirement lose their ticks.
func (r *Run) ripple(before, after *documents, start *journal.Record, edits map[string][]byte) {
	differs := func(doc string) bool {
		return before.written(doc) && gateKey(before, doc) != gateKey(after, doc)
	}
	for _, source := range []string{requirementsDoc, designDoc} {
		if !differs(source) {
			continue
		}
		edit := compareDocument(source, before, after)
		if plan, err := before.plan(); err == nil {
			if stale := plan.DoneTasksCiting(edit.requirements.Edited); len(stale) > 0 {
				edits[after.path(tasksDoc)] = spec.Untick(after.read(tasksDoc), stale)
			}
		}
		if edit.prose != "" && start.Unit == "" {
			start.Document = after.path(source)
		}
		news, reopens := edit.summary(), false
		for _, stage := range r.flow {
			follows := stage.Makes != "" && differs(stage.Makes)
			if stage.Makes == tasksDoc && edit.prose != "" { // no tick is lost over prose, so only new work answers it
				follows = follows && len(newWork(before, after, func(t spec.Task) bool { return !t.Done })) > 0
			}
			if news != "" && stage.Makes != "" && slices.Contains(stage.Needs, source) && before.written(stage.Makes) && !follows {
				start.Reopens, reopens = append(start.Reopens, stage.Makes), true
			}
		}
		if reopens {
			f := finding.Fault("spec", after.path(source)+" has changed: "+news, excerpt([]byte(edit.prose), maxSample))
			f.Fix = "See the last commits for the edit. " + reviseInPlace +
				" A ticked task is not built again, so in a task list add a new task for each change that finished work needs."
			start.Findings = append(start.Findings, f)
		}
	}
	start.Reopens = slices.Compact(slices.Sorted(slices.Values(start.Reopens)))
}

// documentEdit is how two versions of a document differ.
type documentEdit struct {
	requirements spec.Changes
	// prose is the changed lines that belong to no requirement.
	prose string
}

func compareDocument(doc string, before, after *documents) documentEdit {
	was, is := excerpt(before.read(doc), maxSpecFile), excerpt(after.read(doc), maxSpecFile)
	if doc != requirementsDoc {
		return documentEdit{prose: spec.Difference(was, is)}
	}
	return documentEdit{
		requirements: spec.Compare(before.requirements(), after.requirements()),
		prose:        spec.Difference(spec.LinesOutsideRequirements(was, before.requirements()), spec.LinesOutsideRequirements(is, after.requirements())),
	}
}

// summary words the edit, and is empty if it changes no meaning.
func (e documentEdit) summary() string {
	var news []string
	for verb, ids := range map[string][]string{"edited": e.requirements.Edited, "added": e.requirements.Added, "removed": e.requirements.Removed} {
		if len(ids) > 0 {
			news = append(news, verb+" "+strings.Join(ids, ", "))
		}
	}
	slices.Sort(news)
	if e.prose != "" {
		news = append(news, "revised")
	}
	return strings.Join(news, "; ")
}

// newWork returns the chosen tasks of a later list that were not open in an earlier one.
func newWork(before, after *documents, chosen func(spec.Task) bool) []spec.Task {
	// A list that cannot be read has no tasks.
	was, _ := before.plan()
	is, _ := after.plan()
	return slices.DeleteFunc(slices.Clone(deref(is).Tasks), func(t spec.Task) bool {
		return !chosen(t) || wasOpen(t, deref(was).Tasks, deref(is).Tasks)
	})
}

// wasOpen reports whether a task of the list after was open in the list before, perhaps under another number or in other words.
func wasOpen(task spec.Task, before, after []spec.Task) bool {
	return slices.ContainsFunc(before, func(old spec.Task) bool {
		reworded := old.Ref == task.Ref && !slices.ContainsFunc(after, func(t spec.Task) bool { return t.Title == old.Title })
		return !old.Done && (old.Title == task.Title || reworded)
	})
}

// unbuiltEdits returns the documents whose prose a person edited after tasks
// had been built, and for which no task that was added or reopened since has been.
func (r *Run) unbuiltEdits() (files []string) {
	built := false
	for i, landed := range r.past.Landed {
		if commit := landed.Commit; len(commit.Tasks) > 0 {
			built = true
		} else if built && commit.Document != "" && !r.buildsNewWork(commit.Judged, r.past.Landed[i+1:]) {
			files = append(files, commit.Document)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// buildsNewWork reports whether any of some commits finishes a task that was not open in a tree.
func (r *Run) buildsNewWork(tree string, commits []landing) bool {
	before, err := r.readTree(r.specDir(), tree)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(commits, func(l landing) bool {
		if len(l.Commit.Tasks) == 0 {
			return false
		}
		after, err := r.readTree(before.dir, l.Commit.Tree)
		return err == nil && len(newWork(before, after, func(t spec.Task) bool { return slices.Contains(l.Commit.Tasks, t.Ref) })) > 0
	})
}

// demand identifies what a group is asked for: its open tasks and the requirements
// that they cite. Work that was made for another demand goes back to the maker.
func (d *documents) demand(u *Unit) string {
	if u.Kind != groupUnit {
		return ""
	}
	var words []string
	for _, task := range u.Tasks {
		words = append(words, strings.Fields(task.Text)...)
	}
	for _, requirement := range spec.Cited(d.requirements(), u.Tasks) {
		words = append(words, strings.Fields(requirement.Text)...)
	}
	return digest(strings.Join(words, " "))
}

// reopen sends the documents that a record names back to their phases.
func (h *history) reopen(r journal.Record) {
	for _, doc := range r.Reopens {
		u := h.unit(doc)
		u.Owed, u.Reopened, u.Attempts = true, true, 0
		for _, f := range finding.Blockers(r.Findings) {
			if r.Type != journal.Reviewed || f.Cause == doc {
				u.Findings = append(u.Findings, f)
			}
		}
		// No agent changes what a person asked for without that person.
		h.Gated[doc] = h.Gated[doc] || doc == requirementsDoc
	}
	if len(r.Reopens) > 0 && r.Type != journal.Commit {
		u := h.unit(r.Unit)
		u.Owed = true
		u.Revisions++
	}
}
