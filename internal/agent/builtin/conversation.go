package builtin

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"aes/internal/agent"
	"aes/internal/agent/tool"
)

// A model answers a conversation in one wire format. The reply has its usage even with an error.
type model interface {
	send(ctx context.Context, client *transport, c conversation) (reply, error)
}

// A conversation only grows at its end, so that a server can cache all that came before.
type conversation struct {
	tools      []tool.Tool
	prompt     string
	exchanges  []exchange
	needsTools bool // the work cannot be done without a tool call
}

// An exchange is a reply and what the model was told in return.
type exchange struct {
	reply
	results  []result // one for each call
	feedback string
}

type reply struct {
	text  string
	calls []toolCall
	stop  stopReason
	usage agent.Usage

	// Each format wants a model's reasoning back in its own form.
	blocks    []anthropic.ContentBlockParamUnion // Messages
	items     []map[string]any                   // Responses
	reasoning string                             // Chat Completions
	extra     extraFields                        // Chat Completions
}

// A stopReason is why a reply ended.
type stopReason string

const (
	finished stopReason = "finished"
	cutOff   stopReason = "cut off" // at the limit for one reply
	paused   stopReason = "paused"
	refused  stopReason = "refused"
)

// emptyText is sent in place of an empty message, which servers refuse.
const emptyText = "(nothing)"

type toolCall struct {
	id    string
	name  string
	input json.RawMessage
	extra extraFields // Chat Completions
}

type result struct {
	text   string
	failed bool
}

// tokens estimates the tokens of a text that no server has counted.
func tokens(bytes int) int { return (bytes + 3) / 4 }

func (r reply) tokens() int {
	n := len(r.text) + len(r.reasoning)
	for _, c := range r.calls {
		n += len(c.name) + len(c.input)
	}
	return tokens(n)
}

func (e exchange) answerTokens() int {
	n := len(e.feedback)
	for _, r := range e.results {
		n += len(r.text)
	}
	return tokens(n)
}

func (c conversation) tokens() int {
	n := tokens(len(instructions) + len(c.prompt))
	for _, t := range c.tools {
		n += tokens(len(t.Name) + len(t.Description) + len(t.Schema))
	}
	for _, e := range c.exchanges {
		n += e.tokens() + e.answerTokens()
	}
	return n
}

func head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

func tail(s string, limit int) string {
	return strings.ToValidUTF8(s[max(0, len(s)-limit):], "")
}

// objectOrEmpty replaces input that is no JSON object, for which a server would refuse every later request.
func objectOrEmpty(input json.RawMessage) json.RawMessage {
	if !json.Valid(input) || !strings.HasPrefix(strings.TrimSpace(string(input)), "{") {
		return json.RawMessage("{}")
	}
	return input
}
