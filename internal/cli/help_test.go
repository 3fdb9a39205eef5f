package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	var walk func(cmd *cobra.Command)
	walk = func(cmd *cobra.Command) {
		if !cmd.Hidden && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("the help of %s has no example of it", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
	}
	walk(new(App).root())
}

func TestEveryCommandThatReportsTakesJSON(t *testing.T) {
	var walk func(cmd *cobra.Command)
	walk = func(cmd *cobra.Command) {
		if cmd.Hidden || slices.Contains([]string{"help", "completion", "mcp"}, cmd.Name()) {
			return
		}
		if group := cmd.HasSubCommands() && cmd.Use == cmd.Name(); !group && cmd.Flags().Lookup("json") == nil {
			t.Errorf("%s has no --json", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
	}
	walk(new(App).root())
}

func TestEveryCommandIsUnderAHeading(t *testing.T) {
	for _, cmd := range new(App).root().Commands() {
		if !cmd.Hidden && cmd.GroupID == "" {
			t.Errorf("%s is in no group of the help: add it in addCommands", cmd.CommandPath())
		}
	}
}
