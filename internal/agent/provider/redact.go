package provider

import (
	"context"
	"errors"

	"aes/internal/agent"
	"aes/internal/secret"
)

// withRedaction keeps secrets out of what an agent is told, and out of all that is kept of its call.
func withRedaction(a agent.Agent) agent.Agent {
	return agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) {
		redact := secret.Redact
		if clean := secret.Redact(req.Prompt); clean != req.Prompt {
			// The agent can still read the value in its workspace, and repeat it bare.
			redact, req.Prompt = secret.Redactor(req.Prompt), clean
		}
		if req.Transcript != nil {
			transcript := secret.NewWriter(req.Transcript)
			defer transcript.Close()
			req.Transcript = transcript
		}
		if acting := req.OnToolCall; acting != nil {
			req.OnToolCall = func(action string) { acting(redact(action)) }
		}
		result, err := a.Run(ctx, req)
		result.Text = redact(result.Text)
		if failure, ok := errors.AsType[*agent.Error](err); ok {
			failure.Message = redact(failure.Message)
		}
		if err != nil {
			if clean := redact(err.Error()); clean != err.Error() {
				err = &redactedError{clean, err}
			}
		}
		return result, err
	})
}

type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }
