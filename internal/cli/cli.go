// Package cli is the command line of aes: its commands, their wiring and their exit codes.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/text"
)

// exitCode is an outcome that has been reported, and only sets the exit code.
type exitCode int

const (
	exitOK      exitCode = iota
	exitFailed           // the work did not pass
	exitError            // aes could not do its job
	exitWaiting          // a person is needed
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// App is aes with its streams.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Failpoint is for crash tests: see run.Options.
	Failpoint func()

	json, trust bool
}

// Main runs a command line and returns its exit code.
func (a *App) Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed pipe must not kill a run between two steps.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root := a.root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	fmt.Fprintln(a.Stderr, "aes:", text.Terminal(secret.Redact(err.Error())))
	return int(exitError)
}

func (a *App) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "aes",
		Short: "Take an idea to a checked, reviewed pull request with the coding agent that you already have",
		Long: `aes takes an idea through requirements, design, tasks and code to a pull request.
Your coding agent does the work. aes runs the checks, a blind reviewer judges,
and only what passes both is committed.

Exit codes: 0 done, 1 the work did not pass, 2 aes could not do its job,
3 waiting for a person.`,
		Example: `  aes demo
  aes run cancel-booking -m "People can cancel their own booking"
  aes status cancel-booking`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(a.runCommand(), a.statusCommand(), a.logCommand(), a.answerCommand(), a.approveCommand(), a.rejectCommand(), a.noteCommand(), a.stopCommand(),
		a.reviewCommand(), a.verifyCommand(), a.evalCommand(), a.rulesCommand(), a.tasksCommand(), a.contextCommand(), a.codeCommand(), a.memoryCommand(), a.mcpCommand(), a.serveCommand(), a.reportCommand(), a.cleanCommand(), a.demoCommand(), a.demoAgentCommand())
	root.AddCommand(a.initCommand(), a.doctorCommand(), a.schemaCommand())
	guide(root)
	return root
}

// Command returns the tree of commands, from which the reference is generated.
func (a *App) Command() *cobra.Command { return a.root() }

// release is set by the linker in a packaged build.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s (see `%s --help`)", err, cmd.UseLine(), cmd.CommandPath())
}

// takes accepts from least to most arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, errors.New("an argument is missing"))
		case len(args) > most:
			return usageError(cmd, fmt.Errorf("unexpected argument %q: put text with spaces in quotes", args[most]))
		}
		return nil
	}
}

// reports gives a command the --json flag.
func (a *App) reports(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print the result as JSON")
	return cmd
}

// show prints a result: as JSON if asked, otherwise in words.
func show[T any](a *App, result T, words func(io.Writer, T)) error {
	if !a.json {
		words(a.Stdout, result)
		return nil
	}
	out := json.NewEncoder(a.Stdout)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(result)
}

// inCheckout runs a command in the working tree that holds the current directory.
func inCheckout(do func(ctx context.Context, p *project.Project, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		p, err := project.Open(cmd.Context(), dir)
		if err != nil {
			return err
		}
		defer p.Close()
		return do(cmd.Context(), p, args)
	}
}

// onSpec runs a command on the spec that its first argument names, in the user's
// own checkout. The name is empty if there is no argument.
func onSpec(do func(ctx context.Context, p *project.Project, name string, args []string) error) func(*cobra.Command, []string) error {
	return inCheckout(func(ctx context.Context, p *project.Project, args []string) error {
		if err := p.Home(ctx); err != nil {
			return err
		}
		if len(args) == 0 {
			return do(ctx, p, "", nil)
		}
		name, err := spec.Name(args[0])
		if err != nil {
			return err
		}
		return do(ctx, p, name, args[1:])
	})
}

// trusts gives a command the --trust flag.
func (a *App) trusts(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.trust, "trust", false, "allow the commands in a .aes/config.yaml that someone else wrote, now and later")
	return cmd
}

// config loads the settings for a command that will run what they name.
func (a *App) config(ctx context.Context, p *project.Project, withChecks bool) (*config.Config, error) {
	cfg, err := config.Load(p.Checkout)
	if err != nil {
		return nil, err
	}
	return cfg, a.vet(ctx, p, cfg.Powers(withChecks), "")
}

func (a *App) vet(ctx context.Context, p *project.Project, powers []config.Power, rev string) error {
	if a.trust {
		return p.Trust(powers)
	}
	return p.Vet(ctx, powers, rev)
}
