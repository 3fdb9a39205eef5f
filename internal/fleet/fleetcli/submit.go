package fleetcli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/fleet"
	"aes/internal/git"
	"aes/internal/spec"
	"aes/internal/text"
)

// target is the run that a command is about.
type target struct {
	fleet.Client
	repo fleet.Address
	spec string
}

// onRun runs a command on the spec that its first argument names.
func (a *App) onRun(do func(ctx context.Context, t target, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		var t target
		t.spec, err = spec.Name(args[0])
		if err != nil {
			return err
		}
		t.repo, err = a.repository(cmd.Context())
		if err != nil {
			return fmt.Errorf("--repo: %w", err)
		}
		t.Client, err = a.connect(cmd, slog.DiscardHandler)
		if err != nil {
			return err
		}
		defer t.Temporal.Close()
		return do(cmd.Context(), t, args[1:])
	}
}

func (a *App) repository(ctx context.Context) (fleet.Address, error) {
	if a.repo != "" {
		return fleet.ParseAddress(a.repo)
	}
	unknown := errors.New("give the repository's URL, or work in a checkout whose remote it is")
	repo, err := git.Open(ctx, ".")
	if err != nil {
		return fleet.Address{}, unknown
	}
	defer repo.Close()
	remote, err := repo.Remotes().ForBranch(ctx, "")
	if err != nil || remote == "" {
		return fleet.Address{}, unknown
	}
	url, err := repo.Remotes().URL(ctx, remote)
	if err != nil {
		return fleet.Address{}, err
	}
	return fleet.ParseAddress(url)
}

func (a *App) submitCommand() *cobra.Command {
	var job fleet.Job
	var from string
	var wait bool
	cmd := &cobra.Command{
		Use:   "submit <spec>",
		Short: "Have a worker take a spec to a pull request",
		Long: `Have a worker take a spec to a pull request. Workers see only what is pushed.
Submitting again is harmless, and wakes a run that has stopped.`,
		Example: `  aes-fleet submit cancel-booking -m "People can cancel their own booking"
  aes-fleet submit cancel-booking --follow --wait`,
		Args: cmdline.Takes(1, 1),
		PreRunE: func(*cobra.Command, []string) (err error) {
			job.Description, err = cmdline.Description(job.Description, from, a.Stdin)
			return err
		},
		RunE: a.onRun(func(ctx context.Context, t target, _ []string) error {
			job.Spec = t.spec
			if err := t.Submit(ctx, t.repo, job); err != nil {
				return err
			}
			if !wait {
				return a.showStatus(ctx, t)
			}
			last := ""
			status, err := t.Wait(ctx, t.repo, t.spec, func(s fleet.Status) {
				line := text.Line(string(s.State)+": "+s.Reason, 0)
				if line != last {
					last = line
					fmt.Fprintln(a.Stderr, line)
				}
			})
			if err != nil {
				return err
			}
			if err := show(a, status, printStatus); err != nil {
				return err
			}
			return cmdline.ExitFor(status.State)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&job.Description, "message", "m", "", "what to build")
	flags.StringVar(&from, "from", "", "read what to build from a `file`, or - for standard input")
	flags.StringVar(&job.Workflow, "workflow", "", "follow this workflow: full, quick, bugfix or the `name` of one in .aes/workflows")
	flags.StringVar(&job.Base, "base", "", "the `branch` to start from; git.base, else the remote's default, if left out")
	flags.BoolVar(&job.Follow, "follow", false, "drive the pull request to green")
	flags.BoolVar(&job.Merge, "merge", false, "follow the pull request, and merge it once it is ready")
	flags.BoolVar(&wait, "wait", false, "wait until the run ends or needs a person, and exit as aes run would")
	cmd.MarkFlagsMutuallyExclusive("message", "from")
	return cmd
}
