package pr

import (
	"cmp"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/spec"
	"aes/internal/text"
)

// traceTable leads from each requirement to its tasks, commits, tests and reviews.
func (f Facts) traceTable() string {
	cell := func(items []string) string { return cmp.Or(nameList(items), f.Say("none")) }
	var lines []string
	for _, t := range f.Trace() {
		lines = append(lines, tableRow(text.Markdown(t.Requirement), cell(t.Tasks), cell(t.Commits), cell(t.Tests), cell(t.Reviewers)))
	}
	if len(lines) == 0 {
		return ""
	}
	return f.Say("| Requirement | Tasks | Commits | New tests | Passed review by |") + "\n| --- | --- | --- | --- | --- |\n" + rows(f.Book, lines)
}

// Trace follows each requirement to the work and the evidence for it. It needs only History and Spec.
func (f Facts) Trace() []status.Trace {
	all := []status.Trace{}
	plan, err := f.Spec.Plan()
	if err != nil {
		return all
	}
	tasks := map[string][]spec.Task{}
	for _, task := range plan.Tasks {
		for _, requirement := range spec.Cited(f.Spec.Requirements(), []spec.Task{task}) {
			tasks[requirement.ID] = append(tasks[requirement.ID], task)
		}
	}
	commits := map[string]*history.Commit{}
	for i, c := range f.History.Commits {
		for _, ref := range c.Tasks {
			commits[ref] = &f.History.Commits[i]
		}
	}
	for _, requirement := range f.Spec.Traceable(plan) {
		all = append(all, f.traceOne(requirement, tasks[requirement.ID], commits))
	}
	return all
}

func (f Facts) traceOne(requirement spec.Requirement, tasks []spec.Task, commits map[string]*history.Commit) status.Trace {
	name := strings.TrimSpace(requirement.ID + " " + text.Line(requirement.Title, 60))
	t := status.Trace{Requirement: name, Tasks: []string{}, Commits: []string{}, Tests: []string{}, Reviewers: []string{}}
	t.Scenarios = slices.DeleteFunc(f.History.ScenariosOn(f.Spec.Tree.ID), func(s status.Scenario) bool {
		return s.Criterion != requirement.ID && !slices.ContainsFunc(requirement.Criteria, func(c spec.Criterion) bool { return c.ID == s.Criterion })
	})
	for _, task := range tasks {
		id := cmp.Or(task.ID, task.Title)
		c := commits[task.Ref]
		switch {
		case !task.Done:
			id = f.Say("%s (open)", id)
		case c == nil:
			id = f.Say("%s (done before)", id)
		case !slices.Contains(t.Commits, git.Short(c.Head)):
			t.Commits = append(t.Commits, git.Short(c.Head))
			t.Tests = append(t.Tests, f.newTests(*c, requirement)...)
			t.Reviewers = append(t.Reviewers, slices.Concat(c.Progress.Review.Reviewers, f.Review.Reviewers)...)
		}
		t.Tasks = append(t.Tasks, id)
	}
	slices.Sort(t.Reviewers)
	t.Reviewers = slices.Compact(t.Reviewers)
	return t
}

// testsServing returns those of a commit's new tests that serve a requirement. Where its tasks cite
// several, a test is credited to those whose words it shares most, and to none if it shares none.
func (f Facts) testsServing(c history.Commit, requirement spec.Requirement) []string {
	tasks := slices.DeleteFunc(slices.Clone(f.Spec.PlanOrEmpty().Tasks), func(task spec.Task) bool { return !slices.Contains(c.Tasks, task.Ref) })
	cited := spec.Cited(f.Spec.Requirements(), tasks)
	at := slices.IndexFunc(cited, func(other spec.Requirement) bool { return other.ID == requirement.ID })
	if len(cited) < 2 || at < 0 {
		return c.Progress.Screen.Proof.Tests
	}
	var passages [][]string
	for _, other := range cited {
		passages = append(passages, text.Words(other.Text))
	}
	return slices.DeleteFunc(slices.Clone(c.Progress.Screen.Proof.Tests), func(name string) bool {
		scores := text.Relevance(text.Words(name), passages)
		return scores[at] <= 0 || scores[at] < slices.Max(scores)*0.8
	})
}

// newTests names the new tests of a commit that serve a requirement, and says what they did on the code before it.
func (f Facts) newTests(c history.Commit, requirement spec.Requirement) []string {
	proof := c.Progress.Screen.Proof
	if proof == nil {
		return nil
	}
	tests := f.testsServing(c, requirement)
	if len(tests) == 0 {
		return nil
	}
	outcome := f.Say("passed before too")
	if proof.Failed {
		outcome = f.Say("failed before")
	} else if proof.Skipped != "" {
		outcome = f.Say("not run before")
	}
	return []string{text.Few(tests) + " (" + outcome + ")"}
}
