// Package cli is the command line of aes: its commands and their wiring.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/run/store"
	"aes/internal/secret"
	"aes/internal/text"
)

// App is what all commands share: the streams, the common flags and the trust checks.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Failpoint is for crash tests: see run.Options.
	Failpoint func()

	json, trust bool
}

// Main runs a command line and returns its exit code.
func (a *App) Main(args []string) int { return cmdline.Main(a.root(), args) }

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
		Version: version(),
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	addCommands(root, a)
	cmdline.Guide(root)
	keepForPeople(root)
	addCompletions(root)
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

// reports gives a command the --json flag.
func (a *App) reports(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print the result as JSON")
	return cmd
}

// show prints a result: as JSON if asked, otherwise as text.
func show[T any](a *App, result T, asText func(io.Writer, T)) error {
	return cmdline.Show(a.Stdout, a.json, result, asText)
}

// warn reports something that does not stop the command.
func (a *App) warn(message string) {
	fmt.Fprintln(a.Stderr, "aes: warning:", text.Line(secret.Redact(message), 0))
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
// own checkout as that spec's run reads it. The name is empty if there is no argument.
func onSpec(do func(ctx context.Context, p *project.Project, name string, args []string) error) func(*cobra.Command, []string) error {
	return inCheckout(func(ctx context.Context, p *project.Project, args []string) error {
		if err := p.Home(ctx); err != nil {
			return err
		}
		if len(args) == 0 {
			return do(ctx, p, "", nil)
		}
		name, err := store.In(p).Name(args[0])
		if err != nil {
			return err
		}
		origin, err := store.In(p).Origin(ctx, name)
		if err != nil {
			return err
		}
		return do(ctx, origin, name, args[1:])
	})
}
