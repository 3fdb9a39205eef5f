package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/ui/web"
)

func (a viewCommands) serveCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Read runs in a browser, and decide, comment and go on there",
		Long: `Serve a live page of this checkout's runs, to this machine only. Whoever has the
printed address can read the runs, decide for you, and start or stop a run. A run
that the page started is interrupted when the server ends.`,
		Example: "  aes serve\n  aes serve --port 7400",
		Args:    cmdline.Takes(0, 0),
		RunE: onSpec(func(ctx context.Context, p *project.Project, _ string, _ []string) error {
			program, err := os.Executable()
			if err != nil {
				return fmt.Errorf("aes cannot find its own program, with which the page starts runs: %w", err)
			}
			server, err := web.Listen(ctx, p, port, program)
			if err != nil {
				return err
			}
			type address struct {
				URL string `json:"url"`
			}
			if err := show(a.App, address{server.URL()}, func(w io.Writer, at address) { fmt.Fprintln(w, at.URL) }); err != nil {
				return err
			}
			fmt.Fprintln(a.Stderr, "Open this address in a browser. Ctrl-C ends the server, and interrupts the runs that the page started.")
			return server.Serve(ctx)
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` instead of any free one")
	return a.reports(cmd)
}
