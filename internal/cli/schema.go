package cli

import (
	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/config"
)

func (a setupCommands) schemaCommand() *cobra.Command {
	return a.reports(&cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of the config, for editors",
		Example: "  aes schema > .aes/config.schema.json",
		Args:    cmdline.Takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			schema, err := config.Schema()
			if err == nil {
				_, err = a.Stdout.Write(schema)
			}
			return err
		},
	})
}
