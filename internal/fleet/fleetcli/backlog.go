package fleetcli

import (
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"aes/internal/backlog"
	"aes/internal/cli/cmdline"
	"aes/internal/fleet"
	"aes/internal/project"
)

func (a *App) backlogCommand() *cobra.Command {
	var opts backlog.Options
	cmd := &cobra.Command{
		Use:   "backlog",
		Short: "Have the workers take the issues that bear a label to pull requests",
		Long: `Have the workers take the issues that bear a label to pull requests, as aes backlog does.
Run it in a checkout of the repository, with a token for its forge.`,
		Example: "  aes-fleet backlog --dry-run\n  aes-fleet backlog --watch",
		Args:    cmdline.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			p, err := project.Open(ctx, ".")
			if err != nil {
				return err
			}
			defer p.Close()
			cfg, err := p.Config()
			if err != nil {
				return err
			}
			address, err := a.repository(ctx)
			if err != nil {
				return fmt.Errorf("--repo: %w", err)
			}
			client, err := a.connect(cmd, slog.DiscardHandler)
			if err != nil {
				return err
			}
			defer client.Temporal.Close()
			b, err := backlog.Open(ctx, p, cfg, opts, func(news string) { fmt.Fprintln(a.Stderr, news) })
			if err != nil {
				return err
			}
			defer b.Close()
			client.Repo = b.Repo
			client.Remote = b.Remote
			b.Runner = fleet.BacklogRunner{Client: client, Repo: address, Base: cfg.Git.Base}
			return cmdline.RunBacklog(ctx, b, a.Stdout, a.json)
		},
	}
	cmdline.BacklogFlags(cmd, &opts)
	return cmd
}
