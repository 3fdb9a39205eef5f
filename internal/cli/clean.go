package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/run/cleanup"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/text"
)

type cleanList struct {
	Runs []status.Cleaned `json:"runs"`
}

func (a runCommands) cleanCommand() *cobra.Command {
	var force bool
	cmd := a.reports(&cobra.Command{
		Use:     "clean [spec]",
		Short:   "Remove the worktrees and branches of merged runs, or abandon a run",
		Example: "  aes clean\n  aes clean cancel-booking\n  aes clean cancel-booking --force",
		Args:    cmdline.Takes(0, 1),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, _ []string) error {
			if force && name == "" {
				return errors.New("--force abandons one run, so name it: aes clean <spec> --force")
			}
			names := []string{name}
			if name == "" {
				names = store.In(p).Names()
			}
			list := cleanList{Runs: []status.Cleaned{}}
			var failures error
			for _, name := range names {
				result, err := cleanRun(ctx, p, name, force)
				if err != nil {
					failures = errors.Join(failures, err)
				} else {
					list.Runs = append(list.Runs, result)
				}
			}
			return errors.Join(failures, show(a.App, list, func(w io.Writer, list cleanList) {
				if len(names) == 0 {
					fmt.Fprintln(w, "There are no runs.")
				}
				for _, result := range list.Runs {
					verb := "Kept"
					if result.Removed {
						verb = "Removed"
					}
					fmt.Fprintln(w, text.Line(verb+" "+result.Spec+": "+result.Reason, 0))
				}
			}))
		}),
	})
	cmd.Flags().BoolVar(&force, "force", false, "abandon the run though it is not merged; all its work is kept under a ref")
	return cmd
}

// cleanRun cleans a run under its own settings.
func cleanRun(ctx context.Context, p *project.Project, name string, abandon bool) (status.Cleaned, error) {
	origin, err := store.In(p).Origin(ctx, name)
	if err != nil {
		return status.Cleaned{}, err
	}
	cfg, err := origin.Config()
	if err != nil {
		return status.Cleaned{}, err
	}
	return cleanup.Clean(ctx, origin, name, cfg, abandon)
}
