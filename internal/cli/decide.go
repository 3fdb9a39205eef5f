package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"aes/internal/check/policy"
	"aes/internal/cli/cmdline"
	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/run/inbox"
	"aes/internal/run/store"
	"aes/internal/text"
)

// receipt confirms that a person's decision was taken.
type receipt struct {
	Spec    string `json:"spec"`
	Message string `json:"message"`
}

func (a decisionCommands) confirm(name, format string) error {
	return show(a.App, receipt{name, fmt.Sprintf(format, name)}, func(w io.Writer, r receipt) { fmt.Fprintln(w, text.Line(r.Message, 0)) })
}

func (a decisionCommands) answerCommand() *cobra.Command {
	var shown *[]string
	cmd := a.reports(&cobra.Command{
		Use:     "answer <spec> <text>",
		Short:   "Answer a run's question, guide work that is stuck, or ask for a change to finished work",
		Example: `  aes answer cancel-booking "Keep the row, and mark it as cancelled"`,
		Args:    cmdline.Takes(2, 2),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, args []string) error {
			answer, err := cmdline.Text("an answer", args[0])
			if err != nil {
				return err
			}
			if err := (run.Person{Project: p}).Answer(ctx, name, answer, *shown...); err != nil {
				return err
			}
			return a.confirm(name, "Recorded. To go on: aes run %s")
		}),
	})
	shown = cmdline.QuestionFlag(cmd)
	return cmd
}

// ruling confirms an approval or a rejection.
type ruling struct {
	receipt
	Requests []policy.Request `json:"requests"`
}

func (a decisionCommands) confirmRuling(name, verb string, requests []policy.Request) error {
	return show(a.App, ruling{receipt{name, "To go on: aes run " + name}, requests}, func(w io.Writer, r ruling) {
		for _, request := range r.Requests {
			fmt.Fprintf(w, "%s: %s\n", verb, text.Line(request.Change, 0))
		}
		fmt.Fprintln(w, text.Line(r.Message, 0))
	})
}

func (a decisionCommands) approveCommand() *cobra.Command {
	return a.reports(&cobra.Command{
		Use:     "approve <spec>",
		Short:   "Allow the changes that a run has asked about, exactly as they are",
		Example: "  aes status cancel-booking\n  aes approve cancel-booking",
		Args:    cmdline.Takes(1, 1),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, _ []string) error {
			requests, err := (run.Person{Project: p}).Approve(ctx, name)
			if err != nil {
				return err
			}
			return a.confirmRuling(name, "Approved", requests)
		}),
	})
}

func (a decisionCommands) rejectCommand() *cobra.Command {
	return a.reports(&cobra.Command{
		Use:     "reject <spec> <text>",
		Short:   "Refuse the changes that a run has asked about, and tell their author why",
		Example: `  aes reject cancel-booking "Use the standard library"`,
		Args:    cmdline.Takes(2, 2),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, args []string) error {
			why, err := cmdline.Text("a rejection", args[0])
			if err != nil {
				return err
			}
			requests, err := (run.Person{Project: p}).Reject(ctx, name, why)
			if err != nil {
				return err
			}
			return a.confirmRuling(name, "Rejected", requests)
		}),
	})
}

func (a decisionCommands) noteCommand() *cobra.Command {
	return a.reports(&cobra.Command{
		Use:     "note <spec> <text>",
		Short:   "Send a note to the next author, or ask for a change to finished work",
		Example: `  aes note cancel-booking "Reuse the helper in store.go"`,
		Args:    cmdline.Takes(2, 2),
		RunE: onSpec(func(ctx context.Context, p *project.Project, name string, args []string) error {
			note, err := cmdline.Text("a note", args[0])
			if err != nil {
				return err
			}
			if err := (run.Person{Project: p}).Note(ctx, name, note); err != nil {
				return err
			}
			if h, err := store.In(p).History(name); err == nil && h.IsFinished() {
				return a.confirm(name, "Recorded as a change request. To go on: aes run %s")
			}
			return a.confirm(name, "The next author's call in %s gets the note.")
		}),
	})
}

func (a decisionCommands) stopCommand() *cobra.Command {
	var afterTask bool
	cmd := a.reports(&cobra.Command{
		Use:     "stop <spec>",
		Short:   "Interrupt a live run, keeping its work",
		Example: "  aes stop cancel-booking\n  aes stop cancel-booking --after-task",
		Args:    cmdline.Takes(1, 1),
		RunE: onSpec(func(_ context.Context, p *project.Project, name string, _ []string) error {
			news := "The run is stopping."
			if afterTask {
				news = "The run will pause once its current task is committed."
			}
			live, err := inbox.RequestStop(store.In(p), name, afterTask)
			if err != nil {
				return err
			}
			if !live {
				return a.confirm(name, "%s is not running.")
			}
			return a.confirm(name, news+" To go on: aes run %s")
		}),
	})
	cmd.Flags().BoolVar(&afterTask, "after-task", false, "pause once the current task or document is committed")
	return cmd
}
