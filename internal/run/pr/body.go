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

// Body words the pull request.
func (f Facts) Body() string {
	var body strings.Builder
	for _, section := range [][2]string{
		{f.Say("Goal"), f.goal()},
		{f.Say("Changed Files"), f.changedFiles()},
		{f.Say("Verification"), checksTable(f.Book, f.Checks, f.History.Head) + "\n\n" + f.traceTable() + "\n" + f.scenarioTable()},
		{f.Say("Evidence / Approval"), f.evidence()},
		{f.Say("Remaining Gaps"), f.gaps()},
	} {
		fmt.Fprintf(&body, "## %s\n\n%s\n\n", section[0], strings.TrimSpace(section[1]))
	}
	return strings.TrimSpace(body.String()) + "\n"
}

// rows joins lines, up to maxRows of them.
func rows(phrases phrase.Book, lines []string) string {
	if len(lines) > maxRows {
		lines = append(lines[:maxRows:maxRows], "\n"+phrases.Say("… and %d more.", len(lines)-maxRows))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (f Facts) goal() string {
	var goal string
	if f.History.Description != "" {
		goal = text.Markdown(text.Line(f.History.Description, 1000)) + "\n\n"
	}
	if f.History.ClosesIssue { // a forge knows this word only in English
		goal += fmt.Sprintf("Closes #%d.\n\n", f.History.Issue)
	} else if f.History.Issue > 0 {
		goal += f.Say("Refs #%d.", f.History.Issue) + "\n\n"
	}
	var titles []string
	for _, requirement := range f.Spec.Requirements() {
		titles = append(titles, "- "+text.Markdown(strings.TrimSuffix(f.Say("Requirement %s", requirement.ID)+": "+requirement.Title, ": ")))
	}
	return goal + f.Say("Builds the spec in %s.", text.Code(f.Spec.Dir())) + "\n\n" + rows(f.Book, titles)
}

func (f Facts) changedFiles() string {
	var lines []string
	for _, file := range f.Diff {
		added, deleted := file.Lines()
		size := fmt.Sprintf("+%d −%d", added, deleted)
		if file.Binary {
			size = f.Say("binary")
		}
		lines = append(lines, "- "+text.Code(file.Path)+" "+size)
	}
	return rows(f.Book, lines)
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
