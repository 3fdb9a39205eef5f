package web

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/run/history"
	"aes/internal/run/inspect"
	"aes/internal/run/status"
	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/text"
	"aes/internal/ui/web/markup"
)

const maxDocument = 400 << 10

// document is a rendered Markdown file.
type document struct {
	// Name is "requirements", "design" or "tasks" for a file of a spec.
	Name  string        `json:"name"`
	Path  string        `json:"path"`
	Nodes []markup.Node `json:"nodes"`
	Cut   bool          `json:"cut"`
}

// specView is a spec's documents, and what leads from its requirements to the evidence for them.
type specView struct {
	Documents    []document    `json:"documents"`
	Requirements []requirement `json:"requirements"`
}

type requirement struct {
	ID       string      `json:"id"`
	Title    string      `json:"title"`
	Criteria []criterion `json:"criteria"`
	// Reviewers passed the work on its tasks.
	Reviewers []string `json:"reviewers"`
}

// criterion is an acceptance criterion, or a whole requirement that has none.
type criterion struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// Path and Line say where it is written. Line is 0 if that was not found.
	Path    string      `json:"path"`
	Line    int         `json:"line"`
	Tasks   []spec.Task `json:"tasks"`
	Commits []commit    `json:"commits"`
	// Scenarios are the tester's trials of it.
	Scenarios []status.Scenario `json:"scenarios"`
}

// commit is the work that finished some tasks, with the checks that it passed.
type commit struct {
	ID    string   `json:"id"`
	Title string   `json:"title"`
	Tests []string `json:"tests"`
	// Before says what the new tests did on the code before the commit.
	Before string     `json:"before"`
	Checks []checkRun `json:"checks"`
}

func render(name, file string, data []byte) document {
	source := secret.Redact(text.DecodeLenient(data)) // it keeps the lines where they are
	return document{Name: name, Path: file, Nodes: markup.Markdown(source[:min(len(source), maxDocument)]), Cut: len(source) > maxDocument}
}

// pullRequest returns the pull request's text, with no nodes before there is one.
func (s source) pullRequest(name string) (document, error) {
	h, err := s.runs.History(name)
	if err != nil || h.Published.Head == "" {
		return document{Nodes: []markup.Node{}}, err
	}
	file := s.runs.Dir(name).PullRequestFile()
	data, _ := s.readKept(name, file) // a run with nothing to merge has none
	return render("", file, data), nil
}

func (s source) spec(ctx context.Context, name string) (specView, error) {
	v := specView{Documents: []document{}, Requirements: []requirement{}}
	docs, h, err := s.specFolder(ctx, name)
	if err != nil {
		return v, err
	}
	for _, doc := range folder.Documents {
		for _, file := range docs.Files() {
			if docs.DocumentOf(file) == doc && strings.EqualFold(path.Ext(file), ".md") {
				v.Documents = append(v.Documents, render(doc, file, docs.File(file)))
			}
		}
	}
	traces := inspect.Trace(s.runs.Project, name)
	scenarios := h.ScenariosOn(docs.Tree.ID) // of the latest work, so that a failure shows before it is fixed
	for _, r := range docs.Requirements() {
		v.Requirements = append(v.Requirements, follow(r, docs, h, traceOf(r, traces).Reviewers, scenarios))
	}
	return v, nil
}

// specFolder returns the spec as the run's latest work has it, which may still wait for approval, or else as the checkout has it.
func (s source) specFolder(ctx context.Context, name string) (*folder.Folder, *history.History, error) {
	h, layout, err := s.runs.Locate(name)
	if err != nil {
		return nil, nil, err
	}
	tree, err := s.tree(cmp.Or(h.ArchivedTree(), latestWork(h)))
	if err == nil {
		docs, err := layout.ReadTree(s.project.Repo, tree)
		if err != nil || docs.Started() {
			return docs, h, err
		}
	}
	origin, err := s.runs.Origin(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	docs, err := layout.ReadCheckout(origin)
	return docs, h, err
}

func traceOf(r spec.Requirement, traces []status.Trace) status.Trace {
	for _, t := range traces {
		if t.Requirement == strings.TrimSpace(r.ID+" "+text.Line(r.Title, 60)) {
			return t
		}
	}
	return status.Trace{}
}

// follow leads from each criterion of a requirement to its tasks and their commits.
func follow(r spec.Requirement, docs *folder.Folder, h *history.History, reviewers []string, scenarios []status.Scenario) requirement {
	followed := requirement{ID: r.ID, Title: r.Title, Reviewers: append([]string{}, reviewers...)}
	criteria := r.Criteria
	if len(criteria) == 0 {
		criteria = []spec.Criterion{{ID: r.ID, Text: r.Text}}
	}
	file, start := findText(docs, r.Text)
	lines := strings.Split(r.Text, "\n")
	at := 0
	for _, c := range criteria {
		row := criterion{ID: c.ID, Text: c.Text, Path: file, Tasks: []spec.Task{}}
		opening, _, _ := strings.Cut(c.Text, "\n")
		offset := slices.IndexFunc(lines[at:], func(line string) bool { return opens(line, opening) })
		if offset >= 0 && start > 0 {
			row.Line = start + at + offset
			at += offset + 1
		}
		cited := r
		if strings.HasPrefix(c.ID, r.ID+".") { // tasks can cite it by itself
			cited.ID = c.ID
		}
		for _, task := range docs.PlanOrEmpty().Tasks {
			if len(spec.Cited([]spec.Requirement{cited}, []spec.Task{task})) > 0 {
				row.Tasks = append(row.Tasks, task)
			}
		}
		row.Commits = commitsOf(row.Tasks, h)
		row.Scenarios = slices.DeleteFunc(append([]status.Scenario{}, scenarios...), func(s status.Scenario) bool {
			return s.Criterion != c.ID && s.Criterion != r.ID
		})
		followed.Criteria = append(followed.Criteria, row)
	}
	return followed
}

// opens reports whether a line holds the start of a criterion, which may go on in further lines.
func opens(line, criterion string) bool {
	const enough = 8 // bytes of a line's end, by which to tell it from a blank line or a number
	line = strings.TrimSpace(line)
	if strings.Contains(line, criterion) {
		return true
	}
	for from := range max(0, min(len(line)-enough, 24)) { // past the list's marker and the criterion's id
		if strings.HasPrefix(criterion, line[from:]) {
			return true
		}
	}
	return false
}

// findText returns the file of the requirements that has a section's heading as a line, and that line's number or 0.
func findText(docs *folder.Folder, section string) (string, int) {
	heading, _, _ := strings.Cut(section, "\n")
	for _, file := range docs.Files() {
		if docs.DocumentOf(file) != folder.Requirements {
			continue
		}
		lines := strings.Split(text.DecodeLenient(docs.File(file)), "\n")
		i := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == strings.TrimSpace(heading) })
		if i >= 0 {
			return file, i + 1
		}
	}
	return "", 0
}

func commitsOf(tasks []spec.Task, h *history.History) []commit {
	commits := []commit{}
	for _, c := range h.Commits {
		if !slices.ContainsFunc(tasks, func(task spec.Task) bool { return slices.Contains(c.Tasks, task.Ref) }) {
			continue
		}
		row := commit{ID: git.Short(c.Head), Title: c.Title, Tests: []string{}, Checks: append([]checkRun{}, checkRuns(c.Progress.Check.Checks)...)}
		proof := c.Progress.Screen.Proof
		if proof != nil {
			row.Tests = append(row.Tests, proof.Tests...)
			switch {
			case proof.Failed:
				row.Before = "failed before"
			case proof.Skipped != "":
				row.Before = "not run before"
			default:
				row.Before = "passed before too"
			}
		}
		commits = append(commits, row)
	}
	return commits
}
