package launch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"aes/internal/agent"
	"aes/internal/proc"
)

// maxEvent is the longest event that is read. Longer ones are tool output.
const maxEvent = 4 << 20

// maxRefusals is how many requests in a row may be refused access before the call
// ends. One refusal is usual when another process has just renewed the login.
const maxRefusals = 3

// Progress is what a provider has learnt from its program's events so far.
type Progress struct {
	agent.Result
	// Started is set once the program has accepted its arguments and settings.
	Started bool
	// Done is set by the final event.
	Done bool
	// Err is the final failure if Done is set, and otherwise one that the program is still retrying.
	Err *agent.Error
	// ReportToolCall is the request's [agent.Request.ReportToolCall].
	ReportToolCall func(tool string, input []byte)

	gaveUp   bool
	refusals int          // in a row
	refusal  *agent.Error // the last of them
}

// countRefusals gives up on a bad login, which a CLI would retry for minutes.
func (p *Progress) countRefusals() {
	switch {
	case p.Done, p.Err == p.refusal:
	case p.Err == nil || p.Err.Kind != agent.Login:
		p.refusals = 0
		p.refusal = nil
	default:
		p.refusals++
		p.refusal = p.Err
		if p.refusals == maxRefusals {
			p.GiveUp(p.Err)
		}
	}
}

// GiveUp ends the program at once, for a failure that it would go on retrying.
func (p *Progress) GiveUp(err *agent.Error) {
	p.Done = true
	p.Err = err
	p.gaveUp = true
}

// Stream runs a program that prints one JSON event a line, and has read fold
// each into the call's progress. Only a successful terminal event is a success:
// agent CLIs also exit 0 when interrupted.
func (c Call) Stream(ctx context.Context, req agent.Request, read func(p *Progress, event []byte)) (agent.Result, error) {
	running, abort := context.WithCancel(ctx)
	defer abort()
	finished := make(chan struct{})
	finish := sync.OnceFunc(func() { close(finished) })

	p := Progress{ReportToolCall: req.ReportToolCall}
	react := func() {
		p.countRefusals()
		if p.gaveUp {
			abort()
		} else if p.Done {
			finish()
		}
	}
	otherOutput := proc.NewClip(1<<10, 3<<10)
	lines := proc.Lines(maxEvent, func(line []byte) {
		if !bytes.HasPrefix(line, []byte("{")) {
			_, _ = otherOutput.Write(line)
			_, _ = io.WriteString(otherOutput, "\n")
			return
		}
		read(&p, line)
		react()
	})
	log := proc.Lines(maxEvent, func(line []byte) {
		if c.Log != nil && !p.Done {
			c.Log(&p, string(line))
			react()
		}
	})
	exit := c.run(running, req, lines, log, finished)
	_ = lines.Close()
	_ = log.Close()
	if bad, ok := errors.AsType[*proc.ExitError](exit.Err); ok && c.OnExit != nil {
		c.OnExit(&p, bad.Code, exit.Stderr)
	} else if exit.Err == nil && c.OnExit != nil {
		c.OnExit(&p, 0, exit.Stderr)
	}

	if len(p.Text) > agent.MaxText {
		end := proc.NewClip(0, agent.MaxText)
		_, _ = io.WriteString(end, p.Text)
		p.Text = end.String()
	}
	if ctx.Err() != nil {
		return p.Result, ctx.Err()
	}
	if err := c.finalError(req, p, exit, otherOutput.String()); err != nil {
		return p.Result, err
	}
	return p.Result, nil
}

// finalError returns the failure of a call whose program has ended, or nil if it succeeded.
func (c Call) finalError(req agent.Request, p Progress, exit Exit, otherOutput string) *agent.Error {
	_, exitedBadly := errors.AsType[*proc.ExitError](exit.Err)
	switch {
	case p.Err != nil && (p.Done || p.Err.Kind == agent.RateLimit || p.Err.Kind == agent.Login && !exit.TimedOut()):
		// That includes a program that was waiting out a limit when its time ran out.
		return p.Err
	case p.Done && !exitedBadly:
		return c.Notice(p.Text)
	case p.Done:
		notice := c.Notice(p.Text)
		if notice != nil {
			return notice
		}
	}
	failure := c.Failure(req, exit, otherOutput)
	if failure.Kind == agent.Failed && !p.Started {
		// It turned down its flags or its settings, and would do so again.
		return c.Error(agent.Unavailable, "it stopped before its first event: "+exit.Stderr+" "+otherOutput)
	}
	if p.Err != nil {
		failure.Message += " (before that, " + p.Err.Message + ")"
	}
	return failure
}
