package fleetcli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/fleet"
	"aes/internal/run/status"
	"aes/internal/text"
)

type listing struct {
	Runs []fleet.Status `json:"runs"`
}

func (a *App) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status [spec]",
		Short:   "Say where a run stands, or list the runs of every repository",
		Example: "  aes-fleet status\n  aes-fleet status cancel-booking --json",
		Args:    cmdline.Takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 {
				return a.onRun(func(ctx context.Context, t target, _ []string) error { return a.showStatus(ctx, t) })(cmd, args)
			}
			var only fleet.Address
			if a.repo != "" {
				only, err = fleet.ParseAddress(a.repo)
				if err != nil {
					return fmt.Errorf("--repo: %w", err)
				}
			}
			c, err := a.connect(cmd, slog.DiscardHandler)
			if err != nil {
				return err
			}
			defer c.Temporal.Close()
			runs, err := c.List(cmd.Context(), only)
			if err != nil {
				return err
			}
			return show(a, listing{runs}, printListing)
		},
	}
}

func (a *App) showStatus(ctx context.Context, t target) error {
	st, err := t.Status(ctx, t.repo, t.spec)
	if err != nil {
		return err
	}
	return show(a, st, printStatus)
}

func printListing(w io.Writer, l listing) {
	if len(l.Runs) == 0 {
		fmt.Fprintln(w, "There are no runs. Start one with: aes-fleet submit <spec>")
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range l.Runs {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", text.Line(s.Repo, 0), text.Line(s.Spec, 0), text.Line(string(s.State), 0), text.Line(s.Reason, 100))
	}
	_ = table.Flush() // as with any other line
}

func printStatus(w io.Writer, s fleet.Status) {
	line := func(lead, value string) {
		if value != "" {
			fmt.Fprintln(w, lead+text.Line(value, 0))
		}
	}
	line("", s.Spec+": "+string(s.State))
	line("  ", s.Reason)
	for _, question := range s.Questions {
		line("  ? ", question)
	}
	for _, f := range s.Findings {
		line("  - ", f.Title)
	}
	for _, request := range s.Requests {
		line("\n  Change: ", request.Change)
		line("  Reason: ", request.Reason)
		line("  Files: ", strings.Join(request.Files, ", "))
	}
	fmt.Fprintln(w)
	line("Worker    ", s.Worker)
	line("Worktree  ", s.Worktree)
	line("Branch    ", s.Branch)
	if s.Readiness.Verdict != status.Unknown {
		line("Verdict   ", string(s.Readiness.Verdict))
	}
	line("Spent     ", s.Spend())
	if !s.Until.IsZero() {
		line("Until     ", s.Until.Local().Format(time.DateTime))
	}
	line("Next      ", s.Next)
}
