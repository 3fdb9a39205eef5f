package fleetcli

import (
	"cmp"

	"github.com/spf13/cobra"

	"aes/internal/sandbox"
)

// keepForPeople refuses a command to the agents, checks and hooks that aes runs. Any
// of the user's repositories can be named from anywhere, so the user is asked for too.
func keepForPeople(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(sandbox.RequireUser(), sandbox.RequirePersonIn(cmd.Context(), ".")); err != nil {
			return err
		}
		return run(cmd, args)
	}
}
