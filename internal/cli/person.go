package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/sandbox"
)

// A reach is whose decisions a command line records.
type reach int

const (
	reachesNothing reach = iota // it reads or checks, so an agent may give it
	reachesProject              // a person's decision, in one repository
	reachesUser                 // that too, or what all of a user's projects share
)

// reachOf classifies a command line. A command that it does not list is for people only.
func reachOf(cmd *cobra.Command) reach {
	on := func(name string) bool {
		flag := cmd.Flags().Lookup(name)
		return flag != nil && flag.Value.String() == "true"
	}
	words := strings.Fields(cmd.CommandPath())[1:]
	name := strings.Join(words, " ")
	switch {
	case on("user"), on("apply"), name == "memory promote", name == "memory forget":
		return reachesUser
	case on("trust"):
		return reachesProject
	case name == "", on("dry-run"), slices.Contains([]string{"code", "completion", cobra.ShellCompRequestCmd}, words[0]), slices.Contains([]string{
		"status", "log", "report", "tasks", "rules", "context", "mcp", "verify", "review", "eval", "doctor", "schema", "help", "demo", demoAgentName,
		"memory", "memory list", "memory search", "memory stats", "memory prune",
	}, name):
		return reachesNothing
	}
	return reachesProject
}

// keepForPeople has a finished command tree refuse a person's commands to the agents,
// checks and hooks that aes runs, whatever their provider and with or without a sandbox.
func keepForPeople(root *cobra.Command) {
	check := root.PersistentPreRunE
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if err := requirePerson(cmd); err != nil {
			return fmt.Errorf("%s: %w", cmd.CommandPath(), err)
		}
		return check(cmd, args)
	}
}

func requirePerson(cmd *cobra.Command) error {
	reach := reachOf(cmd)
	if reach == reachesNothing {
		return nil
	}
	if reach == reachesUser {
		if err := sandbox.RequireUser(); err != nil {
			return err
		}
	}
	return sandbox.RequirePersonIn(cmd.Context(), ".")
}
