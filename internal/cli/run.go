package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/run/inspect"
	"aes/internal/run/journal"
	"aes/internal/run/settings"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/sandbox"
	"aes/internal/text"
	"aes/internal/ui"
)

func (a runCommands) runCommand() *cobra.Command {
	var opts run.Options
	var from, provider, logJSON string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "run <spec>",
		Short: "Take a spec from wherever it stands to a pull request",
		Long: `Take a spec from wherever it stands to a pull request. The work happens on the
branch aes/<spec>, in a worktree of its own. Running it again resumes.`,
		Example: `  aes run cancel-booking -m "People can cancel their own booking"
  aes run cancel-booking --from idea.md --until spec-tasks
  aes run wrong-total --workflow bugfix --from '#12'
  aes run cancel-booking --dry-run
  aes run cancel-booking --follow
  aes run cancel-booking`,
		Args: cmdline.Takes(1, 1),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, _ []string) error {
			if dryRun {
				return a.dryRun(ctx, p, name, from, provider, opts)
			}
			cfg, err := a.config(ctx, p, true)
			if err != nil {
				return err
			}
			cfg.UseProvider(provider)
			if err := a.useGateways(ctx, p, cfg, p.ReadFile, ""); err != nil {
				return err
			}
			if namesIssue(from) {
				opts.Description, opts.Issue, err = a.issue(ctx, p, from)
				if err != nil {
					return fmt.Errorf("--from: %w", err)
				}
				from = ""
			}
			opts.Description, err = cmdline.Description(opts.Description, from, a.Stdin)
			if err != nil {
				return err
			}
			if logJSON != "" {
				file, err := os.OpenFile(logJSON, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
				if err != nil {
					return fmt.Errorf("--log-json: %w", err)
				}
				defer file.Close()
				// The journal has every record, so a copy that fails stops nothing.
				opts.OnRecord = func(r journal.Record) { _ = json.NewEncoder(file).Encode(r) }
			}
			st, err := a.execute(ctx, p, name, cfg, opts)
			if err != nil {
				return err
			}
			return a.conclude(st)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&opts.Description, "message", "m", "", "what to build")
	flags.StringVar(&from, "from", "", "read what to build from a `file`, - for standard input, or an issue: #12 or its URL")
	flags.StringVar(&opts.Workflow, "workflow", "", "follow this workflow: auto, full, quick, bugfix or the `name` of one in .aes/workflows")
	flags.BoolVar(&dryRun, "dry-run", false, "show what remains, and do none of it")
	flags.StringVar(&opts.Until, "until", "", "pause after this `phase` and its validation")
	flags.StringVar(&provider, "provider", "", "use this agent for every role")
	flags.StringVar(&logJSON, "log-json", "", "also append each event to a `file`, as JSON Lines")
	flags.BoolVar(&opts.AcceptHead, "accept-head", false, "build on commits that someone else put on the branch")
	flags.BoolVar(&opts.Follow, "follow", false, "then drive the pull request to green: answer failed checks, comments and conflicts")
	flags.BoolVar(&opts.Merge, "merge", false, "follow the pull request, and merge it once it is ready")
	cmd.MarkFlagsMutuallyExclusive("message", "from")
	return a.reports(a.trusts(cmd))
}

// dryRun needs no trust, since it runs nothing that the project names.
func (a runCommands) dryRun(ctx context.Context, p *project.Project, name, from, provider string, opts run.Options) error {
	cfg, err := p.Config()
	if err != nil {
		return err
	}
	cfg.UseProvider(provider)
	if namesIssue(from) {
		opts.Description = "The issue " + from
		from = ""
	}
	opts.Description, err = cmdline.Description(opts.Description, from, a.Stdin)
	if err != nil {
		return err
	}
	remaining, err := inspect.DryRun(ctx, p, name, cfg, opts.Request)
	if err != nil {
		return err
	}
	return show(a.App, remaining, ui.DryRun)
}

// namesIssue reports whether --from is a web address, or a number that no file is named.
func namesIssue(from string) bool {
	if strings.HasPrefix(from, "https://") || strings.HasPrefix(from, "http://") {
		return true
	}
	digits := strings.TrimPrefix(from, "#")
	info, err := os.Stat(from)
	return digits != "" && strings.Trim(digits, "0123456789") == "" && (err != nil || info.IsDir())
}

// issue returns the text and the number of an issue on the project's forge.
func (a runCommands) issue(ctx context.Context, p *project.Project, ref string) (string, int, error) {
	host, err := issuesForge(ctx, p)
	if err != nil {
		return "", 0, fmt.Errorf("cannot read the issue: %w", err)
	}
	issue, err := host.Issue(ctx, ref)
	return text.Line(issue.Title, 0) + "\n\n" + strings.ReplaceAll(issue.Body, "\r\n", "\n"), issue.Number, err
}

// execute runs a spec with its progress on stderr.
func (a runCommands) execute(ctx context.Context, p *project.Project, name string, cfg *config.Config, opts run.Options) (status.Status, error) {
	h, err := store.In(p).History(name)
	if err != nil {
		return status.Status{}, err
	}
	trusted, err := settings.WorkflowCommands(p, cfg, cmp.Or(opts.Workflow, h.Spec.Workflow))
	if err == nil {
		err = a.checkTrust(ctx, p, trusted, "")
	}
	if err == nil {
		err = a.askWithoutSandbox(ctx, sandbox.New(cfg.Sandbox, p))
	}
	if err != nil {
		return status.Status{}, err
	}
	opts.Failpoint = a.Failpoint
	st, err := a.runInteractive(ctx, p, name, cfg, opts)
	if err != nil && st.State != "" {
		if a.json {
			_ = show(a.App, st, ui.Status) // the run's own error matters more
		}
		err = fmt.Errorf("%w\nThe work so far is kept. To go on: aes run %s", err, name)
	}
	return st, err
}

// conclude reports how a run ended, and turns that into the exit code.
func (a runCommands) conclude(st status.Status) error {
	fmt.Fprintln(a.Stderr)
	if err := show(a.App, st, ui.Status); err != nil {
		return err
	}
	return cmdline.ExitFor(st.State)
}
