package cli

import (
	"context"
	"fmt"
	"time"

	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/ui"
	"aes/internal/ui/notify"
	"aes/internal/ui/tui"
)

// runInteractive runs a spec with its progress on stderr. In a terminal it asks for
// what the run waits for, and goes on.
func (a runCommands) runInteractive(ctx context.Context, p *project.Project, name string, cfg *config.Config, opts run.Options) (st status.Status, err error) {
	terminal := tui.Open(a.Stdin, a.Stderr)
	began := time.Now()
	execute := func(ctx context.Context, opts run.Options) { st, err = run.Execute(ctx, p, name, cfg, opts) }
	announce := func() {
		if st.State == "" { // it never began
			return
		}
		if err := notify.Send(ctx, cfg.Notify, p.Checkout, st); err != nil {
			a.warn(err.Error())
		}
	}
	if terminal == nil {
		also := opts.OnRecord
		pulse := ui.NewPulse(a.Stderr)
		opts.OnOutput = pulse.Line
		opts.OnRecord = func(r journal.Record) {
			pulse.Quiet()
			ui.Progress(a.Stderr, r)
			if also != nil {
				also(r)
			}
		}
		execute(ctx, opts)
		announce()
		return st, err
	}
	for again := true; again; {
		terminal.Follow(ctx, name, began, opts, execute)
		announce()
		if err != nil {
			break
		}
		again, err = a.askUser(ctx, terminal, p, st)
		opts.Description = ""
		opts.Issue = 0
		opts.AcceptHead = false
	}
	return st, err
}

// askUser records a person's decision on a run that waits, and reports whether it can go on.
func (a runCommands) askUser(ctx context.Context, terminal *tui.Terminal, p *project.Project, st status.Status) (bool, error) {
	runs := store.In(p)
	person := run.Person{Project: p}
	before, err := runs.Log(st.Spec)
	if err != nil {
		return false, err
	}
	choice, reply, err := terminal.Ask(ctx, st)
	if err != nil || choice == tui.Later {
		return false, err
	}
	var shown []string
	for _, request := range st.Requests {
		shown = append(shown, request.Key)
	}
	after, err := runs.Log(st.Spec)
	switch {
	case err != nil:
	case len(after) != len(before): // the decision would land on something that was not shown
		fmt.Fprintln(a.Stderr, "The run has moved on from elsewhere, so this reply was not recorded.", reply)
		return false, nil
	case choice == tui.Approve:
		_, err = person.Approve(ctx, st.Spec, shown...)
	case choice == tui.Reject:
		_, err = person.Reject(ctx, st.Spec, reply, shown...)
	default:
		err = person.Answer(ctx, st.Spec, reply, st.QuestionKey)
	}
	if err != nil {
		return false, err
	}
	after, err = runs.Log(st.Spec)
	if err == nil {
		terminal.Print(after[len(after)-1])
	}
	return err == nil, err
}
