package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/review/eval"
)

func (a evalCommands) evalAddCommand() *cobra.Command {
	var c eval.Case
	var scope review.Scope
	cmd := &cobra.Command{
		Use:   "add <name> --kind KIND",
		Short: "Save the current change as a case",
		Long: `Save the change that aes review would read as .aes/evals/<name>. The kinds:

  violation  must block under the name given by --rule
  safe       must not block under that name
  unrelated  must not block at all
  bug        must block in the file given by --path`,
		Example: `  aes eval add renamed-field --kind violation --rule API-2
  aes eval add lost-booking --kind bug --path booking/store.go --staged`,
		Args: cmdline.Takes(1, 1),
		RunE: inCheckout(func(ctx context.Context, p *project.Project, args []string) error {
			c.Name = args[0]
			if c.Kind == "" {
				return errors.New("--kind is missing: make it violation, safe, unrelated or bug")
			}
			// No configured program is started, so nothing needs trust.
			cfg, err := p.Config()
			if err != nil {
				return err
			}
			sides, err := review.Change(ctx, p, cfg, scope)
			if err != nil {
				return err
			}
			dir, err := eval.Save(ctx, p.Repo, c, sides.Base, sides.Tree)
			if err != nil {
				return err
			}
			type saved struct {
				Name string `json:"name"`
				Dir  string `json:"dir"`
			}
			return show(a.App, saved{c.Name, dir}, func(w io.Writer, s saved) {
				fmt.Fprintf(w, "Saved %s/%s. To try it: aes eval %[2]s\n", eval.Dir, s.Name)
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.Kind, "kind", "", "violation, safe, unrelated or bug")
	flags.StringVar(&c.Rule, "rule", "", "the rule's `name`, as findings cite it")
	flags.StringVar(&c.Path, "path", "", "the `file` that has the bug, from the top of the repository")
	flags.StringVar(&scope.Base, "base", "", "save everything since the merge base with this `ref`")
	flags.BoolVar(&scope.Staged, "staged", false, "save only what is staged")
	cmd.MarkFlagsMutuallyExclusive("base", "staged")
	return a.reports(cmd)
}
