package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/run/journal"
	"aes/internal/run/store"
	"aes/internal/ui"
)

type eventList struct {
	Events []journal.Record `json:"events"`
}

func (a viewCommands) logCommand() *cobra.Command {
	return a.reports(&cobra.Command{
		Use:     "log <spec>",
		Short:   "Show all that happened in a run",
		Example: "  aes log cancel-booking",
		Args:    cmdline.Takes(1, 1),
		RunE: onSpec(func(_ context.Context, p *project.Project, name string, _ []string) error {
			records, err := store.In(p).Log(name)
			if err != nil {
				return err
			}
			return show(a.App, eventList{records}, func(w io.Writer, list eventList) {
				for _, r := range list.Events {
					ui.Log(w, r)
				}
			})
		}),
	})
}
