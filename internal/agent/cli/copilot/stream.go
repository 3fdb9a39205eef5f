package copilot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/cli/launch"
)

// An event holds the fields that matter of every type of event.
type event struct {
	Type     string
	ExitCode int // result
	Data     struct {
		// assistant.message
		Content          string
		ParentToolCallID string

		// session.error and model.call_failure
		Message      string
		ErrorMessage string
		ErrorType    string
		ErrorCode    string
		StatusCode   int
	}
}

// A stream reads the events of one call.
type stream struct {
	call     launch.Call
	answered bool
	refusal  agent.Kind   // of the last model request, if it failed
	fatal    *agent.Error // reported once the result is in, so that the usage gets written
}

func (s *stream) read(p *launch.Progress, line []byte) {
	var e event
	// A field of an unexpected type is skipped, and the others are still read.
	// A line that is not JSON leaves the type empty.
	_ = json.Unmarshal(line, &e)
	if e.Type == "" || p.Done {
		return
	}
	p.Started = true
	d := e.Data
	switch e.Type {
	case "assistant.message":
		if d.ParentToolCallID == "" { // not a sub-agent's
			p.Text = d.Content
			p.Err = nil
			s.answered = true
			s.refusal = ""
			s.fatal = nil
		}
	case "model.call_failure":
		// Copilot gives up on a bad key by itself, after renewing its token.
		s.refusal = kind(e)
		if s.refusal != agent.Login {
			p.Err = s.call.Error(s.refusal, d.ErrorMessage)
		}
	case "session.error":
		k := kind(e)
		if k == agent.Failed {
			k = cmp.Or(s.refusal, k)
		}
		s.fatal = s.call.Error(k, d.Message)
	case "abort": // followed by a result with exit code 0
		s.fatal = s.call.Error(agent.Failed, "it was interrupted")
	case "result":
		p.Done = true
		p.Err = s.fatal
		if p.Err == nil && (e.ExitCode != 0 || !s.answered) {
			p.Err = s.call.Error(agent.Failed, fmt.Sprintf("it ended without an answer, with exit code %d", e.ExitCode))
		}
	}
}

func kind(e event) agent.Kind {
	d := e.Data
	switch {
	case d.ErrorType == "authentication", d.ErrorType == "authorization", d.ErrorCode == "insufficient_quota":
		return agent.Login
	case d.ErrorType == "rate_limit", d.ErrorType == "quota":
		return agent.RateLimit
	case d.ErrorType == "context_limit", d.ErrorCode == "context_length_exceeded", d.ErrorCode == "model_max_prompt_tokens_exceeded",
		strings.Contains(d.Message, "prompt as too long"):
		return agent.Overflow
	}
	return launch.StatusKind(e.Data.StatusCode)
}
