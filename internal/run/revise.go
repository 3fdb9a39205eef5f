package run

import (
	"fmt"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/journal"
	"aes/internal/spec"
	"aes/internal/text"
	"aes/internal/workflow"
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
	var news []string
	source := start.Unit
	if differs(requirementsDoc) {
		changes := spec.Compare(before.requirements(), after.requirements())
		for verb, ids := range map[string][]string{"edited": changes.Edited, "added": changes.Added, "removed": changes.Removed} {
			if len(ids) > 0 {
				news = append(news, verb+" "+strings.Join(ids, ", "))
			}
		}
		slices.Sort(news)
		source = requirementsDoc
		if plan, err := before.plan(); err == nil {
			if stale := plan.Resting(changes.Edited); len(stale) > 0 {
				edits[after.path(tasksDoc)] = spec.Untick(after.read(tasksDoc), stale)
			}
		}
	} else if source != "" && differs(source) {
		news = []string{"revised"}
	}
	for _, stage := range r.flow {
		if len(news) > 0 && stage.Makes != "" && slices.Contains(stage.Needs, source) && before.written(stage.Makes) && !differs(stage.Makes) {
			start.Reopens = append(start.Reopens, stage.Makes)
		}
	}
	if len(start.Reopens) > 0 {
		f := finding.Fault("spec", after.path(source)+" has changed: "+strings.Join(news, "; "), "")
		f.Fix = "See the last commit for the edit. " + reviseInPlace
		start.Findings = []finding.Finding{f}
	}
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

// dropped reports whether a unit is a group that the task list no longer has.
func (d *documents) dropped(unit string) bool {
	if !strings.HasPrefix(unit, groupKey(spec.Group{})) {
		return false
	}
	plan, err := d.plan()
	return err == nil && !slices.ContainsFunc(plan.Groups, func(g spec.Group) bool { return groupKey(g) == unit })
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
