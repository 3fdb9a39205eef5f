package folder

import (
	"slices"
	"strings"

	"aes/internal/project"
	"aes/internal/spec"
	"aes/internal/text"
)

// Plan returns the parsed task list.
func (f *Folder) Plan() (*spec.Plan, error) { return f.plan() }

// PlanOrEmpty is Plan, with no tasks for a list that is missing or cannot be read.
func (f *Folder) PlanOrEmpty() *spec.Plan {
	plan, err := f.plan()
	if err != nil {
		return &spec.Plan{}
	}
	return plan
}

// Requirements returns the parsed requirements.
func (f *Folder) Requirements() []spec.Requirement { return f.requirements() }

// Criteria returns every acceptance criterion. A requirement that lists none is its own, unless it is a general one.
func (f *Folder) Criteria() []spec.Criterion {
	var all []spec.Criterion
	for _, r := range f.Requirements() {
		all = append(all, r.Criteria...)
		if len(r.Criteria) == 0 && !r.General && !r.Removed() {
			all = append(all, spec.Criterion{ID: r.ID, Text: r.Title})
		}
	}
	return all
}

func (f *Folder) grammar() spec.Grammar { return spec.Grammar(f.Framework.Grammar) }

// requirementFiles returns the files that are written in the framework's grammar.
func (f *Folder) requirementFiles() []string {
	if f.Framework.Documents[Requirements].Parts != "" {
		return f.parts(Requirements)
	}
	return []string{f.Path(Requirements)}
}

// Traceable returns the requirements that the tasks must cite. Where tasks are
// grouped by section, a list may cite nothing, and then there are none.
func (f *Folder) Traceable(plan *spec.Plan) []spec.Requirement {
	cited := spec.Cited(f.Requirements(), plan.Tasks)
	if f.Framework.Sections && len(cited) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Requirements()), func(r spec.Requirement) bool { return r.General && !isAmong(r, cited) })
}

// CitedBy returns the requirements that some tasks cite, with those that hold for all tasks. It returns nil if they cite none.
func (f *Folder) CitedBy(tasks []spec.Task) []spec.Requirement {
	cited := spec.Cited(f.Requirements(), tasks)
	if len(cited) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Requirements()), func(r spec.Requirement) bool { return !r.General && !isAmong(r, cited) })
}

func isAmong(r spec.Requirement, all []spec.Requirement) bool {
	return slices.ContainsFunc(all, func(other spec.Requirement) bool { return other.ID == r.ID })
}

// TaskDigest identifies what some tasks ask for: their words and those of the requirements that they cite.
func (f *Folder) TaskDigest(tasks []spec.Task) string {
	var words []string
	for _, task := range tasks {
		words = append(words, strings.Fields(task.Text)...)
	}
	for _, requirement := range spec.Cited(f.Requirements(), tasks) {
		words = append(words, strings.Fields(requirement.Text)...)
	}
	return project.Digest(strings.Join(words, " "))
}

// SetBugReport makes the task list one task: to fix the reported bug.
func (f *Folder) SetBugReport(report string) {
	heading, _, _ := strings.Cut(report, "\n")
	if report == "" {
		report = "See " + strings.Join(f.Paths(Documents), ", ") + "."
	}
	file := f.Path(Tasks)
	list := "# Report\n\n" + text.Fence(report, "text") + "\n\n## Tasks\n\n- [ ] 1. Fix "
	title := text.Line(strings.Trim(heading, "# "), 60)
	f.Set(file, []byte(list+`"`+title+"\"\n"))
	// Words of the report must not be read as a mark, such as that of an optional task.
	plan, err := spec.ParseTasks(file, f.files[file])
	if title == "" || err != nil || len(plan.Tasks) != 1 || len(plan.Ready(false)) != 1 {
		f.Set(file, []byte(list+"the reported bug\n"))
	}
}

// TasksWithNote returns the task list with a line added at its end, under a heading that is added if it is new. The line is no task.
func (f *Folder) TasksWithNote(heading, note string) []byte {
	list := text.Excerpt(f.files[f.Path(Tasks)], MaxFile)
	addition := "\n"
	if !strings.Contains(list, "## "+heading) {
		addition += "\n## " + heading + "\n\n"
	}
	addition += "- " + text.Markdown(text.Line(note, 0)) + "\n"
	if strings.Contains(list, "\r\n") {
		addition = strings.ReplaceAll(addition, "\n", "\r\n")
	}
	return []byte(strings.TrimRight(list, "\r\n") + addition)
}
