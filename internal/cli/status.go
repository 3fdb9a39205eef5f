package cli

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/run/inspect"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/text"
	"aes/internal/ui"
)

type runList struct {
	Runs []status.Status `json:"runs"`
}

func (a viewCommands) statusCommand() *cobra.Command {
	return a.reports(&cobra.Command{
		Use:     "status [spec]",
		Short:   "Show where a run stands and what to do next, or list the runs",
		Example: "  aes status\n  aes status cancel-booking --json",
		Args:    cmdline.Takes(0, 1),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, _ []string) error {
			cfg, err := p.Config()
			if err != nil {
				a.warn(err.Error())
			}
			if name != "" {
				st, err := inspect.Status(ctx, p, name, cfg)
				if err != nil {
					return err
				}
				return show(a.App, st, func(w io.Writer, s status.Status) {
					ui.Status(w, s)
					ui.Shares(w, s.Shares)
				})
			}
			list := runList{Runs: []status.Status{}}
			for _, name := range store.In(p).Names() {
				st, err := inspect.OwnStatus(ctx, p, name)
				if err != nil {
					a.warn(err.Error())
				} else {
					list.Runs = append(list.Runs, st)
				}
			}
			return show(a.App, list, printRuns)
		}),
	})
}

func printRuns(w io.Writer, list runList) {
	if len(list.Runs) == 0 {
		fmt.Fprintln(w, `No runs yet. Start one with: aes run <spec> -m "what to build"`)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range list.Runs {
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.State, text.Line(s.Spec, 0), text.Line(s.Reason, 100))
	}
	_ = table.Flush()
}
