package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aes/internal/journal"
	"aes/internal/spec"
	"aes/internal/text"
)

// trace is the table from each requirement to its tasks, commits, tests and review.
func (r *Run) trace(docs *documents, branchReview journal.Record) string {
	plan, err := docs.plan()
	if err != nil || len(docs.linked(plan)) == 0 {
		return ""
	}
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
	var lines []string
	for _, requirement := range docs.linked(plan) {
		var ids, commits, tests, reviewers []string
		for _, task := range tasks[requirement.ID] {
			id, landed := cmp.Or(task.ID, task.Title), landings[task.Ref]
			switch {
			case !task.Done:
				id += " (open)"
			case landed == nil:
				id += " (done before)"
			case !slices.Contains(commits, short(landed.Commit.Head)):
				commits, tests = append(commits, short(landed.Commit.Head)), append(tests, provedBy(landed)...)
				reviewers = slices.Concat(reviewers, deref(landed.Review).Reviewers, branchReview.Reviewers)
			}
			ids = append(ids, id)
		}
		slices.Sort(reviewers)
		name := strings.TrimSpace(requirement.ID + " " + text.Line(requirement.Title, 60))
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s | %s |", text.Markdown(name), cell(ids), cell(commits), cell(tests), cell(slices.Compact(reviewers))))
	}
	return "| Requirement | Tasks | Commits | New tests | Passed review by |\n| --- | --- | --- | --- | --- |\n" + rows(lines)
}

// provedBy names a commit's new tests, and says what they did on the code before it.
func provedBy(landed *landing) []string {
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
	return []string{some(proof.Tests) + " (" + outcome + ")"}
}

func cell(items []string) string { return cmp.Or(text.Markdown(strings.Join(items, ", ")), "none") }

// allowances lists who allowed each committed change that needed it, and each document behind a gate.
func (r *Run) allowances() string {
	var lines []string
	add := func(change, how string) {
		lines = append(lines, "- "+text.Markdown(text.Line(change, 300)+": "+how)+"\n")
	}
	for _, doc := range documentNames {
		if word := r.past.Approvals[gateKey(r.committed, doc)]; word != nil {
			add(r.committed.path(doc), "approved by "+signature(word))
		}
	}
	for _, landed := range r.past.Landed {
		for _, request := range deref(landed.Screen).Requests {
			if word := r.past.Approvals[request.Key]; word != nil {
				add(request.Change, "approved by "+signature(word))
			} else {
				add(request.Change, request.Granted)
			}
		}
	}
	return strings.Join(lines, "")
}
