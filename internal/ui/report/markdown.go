package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/text"
	"aes/internal/ui"
)

// Markdown returns a review as a pull request comment. The verdict comes first,
// where a notification shows it.
func Markdown(r review.Report) string {
	var b strings.Builder
	outcome, reason := verdict(r)
	fmt.Fprintf(&b, "## aes review\n\n**%s**: %s\n\n%s.\n\n", outcome, text.Markdown(reason), text.Markdown(sides(r)))
	found := standing(r)
	if len(found) > 0 {
		b.WriteString("| Id | Effect | Severity | Place | Finding | Reviewers |\n| --- | --- | --- | --- | --- | --- |\n")
		for _, f := range found {
			markdownRow(&b, f.ID, effect(f), string(f.Severity), place(f), text.Line(f.Title, 200), reporters(f))
		}
		b.WriteString("\n")
	}
	for _, f := range found {
		detail := markdownDetail(f)
		if detail != "" {
			fmt.Fprintf(&b, "### %s: %s\n\n%s", text.Markdown(f.ID), text.Markdown(f.Title), detail)
		}
	}
	if rows := fixRows(r); len(rows) > 0 {
		b.WriteString("### Fix\n\n")
		for _, row := range rows {
			fmt.Fprintf(&b, "- **%s:** %s\n", row[0], text.Markdown(row[1]))
		}
		b.WriteString("\n")
	}
	if len(r.Closed) > 0 {
		fmt.Fprintf(&b, "### Closed\n\n- %s\n\n", strings.Join(closed(r, text.Markdown), "\n- "))
	}
	if len(r.Reviewers) > 0 {
		b.WriteString("### Reviewers\n\n| Reviewer | Cost | Time | Summary |\n| --- | --- | --- | --- |\n")
		for _, o := range r.Reviewers {
			markdownRow(&b, o.Name, cost(o), text.Seconds(o.Seconds), account(o))
		}
		b.WriteString("\n")
	}
	for _, row := range totals(r) {
		fmt.Fprintf(&b, "**%s:** %s\n\n", row[0], text.Markdown(row[1]))
	}
	if len(r.NotReviewed) > 0 {
		fmt.Fprintf(&b, "### Not reviewed\n\n- %s\n", strings.Join(unread(r, text.Code, text.Markdown), "\n- "))
	}
	return strings.TrimRight(b.String(), "\n") + "\n"
}

// Comment returns one finding as an inline comment or an issue's body.
func Comment(f finding.Finding) string {
	origin := "Finding " + text.Code(f.ID)
	names := reporters(f)
	if names != "" {
		origin += ", reported by " + text.Markdown(names)
	}
	return fmt.Sprintf("**%s, %s:** %s\n\n%s%s.\n", effect(f), text.Markdown(string(f.Severity)), text.Markdown(f.Title), markdownDetail(f), origin)
}

func markdownRow(b *strings.Builder, columns ...string) {
	for _, column := range columns {
		b.WriteString("| " + text.Markdown(column) + " ")
	}
	b.WriteString("|\n")
}

// markdownDetail returns all of f but its title, as whole blocks.
func markdownDetail(f finding.Finding) string {
	var b strings.Builder
	if f.Path != "" {
		b.WriteString(text.Code(place(f)) + "\n\n")
	}
	for _, code := range []string{f.Quote, f.Output} {
		if strings.TrimSpace(code) != "" {
			b.WriteString(text.Fence(text.Terminal(code), "") + "\n\n")
		}
	}
	fields := ui.Explanation(f)
	for _, field := range fields {
		fmt.Fprintf(&b, "- **%s:** %s\n", field[0], text.Markdown(field[1]))
	}
	if len(fields) > 0 {
		b.WriteString("\n")
	}
	return b.String() + markdownProbe(f.Reproduction)
}

// maxProbeFiles is how much of a probe's files a comment shows, in bytes. JSON has them all.
const maxProbeFiles = 6 << 10

// markdownProbe returns the command of a probe that was run, its output and, folded, its files.
func markdownProbe(r finding.Reproduction) string {
	if r.Probe == nil {
		return ""
	}
	run := text.Fence(text.Terminal(strings.TrimSpace("$ "+r.Probe.Run+"\n"+r.ProbeOutput)), "console") + "\n\n"
	var files strings.Builder
	for _, name := range slices.Sorted(maps.Keys(r.Probe.Files)) {
		fmt.Fprintf(&files, "%s\n\n%s\n\n", text.Code(name), text.Fence(text.Terminal(strings.TrimRight(r.Probe.Files[name], "\n")), ""))
	}
	if files.Len() == 0 || files.Len() > maxProbeFiles {
		return run
	}
	return run + "<details><summary>The probe's files</summary>\n\n" + files.String() + "</details>\n\n"
}
