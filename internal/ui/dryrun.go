package ui

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"aes/internal/run/status"
	"aes/internal/run/workflow"
	"aes/internal/text"
)

// DryRun prints what remains of a run.
func DryRun(w io.Writer, o status.DryRun) {
	base := text.Line(o.Base, 0)
	if o.BaseCommit != "" {
		base += fmt.Sprintf(" at %.8s", o.BaseCommit)
	}
	fmt.Fprintf(w, "%s: workflow %s, on the branch %s, from %s\n", text.Line(o.Spec, 0), o.Workflow, text.Line(o.Branch, 0), base)
	fmt.Fprintf(w, "Next: %s\n", text.Line(o.Next, 0))
	fmt.Fprintf(w, "Agent calls to expect: %s\n", expectedCalls(o))
	section := func(title string, rows [][2]string) {
		fmt.Fprintf(w, "\n%s:\n", title)
		if len(rows) == 0 {
			fmt.Fprintln(w, "  none")
		}
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, row := range rows {
			fmt.Fprintf(table, "  %s\t%s\n", text.Line(row[0], 60), text.Line(row[1], 200))
		}
		_ = table.Flush() // as with any other write to the terminal
	}
	var phases, groups, setup, checks [][2]string
	for _, phase := range o.Phases {
		who := cmp.Or(phase.Command, "aes")
		if phase.Role != "" {
			who = phase.Role + ": " + phase.Agent
		}
		phases = append(phases, [2]string{phase.Name, who})
	}
	for _, group := range o.Groups {
		groups = append(groups, [2]string{strings.Join(group.Tasks, ", "), group.Title})
	}
	for _, step := range o.Setup {
		setup = append(setup, [2]string{step.Name, step.Command})
	}
	for _, check := range o.Checks {
		if len(check.Paths) > 0 {
			check.Command += " (for " + strings.Join(check.Paths, ", ") + ")"
		}
		checks = append(checks, [2]string{check.Name, check.Command})
	}
	section("Phases", phases)
	section("Open task groups", groups)
	section("Set-up", setup)
	section("Checks", checks)
	section("Reviewers", [][2]string{
		{"each task", cmp.Or(strings.Join(o.Reviewers.Task, ", "), "none")},
		{"the branch", cmp.Or(strings.Join(o.Reviewers.Branch, ", "), "none")},
	})
}

// expectedCalls words how many calls remain, for each workflow that may still be chosen.
func expectedCalls(o status.DryRun) string {
	var counts []string
	for _, name := range workflow.BySize {
		if calls, ok := o.CallsByWorkflow[name]; ok {
			counts = append(counts, fmt.Sprintf("%d with %s", calls, name))
		}
	}
	tasks := ""
	if len(o.Groups) == 0 && o.Calls > 0 {
		tasks = "there is one task and "
	}
	return cmp.Or(strings.Join(counts, ", "), strconv.Itoa(o.Calls)) + ", if " + tasks + "everything passes at once"
}
