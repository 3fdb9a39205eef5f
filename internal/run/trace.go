package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aes/internal/run/journal"
	"aes/internal/spec"
	"aes/internal/text"
)

// Traced is a requirement, with the work and the evidence for it.
type Traced struct {
	Requirement string   `json:"requirement"`
	Tasks       []string `json:"tasks"`
	Commits     []string `json:"commits"`
	Tests       []string `json:"tests"`
	Reviewers   []string `json:"reviewers"`
}

// trace is the table from each requirement to its tasks, commits, tests and review.
func (r *Run) trace(docs *documents, branchReview journal.Record) string {
	w := r.wording(docs)
	var lines []string
	for _, t := range r.traced(docs, branchReview) {
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s | %s |", text.Markdown(t.Requirement), w.cell(t.Tasks), w.cell(t.Commits), w.cell(t.Tests), w.cell(t.Reviewers)))
	}
	if len(lines) == 0 {
		return ""
	}
	return w.of("| Requirement | Tasks | Commits | New tests | Passed review by |") + "\n| --- | --- | --- | --- | --- |\n" + w.rows(lines)
}

func (r *Run) traced(docs *documents, branchReview journal.Record) []Traced {
	all := []Traced{}
	plan, err := docs.plan()
	if err != nil {
		return all
	}
	w := r.wording(docs)
	tasks := map[string][]spec.Task{}
	for _, task := range plan.Tasks {
		for _, requirement := range spec.Cited(docs.requirements(), []spec.Task{task}) {
			tasks[requirement.ID] = append(tasks[requirement.ID], task)
		}
	}
	landings := map[string]*landing{}
	for i, landed := range r.past.Landed {
		for _, ref := range landed.Commit.Tasks {
			landings[ref] = &r.past.Landed[i]
		}
	}
	for _, requirement := range docs.linked(plan) {
		ids, commits, tests, reviewers := []string{}, []string{}, []string{}, []string{}
		for _, task := range tasks[requirement.ID] {
			id, landed := cmp.Or(task.ID, task.Title), landings[task.Ref]
			switch {
			case !task.Done:
				id = w.say("%s (open)", id)
			case landed == nil:
				id = w.say("%s (done before)", id)
			case !slices.Contains(commits, short(landed.Commit.Head)):
				commits, tests = append(commits, short(landed.Commit.Head)), append(tests, provedBy(w, landed)...)
				reviewers = slices.Concat(reviewers, deref(landed.Review).Reviewers, branchReview.Reviewers)
			}
			ids = append(ids, id)
		}
		slices.Sort(reviewers)
		name := strings.TrimSpace(requirement.ID + " " + text.Line(requirement.Title, 60))
		all = append(all, Traced{name, ids, commits, tests, append([]string{}, slices.Compact(reviewers)...)})
	}
	return all
}

// provedBy names a commit's new tests, and says what they did on the code before it.
func provedBy(w wording, landed *landing) []string {
	proof := deref(landed.Screen).Proof
	if proof == nil {
		return nil
	}
	outcome := "passed before too"
	if proof.Failed {
		outcome = "failed before"
	} else if proof.Skipped != "" {
		outcome = "not run before"
	}
	return []string{some(proof.Tests) + " (" + w.of(outcome) + ")"}
}

func (w wording) cell(items []string) string {
	return cmp.Or(text.Markdown(strings.Join(items, ", ")), w.of("none"))
}

// allowances lists who allowed each committed change that needed it, and each document behind a gate.
func (r *Run) allowances(w wording) string {
	var lines []string
	add := func(change, how string) {
		lines = append(lines, "- "+text.Markdown(text.Line(change, 300)+": "+how)+"\n")
	}
	for _, doc := range documentNames {
		if word := r.past.Approvals[gateKey(r.committed, doc)]; word != nil {
			add(r.committed.path(doc), w.say("approved by %s", signature(word)))
		}
	}
	for _, landed := range r.past.Landed {
		for _, request := range deref(landed.Screen).Requests {
			if word := r.past.Approvals[request.Key]; word != nil {
				add(request.Change, w.say("approved by %s", signature(word)))
			} else {
				add(request.Change, request.Granted)
			}
		}
	}
	return strings.Join(lines, "")
}
