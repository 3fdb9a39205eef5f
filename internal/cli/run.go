package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/config"
	"aes/internal/journal"
	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/text"
	"aes/internal/ui"
)

// maxDescription is the longest description or answer, in bytes.
const maxDescription = 100 << 10

func (a *App) runCommand() *cobra.Command {
	var opts run.Options
	var from, provider, logJSON string
	cmd := &cobra.Command{
		Use:   "run <spec>",
		Short: "Take a spec from wherever it stands to a pull request",
		Long: `Take a spec from wherever it stands to a pull request. The work happens on the
branch aes/<spec>, in a worktree of its own. Running it again resumes.`,
		Example: `  aes run cancel-booking -m "People can cancel their own booking"
  aes run cancel-booking --from idea.md --until spec-tasks
  aes run cancel-booking`,
		Args: takes(1, 1),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, _ []string) error {
			cfg, err := a.config(ctx, p, true)
			if err != nil {
				return err
			}
			cfg.UseProvider(provider)
			if opts.Description, err = a.description(opts.Description, from); err != nil {
				return err
			}
			if logJSON != "" {
				file, err := os.OpenFile(logJSON, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
				if err != nil {
					return fmt.Errorf("--log-json: %w", err)
				}
				defer file.Close()
				// The journal has every record, so a copy that fails stops nothing.
				opts.Watch = func(r journal.Record) { _ = json.NewEncoder(file).Encode(r) }
			}
			status, err := a.execute(ctx, p, name, cfg, opts)
			if err != nil {
				return err
			}
			return a.conclude(status)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&opts.Description, "message", "m", "", "what to build")
	flags.StringVar(&from, "from", "", "read what to build from a `file`, or - for standard input")
	flags.StringVar(&opts.Until, "until", "", "pause after this `phase` and its validation")
	flags.StringVar(&provider, "provider", "", "use this agent for every role")
	flags.StringVar(&logJSON, "log-json", "", "also append each event to a `file`, as JSON Lines")
	flags.BoolVar(&opts.AcceptHead, "accept-head", false, "build on commits that someone else put on the branch")
	cmd.MarkFlagsMutuallyExclusive("message", "from")
	return a.reports(a.trusts(cmd))
}

// description returns the text of -m or of the file that --from names.
func (a *App) description(message, from string) (string, error) {
	if from != "" {
		source := a.Stdin
		if from != "-" {
			file, err := os.Open(from)
			if err != nil {
				return "", fmt.Errorf("--from: %w", err)
			}
			defer file.Close()
			source = file
		}
		data, err := io.ReadAll(io.LimitReader(source, 4*maxDescription))
		if err != nil {
			return "", fmt.Errorf("--from: %w", err)
		}
		if message = string(data); len(data) < 4*maxDescription {
			if message, err = text.Decode(data); err != nil {
				return "", fmt.Errorf("--from %s: %w", from, err)
			}
		}
		if strings.TrimSpace(message) == "" {
			return "", fmt.Errorf("--from: %s is empty: write what to build in it", from)
		}
	}
	if len(message) > maxDescription {
		return "", errors.New("the description is over 100 KB: shorten it, and refer to files in the repository for the rest")
	}
	return text.Valid(message), nil
}

// execute runs a spec with its progress on stderr.
func (a *App) execute(ctx context.Context, p *project.Project, name string, cfg *config.Config, opts run.Options) (run.Status, error) {
	also := opts.Watch
	opts.Failpoint = a.Failpoint
	opts.Watch = func(r journal.Record) {
		ui.Progress(a.Stderr, r)
		if also != nil {
			also(r)
		}
	}
	status, err := run.In(p).Execute(ctx, name, cfg, opts)
	if err != nil && status.State != "" {
		if a.json {
			_ = show(a, status, ui.Status) // the run's own error matters more
		}
		err = fmt.Errorf("%w\nThe work so far is kept. To go on: aes run %s", err, name)
	}
	return status, err
}

// conclude reports how a run ended, and turns that into the exit code.
func (a *App) conclude(status run.Status) error {
	fmt.Fprintln(a.Stderr)
	if err := show(a, status, ui.Status); err != nil {
		return err
	}
	switch status.State {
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
