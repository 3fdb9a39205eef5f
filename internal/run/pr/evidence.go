package pr

import (
	"slices"
	"strconv"
	"strings"

	"aes/internal/git"
	"aes/internal/run/history"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// evidence lists the commits with their verdicts, and who decided what.
func (f Facts) evidence() string {
	lines := []string{f.Say("A coding agent wrote this change. The tool aes drove it, ran the checks and wrote this text.")}
	switch {
	case len(f.Review.Reviewers) > 0 && len(f.Unpushed) > 0:
		lines = append(lines, f.Say("The commits above passed a blind review as a whole (%s).", nameList(f.Review.Reviewers)))
	case len(f.Review.Reviewers) > 0:
		lines = append(lines, f.Say("The whole branch passed a blind review, by another agent that saw nothing of the author's account."))
	}
	if f.NoTaskReview && len(f.Spec.PlanOrEmpty().Groups) > 1 { // with one task, the branch's review is that task's
		lines = append(lines, f.Say("Review of each task is switched off."))
	}
	for _, step := range f.Steps {
		if step.Command != "" {
			lines = append(lines, f.Say("%s: %s passed.", text.Markdown(step.Name), text.Code(text.Line(step.Command, 200))))
		} else {
			lines = append(lines, f.Say("%s.", text.Markdown(step.Name+": "+f.Say("approved by %s", step.ApprovedBy))))
		}
	}
	lines = append(lines, f.approvals()...)
	for _, decision := range f.History.Answers {
		lines = append(lines, f.Say("A person decided: %s", text.Markdown(text.Line(strings.TrimSpace(decision.Question+" "+decision.Answer), 500))))
	}
	details := []string{f.Say("%s.", f.Spend(f.History.Spending))}
	if len(f.Review.Reviewers) > 0 {
		details = append(details, f.Say("Reviewers of the branch: %s.", nameList(f.Review.Reviewers)))
	}
	return paragraphs(bullets(lines), folded(f.Say("Commits and cost"), paragraphs(f.commitsTable(), bullets(details))))
}

func (f Facts) commitsTable() string {
	var lines []string
	for _, c := range f.History.Commits {
		if f.History.OmittedSpec != "" && c.IsSpecOnly() { // it is not on the branch
			continue
		}
		checked, reviewed := f.verdictsOn(c)
		title := git.Short(c.Head) + " " + text.Markdown(c.Title)
		lines = append(lines, tableRow(title, nameList(c.Tasks), strconv.Itoa(c.Progress.TotalAttempts), checked, reviewed))
	}
	if len(lines) == 0 {
		return ""
	}
	return f.Say("| Commit | Tasks | Attempts | Checks | Review |") + "\n| --- | --- | --- | --- | --- |\n" + rows(f.Book, lines) + "\n"
}

// verdictsOn words how a commit was checked and reviewed.
func (f Facts) verdictsOn(c history.Commit) (checked, reviewed string) {
	switch c.Kind {
	case history.LessonsCommit:
		return "–", f.Say("lessons, for you to review")
	case history.SpecCommit:
		return "–", f.Say("written by a person")
	case history.MergeCommit, history.ForeignCommit:
		return f.Say("with the branch"), f.Say("with the branch")
	case history.UnitCommit:
	}
	checked = f.Say("not verified")
	if slices.Contains(folder.Documents, c.Unit) {
		checked = f.Say("well formed")
	} else if ranAnything(c.Progress.Check) {
		checked = f.Say("passed")
	}
	reviewed = f.Say("not reviewed")
	if len(f.Review.Reviewers) > 0 && !slices.Contains(folder.Documents, c.Unit) {
		reviewed = f.Say("with the branch")
	}
	if len(c.Progress.Review.Reviewers) > 0 {
		reviewed = f.Say("passed (%s)", nameList(c.Progress.Review.Reviewers))
	}
	if len(c.Progress.Blocks) > 0 {
		reviewed = f.Say("%s after %s", reviewed, f.Count("block", len(c.Progress.Blocks)))
	}
	return checked, reviewed
}

// approvals says who allowed each document behind a gate, and each committed change that needed it.
func (f Facts) approvals() []string {
	var lines []string
	add := func(change, how string) { lines = append(lines, text.Markdown(text.Line(change, 300)+": "+how)) }
	for _, doc := range folder.Documents {
		if approval, ok := f.History.Approvals[f.Spec.Digest(doc)]; ok {
			add(f.Spec.Path(doc), f.Say("approved by %s", approval.Signature()))
		}
	}
	for _, c := range f.History.Commits {
		for _, request := range c.Progress.Screen.Requests {
			if approval, ok := f.History.Approvals[request.Key]; ok {
				add(request.Change, f.Say("approved by %s", approval.Signature()))
			} else {
				add(request.Change, request.Granted)
			}
		}
	}
	return lines
}
