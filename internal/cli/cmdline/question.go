package cmdline

import "github.com/spf13/cobra"

// QuestionFlag adds --question to a command that answers, and returns the place for its key, which is empty without the flag.
func QuestionFlag(cmd *cobra.Command) *[]string {
	shown := new([]string)
	cmd.Flags().Func("question", "answer only the question with this `key`, which the run's status gives", func(key string) error {
		*shown = []string{key}
		return nil
	})
	return shown
}
