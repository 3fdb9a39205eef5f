package backlog

import (
	"fmt"
	"slices"
	"strings"

	"aes/internal/forge"
	"aes/internal/run/status"
	"aes/internal/text"
)

const (
	// maxQuoted is how many bytes of an issue or a diff a comment shows.
	maxQuoted = 30 << 10
	// maxListed is how many questions or findings it shows.
	maxListed = 20
)

// inline makes a run's text one line of Markdown that mentions and links nothing.
func inline(s string) string { return text.Markdown(text.Line(s, 1000)) }

// plainComment says what aes does with an issue, and why, with the cost and the pull request.
func plainComment(state, why string, run RunStatus) string {
	return fmt.Sprintf("**aes %s**: %s\n\n%s", state, inline(why), footer(run))
}

func footer(run RunStatus) string {
	if run.PullRequest == "" {
		return run.Spend() + "."
	}
	return fmt.Sprintf("Pull request: <%s>\n\n%s.", strings.NewReplacer("<", "%3C", ">", "%3E", " ", "%20").Replace(text.Line(run.PullRequest, 0)), run.Spend())
}

// runComment says where an issue's run stands, and how to reply if it waits for that.
func runComment(run RunStatus) string {
	const retry = "`/aes retry` once the cause is gone"
	switch {
	case run.Active || run.Resumable:
		return "**aes is working on this.** Taking the label off stops it.\n\n" + footer(run)
	case len(run.Requests) > 0:
		return approvalComment(run)
	case asksQuestion(run):
		return "**aes has a question**: " + inline(run.Reason) + "\n\n" + bullets(run.Questions) +
			"The next comment by a person with write access is taken as the answer.\n\n" + footer(run)
	case run.Readiness.Verdict == status.AwaitsReview:
		return plainComment("waits for a person on the pull request", run.Readiness.Reason, run)
	case run.Readiness.Verdict == status.Ready:
		return plainComment("is done", "the pull request is ready to be merged", run)
	case run.State == status.Done:
		return plainComment("is done", run.Reason, run)
	}
	var titles []string
	for _, f := range run.Findings {
		titles = append(titles, f.Title)
	}
	how := "A person with write access can comment " + retry
	if takesGuidance(run) {
		how += ", or `/aes answer` followed by guidance, which gives new attempts"
	}
	return "**aes cannot go on**: " + inline(run.Reason) + "\n\n" + bullets(titles) + how + ".\n\n" + footer(run)
}

func bullets(items []string) string {
	var list strings.Builder
	for _, item := range items[:min(len(items), maxListed)] {
		list.WriteString("- " + inline(item) + "\n")
	}
	if len(items) > 0 {
		list.WriteString("\n")
	}
	return list.String()
}

func approvalComment(run RunStatus) string {
	var comment strings.Builder
	comment.WriteString("**aes needs approval** for these changes:\n\n")
	for _, request := range run.Requests {
		fmt.Fprintf(&comment, "- %s (%s): %s\n", inline(request.Change), inline(strings.Join(request.Files, ", ")), inline(request.Reason))
	}
	switch {
	case run.Diff == "":
		comment.WriteString("\nThe diff is in the run's worktree, on the machine that has the run.\n")
	case len(run.Diff) > maxQuoted:
		comment.WriteString("\n" + text.Fence(startOfDiff(run.Diff), "diff") + "\n\n**This is only the start of the diff**, " +
			"with the smallest changes first. All of it is in the run's worktree.\n")
	default:
		comment.WriteString("\n" + text.Fence(run.Diff, "diff") + "\n")
	}
	key := approvalKey(run)
	fmt.Fprintf(&comment, "\nA person with write access can comment `/aes approve %s`, or `/aes reject %[1]s` followed by a reason. "+
		"The key stands for exactly this content.\n\n%s", key, footer(run))
	return comment.String()
}

// startOfDiff cuts a long diff with its smallest files first, so that a lock file cannot push a workflow out of sight.
func startOfDiff(diff string) string {
	const header = "\ndiff --git "
	files := strings.Split("\n"+diff, header)
	slices.SortStableFunc(files, func(a, b string) int { return len(a) - len(b) })
	sorted := strings.TrimPrefix(strings.Join(files, header), "\n")
	return text.Valid(sorted[:maxQuoted])
}

// changedTextComment quotes the text that it asks about, since the issue itself may change again.
func changedTextComment(issue forge.Issue) string {
	const opening = "**aes has not started**: somebody without write access may have changed this issue since the label was set. "
	if len(issue.Body) > maxQuoted {
		return opening + "Read it, then take the label off and set it again."
	}
	return fmt.Sprintf("%sIt now reads:\n\n%s\n\nTo have exactly this worked on, a person with write access can comment `/aes approve %s`.",
		opening, text.Fence(issue.Title+"\n\n"+issue.Body, "text"), textKey(issue))
}
