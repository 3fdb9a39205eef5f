package folder

import (
	"slices"

	"aes/internal/finding"
	"aes/internal/spec"
	"aes/internal/text"
)

// Check returns the faults of form in a document that an author wrote to file. before is the folder without that work.
func (f *Folder) Check(doc, file string, before *Folder) []finding.Finding {
	_, encodingErr := text.Decode(f.files[file])
	switch {
	case !f.Has(file):
		return faults(file, spec.Problem{Message: file + " was not written"})
	case encodingErr != nil:
		return faults(file, spec.Problem{Message: encodingErr.Error()})
	case !f.Filled(file):
		return faults(file, spec.Problem{Message: file + " is still a blank template"})
	case !f.Written(doc):
		place := f.Dir() + "/" + f.Framework.Documents[doc].Parts + "/<capability>/spec.md"
		return faults(file, spec.Problem{Message: "the requirements themselves are missing: write them in " + place})
	case doc == Requirements && !f.IsBugfix():
		var found []finding.Finding
		for _, name := range f.requirementFiles() {
			found = append(found, faults(name, f.grammar().Check(f.files[name])...)...)
		}
		return found
	case doc == Tasks:
		return f.checkTasks(file, before)
	}
	return nil
}

func (f *Folder) checkTasks(file string, before *Folder) []finding.Finding {
	plan, err := f.Plan()
	if err != nil {
		return faults(file, spec.Problem{Message: err.Error()})
	}
	var found []finding.Finding
	if len(f.Requirements()) > 0 {
		found = faults(f.Path(Requirements), spec.Uncovered(f.Requirements(), plan)...)
		found = append(found, faults(file, spec.Dangling(f.Requirements(), plan)...)...)
	}
	for _, task := range plan.Tasks {
		wasDone := slices.ContainsFunc(before.PlanOrEmpty().Tasks, func(old spec.Task) bool { return old.Done && old.Title == task.Title })
		if task.Done && !wasDone {
			return append(found, faults(file, spec.Problem{Line: task.Line, Message: "a box is ticked: leave them all empty, since only aes ticks"})...)
		}
	}
	return found
}

func faults(file string, problems ...spec.Problem) []finding.Finding {
	var found []finding.Finding
	for _, problem := range problems {
		fault := finding.Fault("checks", problem.Message, "")
		fault.Path = file
		fault.Line = problem.Line
		found = append(found, fault)
	}
	return found
}

// NewQuestions returns the [NEEDS CLARIFICATION] markers that a document has, and did not have before.
func (f *Folder) NewQuestions(doc string, before *Folder) []string {
	if !f.Written(doc) {
		return nil
	}
	known := spec.Questions(before.Read(doc))
	var questions []string
	for _, question := range spec.Questions(f.Read(doc)) {
		if !slices.Contains(known, question) {
			questions = append(questions, text.Line(question, 500))
		}
	}
	return questions
}
