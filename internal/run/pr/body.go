package pr

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"aes/internal/check"
	"aes/internal/git"
	"aes/internal/run/base"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/phrase"
	"aes/internal/spec/folder"
	"aes/internal/text"
)

// maxRows is the most rows that one list of the pull request shows.
const maxRows = 100

// Facts are what a pull request's text is written from.
type Facts struct {
	phrase.Book
	History *history.History
	Spec    *folder.Folder
	// Diff is the whole branch's change.
	Diff []git.FileDiff
	// Checks is the checks' verdict on the branch.
	Checks event.Verified
	// ChecksDetected is set if the project configures none.
	ChecksDetected bool
	// Review is the review of the whole branch.
	Review       event.Reviewed
	NoTaskReview bool
	Steps        []Step
	Unpushed     []base.UnpushedCommit
	// UnbuiltEdits are the documents that a person edited after the code was built, with no task to follow.
	UnbuiltEdits []string
	// Attachments are the files that a person put beside the spec.
	Attachments []string
}

// Step is a workflow's command that passed, or its approval that was given.
type Step struct {
	Name       string
	Command    string
	ApprovedBy string
}

// Body words the pull request. What a maintainer must read stands open, and the long tables are folded.
func (f Facts) Body() string {
	gaps := f.gaps()
	var body strings.Builder
	for _, section := range [][2]string{
		{f.Say("Goal"), f.goal(len(gaps))},
		{f.Say("Changed Files"), f.changedFiles()},
		{f.Say("Verification"), f.verification()},
		{f.Say("Evidence / Approval"), f.evidence()},
		{f.Say("Remaining Gaps"), f.gapsText(gaps)},
	} {
		fmt.Fprintf(&body, "## %s\n\n%s\n\n", section[0], strings.TrimSpace(section[1]))
	}
	return strings.TrimSpace(body.String()) + "\n"
}

// folded returns content that a reader opens by clicking its summary, which must be aes's own words. Without content it returns "".
func folded(summary, content string) string {
	if strings.TrimSpace(content) == "" {
		return ""
	}
	return "<details><summary>" + summary + "</summary>\n\n" + strings.TrimSpace(content) + "\n\n</details>"
}

// paragraphs joins those of some blocks that are not empty.
func paragraphs(blocks ...string) string {
	var kept []string
	for _, block := range blocks {
		if strings.TrimSpace(block) != "" {
			kept = append(kept, strings.TrimSpace(block))
		}
	}
	return strings.Join(kept, "\n\n")
}

// rows joins lines, up to maxRows of them.
func rows(phrases phrase.Book, lines []string) string {
	if len(lines) > maxRows {
		lines = append(lines[:maxRows:maxRows], "\n"+phrases.Say("… and %d more.", len(lines)-maxRows))
	}
	return strings.Join(lines, "\n") + "\n"
}

// goal says what changed and why, in the words of the reviewer who read it all, and how many gaps there are.
func (f Facts) goal(gaps int) string {
	h := f.History
	var blocks []string
	for paragraph := range strings.SplitSeq(h.PullText.Summary, "\n\n") {
		blocks = append(blocks, text.Markdown(text.Line(paragraph, 2000)))
	}
	var asked []string
	if h.Description != "" {
		asked = append(asked, text.Markdown(text.Line(h.Description, 1000)))
	}
	for _, request := range h.ChangeRequests {
		asked = append(asked, f.Say("Asked for later: %s", text.Markdown(text.Line(request, 500))))
	}
	if h.OmittedSpec == "" {
		var titles []string
		for _, requirement := range f.Spec.Requirements() {
			titles = append(titles, "- "+text.Markdown(strings.TrimSuffix(f.Say("Requirement %s", requirement.ID)+": "+requirement.Title, ": ")))
		}
		asked = append(asked, f.Say("Builds the spec in %s.", text.Code(f.Spec.Dir())), rows(f.Book, titles))
	}
	if h.PullText.Summary == "" {
		blocks = asked
		asked = nil
	}
	if h.ClosesIssue { // a forge knows this word only in English
		blocks = append(blocks, fmt.Sprintf("Closes #%d.", h.Issue))
	} else if h.Issue > 0 {
		blocks = append(blocks, f.Say("Refs #%d.", h.Issue))
	}
	if gaps > 0 {
		blocks = append(blocks, f.Say("See Remaining Gaps below for %s to look at.", f.Count("point", gaps)))
	}
	return paragraphs(append(blocks, folded(f.Say("What was asked for"), paragraphs(asked...)))...)
}

// changedFiles lists the change's files, the spec's last, and folds a long list.
func (f Facts) changedFiles() string {
	const mostOpen = 6
	var code, specFiles []string
	allAdded := 0
	allDeleted := 0
	for _, file := range f.Diff {
		added, deleted := file.Lines()
		line := fmt.Sprintf("- %s +%d −%d", text.Code(file.Path), added, deleted)
		if file.Binary {
			line = "- " + text.Code(file.Path) + " " + f.Say("binary")
		}
		if f.Spec.IsSpecFile(file.Path) {
			specFiles = append(specFiles, line)
			continue
		}
		code = append(code, line)
		allAdded += added
		allDeleted += deleted
	}
	list := rows(f.Book, code)
	if len(code) > mostOpen {
		list = folded(fmt.Sprintf("%s, +%d −%d", f.Count("file", len(code)), allAdded, allDeleted), list)
	}
	return paragraphs(list, folded(f.Say("The spec"), rows(f.Book, specFiles)))
}

// verification says in a line which checks passed and what the new tests showed, and folds the tables.
func (f Facts) verification() string {
	table := checksTable(f.Book, f.Checks, f.History.Head)
	if !ranAnything(f.Checks) {
		return paragraphs(table, folded(f.Say("Requirements and their tests"), f.traceTable()), f.scenarioTable())
	}
	var passed []string
	for _, result := range f.Checks.Checks {
		if result.Verifies() {
			passed = append(passed, f.passedCheck(result))
		}
	}
	var lines []string
	if len(passed) > 0 {
		lines = append(lines, f.Say("Passed in a clean copy of the branch: %s.", text.Some(passed, 8, ", ")))
	}
	var proved []string
	for _, c := range f.History.Commits {
		if c.Progress.Screen.Proof != nil && c.Progress.Screen.Proof.Failed {
			proved = append(proved, c.Progress.Screen.Proof.Tests...)
		}
	}
	if len(proved) > 0 {
		lines = append(lines, f.Say("The new tests fail without the change: %s.", text.Markdown(text.Some(proved, 3, ", "))))
	}
	heading := f.Say("Checks, requirements and their tests")
	if f.traceTable() == "" {
		heading = f.Say("Commands and times")
	}
	return paragraphs(bullets(lines), folded(heading, paragraphs(table, f.traceTable())), f.scenarioTable())
}

// passedCheck shows a check by its command, without its options if it is long, and with its count of tests.
func (f Facts) passedCheck(result check.Result) string {
	const longest = 50
	command := text.Line(result.Line(), 0)
	if len(command) > longest {
		command, _, _ = strings.Cut(command, " --")
	}
	shown := text.Code(command)
	if len(command) > longest {
		shown = text.Markdown(result.Name)
	}
	if result.Tests != nil && !result.Packages {
		shown += " (" + f.Count("test", *result.Tests) + ")"
	}
	return shown
}

func bullets(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "- " + strings.Join(lines, "\n- ")
}

// ranAnything reports whether any check of a verdict found something to run.
func ranAnything(verdict event.Verified) bool {
	return slices.ContainsFunc(verdict.Checks, func(result check.Result) bool { return !result.NoTests && !result.SetAside })
}

func checksTable(phrases phrase.Book, verdict event.Verified, head string) string {
	if !ranAnything(verdict) {
		return phrases.Say("This change is **not verified**: the project has no checks that aes could run.")
	}
	opening := phrases.Say("aes ran these checks on the code at %s.", git.Short(head))
	if verdict.FromNothing {
		opening = phrases.Say("aes ran these checks on the code at %s, in a clean copy that was set up from nothing.", git.Short(head))
	}
	lines := []string{opening, "", phrases.Say("| Check | Command | Result | Time |"), "| --- | --- | --- | --- |"}
	for _, result := range verdict.Checks {
		command := strings.ReplaceAll(text.Code(text.Line(result.Line(), 200)), "|", `\|`)
		lines = append(lines, tableRow(text.Markdown(result.Name), command, phrases.Outcome(result), result.Duration.Round(100*time.Millisecond).String()))
	}
	return rows(phrases, lines)
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

func nameList(names []string) string { return text.Markdown(strings.Join(names, ", ")) }
