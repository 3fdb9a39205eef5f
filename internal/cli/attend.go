package cli

import (
	"context"
	"fmt"
	"time"

	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/run/journal"
	"aes/internal/ui"
	"aes/internal/ui/notify"
	"aes/internal/ui/tui"
)

// attend runs a spec with its progress on stderr. In a terminal it asks for
// what the run waits for, and goes on.
func (a *App) attend(ctx context.Context, p *project.Project, name string, cfg *config.Config, opts run.Options) (status run.Status, err error) {
	runs, terminal, began := run.In(p), tui.Open(a.Stdin, a.Stderr), time.Now()
	execute := func(ctx context.Context, opts run.Options) { status, err = runs.Execute(ctx, name, cfg, opts) }
	announce := func() {
		if status.State == "" { // it never began
			return
		}
		if err := notify.Send(ctx, cfg.Notify, p.Checkout, status); err != nil {
			a.warn(err.Error())
		}
	}
	if terminal == nil {
		also := opts.Watch
		pulse := ui.NewPulse(a.Stderr)
		opts.Output = pulse.Line
		opts.Watch = func(r journal.Record) {
			pulse.Quiet()
			if ui.Progress(a.Stderr, r); also != nil {
				also(r)
			}
		}
		execute(ctx, opts)
		announce()
		return status, err
	}
	for again := true; again; {
		terminal.Follow(ctx, name, began, opts, execute)
		if announce(); err != nil {
			break
		}
		again, err = a.consult(ctx, terminal, runs, status)
		opts.Description, opts.Issue, opts.AcceptHead = "", 0, false
	}
	return status, err
}

// consult records a person's word on a run that waits, and reports whether it can go on.
func (a *App) consult(ctx context.Context, terminal *tui.Terminal, runs *run.Runs, status run.Status) (bool, error) {
	before, err := runs.Log(status.Spec)
	if err != nil {
		return false, err
	}
	choice, words, err := terminal.Ask(ctx, status)
	if err != nil || choice == tui.Later {
		return false, err
	}
	var shown []string
	for _, request := range status.Requests {
		shown = append(shown, request.Key)
	}
	after, err := runs.Log(status.Spec)
	switch {
	case err != nil:
	case len(after) != len(before): // the word would land on something that was not shown
		fmt.Fprintln(a.Stderr, "The run has moved on from elsewhere, so this reply was not recorded.", words)
		return false, nil
	case choice == tui.Approve:
		_, err = runs.Approve(ctx, status.Spec, shown...)
	case choice == tui.Reject:
		_, err = runs.Reject(ctx, status.Spec, words, shown...)
	default:
		err = runs.Answer(ctx, status.Spec, words, status.QuestionKey)
	}
	if err != nil {
		return false, err
	}
	if after, err = runs.Log(status.Spec); err == nil {
		terminal.Print(after[len(after)-1])
	}
	return err == nil, err
}
