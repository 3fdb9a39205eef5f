package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"aes/internal/agent"
	"aes/internal/agent/cli/launch"
)

const statusOverloaded = 529

// An event holds the fields that matter of every type of event.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	// Error names an API failure, on a retry and on the message that reports it.
	Error string `json:"error"`

	// system/init
	KeySource string `json:"apiKeySource"`

	// system/api_retry
	ErrorStatus  int   `json:"error_status"`
	RetryDelayMS int64 `json:"retry_delay_ms"`

	// rate_limit_event
	RateLimit struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
		Overage  bool   `json:"isUsingOverage"`
	} `json:"rate_limit_info"`

	// assistant
	Message struct {
		ID      string `json:"id"`
		Usage   tokens `json:"usage"`
		Content []struct {
			Type  string
			Name  string
			Input json.RawMessage
		} `json:"content"`
	} `json:"message"`

	// result
	IsError        bool            `json:"is_error"`
	Result         string          `json:"result"`
	Errors         []string        `json:"errors"`
	Structured     json.RawMessage `json:"structured_output"`
	TerminalReason string          `json:"terminal_reason"`
	APIErrorStatus int             `json:"api_error_status"`
	Usage          tokens          `json:"usage"`
	CostUSD        *float64        `json:"total_cost_usd"`
	// Models has the usage of Claude Code's own helpers too, which Usage leaves out.
	Models map[string]struct {
		InputTokens              int64
		OutputTokens             int64
		CacheReadInputTokens     int64
		CacheCreationInputTokens int64
	} `json:"modelUsage"`
}

// total returns the usage of a whole call, from its result.
func (e event) total() agent.Usage {
	if len(e.Models) == 0 {
		return e.Usage.usage()
	}
	var sum tokens
	for _, model := range e.Models {
		sum.Input += model.InputTokens
		sum.Output += model.OutputTokens
		sum.CacheRead += model.CacheReadInputTokens
		sum.CacheWrite += model.CacheCreationInputTokens
	}
	return sum.usage()
}

type tokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (t tokens) usage() agent.Usage {
	return agent.Usage{
		InputTokens: t.Input + t.CacheRead + t.CacheWrite, OutputTokens: t.Output,
		CacheReadTokens: t.CacheRead, CacheWriteTokens: t.CacheWrite,
	}
}

// A stream reads the events of one call.
type stream struct {
	call      launch.Call
	messageID string    // of the last assistant message
	apiError  string    // the failure that this message reported
	resetsAt  time.Time // of a subscription limit that has been reached
	keyless   bool      // the call uses no API key
	billed    bool      // by a gateway or a cloud, or as usage beyond the subscription
}

func (s *stream) read(p *launch.Progress, line []byte) {
	var e event
	// A field of an unexpected type is skipped, and the others are still read.
	// A line that is not JSON leaves the type empty.
	_ = json.Unmarshal(line, &e)
	if e.Type == "" {
		return
	}
	p.Started = true
	switch {
	case e.Type == "result":
		s.finish(p, e)
	case p.Done:
	case e.Type == "assistant":
		// The running total is all there is if the call is cut short. A message
		// comes once for each of its blocks, with the same usage.
		if e.Message.ID != s.messageID {
			p.Usage = p.Usage.Add(e.Message.Usage.usage())
		}
		s.messageID = e.Message.ID
		s.apiError = e.Error
		p.Err = nil
		for _, block := range e.Message.Content {
			if block.Type == "tool_use" {
				p.ReportToolCall(block.Name, block.Input)
			}
		}
	case e.Subtype == "init":
		s.keyless = e.KeySource == "none"
	case e.Type == "rate_limit_event":
		s.billed = s.billed || e.RateLimit.Overage
		s.resetsAt = time.Time{}
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			s.resetsAt = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case e.Subtype == "api_retry":
		p.Err = s.call.Error(apiKind(e.ErrorStatus, e.Error), fmt.Sprintf("API status %d (%s)", e.ErrorStatus, e.Error))
		if p.Err.Kind == agent.RateLimit {
			p.Err.RetryAt = time.Now().Add(time.Duration(e.RetryDelayMS) * time.Millisecond)
		}
	}
}

func (s *stream) finish(p *launch.Progress, e event) {
	p.Done = true
	p.Err = nil
	p.Text = e.Result
	p.Usage = e.total()
	p.Usage.CostUSD = e.CostUSD
	if e.CostUSD != nil && s.keyless && !s.billed {
		p.Usage.EstimatedUSD = *e.CostUSD
	}
	if len(e.Structured) > 0 && string(e.Structured) != "null" {
		p.Text = string(e.Structured)
	}
	// API errors have the subtype "success" too.
	if !e.IsError && e.Subtype == "success" {
		return
	}

	kind := apiKind(e.APIErrorStatus, s.apiError)
	switch {
	case e.TerminalReason == "prompt_too_long":
		kind = agent.Overflow
	case e.TerminalReason == "budget_exhausted", e.Subtype == "error_max_budget_usd":
		kind = agent.Budget
	case e.Subtype == "error_max_structured_output_retries":
		kind = agent.Unusable
	}
	detail := cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.TerminalReason, e.Subtype)
	p.Err = s.call.Error(kind, detail)
	notice := s.call.Notice(detail)
	if kind == agent.Failed && notice != nil {
		p.Err = notice
	}
	if p.Err.Kind == agent.RateLimit && !s.resetsAt.IsZero() {
		p.Err.RetryAt = s.resetsAt
	}
}

// apiKind classifies an API failure by its HTTP status, or by Claude Code's
// name for it where no request was made.
func apiKind(status int, name string) agent.Kind {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		name == "authentication_failed", name == "billing_error":
		return agent.Login
	case status == http.StatusTooManyRequests, status == statusOverloaded, name == "rate_limit":
		return agent.RateLimit
	case status == http.StatusNotFound, name == "model_not_found":
		return agent.Unavailable
	}
	return agent.Failed
}
