package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/text"
)

// receipt confirms that a person's word was taken.
type receipt struct {
	Spec    string `json:"spec"`
	Message string `json:"message"`
}

func (a *App) confirm(name, format string) error {
	return show(a, receipt{name, fmt.Sprintf(format, name)}, func(w io.Writer, r receipt) { fmt.Fprintln(w, text.Line(r.Message, 0)) })
}

func (a *App) answerCommand() *cobra.Command {
	return a.reports(&cobra.Command{
		Use:     "answer <spec> <text>",
		Short:   "Answer a run's question, or give guidance and new attempts to work that is stuck",
		Example: `  aes answer cancel-booking "Keep the row, and mark it as cancelled"`,
		Args:    takes(2, 2),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, args []string) error {
			answer := strings.TrimSpace(text.Valid(args[0]))
			if answer == "" || len(answer) > maxDescription {
				return errors.New("an answer needs some text, and at most 100 KB of it")
			}
			if err := run.In(p).Answer(ctx, name, answer); err != nil {
				return err
			}
			return a.confirm(name, "Recorded. To go on: aes run %s")
		}),
	})
}

func (a *App) stopCommand() *cobra.Command {
	return a.reports(&cobra.Command{
		Use:     "stop <spec>",
		Short:   "Interrupt a live run, keeping its work",
		Example: "  aes stop cancel-booking",
		Args:    takes(1, 1),
		RunE: onSpec(func(_ context.Context, p *project.Project, name string, _ []string) error {
			live, err := run.In(p).Halt(name)
			if err != nil {
				return err
			}
			if !live {
				return a.confirm(name, "%s is not running.")
			}
			return a.confirm(name, "The run is stopping. To go on: aes run %s")
		}),
	})
}
