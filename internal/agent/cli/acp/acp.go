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
		Name:    a.vendor.name,
		Argv:    slices.Concat(a.program.Argv, a.vendor.args, a.program.Args),
		Env:     a.vendor.env,
		SignIn:  a.vendor.signIn,
		Program: a.program,
	}
	if a.vendor.fillHome == nil {
		return a.run(ctx, call, req)
	}
	h := home.New()
	call.Env = slices.Concat(call.Env, a.vendor.fillHome(h))
	return call.RunWithHome(h, func() (agent.Result, error) { return a.run(ctx, call, req) })
}

func (a Agent) run(ctx context.Context, call launch.Call, req agent.Request) (agent.Result, error) {
	stdin, toAgent := io.Pipe()
	fromAgent, toClient := io.Pipe()
	call.Stdin = stdin
	// After a cancellation the program runs on for cancelGrace, so that it can be sent session/cancel.
	running, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	active, interrupt := context.WithCancel(ctx)
	defer interrupt()

	s := &session{call: call, req: req, vendor: a.vendor, active: active, turn: newTurn(req.BudgetUSD, interrupt)}
	s.conn = sdk.NewConnection(s.answer, toAgent, fromAgent)
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	defer context.AfterFunc(active, func() {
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
	otherOutput := proc.NewClip(1<<10, 3<<10)
	lines := proc.Lines(maxMessage, func(line []byte) { s.dispatch(line, toClient, otherOutput) })
	exit := call.Run(running, req, lines, finished)
	_ = lines.Close()
	s.exited.Store(true)
	_ = stdin.Close()
	_ = toClient.Close()
	<-finished

	res, overspent := s.turn.result()
	switch {
	case ctx.Err() != nil:
		return res, ctx.Err()
	case overspent:
		failure = call.Error(agent.Budget, "")
	case s.disconnected:
		failure = call.Failure(req, exit, otherOutput.String())
		if failure.Kind == agent.Failed && !s.initialized {
			failure = call.Error(agent.Unavailable, "it stopped without answering in ACP: "+exit.Stderr+" "+otherOutput.String())
		}
	}
	if failure != nil {
		return res, failure
	}
	return res, nil
}

// dispatch takes one line of the agent's output. Notifications are read here, in
// step with the program, because the library hangs up when its queue of them fills.
func (s *session) dispatch(line []byte, rpc, otherOutput io.Writer) {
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
		_, _ = otherOutput.Write(append(bytes.Clone(line), '\n'))
	}
}
