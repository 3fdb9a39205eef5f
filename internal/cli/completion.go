package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"aes/internal/config"
	"aes/internal/framework"
	"aes/internal/panel"
	"aes/internal/project"
	"aes/internal/prompt"
	"aes/internal/run"
	"aes/internal/text"
	"aes/internal/workflow"
)

// guide adds completion, and suggestions for mistyped words, to a finished command tree.
func guide(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(aes completion bash)"
		for _, shell := range completion.Commands() {
			shell.Example = fmt.Sprintf("  aes completion %s > aes.%[1]s", shell.Name())
		}
	}
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		return cmp.Or(checkExclusive(cmd), checkProvider(cmd))
	}
	guideCommand(root)
}

func guideCommand(cmd *cobra.Command) {
	for name, complete := range map[string]cobra.CompletionFunc{
		"provider":  cobra.FixedCompletions(config.Providers(), cobra.ShellCompDirectiveNoFileComp),
		"workflow":  completing(workflowNames),
		"until":     completing(phaseNames),
		"spec":      completing(specNames),
		"reviewers": completing(reviewerNames),
	} {
		if cmd.Flags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // a command's own completion stands
		}
	}
	// The usage line says what the arguments are.
	if words := strings.Fields(cmd.Use); len(words) > 1 && strings.HasPrefix(words[1][1:], "spec") && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = completing(func(c completer) []string {
			if len(c.args) == 0 {
				return specNames(c)
			} else if len(c.args) == 1 && slices.Contains(words, "<task>") {
				return taskIDs(c)
			}
			return nil
		})
		if strings.Contains(cmd.Use, " or file") {
			specs := cmd.ValidArgsFunction
			cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
				names, _ := specs(cmd, args, typed)
				return names, cobra.ShellCompDirectiveDefault
			}
		}
	}
	// A command that only groups others takes no argument.
	if cmd.HasSubCommands() && (!cmd.Runnable() || cmd.Use == cmd.Name()) {
		cmd.Args = noSuchCommand
		if !cmd.Runnable() {
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
	for _, sub := range cmd.Commands() {
		guideCommand(sub)
	}
}

func noSuchCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if args[0] == "version" {
		return errors.New("the version is a flag: aes --version")
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return fmt.Errorf("unknown command %.60q; the nearest is `%s %s` (see `%[2]s --help`)",
		args[0], cmd.CommandPath(), text.Nearest(strings.ToLower(text.Line(args[0], 60)), names))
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
	return usageError(cmd, err)
}

func checkProvider(cmd *cobra.Command) error {
	flag := cmd.Flags().Lookup("provider")
	if flag == nil {
		return nil
	}
	name, known := strings.ToLower(text.Line(flag.Value.String(), 60)), config.Providers()
	if name != "" && !slices.Contains(known, name) {
		return fmt.Errorf("unknown provider %q; the nearest is %s (choose one of %s)", name, text.Nearest(name, known), strings.Join(known, ", "))
	}
	return flag.Value.Set(name)
}

// completer is a half-typed command line in a project.
type completer struct {
	ctx   context.Context
	cmd   *cobra.Command
	p     *project.Project
	args  []string
	typed string
}

// completing offers names from the project. An error only means fewer of them.
func completing(list func(completer) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		var names []string
		_ = onSpec(func(ctx context.Context, p *project.Project, _ string, _ []string) error {
			names = list(completer{ctx, cmd, p, args, typed})
			return nil
		})(cmd, nil)
		// The shell would expand what a repository put in a name.
		unsafe := func(r rune) bool {
			return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("-_.,", r)
		}
		names = slices.DeleteFunc(names, func(name string) bool {
			return name == "" || !strings.HasPrefix(name, typed) || strings.ContainsFunc(name, unsafe)
		})
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

func (c completer) folders() framework.List { return framework.ListFS(os.DirFS(c.p.Checkout)) }

func specNames(c completer) []string {
	return append(run.In(c.p).Names(), framework.Specs(c.folders())...)
}

func taskIDs(c completer) (ids []string) {
	if plan, err := run.In(c.p).Plan(path.Base(c.args[0])); err == nil {
		for _, task := range plan.Tasks {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

func workflowNames(c completer) []string {
	names := []string{"full", "quick", "bugfix"}
	for _, file := range c.folders().Glob(workflow.Dir + "/*.y*ml") {
		names = append(names, strings.TrimSuffix(path.Base(file), path.Ext(file)))
	}
	return names
}

func phaseNames(c completer) (names []string) {
	cfg, cfgErr := config.Load(c.p.Checkout)
	prompts, err := prompt.Load(c.p.ReadFile)
	if cfgErr != nil || err != nil {
		return nil
	}
	chosen, _ := c.cmd.Flags().GetString("workflow")
	flow, _, _ := workflow.Load(cmp.Or(chosen, cfg.Workflow), c.p.ReadFile, prompts)
	for _, phase := range flow.Without(cfg.Skip).Phases() {
		names = append(names, phase.Name)
	}
	return names
}

// reviewerNames completes the last name of a list.
func reviewerNames(c completer) (names []string) {
	files, err := c.p.Repo.Checkout(c.ctx)
	if err != nil {
		return nil
	}
	earlier := c.typed[:strings.LastIndexByte(c.typed, ',')+1]
	for _, name := range panel.Names(files) {
		names = append(names, earlier+name)
	}
	return names
}
