package codex

import (
	"encoding/json"
	"regexp"
	"sync"

	"aes/internal/agent"
	"aes/internal/agent/cli/launch"
)

// An event holds the fields that matter of every type of event.
type event struct {
	Type    string
	Message string                      // error
	Error   struct{ Message string }    // turn.failed
	Item    struct{ Type, Text string } // item.*
	Usage   struct {
		Input      int64 `json:"input_tokens"`
		CacheRead  int64 `json:"cached_input_tokens"`
		CacheWrite int64 `json:"cache_write_input_tokens"`
		Output     int64 `json:"output_tokens"`
	} // turn.completed
}

// A stream reads the events of one call.
type stream struct{ call launch.Call }

func (s stream) read(p *launch.Progress, line []byte) {
	var e event
	// A field of an unexpected type is skipped, and the others are still read.
	// A line that is not JSON leaves the type empty.
	_ = json.Unmarshal(line, &e)
	if e.Type == "" || p.Done {
		return
	}
	p.Started = true
	switch e.Type {
	case "item.started", "item.completed":
		if e.Item.Type == "agent_message" {
			p.Text = e.Item.Text
		}
		tool := map[string]string{"command_execution": "run", "file_change": "edit"}[e.Item.Type]
		if tool != "" {
			var raw struct{ Item json.RawMessage }
			_ = json.Unmarshal(line, &raw)
			p.ReportToolCall(tool, raw.Item)
		}
		if e.Item.Type != "error" {
			p.Err = nil
		}
	case "error": // also announces a retry
		p.Err = s.failure(e.Message)
	case "turn.failed":
		p.Done = true
		p.Err = s.failure(e.Error.Message)
	case "turn.completed":
		p.Done = true
		p.Err = nil
		p.Usage = agent.Usage{
			InputTokens: e.Usage.Input, OutputTokens: e.Usage.Output,
			CacheReadTokens: e.Usage.CacheRead, CacheWriteTokens: e.Usage.CacheWrite,
		}
	}
}

type errorPattern struct {
	kind    agent.Kind
	pattern *regexp.Regexp
}

// Codex's errors are prose without a code. Only error events are matched
// against these patterns, never an answer.
var errorPatterns = sync.OnceValue(func() []errorPattern {
	return []errorPattern{
		{agent.Login, regexp.MustCompile(`(?i)status:? 401\b|missing environment variable|token could not be refreshed|` +
			`(log|sign) ?in again|not logged in|insufficient_quota|quota exceeded`)},
		{agent.RateLimit, regexp.MustCompile(`(?i)status:? (429|529)\b|usage limit|rate[ _]limit|at capacity|` +
			`out of credits|spend cap|credit limit|upgrade to plus|usage_not_included`)},
		{agent.Overflow, regexp.MustCompile(`(?i)context window|context_length_exceeded|input exceeds the maximum length`)},
		{agent.Unavailable, regexp.MustCompile(`(?i)status:? 404\b|model_not_found|model.* is not supported|invalid_json_schema`)},
	}
})

func (s stream) failure(message string) *agent.Error {
	if launch.ExceedsRateLimit(message) {
		return s.call.Error(agent.Overflow, message)
	}
	for _, known := range errorPatterns() {
		if known.pattern.MatchString(message) {
			return s.call.Error(known.kind, message)
		}
	}
	return s.call.Error(agent.Failed, message)
}
