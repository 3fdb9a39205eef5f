package provider

import (
	"context"
	"errors"

	"aes/internal/agent"
	"aes/internal/secret"
)

// withRedaction returns an agent that redacts secrets from a's prompt, transcript, reply and error.
func withRedaction(a agent.Agent) agent.Agent {
	return agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) {
		redact := secret.Redact
		clean := secret.Redact(req.Prompt)
		if clean != req.Prompt {
			// The agent can still read the value in its workspace, and repeat it bare.
			redact = secret.Redactor(req.Prompt)
			req.Prompt = clean
		}
		if req.Transcript != nil {
			transcript := secret.NewWriter(req.Transcript)
			defer transcript.Close()
			req.Transcript = transcript
		}
		report := req.OnToolCall
		if report != nil {
			req.OnToolCall = func(action string) { report(redact(action)) }
		}
		result, err := a.Run(ctx, req)
		result.Text = redact(result.Text)
		if failure, ok := errors.AsType[*agent.Error](err); ok {
			failure.Message = redact(failure.Message)
		}
		if err != nil {
			clean := redact(err.Error())
			if clean != err.Error() {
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
