package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"aes/internal/project"
	"aes/internal/text"
	"aes/internal/web"
)

func (a *App) serveCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Follow runs in a browser, and approve, reject or answer there",
		Long: `Serve a live page of this checkout's runs, to this machine only. Whoever has the
printed address can read the runs and decide for you. The page never starts a run.`,
		Example: "  aes serve\n  aes serve --port 7400",
		Args:    takes(0, 0),
		RunE: onSpec(func(ctx context.Context, p *project.Project, _ string, _ []string) error {
			server, err := web.Listen(ctx, p, port)
			if err != nil {
				return err
			}
			type address struct {
				URL string `json:"url"`
			}
			if err := show(a, address{server.URL()}, func(w io.Writer, at address) { fmt.Fprintln(w, at.URL) }); err != nil {
				return err
			}
			fmt.Fprintln(a.Stderr, "Open this address in a browser. Ctrl-C ends the server.")
			return server.Serve(ctx)
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` instead of any free one")
	return a.reports(cmd)
}

func (a *App) reportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "report <spec>",
		Short:   "Write a run as one HTML file that works offline",
		Example: "  aes report cancel-booking\n  aes report cancel-booking -o run.html",
		Args:    takes(1, 1),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, _ []string) error {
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
			return show(a, written{name, file}, func(w io.Writer, r written) {
				fmt.Fprintf(w, "Wrote %s. It holds code and prompts: read it before you share it.\n", text.Line(r.File, 0))
			})
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `file`, or - for stdout, instead of aes-<spec>.html")
	return a.reports(cmd)
}
