package acp

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"sync"

	"aes/internal/agent"
	"aes/internal/proc"
)

// An update holds the fields that matter of every kind of session update.
type update struct {
	SessionUpdate string
	MessageID     string
	Cost          struct {
		Amount   float64
		Currency string
	}
	toolCall
}

type tokens struct {
	InputTokens       int64
	OutputTokens      int64
	ThoughtTokens     int64
	TotalTokens       int64
	CachedReadTokens  int64
	CachedWriteTokens int64
}

// A turn is what the agent has reported so far. It is safe for concurrent use.
type turn struct {
	budget    float64
	interrupt func() // called once the budget is spent

	mu        sync.Mutex
	session   string
	copilot   bool                // it sends its own notes and errors as the model's words
	tools     map[string]toolCall // those still open
	message   *proc.Clip          // the last one
	messageID string
	lastChunk string
	closed    bool  // a tool call has followed the message
	refusal   error // of a request since the last message
	usage     agent.Usage
	overspent bool
}

func newTurn(budget float64, interrupt func()) *turn {
	return &turn{budget: budget, interrupt: interrupt, tools: map[string]toolCall{}, message: proc.NewClip(0, agent.MaxText)}
}

func (t *turn) setSession(session, agentName string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.session = session
	t.copilot = agentName == copilot
}

func (t *turn) sessionID() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.session
}

func (t *turn) begin() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.message = proc.NewClip(0, agent.MaxText)
	t.lastChunk = ""
	t.refusal = nil
}

func (t *turn) read(session string, u update) {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := session == t.session // a subagent speaks in a session of its own
	switch u.SessionUpdate {
	case "agent_message_chunk":
		var content struct{ Text string }
		_ = json.Unmarshal(u.Content, &content)
		note := t.copilot && (t.closed || t.lastChunk == "") && strings.HasPrefix(content.Text, "Info: ")
		if !own || note || content.Text == "" {
			return
		}
		if t.closed || u.MessageID != "" && u.MessageID != t.messageID {
			t.message = proc.NewClip(0, agent.MaxText)
		}
		_, _ = io.WriteString(t.message, content.Text)
		t.messageID = cmp.Or(u.MessageID, t.messageID)
		t.lastChunk = content.Text
		t.closed = false
		if strings.TrimSpace(content.Text) != "" {
			t.refusal = nil
		}
	case "tool_call", "tool_call_update":
		t.closed = t.closed || own && u.SessionUpdate == "tool_call"
		t.tools[u.ToolCallID] = u.mergedWith(t.tools[u.ToolCallID])
		if u.Status == "completed" || u.Status == "failed" {
			delete(t.tools, u.ToolCallID)
		}
	case "usage_update":
		// An agent that knows no price reports zero.
		if own && u.Cost.Currency == "USD" && u.Cost.Amount > 0 {
			t.usage.CostUSD = new(u.Cost.Amount)
			if t.budget > 0 && u.Cost.Amount > t.budget {
				t.overspent = true
				t.interrupt()
			}
		}
	}
}

// decide checks a permission request against all that is known of its tool call, and records a refusal.
func (t *turn) decide(asked toolCall, checkPermits func(toolCall) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	t.refusal = checkPermits(asked.mergedWith(t.tools[asked.ToolCallID]))
	return t.refusal
}

func (t *turn) endedOnRefusal() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.refusal
}

// recordTokens takes the session's tokens so far. Agents differ on whether the input
// includes the cache and the output the thinking; the total tells.
func (t *turn) recordTokens(n tokens) {
	t.mu.Lock()
	defer t.mu.Unlock()
	rest := n.TotalTokens - n.InputTokens - n.OutputTokens
	cached := n.CachedReadTokens + n.CachedWriteTokens
	if rest == cached || rest == cached+n.ThoughtTokens {
		n.InputTokens += cached
		rest -= cached
	}
	t.usage.InputTokens = n.InputTokens
	t.usage.OutputTokens = n.OutputTokens + max(0, min(rest, n.ThoughtTokens))
	t.usage.CacheReadTokens = n.CachedReadTokens
	t.usage.CacheWriteTokens = n.CachedWriteTokens
}

// finalMessage returns the final message and its last piece. Words before a tool call are only narration.
func (t *turn) finalMessage() (message, lastChunk string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return "", ""
	}
	return t.message.String(), t.lastChunk
}

func (t *turn) result() (res agent.Result, overspent bool) {
	res.Text, _ = t.finalMessage()
	t.mu.Lock()
	defer t.mu.Unlock()
	res.Usage = t.usage
	return res, t.overspent
}
