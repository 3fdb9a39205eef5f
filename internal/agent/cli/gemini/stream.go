package gemini

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/cli/launch"
)

// exitLogin is the CLI's exit code for a login that is missing or fails.
const exitLogin = 41

// An event holds the fields that matter of every type of event.
type event struct {
	Type    string
	Role    string // message
	Content string // message
	Message string // error

	// result
	Status string
	Error  struct{ Message string }
	Stats  struct {
		Total  int64 `json:"total_tokens"`
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
		Cached int64 `json:"cached"`
	}
}

// A stream reads the events of one call.
type stream struct {
	call      launch.Call
	reply     []byte // since the last tool call
	lastError string // reported since the model last spoke
	failure   string // of the final event
}

func (s *stream) read(p *launch.Progress, line []byte) {
	var e event
	// A field of an unexpected type is skipped, and the others are still read.
	_ = json.Unmarshal(line, &e)
	switch e.Type {
	case "init":
		p.Started = true
	case "message":
		if e.Role == "assistant" {
			s.reply = append(s.reply, e.Content...)
			s.lastError = ""
			if len(s.reply) > 2*agent.MaxText {
				s.reply = s.reply[len(s.reply)-agent.MaxText-1:]
			}
		}
	case "tool_use":
		var use struct {
			Name       string `json:"tool_name"`
			Parameters json.RawMessage
		}
		_ = json.Unmarshal(line, &use)
		p.ReportToolCall(use.Name, use.Parameters)
		s.reply = nil
		s.lastError = ""
	case "error":
		s.lastError = e.Message
	case "result":
		p.Text = string(s.reply)
		// Thinking is billed as output, and shows only in the total.
		p.Usage = agent.Usage{InputTokens: e.Stats.Input, OutputTokens: max(e.Stats.Output, e.Stats.Total-e.Stats.Input), CacheReadTokens: e.Stats.Cached}
		// A run that was stopped for looping says so, and then reports success.
		p.Done = e.Status == "success" && s.lastError == ""
		if !p.Done {
			s.failure = cmp.Or(e.Error.Message, s.lastError, "status "+e.Status)
		}
	}
}

// exited classifies a failure, whose HTTP status shows only as the exit code, modulo 256.
func (s *stream) exited(p *launch.Progress, code int, stderr string) {
	if code == exitLogin {
		p.Done = true
		p.Err = s.call.Error(agent.Login, cmp.Or(s.failure, stderr))
		return
	}
	if s.failure == "" {
		return
	}
	status := func(want int) bool { return code%256 == want%256 }
	says := func(words string) bool { return strings.Contains(s.failure, words) }
	kind := agent.Failed
	switch {
	case status(http.StatusUnauthorized), status(http.StatusForbidden), says("API key not valid"), says("API key expired"):
		kind = agent.Login
	case status(http.StatusTooManyRequests), status(http.StatusServiceUnavailable), says("You have exhausted your"):
		kind = agent.RateLimit
	case status(http.StatusNotFound), says("is not found for API version"), strings.Contains(stderr, "ModelNotFoundError"):
		kind = agent.Unavailable
	case says("exceeds the maximum number of tokens"), says("context window"):
		kind = agent.Overflow
	}
	p.Done = true
	p.Err = s.call.Error(kind, s.failure)
}
