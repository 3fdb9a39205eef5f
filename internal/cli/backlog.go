package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"aes/internal/backlog"
	"aes/internal/cli/cmdline"
	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/run/handover"
	"aes/internal/run/journal"
	"aes/internal/run/settings"
	"aes/internal/run/status"
	"aes/internal/sandbox"
	"aes/internal/text"
	"aes/internal/ui"
	"aes/internal/ui/notify"
)

func (a runCommands) backlogCommand() *cobra.Command {
	var opts backlog.Options
	cmd := &cobra.Command{
		Use:   "backlog",
		Short: "Take the issues that bear a label to pull requests",
		Long: `Take the open issues that bear a label to pull requests, and follow each one.
Questions are asked on the issue, and answered there. The command ends when
all that is left waits for a person.`,
		Example: "  aes backlog --dry-run\n  aes backlog\n  aes backlog --watch --label good-for-aes",
		Args:    cmdline.Takes(0, 0),
		RunE: onSpec(func(ctx context.Context, p *project.Project, _ string, _ []string) error {
			key, err := takeKey()
			if err != nil {
				return err
			}
			cfg, err := a.backlogConfig(ctx, p, opts.DryRun)
			if err != nil {
				return err
			}
			var printing sync.Mutex
			tell := func(news string) {
				printing.Lock()
				defer printing.Unlock()
				fmt.Fprintln(a.Stderr, text.Line(news, 0))
			}
			opts.Trusted = !opts.DryRun
			b, err := backlog.Open(ctx, p, cfg, opts, tell)
			if err != nil {
				return err
			}
			defer b.Close()
			b.Runner = &backlog.Local{
				Project: p, Config: cfg, Remote: b.Remote, Key: key, Failpoint: a.Failpoint,
				OnStop: func(ctx context.Context, stopped status.Status) {
					if err := notify.Send(ctx, cfg.Notify, p.Checkout, stopped); err != nil {
						tell(err.Error())
					}
				},
				OnRecord: func(spec string, record journal.Record) {
					step := ui.Step(record)
					if step != "" {
						tell(spec + ": " + step)
					}
				},
			}
			return cmdline.RunBacklog(ctx, b, a.Stdout, a.json)
		}),
	}
	cmdline.BacklogFlags(cmd, &opts)
	return a.reports(a.trusts(cmd))
}

// takeKey returns the key under which runs move between machines, or nil if there is none, and hides it.
func takeKey() (*handover.Key, error) {
	encoded := os.Getenv(handover.KeyVariable)
	if encoded == "" {
		return nil, nil
	}
	key, err := handover.ParseKey(encoded)
	return &key, errors.Join(err, handover.HideKey())
}

// backlogConfig returns the settings of all the runs, once the user trusts them. A dry run needs no trust, since it runs nothing.
func (a runCommands) backlogConfig(ctx context.Context, p *project.Project, dryRun bool) (*config.Config, error) {
	if dryRun {
		return p.Config()
	}
	cfg, err := a.config(ctx, p, true)
	if err != nil {
		return nil, err
	}
	if err := a.useGateways(ctx, p, cfg, p.ReadFile, ""); err != nil {
		return nil, err
	}
	commands, err := settings.WorkflowCommands(p, cfg, "")
	if err == nil {
		err = a.checkTrust(ctx, p, commands, "")
	}
	if err == nil {
		err = a.askWithoutSandbox(ctx, sandbox.New(cfg.Sandbox, p))
	}
	if err == nil && cfg.Git.Base == "" { // a later change of branch in the checkout moves no run
		cfg.Git.Base, err = p.Repo.Branch(ctx)
	}
	return cfg, err
}
