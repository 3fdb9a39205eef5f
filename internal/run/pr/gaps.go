package pr

import (
	"cmp"
	"slices"
	"strings"

	"aes/internal/check/checklist"
	"aes/internal/check/oldtests"
	"aes/internal/git"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/spec"
	"aes/internal/text"
)

// gaps lists what was not built, not checked or not reviewed, and the advice worth acting on that is open. Each is told once.
func (f Facts) gaps() []string {
	return withoutRepeats(slices.Concat(f.limits(), f.branchGaps(), f.taskGaps(), f.checkGaps(), f.scenarioGaps(), f.fileGaps(), f.advice(true)))
}

// gapsText words the gaps, and folds the remarks that ask for nothing.
func (f Facts) gapsText(gaps []string) string {
	minor := f.advice(false)
	for _, c := range f.History.Commits {
		if c.Progress.Screen.Checklist != nil {
			minor = append(minor, aboutCommit(c, c.Progress.Screen.Checklist.Hints())...)
		}
	}
	none := f.Say("None that aes knows of.")
	if len(f.advice(false)) > 0 {
		none = f.Say("Only the minor remarks below.")
	}
	if f.History.OmittedSpec == "" { // a small change's pull request is about that change alone
		for _, proposal := range f.History.Proposals {
			minor = append(minor, f.Say("Proposed by the reflection: %s", text.Markdown(proposal)))
		}
	}
	list := func(items []string) string {
		var lines []string
		for _, item := range items {
			lines = append(lines, "- "+item)
		}
		return strings.TrimSpace(rows(f.Book, lines))
	}
	return paragraphs(cmp.Or(list(gaps), none), folded(f.Say("Minor remarks"), list(withoutRepeats(minor))))
}

// limits returns what the reviewer says that the change leaves unsolved.
func (f Facts) limits() []string {
	var lines []string
	for _, limit := range f.History.PullText.Limits {
		lines = append(lines, text.Markdown(limit))
	}
	return lines
}

func withoutRepeats(lines []string) []string {
	var distinct []string
	for _, line := range lines {
		if !slices.Contains(distinct, line) {
			distinct = append(distinct, line)
		}
	}
	return distinct
}

func aboutCommit(c history.Commit, remarks []string) []string {
	var lines []string
	for _, remark := range remarks {
		lines = append(lines, git.Short(c.Head)+": "+text.Markdown(text.Line(remark, 300)))
	}
	return lines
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

// commandNotFound is the exit code of a shell that lacks a program.
const commandNotFound = 127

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
		command := text.Code(text.Line(result.Line(), 200))
		if result.ExitCode == commandNotFound {
			gaps = append(gaps, f.Say("%s was not run, since a program that it needs is not installed where aes ran.", command))
			continue
		}
		gaps = append(gaps, f.Say("Not checked, since it fails on the base too: %s (%s)", command, text.Markdown(result.Cause)))
	}
	var lists []checklist.Checklist
	for _, c := range f.History.Commits {
		if c.Progress.Screen.Checklist != nil {
			lists = append(lists, *c.Progress.Screen.Checklist)
		}
	}
	for _, gap := range checklist.PullRequestGaps(lists) {
		gaps = append(gaps, text.Markdown(text.Line(gap, 600)))
	}
	return gaps
}

func (f Facts) fileGaps() []string {
	var gaps []string
	silenced := oldtests.Suppressions(f.Diff) // a later commit may have moved or removed an earlier one's
	if len(silenced) > 0 {
		gaps = append(gaps, f.Say("A linter or a type checker is newly silenced at %s.", text.Markdown(text.Few(silenced))))
	}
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

// advice words the open advice that is worth acting on, with enough to act on it, or else the rest.
func (f Facts) advice(worthActingOn bool) []string {
	var lines []string
	for _, piece := range f.History.OpenAdvice() {
		// What an author declined, or a reviewer said of the spec's wording, asks nothing of a maintainer.
		asksForAction := history.WorthActingOn(piece.Finding) && piece.Response != journal.AdviceDeclined && !f.Spec.IsSpecFile(piece.Path)
		aboutOmittedSpec := f.History.OmittedSpec != "" && f.Spec.IsSpecFile(piece.Path)
		if asksForAction == worthActingOn && !aboutOmittedSpec {
			lines = append(lines, f.adviceLine(piece))
		}
	}
	return lines
}

// maxAdvicePart is how many characters are shown of each part of a piece of advice. Only a reply that runs on is longer.
const maxAdvicePart = 800

func (f Facts) adviceLine(piece status.Advice) string {
	sentence := func(s string) string { return text.Markdown(strings.TrimRight(text.Line(s, maxAdvicePart), ".。")) }
	note := sentence(piece.Title)
	if piece.Path != "" {
		note += " (" + text.Code(piece.Place()) + ")"
	}
	if piece.Demoted != "" {
		note = f.Say("%s; does not block because %s", note, sentence(piece.Demoted))
	}
	line := []string{f.Say("%s.", f.Say("Advice: %s", note))}
	if piece.Trigger != "" && piece.Consequence != "" {
		line = append(line, f.Say("When: %s.", sentence(piece.Trigger)), f.Say("Then: %s.", sentence(piece.Consequence)))
	}
	if piece.Fix != "" {
		line = append(line, f.Say("Suggested: %s.", sentence(piece.Fix)))
	}
	switch piece.Response {
	case journal.AdviceFollowUp:
		line = append(line, f.Say("The author left it as a follow-up: %s.", sentence(piece.Reason)))
	case journal.AdviceDeclined:
		line = append(line, f.Say("The author declined it: %s.", sentence(piece.Reason)))
	}
	return strings.Join(line, " ")
}
