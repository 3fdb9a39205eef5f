package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/ui/web"
)

func (a viewCommands) serveCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Follow runs in a browser, and approve, reject or answer there",
		Long: `Serve a live page of this checkout's runs, to this machine only. Whoever has the
printed address can read the runs and decide for you. The page never starts a run.`,
		Example: "  aes serve\n  aes serve --port 7400",
		Args:    cmdline.Takes(0, 0),
		RunE: onSpec(func(ctx context.Context, p *project.Project, _ string, _ []string) error {
			server, err := web.Listen(ctx, p, port)
			if err != nil {
				return err
			}
			type address struct {
				URL string `json:"url"`
			}
			if err := show(a.App, address{server.URL()}, func(w io.Writer, at address) { fmt.Fprintln(w, at.URL) }); err != nil {
				return err
			}
			fmt.Fprintln(a.Stderr, "Open this address in a browser. Ctrl-C ends the server.")
			return server.Serve(ctx)
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` instead of any free one")
	return a.reports(cmd)
}
