// Package ui words a run's records and its status for a terminal. Whatever came
// from an agent, a repository or a check is shown as plain text.
package ui

import (
	"fmt"
	"io"
	"strings"

	"aes/internal/finding"
	"aes/internal/run"
	"aes/internal/text"
	"aes/internal/verify"
)

// outputLines is how much of a failed program's output a status shows.
const outputLines = 20

// Status prints where a run stands and what to do next.
func Status(w io.Writer, s run.Status) {
	fmt.Fprintf(w, "%s: %s\n%s\n", text.Line(s.Spec, 0), s.State, indent(s.Reason, "  "))
	for _, question := range s.Questions {
		fmt.Fprintf(w, "  ? %s\n", text.Line(question, 0))
	}
	for _, f := range s.Findings {
		fmt.Fprintf(w, "\n%s\n", indent(Finding(f), "  "))
	}
	fmt.Fprintln(w)
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(w, "%-9s %s\n", name, text.Line(value, 0))
		}
	}
	if s.State != run.Done {
		field("Phase", s.Phase)
		field("Worktree", s.Worktree)
	}
	if s.Base != "" {
		field("Branch", s.Branch+", from "+s.Base)
		field("Spent", s.Spend())
	}
	field("Next", s.Next)
}

// Finding words one finding in full, on several lines.
func Finding(f finding.Finding) string {
	lines := []string{headline(f)}
	if f.Quote != "" {
		lines = append(lines, indent(tail(f.Quote, 6), "  > "))
	}
	for _, field := range [][2]string{{"When", f.Trigger}, {"Then", f.Consequence}, {"Fix", f.Fix}} {
		if field[1] != "" {
			lines = append(lines, "  "+field[0]+": "+text.Line(field[1], 0))
		}
	}
	if strings.TrimSpace(f.Output) != "" {
		lines = append(lines, indent(verify.Gist(f.Output, outputLines), "  | "))
	}
	if f.Log != "" {
		lines = append(lines, "  Log: "+text.Line(f.Log, 0))
	}
	return strings.Join(lines, "\n")
}

func headline(f finding.Finding) string {
	if f.Path == "" {
		return text.Line(f.Title, 200)
	}
	return text.Line(f.Title, 200) + " (" + text.Line(f.Place(), 0) + ")"
}

func tail(s string, n int) string {
	lines := strings.Split(strings.Trim(s, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

func indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text.Terminal(s), "\n"), "\n", "\n"+prefix)
}
