package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/text"
	"aes/internal/ui/web"
)

func (a viewCommands) reportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "report <spec>",
		Short:   "Write a run as one HTML file that works offline",
		Example: "  aes report cancel-booking\n  aes report cancel-booking -o run.html",
		Args:    cmdline.Takes(1, 1),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, _ []string) error {
			if output == "-" && a.json {
				return errors.New("--json and --output - cannot go together: both write to stdout, so keep one")
			}
			page, err := web.Report(ctx, p, name)
			if err != nil {
				return err
			}
			if output == "-" {
				_, err := a.Stdout.Write(page)
				return err
			}
			type written struct {
				Spec string `json:"spec"`
				File string `json:"file"`
			}
			file := cmp.Or(output, "aes-"+name+".html")
			if err := os.WriteFile(file, page, 0o600); err != nil {
				return fmt.Errorf("%w: name another file with -o", err)
			}
			return show(a.App, written{name, file}, func(w io.Writer, r written) {
				fmt.Fprintf(w, "Wrote %s. It holds code and prompts: read it before you share it.\n", text.Line(r.File, 0))
			})
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `file`, or - for stdout, instead of aes-<spec>.html")
	return a.reports(cmd)
}
