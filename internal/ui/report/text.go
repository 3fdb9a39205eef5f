package report

import (
	"fmt"
	"io"
	"strings"

	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/text"
	"aes/internal/ui"
)

// Text prints a review for a terminal, with the verdict last.
func Text(w io.Writer, r review.Report) {
	fmt.Fprintf(w, "%s\n\n", hang("", sides(r)))
	found := standing(r)
	if len(found) > 0 {
		printFindings(w, found)
	}
	for _, f := range found {
		printDetail(w, f)
	}
	if len(r.Closed) > 0 {
		lines := closed(r, func(s string) string { return strings.Join(wrap(s, screen-4), "\n    ") })
		fmt.Fprintf(w, "Closed\n  %s\n\n", strings.Join(lines, "\n  "))
	}
	if len(r.Reviewers) > 0 {
		printReviewers(w, r.Reviewers)
	}
	if len(r.NotReviewed) > 0 {
		fmt.Fprintf(w, "Not reviewed\n  %s\n\n", strings.Join(unread(r, plain, plain), "\n  "))
	}
	rows := totals(r)
	if len(rows) > 0 {
		for _, row := range rows {
			fmt.Fprintln(w, hang(fmt.Sprintf("%-9s", row[0]), row[1]))
		}
		fmt.Fprintln(w)
	}
	if rows := fixRows(r); len(rows) > 0 {
		fmt.Fprintln(w, "Fix")
		for _, row := range rows {
			fmt.Fprintln(w, hang(fmt.Sprintf("  %-11s", row[0]), row[1]))
		}
		fmt.Fprintln(w)
	}
	outcome, reason := verdict(r)
	fmt.Fprintln(w, hang(outcome+": ", reason))
}

func plain(s string) string { return text.Line(s, 0) }

// printFindings prints the table. A place goes under its title and is never
// broken, so that a terminal can open it.
func printFindings(w io.Writer, found []finding.Finding) {
	const idWidth, severityWidth, maxNamesWidth = 12, 8, 18
	namesWidth := len("REVIEWERS")
	for _, f := range found {
		namesWidth = max(namesWidth, min(cells(plain(reporters(f))), maxNamesWidth))
	}
	titleWidth := screen - idWidth - severityWidth - namesWidth - 3*len(gutter)
	t := table{w, []int{idWidth, severityWidth, titleWidth, namesWidth}}
	t.row([]string{"  ID"}, []string{"SEVERITY"}, []string{"FINDING"}, []string{"REVIEWERS"})
	for i, f := range found {
		if i == 0 || f.Blocking != found[i-1].Blocking {
			fmt.Fprintln(w, effect(f))
		}
		title := wrap(text.Line(f.Title, 200), titleWidth)
		names := wrap(reporters(f), namesWidth)
		where := plain(place(f))
		if where != "" {
			for cells(where) > titleWidth && len(title) < len(names) {
				title = append(title, "")
			}
			title = append(title, where)
		}
		t.row([]string{"  " + plain(f.ID)}, []string{plain(string(f.Severity))}, title, names)
	}
	fmt.Fprintln(w)
}

// printDetail prints what the table has no room for, if there is any.
func printDetail(w io.Writer, f finding.Finding) {
	headline, rest, more := strings.Cut(ui.Finding(f), "\n")
	if !more {
		return
	}
	fmt.Fprintln(w, hang(plain(f.ID)+gutter, headline))
	for line := range strings.SplitSeq(rest, "\n") {
		// Code, output and a log's path keep their shape; prose is wrapped.
		if label, prose, ok := strings.Cut(line, ": "); ok && !strings.ContainsAny(label, ">|") && label != "  Log" {
			line = hang(label+": ", prose)
		}
		fmt.Fprintln(w, line)
	}
	fmt.Fprintln(w)
}

func printReviewers(w io.Writer, outcomes []review.Outcome) {
	const costWidth, timeWidth, maxNameWidth = 7, 6, 24
	nameWidth := len("REVIEWER")
	for _, o := range outcomes {
		nameWidth = max(nameWidth, min(cells(plain(o.Name)), maxNameWidth))
	}
	summaryWidth := screen - nameWidth - costWidth - timeWidth - 3*len(gutter)
	t := table{w, []int{nameWidth, costWidth, timeWidth, summaryWidth}}
	t.row([]string{"REVIEWER"}, []string{"COST"}, []string{"TIME"}, []string{"SUMMARY"})
	for _, o := range outcomes {
		t.row(wrap(o.Name, nameWidth), []string{cost(o)}, []string{text.Seconds(o.Seconds)}, wrap(account(o), summaryWidth))
	}
	fmt.Fprintln(w)
}
