package cli

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/run/inspect"
	"aes/internal/run/status"
	"aes/internal/text"
)

func (a viewCommands) contextCommand() *cobra.Command {
	var whole bool
	cmd := &cobra.Command{
		Use:     "context <spec> <task>",
		Short:   "Show what a task's implementer would be sent: each piece, its size and its reason",
		Example: "  aes context cancel-booking 2\n  aes context cancel-booking 2.1 --prompt",
		Args:    cmdline.Takes(2, 2),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, args []string) error {
			cfg, err := a.config(ctx, p, false)
			if err != nil {
				return err
			}
			preview, err := inspect.Preview(ctx, p, name, args[0], cfg)
			if err != nil {
				return err
			}
			if whole {
				return show(a.App, preview, func(w io.Writer, v status.Preview) { fmt.Fprint(w, text.Terminal(v.Prompt)) })
			}
			return show(a.App, preview, printPieces)
		}),
	}
	cmd.Flags().BoolVar(&whole, "prompt", false, "print the prompt itself")
	return a.reports(a.trusts(cmd))
}

func printPieces(w io.Writer, v status.Preview) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Layer\tTokens\tPiece\tReason")
	for _, piece := range v.Pieces {
		reason := text.Line(piece.Reason, 100)
		if piece.Cut {
			reason = fmt.Sprintf("cut, over context.%s of %d; %s", piece.Layer, v.Budgets[piece.Layer], reason)
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", piece.Layer, piece.Tokens, text.Line(piece.Name, 80), reason)
	}
	fmt.Fprintf(table, "sent\t%d\n", v.Tokens)
	_ = table.Flush()
}
