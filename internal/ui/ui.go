// Package ui describes a run's records and its status for a terminal. Whatever came
// from an agent, a repository or a check is shown as plain text.
package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"aes/internal/check"
	"aes/internal/finding"
	"aes/internal/run/status"
	"aes/internal/text"
)

// How many lines a finding shows of a failed program's output, and of its quote.
const (
	outputLines = 20
	quoteLines  = 6
)

// Status prints where a run stands and what to do next.
func Status(w io.Writer, s status.Status) {
	fmt.Fprintf(w, "%s: %s\n%s\n", text.Line(s.Spec, 0), s.State, indent(s.Reason, "  "))
	for _, question := range s.Questions {
		fmt.Fprintf(w, "  ? %s\n", text.Line(question, 0))
	}
	for _, attempt := range s.Tried {
		fmt.Fprintf(w, "  - %s\n", text.Line(attempt, 0))
	}
	if s.Analysis != "" {
		fmt.Fprintf(w, "  Analysis: %s\n", text.Line(s.Analysis, 0))
	}
	for _, f := range s.Findings {
		fmt.Fprintf(w, "\n%s\n", indent(Finding(f), "  "))
	}
	for _, request := range s.Escalation {
		fmt.Fprintf(w, "\n%s\n", indent(request, "  "))
	}
	fmt.Fprintln(w)
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(w, "%-9s %s\n", name, text.Line(value, 0))
		}
	}
	if s.State != status.Done {
		field("Phase", s.Phase)
		field("Worktree", s.Worktree)
		field("Plan", strings.Join(s.Plan, ", "))
		field("Tasks", tasks(s.ResumeInfo))
		field("Progress", s.Progress)
		for _, check := range s.Evidence.Checks {
			field("Evidence", fmt.Sprintf("%s: %s; exit code %d after %s on tree %.8s; log %s",
				check.Command, check.Outcome(), check.ExitCode, text.Seconds(check.Duration.Seconds()), s.Evidence.Tree, check.Log))
		}
	}
	if s.Base != "" {
		field("Branch", s.Branch+", from "+s.Base)
		if s.Readiness.Verdict != status.Unknown {
			field("Verdict", fmt.Sprintf("%s, at %.8s", s.Readiness.Verdict, s.Readiness.Head))
		}
		field("Spent", s.Spend())
	}
	field("Next", s.Next)
}

// tasks counts the tasks, and names the next few that are open.
func tasks(p status.ResumeInfo) string {
	const most = 3
	if len(p.Tasks) == 0 {
		return ""
	}
	var open []string
	for _, task := range p.Tasks {
		if !task.Done && !task.Optional && task.Held == "" && len(open) < most {
			open = append(open, strings.TrimSpace(task.ID+" "+text.Line(task.Title, 40)))
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%d of %d done; next: %s", p.TasksDone(), len(p.Tasks), strings.Join(open, "; ")), "; next: ")
}

// Finding describes one finding in full, on several lines.
func Finding(f finding.Finding) string {
	lines := []string{headline(f)}
	if f.Quote != "" {
		lines = append(lines, indent(head(f.Quote, quoteLines), "  > "))
	}
	for _, field := range Explanation(f) {
		lines = append(lines, "  "+field[0]+": "+text.Line(field[1], 0))
	}
	if strings.TrimSpace(f.Output) != "" {
		lines = append(lines, indent(check.KeyLines(f.Output, outputLines), "  | "))
	}
	if f.Probe != nil {
		lines = append(lines, indent(head("$ "+f.Probe.Run, quoteLines), "  | "))
	}
	if strings.TrimSpace(f.ProbeOutput) != "" {
		lines = append(lines, indent(check.KeyLines(f.ProbeOutput, outputLines), "  | "))
	}
	if f.Log != "" {
		lines = append(lines, "  Log: "+text.Line(f.Log, 0))
	}
	return strings.Join(lines, "\n")
}

// Explanation returns the prose that a finding has, as pairs of a label and a
// text that the caller must still make safe to show.
func Explanation(f finding.Finding) [][2]string {
	fields := [][2]string{{"Rule", f.Rule}, {"When", f.Trigger}, {"Then", f.Consequence}, {"Fix", f.Fix}}
	for i, option := range f.Options {
		fields = append(fields, [2]string{fmt.Sprintf("Option %d", i+1), option})
	}
	if f.Ambiguous {
		fields = append(fields, [2]string{"Place", "the quoted code occurs more than once in the file, so the line may be another"})
	}
	if f.Unconfirmed {
		fields = append(fields, [2]string{"Unconfirmed", "it rests on something outside the repository that its reviewer could not check"})
	}
	fields = append(fields, [2]string{"Not blocking", f.Demoted}, [2]string{"Not reproduced", f.NotReproduced})
	if f.Reproduced {
		fields = append(fields, [2]string{"Reproduced", "aes ran a probe, which showed the fault"})
	}
	return slices.DeleteFunc(fields, func(field [2]string) bool { return strings.TrimSpace(field[1]) == "" })
}

func headline(f finding.Finding) string {
	if f.Path == "" {
		return text.Line(f.Title, 200)
	}
	return text.Line(f.Title, 200) + " (" + text.Line(f.Place(), 0) + ")"
}

func head(s string, n int) string {
	lines := strings.Split(strings.Trim(text.Terminal(s), "\n"), "\n")
	if len(lines) > n {
		lines = append(lines[:n], "…")
	}
	return strings.Join(lines, "\n")
}

func indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text.Terminal(s), "\n"), "\n", "\n"+prefix)
}
