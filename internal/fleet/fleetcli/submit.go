package fleetcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/fleet"
	"aes/internal/git"
	"aes/internal/run"
	"aes/internal/spec"
	"aes/internal/text"
)

// maxText is the longest description or answer, in bytes.
const maxText = 100 << 10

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
		if t.spec, err = spec.Name(args[0]); err != nil {
			return err
		}
		if t.repo, err = a.repository(cmd.Context()); err != nil {
			return fmt.Errorf("--repo: %w", err)
		}
		if t.Client, err = a.connect(cmd, slog.DiscardHandler); err != nil {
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
	remote, err := repo.Remote(ctx, "")
	if err != nil || remote == "" {
		return fleet.Address{}, unknown
	}
	url, err := repo.RemoteURL(ctx, remote)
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
		Args: takes(1, 1),
		PreRunE: func(*cobra.Command, []string) (err error) {
			job.Description, err = a.description(job.Description, from)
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
				if line := text.Line(string(s.State)+": "+s.Reason, 0); line != last {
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
			return exitFor(status.State)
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

func exitFor(state run.Standing) exitCode {
	switch state {
	case run.Done, run.Paused:
		return exitOK
	case run.Blocked, run.Escalated:
		return exitFailed
	case run.NeedsInput, run.NeedsApproval:
		return exitWaiting
	default:
		return exitError
	}
}

// description returns the text of -m or of the file that --from names.
func (a *App) description(message, from string) (string, error) {
	if from == "" {
		if message == "" {
			return "", nil
		}
		return words("a description", message)
	}
	source := a.Stdin
	if from != "-" {
		file, err := os.Open(from)
		if err != nil {
			return "", fmt.Errorf("--from: %w; name a file, or give the text itself with -m", err)
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, 4*maxText))
	if message = string(data); err == nil && len(data) < 4*maxText {
		message, err = text.Decode(data)
	}
	if err != nil {
		return "", fmt.Errorf("--from %s: %w", from, err)
	}
	return words("a description", message)
}

// words returns what a person wrote.
func words(what, given string) (string, error) {
	typed := strings.TrimSpace(text.Valid(given))
	if typed == "" || len(given) > maxText {
		return "", errors.New(what + " needs some text, and at most 100 KB of it")
	}
	return typed, nil
}
