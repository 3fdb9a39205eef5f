package run

import (
	"slices"

	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/spec"
	"aes/internal/text"
)

// checkDocument checks what code can check in a document that aes had written.
func (r *Run) checkDocument(u *Unit) ([]finding.Finding, error) {
	docs, err := r.readTree(r.specDir(), u.Tree)
	if err != nil {
		return nil, err
	}
	var found []finding.Finding
	report := func(file string, problems ...spec.Problem) {
		for _, problem := range problems {
			f := finding.Fault("checks", problem.Message, "")
			f.Path, f.Line = file, problem.Line
			found = append(found, f)
		}
	}
	changes, err := r.repo.Changes(u.Base, u.Tree)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if !docs.holds(change.Path) {
			report(change.Path, spec.Problem{Message: "only the spec may change while it is being written"})
		}
	}
	_, encodingErr := text.Decode(docs.files[u.File])
	switch {
	case !docs.has(u.File):
		report(u.File, spec.Problem{Message: u.File + " was not written"})
	case encodingErr != nil:
		report(u.File, spec.Problem{Message: encodingErr.Error()})
	case !docs.filled(u.File):
		report(u.File, spec.Problem{Message: u.File + " is still a blank template"})
	case !docs.written(u.Key):
		report(u.File, spec.Problem{Message: "the requirements themselves are missing: write them in " + docs.dir + "/" + docs.layout.Documents[u.Key].Parts + "/<capability>/spec.md"})
	case u.Key == requirementsDoc && !docs.bugfix():
		for _, file := range docs.requirementFiles() {
			report(file, docs.grammar().Check(docs.files[file])...)
		}
	case u.Key == tasksDoc:
		plan, parseErr := docs.plan()
		if parseErr != nil {
			report(u.File, spec.Problem{Message: parseErr.Error()})
			break
		}
		if requirements := docs.requirements(); len(requirements) > 0 {
			report(docs.path(requirementsDoc), spec.Uncovered(requirements, plan)...)
			report(u.File, spec.Dangling(requirements, plan)...)
		}
		if i := r.committed.ownTick(plan); i >= 0 {
			report(u.File, spec.Problem{Line: plan.Tasks[i].Line, Message: "a box is ticked: leave them all empty, since only aes ticks"})
		}
	}
	return found, nil
}

// askMarkers turns a finished attempt into a question, if it left new
// [NEEDS CLARIFICATION] markers in its document.
func (r *Run) askMarkers(doc, tree string, end *journal.Record) error {
	docs, err := r.readTree(r.specDir(), tree)
	if err != nil || end.Outcome != journal.Finished || !docs.written(doc) {
		return err
	}
	known := spec.Questions(r.committed.read(doc))
	for _, question := range spec.Questions(docs.read(doc)) {
		if !slices.Contains(known, question) {
			end.Outcome, end.Text = journal.Asked, docs.path(doc)+" needs clarification"
			end.Questions = append(end.Questions, text.Line(question, 500))
		}
	}
	return nil
}
