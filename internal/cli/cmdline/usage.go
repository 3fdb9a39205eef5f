package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"aes/internal/config"
	"aes/internal/text"
)

// Guide has a finished command tree say what is wrong with a command line, and
// what may have been meant.
func Guide(root *cobra.Command) {
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetFlagErrorFunc(flagError)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		return cmp.Or(checkExclusive(cmd), checkProvider(cmd))
	}
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = knownTopic
			cmd.Example = fmt.Sprintf("  %s help status", root.Name())
		case "completion":
			cmd.Example = fmt.Sprintf("  source <(%s bash)", cmd.CommandPath())
			for _, shell := range cmd.Commands() {
				shell.Example = fmt.Sprintf("  %s > %s.%s", shell.CommandPath(), root.Name(), shell.Name())
			}
		}
	}
	guideGroups(root)
}

// guideGroups has each command that only groups others take no argument.
func guideGroups(cmd *cobra.Command) {
	if cmd.HasSubCommands() && !cmd.Runnable() {
		cmd.Args = noSuchCommand
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		guideGroups(sub)
	}
}

// UsageError adds to an error how the command is used.
func UsageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s (see `%s --help`)", err, cmd.UseLine(), cmd.CommandPath())
}

// Takes accepts from least to most arguments.
func Takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return UsageError(cmd, errors.New("an argument is missing"))
		case len(args) > most && most == 0:
			return UsageError(cmd, fmt.Errorf("unexpected argument %.60q: this command takes none", args[0]))
		case len(args) > most:
			return UsageError(cmd, fmt.Errorf("unexpected argument %.60q: put text with spaces in quotes", args[most]))
		}
		return nil
	}
}

func knownTopic(help *cobra.Command, args []string) error {
	cmd, rest, err := help.Root().Find(args)
	if err != nil || !cmd.HasSubCommands() {
		return err
	}
	return noSuchCommand(cmd, rest)
}

func noSuchCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if args[0] == "version" {
		return fmt.Errorf("the version is a flag: %s --version", cmd.Root().Name())
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return fmt.Errorf("unknown command %.60q; the nearest is `%s %s` (see `%[2]s --help`)", args[0], cmd.CommandPath(), nearest(args[0], names))
}

func nearest(typed string, names []string) string {
	return text.Nearest(strings.ToLower(text.Line(typed, 60)), names)
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		names := []string{"help"}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				names = append(names, flag.Name)
			}
		})
		err = fmt.Errorf("%w; the nearest is --%s", err, nearest(unknown.GetSpecifiedName(), names))
	}
	return UsageError(cmd, err)
}

// checkExclusive puts cobra's error about flags that exclude each other in plain words.
func checkExclusive(cmd *cobra.Command) error {
	err := cmd.ValidateFlagGroups()
	if err == nil {
		return nil
	}
	if _, set, ok := strings.Cut(err.Error(), "none of the others can be; ["); ok {
		set, _, _ = strings.Cut(set, "]")
		err = fmt.Errorf("--%s cannot go together: keep one", strings.ReplaceAll(set, " ", " and --"))
	}
	return UsageError(cmd, err)
}

func checkProvider(cmd *cobra.Command) error {
	flag := cmd.Flags().Lookup("provider")
	if flag == nil {
		return nil
	}
	name := strings.ToLower(text.Line(flag.Value.String(), 60))
	known := config.Providers()
	if name != "" && !slices.Contains(known, name) {
		return fmt.Errorf("unknown provider %q; the nearest is %s (choose one of %s)", name, text.Nearest(name, known), strings.Join(known, ", "))
	}
	return flag.Value.Set(name)
}
