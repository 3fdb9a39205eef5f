// Package acp drives any agent that speaks the Agent Client Protocol on its
// standard streams, Cursor and Kiro among them.
package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
	"aes/internal/proc"
)

const (
	// maxMessage is the longest message that is read. The library stops at 10 MiB.
	maxMessage = 8 << 20
	// cancelGrace is how long an agent has to wind up a cancelled turn.
	cancelGrace = time.Second
)

// An Agent runs an ACP program, with one session for each call.
type Agent struct {
	program launch.Program
	vendor  vendor
}

// Run implements [agent.Agent].
func (a Agent) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	if err := ctx.Err(); err != nil {
		return agent.Result{}, err
	}
	call := launch.Call{
		Name:   a.vendor.name,
		Argv:   slices.Concat(a.program.Argv, a.vendor.args, a.program.Args),
		Env:    a.vendor.env,
		SignIn: a.vendor.signIn,
		Of:     a.program,
	}
	if a.vendor.furnish == nil {
		return a.run(ctx, call, req)
	}
	h := home.New()
	call.Env = slices.Concat(call.Env, a.vendor.furnish(h))
	return call.Within(h, func() (agent.Result, error) { return a.run(ctx, call, req) })
}

func (a Agent) run(ctx context.Context, call launch.Call, req agent.Request) (agent.Result, error) {
	stdin, toAgent := io.Pipe()
	fromAgent, toClient := io.Pipe()
	call.Stdin = stdin
	// The program outlives the context for as long as it takes to tell it so.
	running, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	wanted, interrupt := context.WithCancel(ctx)
	defer interrupt()

	s := &session{call: call, req: req, vendor: a.vendor, wanted: wanted, turn: newTurn(req.BudgetUSD, interrupt)}
	s.conn = sdk.NewConnection(s.answer, toAgent, fromAgent)
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	defer context.AfterFunc(wanted, func() {
		time.AfterFunc(cancelGrace, kill)
		s.cancel(running)
	})()

	var failure *agent.Error
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		failure = s.converse(running)
		_ = toAgent.Close()
	}()
	prose := proc.NewClip(1<<10, 3<<10)
	lines := proc.Lines(maxMessage, func(line []byte) { s.route(line, toClient, prose) })
	exit := call.Run(running, req, lines, finished)
	_ = lines.Close()
	s.gone.Store(true)
	_, _ = stdin.Close(), toClient.Close()
	<-finished

	res, overspent := s.turn.result()
	switch {
	case ctx.Err() != nil:
		return res, ctx.Err()
	case overspent:
		failure = call.Error(agent.Budget, "")
	case s.cutOff:
		failure = call.Failure(req, exit, prose.String())
		if failure.Kind == agent.Failed && !s.greeted {
			failure = call.Error(agent.Unavailable, "it stopped without answering in ACP: "+exit.Stderr+" "+prose.String())
		}
	}
	if failure != nil {
		return res, failure
	}
	return res, nil
}

// route takes one line of the agent's output. Notifications are read here, in
// step with the program, because the library hangs up when its queue of them fills.
func (s *session) route(line []byte, rpc, prose io.Writer) {
	var message struct {
		ID     json.RawMessage
		Method string
		Params struct {
			SessionID string
			Update    update
		}
	}
	// A field of an unexpected type is skipped, and the others are still read.
	_ = json.Unmarshal(line, &message)
	switch {
	case message.ID != nil:
		_, _ = rpc.Write(append(bytes.Clone(line), '\n'))
	case message.Method == sdk.ClientMethodSessionUpdate:
		s.turn.read(message.Params.SessionID, message.Params.Update)
	case message.Method == "":
		_, _ = prose.Write(append(bytes.Clone(line), '\n'))
	}
}
