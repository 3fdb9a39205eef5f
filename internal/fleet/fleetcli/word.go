package fleetcli

import (
	"context"
	"fmt"
	"io"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/fleet"
	"aes/internal/git"
	"aes/internal/run"
	"aes/internal/text"
)

// receipt confirms that a person's word was sent.
type receipt struct {
	Spec     string          `json:"spec"`
	Message  string          `json:"message"`
	Requests []fleet.Request `json:"requests"`
}

func (a *App) wordCommands() []*cobra.Command {
	const goesOn = "Sent. The run goes on by itself."
	return []*cobra.Command{
		a.wordCommand(fleet.Answer, "<spec> <text>", "Answer a run's question, or give guidance and new attempts to work that is stuck", "", goesOn),
		a.wordCommand(fleet.Approve, "<spec>", "Allow the changes that a run has asked about, exactly as they are", "Approved", goesOn),
		a.wordCommand(fleet.Reject, "<spec> <text>", "Refuse the changes that a run has asked about, and tell their maker why", "Rejected", goesOn),
		a.wordCommand(fleet.Cancel, "<spec>", "Stop a run, keeping its work", "", "The run is stopping. To go on, submit it again."),
	}
}

// wordCommand makes the command for one kind of word. Only a ruling has a verb.
func (a *App) wordCommand(kind fleet.Kind, usage, short, verb, news string) *cobra.Command {
	n := len(strings.Fields(usage))
	return &cobra.Command{
		Use: string(kind) + " " + usage, Short: short, Args: takes(n, n),
		RunE: a.onRun(func(ctx context.Context, t target, args []string) (err error) {
			said := ""
			if len(args) > 0 {
				if said, err = words(string(kind), args[0]); err != nil {
					return err
				}
			}
			status, err := t.Say(ctx, t.repo, t.spec, kind, author(ctx), said)
			if err != nil {
				return err
			}
			done := receipt{t.spec, news, []fleet.Request{}}
			if verb != "" {
				done.Requests = status.Requests
			} else if status.State == run.Done {
				done.Message = "The run was already done."
			}
			return show(a, done, func(w io.Writer, r receipt) {
				for _, request := range r.Requests {
					fmt.Fprintf(w, "%s: %s\n", verb, text.Line(request.Change, 0))
				}
				fmt.Fprintln(w, r.Message)
			})
		}),
	}
}

// author names who gives a word: as git knows them or, outside a checkout, by their login.
func author(ctx context.Context) string {
	if repo, err := git.Open(ctx, "."); err == nil {
		defer repo.Close()
		if name := repo.User(ctx); name != "" {
			return name
		}
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return "unknown"
}
