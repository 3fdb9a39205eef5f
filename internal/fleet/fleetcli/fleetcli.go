// Package fleetcli is the command line of aes-fleet.
package fleetcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"aes/internal/secret"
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

// App is aes-fleet with its streams.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Version        string

	connection
	json bool
	repo string
}

// Main runs a command line and returns its exit code.
func (a *App) Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed log must not kill a worker.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root := &cobra.Command{
		Use:   "aes-fleet",
		Short: "Run specs on many machines, with Temporal to hand out the work",
		Long: `aes-fleet takes specs to pull requests as aes does, on workers that share no disk.

Exit codes: 0 done, 1 the work did not pass, 2 aes-fleet could not do its job,
3 waiting for a person.`,
		Example: `  aes-fleet worker --allow https://git.example.com/team
  aes-fleet submit cancel-booking -m "People can cancel their own booking"
  aes-fleet status`,
		Version: a.Version, SilenceErrors: true, SilenceUsage: true,
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(usageError)
	root.SetArgs(args)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result, or a worker's log, as JSON")
	a.connectionFlags(root)
	for _, cmd := range append(a.wordCommands(), a.submitCommand(), a.statusCommand()) {
		cmd.Flags().StringVar(&a.repo, "repo", "", "the repository's `URL`; that of the current checkout's remote if left out")
		root.AddCommand(cmd)
	}
	root.AddCommand(a.workerCommand())

	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	fmt.Fprintln(a.Stderr, "aes-fleet:", text.Terminal(secret.Redact(err.Error())))
	return int(exitError)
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
