// Package launch holds what all providers that start a program share: the
// prompt on stdin, the time limits, the transcript, and the reading of failures.
package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"aes/internal/agent"
	"aes/internal/proc"
	"aes/internal/sandbox"
)

// A Program is an agent program as the user configured it.
type Program struct {
	// Argv is the program and its leading arguments.
	Argv []string
	// Model, if set, replaces the program's default model.
	Model string
	// Args follow the provider's own arguments.
	Args []string
	// Sandbox confines the program.
	Sandbox *sandbox.Sandbox
	// Needs is what the program must still reach in the sandbox.
	Needs sandbox.Needs
}

// A Call is one start of an agent program.
type Call struct {
	// Name is what messages call the program.
	Name string
	Argv []string
	Env  []string
	// SignIn is the remedy for a login error.
	SignIn string
	// Program gives the call its sandbox.
	Program Program
	// Scratch, if set, is a folder of the call's own that the program may write.
	Scratch string
	// Log, if set, has [Call.Stream] fold each line of error output into the progress.
	Log func(p *Progress, line string)
	// Stdin, if set, is the program's input in place of the prompt.
	Stdin io.Reader
	// OnExit, if set, lets [Call.Stream] learn from the exit of a program that ended by itself.
	OnExit func(p *Progress, code int, stderr string)
}

// An Exit is how a program ended.
type Exit struct {
	// Err is the error of [proc.Run].
	Err error
	// Stderr is the start and the end of the error output.
	Stderr string
}

// Run starts the program with the request's prompt and limits, and waits for it.
// finished may be nil; see [proc.Cmd].
func (c Call) Run(ctx context.Context, req agent.Request, stdout io.Writer, finished <-chan struct{}) Exit {
	return c.run(ctx, req, stdout, io.Discard, finished)
}

func (c Call) run(ctx context.Context, req agent.Request, stdout, errout io.Writer, finished <-chan struct{}) Exit {
	stderr := proc.NewClip(1<<10, 3<<10)
	log := Transcript(req.Transcript)
	if c.Stdin == nil {
		c.Stdin = strings.NewReader(strings.ToValidUTF8(req.Prompt, "\uFFFD"))
	}
	err := c.Program.Sandbox.Run(ctx, proc.Cmd{
		Argv:     c.Argv,
		Dir:      req.Dir,
		Env:      slices.Concat(req.Env, c.Env),
		Stdin:    c.Stdin,
		Stdout:   io.MultiWriter(stdout, log),
		Stderr:   io.MultiWriter(stderr, errout, log),
		Timeout:  req.Timeout,
		Idle:     req.Idle,
		Finished: finished,
	}, c.access(req))
	return Exit{Err: err, Stderr: strings.TrimSpace(stderr.String())}
}

// access returns what the sandbox must open: the files on the command line and, for aes's MCP server, the repository.
func (c Call) access(req agent.Request) sandbox.Access {
	access := sandbox.Access{Workspace: req.Dir, Write: req.Write, Scratch: c.Scratch, Needs: c.Program.Needs, Command: slices.Concat(c.Argv, req.MCP)}
	if len(req.MCP) > 0 {
		access.Repository = req.QueryScope.Repo
	}
	return access
}

// Failure explains a call that gave no usable result. stdout is what the
// program printed outside its protocol.
func (c Call) Failure(req agent.Request, exit Exit, stdout string) *agent.Error {
	lastLine := exit.Stderr[strings.LastIndexByte(exit.Stderr, '\n')+1:]
	outputs := []string{stdout, exit.Stderr, lastLine}
	if strings.TrimSpace(stdout) != "" && exit.TimedOut() {
		outputs = outputs[:1] // it had started to work, so a warning on stderr is not the cause
	}
	for _, text := range outputs {
		notice := c.Notice(text)
		if notice != nil {
			return notice
		}
	}

	detail := exit.Stderr
	if detail == "" {
		detail = stdout
	}
	_, exited := errors.AsType[*proc.ExitError](exit.Err)
	switch {
	case errors.Is(exit.Err, proc.ErrTimeout):
		return &agent.Error{
			Kind:    agent.Timeout,
			Message: fmt.Sprintf("%s timed out after %v", c.Name, req.Timeout),
			Remedy:  "raise limits.call_timeout if the work needs longer",
		}
	case errors.Is(exit.Err, proc.ErrIdle):
		return &agent.Error{
			Kind:    agent.Timeout,
			Message: fmt.Sprintf("%s timed out: it printed nothing for %v", c.Name, req.Idle),
			Remedy:  "raise limits.idle_timeout if it works in silence",
		}
	case exited:
		failed := c.Error(agent.Failed, exit.Err.Error()+": "+detail)
		failed.Remedy = strings.TrimSuffix(c.Program.Sandbox.Explain(detail), ".")
		return failed
	case exit.Err != nil:
		return &agent.Error{
			Kind:    agent.Unavailable,
			Message: fmt.Sprintf("cannot start %s: %v", c.Name, exit.Err),
			Remedy:  "install it, or correct the agent's command in .aes/config.yaml",
		}
	}
	return c.Error(agent.Failed, "it ended without a result: "+detail)
}

// TimedOut reports whether the program was ended at one of its time limits.
func (e Exit) TimedOut() bool {
	return errors.Is(e.Err, proc.ErrTimeout) || errors.Is(e.Err, proc.ErrIdle)
}

// Error returns a failure of the given kind, with that kind's remedy. detail is
// in the program's own words.
func (c Call) Error(kind agent.Kind, detail string) *agent.Error {
	if kind == agent.RateLimit && ExceedsRateLimit(detail) {
		kind = agent.Overflow
	}
	e := &agent.Error{Kind: kind}
	what := "failed"
	switch kind {
	case agent.RateLimit:
		what = "hit a usage limit"
		e.RetryAt = parseResetTime(detail, time.Now())
	case agent.Login:
		what = "was refused access"
		e.Remedy = c.SignIn
	case agent.Unavailable:
		what = "cannot run"
		e.Remedy = "check the agent's model and args in .aes/config.yaml, and that " + c.Name + " is up to date"
	case agent.Overflow:
		what = "ran out of context"
		e.Remedy = "split the task, or choose a model with a larger context window"
		if ExceedsRateLimit(detail) {
			what = "sent more than the account's rate limit allows at once"
			e.Remedy = "split the task, or raise that limit with the vendor"
		}
	case agent.Budget:
		what = "spent its budget"
		e.Remedy = "raise limits.cost_usd"
	default:
	}
	short := proc.NewClip(300, 700)
	_, _ = io.WriteString(short, detail)
	e.Message = strings.TrimRight(c.Name+" "+what+": "+strings.Join(strings.Fields(short.String()), " "), ":. ")
	return e
}

// Transcript returns a writer that copies up to [agent.MaxTranscript] bytes to w, which may be nil.
func Transcript(w io.Writer) io.Writer { return &transcript{to: w, room: agent.MaxTranscript} }

// A transcript copies the start of the output. It never fails, because a lost
// log is no reason to lose the work.
type transcript struct {
	to   io.Writer
	room int
}

func (t *transcript) Write(p []byte) (int, error) {
	if t.to == nil {
		return len(p), nil
	}
	_, err := t.to.Write(p[:min(len(p), t.room)])
	t.room -= len(p)
	if t.room < 0 {
		_, _ = fmt.Fprintf(t.to, "\n[transcript cut at %d MiB]\n", agent.MaxTranscript>>20)
	}
	if err != nil || t.room < 0 {
		t.to = nil
	}
	return len(p), nil
}
