package fleetcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"aes/internal/cli/cmdline"
	"aes/internal/fleet"
	"aes/internal/forge"
	"aes/internal/git"
	"aes/internal/run/status"
	"aes/internal/text"
)

// receipt confirms that a person's word was sent.
type receipt struct {
	Spec     string          `json:"spec"`
	Message  string          `json:"message"`
	Requests []fleet.Request `json:"requests"`
}

// word is a command that sends a person's word to a run.
type word struct {
	kind                fleet.Kind
	use, example, short string
	text                string // what its text is called, if it takes one
	verb, news          string // only a ruling has a verb
}

func (a *App) wordCommands() []*cobra.Command {
	const goesOn = "Sent. The run goes on by itself."
	return []*cobra.Command{
		a.wordCommand(word{
			kind: fleet.Answer, use: "answer <spec> <text>", example: `answer cancel-booking "Keep the row"`, text: "an answer", news: goesOn,
			short: "Answer a run's question, or give guidance and new attempts to work that is stuck",
		}),
		a.wordCommand(word{
			kind: fleet.Approve, use: "approve <spec>", example: "approve cancel-booking", verb: "Approved", news: goesOn,
			short: "Allow the changes that a run has asked about, exactly as they are",
		}),
		a.wordCommand(word{
			kind: fleet.Reject, use: "reject <spec> <text>", example: `reject cancel-booking "Use the standard library"`, text: "a rejection", verb: "Rejected", news: goesOn,
			short: "Refuse the changes that a run has asked about, and tell their author why",
		}),
		a.wordCommand(word{
			kind: fleet.Cancel, use: "stop <spec>", example: "stop cancel-booking", news: "The run is stopping. To go on, submit it again.",
			short: "Stop a run, keeping its work",
		}, "cancel"),
	}
}

func (a *App) wordCommand(c word, aliases ...string) *cobra.Command {
	n := strings.Count(c.use, "<")
	shown := new([]string)
	cmd := &cobra.Command{
		Use: c.use, Aliases: aliases, Short: c.short, Example: "  aes-fleet " + c.example, Args: cmdline.Takes(n, n),
		RunE: a.onRun(func(ctx context.Context, t target, args []string) (err error) {
			said := ""
			if len(args) > 0 {
				said, err = cmdline.Text(c.text, args[0])
				if err != nil {
					return err
				}
			}
			if c.kind == fleet.Approve {
				release, err := t.reachRemote(ctx)
				if err != nil {
					return err
				}
				defer release()
			}
			st, err := t.Say(ctx, t.repo, t.spec, c.kind, author(ctx), said, *shown...)
			if err != nil {
				return err
			}
			done := receipt{t.spec, c.news, []fleet.Request{}}
			switch {
			case c.verb != "":
				done.Requests = st.Requests
			case st.State == status.Done:
				done.Message = "The run was already done."
			case c.kind == fleet.Answer && !st.Asks():
				done.Message = "The run shows no question now, so this was sent as a note for its next author."
			}
			return show(a, done, func(w io.Writer, r receipt) {
				for _, request := range r.Requests {
					fmt.Fprintf(w, "%s: %s\n", c.verb, text.Line(request.Change, 0))
				}
				fmt.Fprintln(w, r.Message)
			})
		}),
	}
	if c.kind == fleet.Answer {
		shown = cmdline.QuestionFlag(cmd)
	}
	return cmd
}

// author names who gives a word: as git knows them or, outside a checkout, by their login.
func author(ctx context.Context) string {
	repo, err := git.Open(ctx, ".")
	if err == nil {
		defer repo.Close()
		name := repo.User(ctx)
		if name != "" {
			return name
		}
	}
	account, err := user.Current()
	if err == nil {
		return account.Username
	}
	return "unknown"
}

// reachRemote gives the client a repository from which to push with the user's own login:
// the checkout, through its remote if it has that one, or else a temporary repository.
func (t *target) reachRemote(ctx context.Context) (release func(), err error) {
	t.Remote = t.repo.String()
	t.Repo, err = git.Open(ctx, ".")
	if err == nil {
		remotes, _ := t.Repo.Remotes().Names(ctx) // the address does without them
		for _, name := range remotes {
			address, _ := t.Repo.Remotes().URL(ctx, name)
			if forge.SameRepository(address, t.repo.String()) {
				t.Remote = name
			}
		}
		return t.Repo.Close, nil
	}
	dir, err := os.MkdirTemp("", "aes-fleet-")
	if err != nil {
		return nil, err
	}
	err = os.WriteFile(filepath.Join(dir, "empty"), nil, 0o600)
	if err == nil {
		err = git.Init(ctx, dir, "Start", map[string]string{"user.name": author(ctx), "user.email": "aes-fleet@example.invalid", "commit.gpgSign": "false"})
	}
	if err == nil {
		t.Repo, err = git.Open(ctx, dir)
	}
	if err != nil {
		return nil, errors.Join(err, git.RemoveAll(dir))
	}
	return func() {
		t.Repo.Close()
		_ = git.RemoveAll(dir) // it is in the folder for temporary files
	}, nil
}
