package pr

import (
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/spec"
	"aes/internal/text"
)

// gaps lists what was not built, not checked or not reviewed, and the advice that is open. Each is told once.
func (f Facts) gaps() string {
	var lines []string
	for _, gap := range slices.Concat(f.branchGaps(), f.taskGaps(), f.checkGaps(), f.scenarioGaps(), f.fileGaps(), f.advice()) {
		if !slices.Contains(lines, "- "+gap) {
			lines = append(lines, "- "+gap)
		}
	}
	if len(lines) == 0 {
		return f.Say("None that aes knows of.")
	}
	return rows(f.Book, lines)
}

func (f Facts) branchGaps() []string {
	var gaps []string
	if !ranAnything(f.Checks) {
		gaps = append(gaps, f.Say("No check ran. Add `checks` to `.aes/config.yaml`."))
	}
	if len(f.Review.Reviewers) == 0 {
		gaps = append(gaps, f.Say("The branch was not reviewed as a whole."))
	}
	for _, c := range f.Unpushed {
		gaps = append(gaps, f.Say("Not reviewed: the unpushed commit %s of %s, %s (%s)",
			git.Short(c.ID), text.Code(f.History.Branch.Base), text.Markdown(text.Line(c.Subject(), 100)), text.Markdown(text.Few(c.Files))))
	}
	return gaps
}

func (f Facts) taskGaps() []string {
	plan, err := f.Spec.Plan()
	if err != nil {
		return nil
	}
	name := func(task spec.Task) string { return text.Markdown(strings.TrimSpace(task.ID + " " + task.Title)) }
	var gaps []string
	for _, task := range plan.Held() {
		gaps = append(gaps, f.Say("Task left open: %s (%s)", name(task), text.Markdown(text.Line(task.Held, 300))))
	}
	for _, warning := range plan.Warnings {
		gaps = append(gaps, f.Say("Line %d of the tasks: %s", warning.Line, text.Markdown(warning.Message)))
	}
	for _, group := range plan.Groups {
		for _, task := range group.Open(true) {
			gaps = append(gaps, f.Say("Optional task not built: %s", name(task)))
		}
	}
	for _, problem := range spec.Uncovered(f.Spec.Traceable(plan), plan) {
		gaps = append(gaps, f.Say("Not covered: %s", text.Markdown(problem.Message)))
	}
	dangling := spec.Dangling(f.Spec.Requirements(), plan)
	if len(dangling) > 0 {
		gaps = append(gaps, f.Say("The tasks have %s of requirements that do not exist, the first on line %d.", f.Count("citation", len(dangling)), dangling[0].Line))
	}
	return gaps
}

func (f Facts) checkGaps() []string {
	var gaps []string
	for _, result := range f.Checks.Checks {
		if result.Flaky || result.Known || result.Skipped && !ranAnything(f.Checks) {
			gaps = append(gaps, f.Say("The check %s: %s.", text.Code(result.Name), f.Outcome(result)))
		}
		if result.Known && f.ChecksDetected {
			gaps = append(gaps, f.Say("%s fails on the base too, so whatever it would run after those failures is not verified.", text.Code(text.Line(result.Line(), 200))))
		}
	}
	for _, result := range f.History.SetAside {
		gaps = append(gaps, f.Say("Set aside, since it fails on the base too: %s (%s)", text.Code(text.Line(result.Line(), 200)), text.Markdown(result.Cause)))
	}
	for _, c := range f.History.Commits {
		if c.Progress.Screen.Checklist == nil {
			continue
		}
		for _, gap := range c.Progress.Screen.Checklist.Gaps() {
			gaps = append(gaps, git.Short(c.Head)+": "+text.Markdown(text.Line(gap, 300)))
		}
	}
	return gaps
}

func (f Facts) fileGaps() []string {
	var gaps []string
	for _, name := range f.UnbuiltEdits {
		gaps = append(gaps, f.Say("%s was edited after the code was built, and no task followed from the edit.", text.Code(name)))
	}
	for _, name := range slices.Concat(f.Review.NotReviewed, f.Attachments) {
		gaps = append(gaps, f.Say("Not reviewed: %s", text.Code(name)))
	}
	for _, name := range f.History.LeftOut {
		gaps = append(gaps, f.Say("Left in the worktree, but ignored by git, so neither checked nor committed: %s", text.Code(name)))
	}
	return gaps
}

func (f Facts) advice() []string {
	var gaps []string
	for _, proposal := range f.History.Proposals {
		gaps = append(gaps, f.Say("Proposed by the reflection: %s", text.Markdown(proposal)))
	}
	advice := finding.Advice(f.Review.Findings)
	for _, c := range f.History.Commits {
		advice = append(advice, finding.Advice(c.Progress.Review.Findings)...)
	}
	for _, piece := range advice {
		note := text.Markdown(text.Line(piece.Title, 300))
		if piece.Path != "" {
			note += " (" + text.Code(piece.Place()) + ")"
		}
		if piece.Demoted != "" {
			note = f.Say("%s; does not block because %s", note, text.Markdown(piece.Demoted))
		}
		gaps = append(gaps, f.Say("Advice: %s", note))
	}
	return gaps
}
