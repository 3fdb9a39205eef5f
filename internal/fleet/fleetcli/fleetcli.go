// Package fleetcli is the command line of aes-fleet.
package fleetcli

import (
	"io"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
)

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
	root := &cobra.Command{
		Use:   "aes-fleet",
		Short: "Run specs on many machines, with Temporal to hand out the work",
		Long: `aes-fleet takes specs to pull requests as aes does, on workers that share no disk.

Exit codes: 0 done, 1 the work did not pass, 2 aes-fleet could not do its job,
3 waiting for a person.`,
		Example: `  aes-fleet worker --allow https://git.example.com/team
  aes-fleet submit cancel-booking -m "People can cancel their own booking"
  aes-fleet status`,
		Version: a.Version,
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result, or a worker's log, as JSON")
	a.connectionFlags(root)
	forPeople := append(a.wordCommands(), a.submitCommand(), a.backlogCommand())
	for _, cmd := range forPeople {
		keepForPeople(cmd)
	}
	for _, cmd := range append(forPeople, a.statusCommand()) {
		cmd.Flags().StringVar(&a.repo, "repo", "", "the repository's `URL`; that of the current checkout's remote if left out")
		root.AddCommand(cmd)
	}
	root.AddCommand(a.workerCommand())
	cmdline.Guide(root)
	return cmdline.Main(root, args)
}

// show prints a result: as JSON if asked, otherwise in words.
func show[T any](a *App, result T, words func(io.Writer, T)) error {
	return cmdline.Show(a.Stdout, a.json, result, words)
}
