package cli

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"aes/internal/agent/prompt"
	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/review/reviewers"
	"aes/internal/run/store"
	"aes/internal/run/workflow"
	"aes/internal/spec/framework"
)

// addCompletions has a finished command tree offer names from the project.
func addCompletions(cmd *cobra.Command) {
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
	words := strings.Fields(cmd.Use)
	if len(words) > 1 && strings.HasPrefix(words[1][1:], "spec") && cmd.ValidArgsFunction == nil {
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
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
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

func (c completer) folders() framework.List { return c.p.List }

func specNames(c completer) []string {
	search := framework.Search{List: c.folders()}
	cfg, err := c.p.Config()
	if err == nil {
		search.Packages = cfg.Packages
	}
	return append(store.In(c.p).Names(), search.Specs()...)
}

func taskIDs(c completer) (ids []string) {
	plan, err := store.In(c.p).Plan(path.Base(c.args[0]))
	if err == nil {
		for _, task := range plan.Tasks {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

func workflowNames(c completer) []string {
	names := []string{"auto", "full", "quick", "bugfix"}
	for _, file := range c.folders().Glob(workflow.Dir + "/*.y*ml") {
		names = append(names, strings.TrimSuffix(path.Base(file), path.Ext(file)))
	}
	return names
}

func phaseNames(c completer) (names []string) {
	cfg, cfgErr := c.p.Config()
	prompts, err := prompt.Load(c.p.ReadFile)
	if cfgErr != nil || err != nil {
		return nil
	}
	chosen, _ := c.cmd.Flags().GetString("workflow")
	chosen = cmp.Or(chosen, cfg.Workflow)
	if chosen == workflow.Auto { // it may come to any phase of the largest
		chosen = workflow.Full
	}
	flow, _, _ := workflow.Load(chosen, c.p.ReadFile, prompts)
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
	for _, name := range reviewers.Names(files) {
		names = append(names, earlier+name)
	}
	return names
}
