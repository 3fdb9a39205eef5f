package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/run/store"
	"aes/internal/spec"
	"aes/internal/text"
)

type taskList struct {
	Tasks    []spec.Task `json:"tasks"`
	Warnings []string    `json:"warnings"`
}

func (a viewCommands) tasksCommand() *cobra.Command {
	ofSpec := onSpec(func(_ context.Context, p *project.Project, name string, _ []string) error {
		plan, err := store.In(p).Plan(name)
		if err != nil {
			return err
		}
		return a.showPlan(plan)
	})
	return a.reports(&cobra.Command{
		Use:     "tasks <spec or file>",
		Short:   "Show the tasks that aes reads in a task list",
		Example: "  aes tasks cancel-booking\n  aes tasks plan.md --json",
		Args:    cmdline.Takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			info, err := os.Stat(args[0])
			if err == nil && info.IsDir() || err != nil && !strings.HasSuffix(strings.ToLower(args[0]), ".md") {
				return ofSpec(cmd, args)
			}
			file, err := os.Open(args[0])
			if err != nil {
				return fmt.Errorf("%w; name a task list's file, or a spec", err)
			}
			defer file.Close()
			data, err := io.ReadAll(io.LimitReader(file, spec.MaxTasksBytes+1))
			if err != nil {
				return err
			}
			return a.showTasks(args[0], data)
		},
	})
}

func (a viewCommands) showTasks(file string, data []byte) error {
	plan, err := spec.ParseTasks(file, data)
	if err != nil {
		return err
	}
	return a.showPlan(plan)
}

func (a viewCommands) showPlan(plan *spec.Plan) error {
	list := taskList{Tasks: plan.Tasks, Warnings: []string{}}
	for i, warning := range plan.Warnings {
		list.Warnings = append(list.Warnings, fmt.Sprintf("line %d: %s", warning.Line, warning.Message))
		a.warn(list.Warnings[i])
	}
	return show(a.App, list, func(w io.Writer, _ taskList) {
		done := 0
		for _, group := range plan.Groups {
			for i, task := range group.Tasks {
				box := "[ ]"
				note := ""
				if task.Done {
					box = "[x]"
					done++
				}
				if task.Optional {
					note = " (optional)"
				}
				if task.Held != "" {
					note += " (left open: " + text.Line(task.Held, 200) + ")"
				}
				fmt.Fprintf(w, "%s%s %s%s\n", strings.Repeat("  ", min(i, 1)), box, text.Line(task.ID+" "+task.Title, 0), note)
			}
		}
		fmt.Fprintf(w, "\n%d of %s done, in %s\n", done, text.Count(len(plan.Tasks), "task"), text.Count(len(plan.Groups), "group"))
	})
}
