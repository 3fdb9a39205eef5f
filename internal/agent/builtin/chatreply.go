package builtin

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"aes/internal/agent"
)

// A chatReply gathers the chunks of a Chat Completions stream.
type chatReply struct {
	text         strings.Builder
	reasoning    strings.Builder
	extra        extraFields
	calls        []toolCall
	byIndex      map[int]int // the place in calls, by the server's index
	finish       openai.FinishReason
	refused      bool
	usage        agent.Usage
	fromLlamaCpp bool
}

// extraFields are the fields that a vendor adds to a message or a tool call. Some must
// come back in the next request, such as the thought signature of Gemini 3.
type extraFields map[string]any

// add keeps the fields of a chunk that are not among the known ones. A list
// grows from chunk to chunk, and any other value replaces the one before.
func (e *extraFields) add(fields map[string]any, known ...string) {
	for name, value := range fields {
		list, isList := value.([]any)
		if value == nil || isList && len(list) == 0 || slices.Contains(known, name) {
			continue
		}
		if *e == nil {
			*e = extraFields{}
		}
		if earlier, ok := (*e)[name].([]any); ok && isList {
			value = slices.Concat(earlier, list)
		}
		(*e)[name] = value
	}
}

func (c *chatReply) add(data []byte) error {
	var chunk openai.ChatCompletionStreamResponse
	if err := json.Unmarshal(data, &chunk); err != nil {
		return fmt.Errorf("read the reply: %w", err)
	}
	var raw struct {
		Choices []struct{ Delta map[string]any }
		Timings json.RawMessage // only llama.cpp has these
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return fmt.Errorf("read the reply: %w", err)
	}
	c.fromLlamaCpp = c.fromLlamaCpp || raw.Timings != nil
	if chunk.Usage != nil {
		c.usage = agent.Usage{InputTokens: int64(chunk.Usage.PromptTokens), OutputTokens: int64(chunk.Usage.CompletionTokens)}
		if chunk.Usage.PromptTokensDetails != nil {
			c.usage.CacheReadTokens = int64(chunk.Usage.PromptTokensDetails.CachedTokens)
		}
	}
	for i, choice := range chunk.Choices {
		c.finish = cmp.Or(choice.FinishReason, c.finish)
		c.addDelta(choice.Delta, raw.Choices[i].Delta)
	}
	return nil
}

// addDelta adds a piece of the message, given both as the library reads it and with all its fields.
func (c *chatReply) addDelta(delta openai.ChatCompletionStreamChoiceDelta, fields map[string]any) {
	c.text.WriteString(delta.Content + delta.Refusal)
	c.reasoning.WriteString(delta.ReasoningContent)
	c.refused = c.refused || delta.Refusal != ""

	pieces, _ := fields["tool_calls"].([]any)
	for i, piece := range delta.ToolCalls {
		call := c.addCall(piece)
		if i < len(pieces) {
			pieceFields, _ := pieces[i].(map[string]any)
			call.extra.add(pieceFields, "index", "id", "type", "function")
		}
	}
	// Only objects and lists are kept. Other values are labels or pieces of text, which a server may refuse to take back.
	for name, value := range fields {
		switch value.(type) {
		case map[string]any, []any:
			c.extra.add(map[string]any{name: value}, "tool_calls", "function_call")
		}
	}
}

// addCall adds a piece to its call, and returns that call. Some servers give every call the
// same index, or none, so a name after a whole call, or under a new id, starts another.
func (c *chatReply) addCall(piece openai.ToolCall) *toolCall {
	index := 0
	if piece.Index != nil {
		index = *piece.Index
	}
	at, known := c.byIndex[index]
	if known && piece.Function.Name != "" {
		before := c.calls[at]
		known = piece.ID == before.id || piece.ID == ""
		known = known && (!json.Valid(before.input) || piece.ID != "" && piece.Function.Arguments == "")
	}
	if !known {
		if c.byIndex == nil {
			c.byIndex = map[int]int{}
		}
		at = len(c.calls)
		c.calls = append(c.calls, toolCall{id: piece.ID})
		c.byIndex[index] = at
	}
	call := &c.calls[at]
	call.name = cmp.Or(call.name, piece.Function.Name)
	call.input = append(call.input, piece.Function.Arguments...)
	return call
}

func (c *chatReply) reply() (reply, error) {
	r := reply{text: c.text.String(), reasoning: c.reasoning.String(), extra: c.extra, calls: c.calls, stop: finished, usage: c.usage}
	// Calls count whatever the reason given: some servers say "stop" with them.
	switch {
	case c.finish == "", c.finish == "error":
		return r, errCut
	case c.refused, c.finish == openai.FinishReasonContentFilter:
		r.stop = refused
	case c.finish == openai.FinishReasonLength:
		r.stop = cutOff
	}
	for i := range r.calls {
		call := &r.calls[i]
		if call.id == "" || slices.ContainsFunc(r.calls[:i], func(earlier toolCall) bool { return earlier.id == call.id }) {
			call.id = rand.Text()[:9] // Mistral's templates take nine letters and digits, and no more
		}
		if len(call.input) == 0 {
			call.input = json.RawMessage("{}")
		}
	}
	return r, nil
}
