package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/project"
	"aes/internal/project/rules"
	"aes/internal/text"
)

type ruleList struct {
	Rules    []appliedRule `json:"rules"`
	Warnings []string      `json:"warnings"`
}

type appliedRule struct {
	rules.Rule
	Why string `json:"why"`
}

func (a viewCommands) rulesCommand() *cobra.Command {
	return a.reports(&cobra.Command{
		Use:   "rules [PATH...]",
		Short: "Show the project's rule files, or those that apply to some paths, and why",
		Long: `Show the rule files of the checkout. With paths, show only those that apply to them.
A folder stands for the files in it, and a file need not exist yet.`,
		Example: "  aes rules\n  aes rules server/booking.py --json",
		RunE: inCheckout(func(ctx context.Context, p *project.Project, args []string) error {
			files, err := p.Repo.Checkout(ctx)
			if err != nil {
				return err
			}
			paths, err := ruleTargets(p, files.Paths(), args)
			if err != nil {
				return err
			}
			list := listRules(rules.Load(files), paths)
			for _, warning := range list.Warnings {
				a.warn(warning)
			}
			return show(a.App, list, func(w io.Writer, list ruleList) {
				for _, r := range list.Rules {
					fmt.Fprintf(w, "%s\n  %s\n", text.Line(r.Source, 0), text.Line(r.Why, 0))
				}
				switch {
				case len(list.Rules) > 0:
				case len(paths) > 0:
					fmt.Fprintln(w, "No rule applies there. `aes rules` lists them all.")
				default:
					fmt.Fprintln(w, "No rule files. Write rules in AGENTS.md or in .kiro/steering/, where git does not ignore them.")
				}
			})
		}),
	})
}

// listRules explains the rules that cover any of the paths, or all if there are none.
func listRules(set rules.Set, paths []string) ruleList {
	list := ruleList{Rules: []appliedRule{}, Warnings: append([]string{}, set.Warnings...)}
	for _, r := range set.Rules {
		if len(paths) == 0 {
			list.Rules = append(list.Rules, appliedRule{r, r.Scope()})
		} else if why, ok := r.Why(paths); ok {
			list.Rules = append(list.Rules, appliedRule{r, why})
		}
	}
	return list
}

// ruleTargets turns arguments into paths from the root. A folder gives its files.
func ruleTargets(p *project.Project, files, args []string) ([]string, error) {
	var paths []string
	for _, arg := range args {
		name, err := repositoryPath(p, arg)
		if err != nil {
			return nil, err
		}
		inside := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			return name != "." && !strings.HasPrefix(file, name+"/")
		})
		if len(inside) == 0 {
			inside = []string{name}
		}
		paths = append(paths, inside...)
	}
	return paths, nil
}
