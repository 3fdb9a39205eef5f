package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"aes/internal/agent/permit"
	"aes/internal/proc"
	"aes/internal/sandbox"
	"aes/internal/secret"
)

// The time limits of a shell command.
const (
	defaultSeconds = 120
	maxSeconds     = 1800
)

func (r *Registry) commandTools() []Tool {
	tools := []Tool{New("shell", "Run a POSIX shell command in the workspace, without input. Each call starts afresh there, and what it leaves running is ended. Do not commit: aes does.", r.shell)}
	if r.env.Checks != nil {
		tools = append(tools, New("checks", "Run the project's checks, which your work must pass.",
			func(ctx context.Context, _ struct{}) (string, error) { return r.env.Checks(ctx) }))
	}
	for i := range tools {
		tools[i].timeout = 0 // a command and a check each have their own
	}
	return tools
}

type shellInput struct {
	Command string `json:"command"`
	Seconds uint32 `json:"timeout_seconds,omitempty" jsonschema:"120 by default, 1800 at most"`
}

func (r *Registry) shell(ctx context.Context, in shellInput) (string, error) {
	if err := r.env.Permits.CommandIn(r.env.Dir, in.Command); errors.Is(err, permit.ErrSyntax) {
		return "", invalid("%v", err)
	} else if err != nil {
		return "", refused(err)
	}
	limit := time.Duration(min(cmp.Or(in.Seconds, defaultSeconds), maxSeconds)) * time.Second
	kept := proc.NewClip(maxOutput/4, maxOutput*3/4)
	output := secret.NewWriter(kept)
	err := r.env.Sandbox.Run(ctx, proc.Cmd{
		Argv: proc.Shell(in.Command), Dir: r.env.Dir, Env: append([]string{"GIT_TERMINAL_PROMPT=0", "PAGER=cat", "NO_COLOR=1"}, r.env.Vars...),
		Stdout: output, Stderr: output, Timeout: limit,
	}, sandbox.Access{Workspace: r.env.Dir, Write: true})
	_ = output.Close() // a Clip never fails
	out := kept.String()
	if kept.Cut() {
		out += "\n[The middle was cut. To see it, run the command through grep, head or sed.]"
	}
	if errors.Is(err, proc.ErrTimeout) {
		err = fmt.Errorf("the command timed out after %s and was ended. Run less, or raise timeout_seconds (at most %d)", limit, maxSeconds)
	}
	return out, err
}
