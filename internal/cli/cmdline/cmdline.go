// Package cmdline holds the manners that aes and aes-fleet share: how they read
// arguments, print results and exit.
package cmdline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"aes/internal/run/status"
	"aes/internal/secret"
	"aes/internal/text"
)

// Exit is an outcome that has been reported, and only sets the exit code.
type Exit int

// The exit codes.
const (
	OK      Exit = iota
	Failed       // the work did not pass
	Unable       // aes could not do its job
	Waiting      // a person is needed
)

func (e Exit) Error() string { return fmt.Sprint("exit code ", int(e)) }

// ExitFor returns the exit code of a run that has ended.
func ExitFor(state status.State) Exit {
	switch state {
	case status.Done, status.Paused:
		return OK
	case status.Blocked, status.Escalated:
		return Failed
	case status.NeedsInput, status.NeedsApproval:
		return Waiting
	default:
		return Unable
	}
}

// Main runs a command line, reports its error and returns its exit code.
func Main(root *cobra.Command, args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed pipe must not kill a run between two steps.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[Exit](err); ok || err == nil {
		return int(code)
	}
	fmt.Fprintln(root.ErrOrStderr(), root.Name()+":", text.Terminal(secret.Redact(err.Error())))
	return int(Unable)
}

// Show prints a result, as JSON or as text.
func Show[T any](w io.Writer, asJSON bool, result T, asText func(io.Writer, T)) error {
	if !asJSON {
		asText(w, result)
		return nil
	}
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(result)
}
