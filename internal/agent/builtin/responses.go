package builtin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/sashabaranov/go-openai"

	"aes/internal/agent"
)

// responses speaks OpenAI's Responses API. The server stores nothing, so each request holds the whole conversation.
type responses struct {
	endpoint
	reasoning bool // ask for the model's encrypted reasoning, to send it back
}

// A responseEvent holds the fields that matter of every type of event.
type responseEvent struct {
	Type    openai.ResponseStreamEventType
	Item    json.RawMessage // response.output_item.done
	Code    any             // error
	Message string          // error
	// Error is where some servers put the code and the message of an error event.
	Error    *openai.ResponseError
	Response struct {
		Error             openai.ResponseError
		IncompleteDetails openai.ResponseIncompleteDetails `json:"incomplete_details"`
		Usage             openai.ResponseUsage
	}
}

func (m responses) send(ctx context.Context, client *transport, c conversation) (reply, error) {
	stream, err := m.openAIClient(client).CreateResponseStream(ctx, m.request(c))
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = stream.Close() }()

	r := reply{stop: finished}
	for {
		data, err := stream.RecvRaw()
		if errors.Is(err, io.EOF) {
			return r, errCut
		}
		if err != nil {
			return r, streamError(err)
		}
		var event responseEvent
		// A field of an unexpected type is skipped, and the others are still read.
		_ = json.Unmarshal(data, &event)
		switch event.Type {
		case openai.ResponseStreamEventOutputItemDone:
			r.readItem(event.Item)
		case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete:
			r.finishResponse(event, m.outputTokens)
			return r, nil
		case openai.ResponseStreamEventFailed:
			r.usage = responseUsage(event.Response.Usage)
			return r, eventError(event.Response.Error.Message, event.Response.Error.Code)
		case openai.ResponseStreamEventError:
			if event.Error != nil {
				return r, eventError(event.Error.Message, event.Error.Code)
			}
			return r, eventError(event.Message, event.Code)
		default:
		}
	}
}

func eventError(message string, code any) error {
	return &serverError{status: http.StatusOK, body: fmt.Sprintf("%s (%v)", message, code)}
}

// readItem takes the text or the call from an output item, and keeps the item if it can be sent back.
func (r *reply) readItem(data json.RawMessage) {
	var item openai.ResponseOutputItem
	var fields map[string]any
	_ = json.Unmarshal(data, &item)
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return
	}
	switch item.Type {
	case "message":
		r.text = "" // an earlier message of the same reply is commentary
		for _, part := range item.Content {
			r.text += part.Text + part.Refusal
			if part.Refusal != "" {
				r.stop = refused
			}
		}
	case "function_call":
		input := json.RawMessage(cmp.Or(item.Arguments, "{}"))
		r.calls = append(r.calls, toolCall{id: item.CallID, name: item.Name, input: input})
		fields["arguments"] = string(objectOrEmpty(input))
	case "reasoning":
		encrypted, _ := fields["encrypted_content"].(string)
		if encrypted == "" {
			return
		}
	default:
		return
	}
	// The server would look an id up among the items that it has stored.
	delete(fields, "id")
	delete(fields, "status")
	r.items = append(r.items, fields)
}

// finishResponse reads a reply's last event.
func (r *reply) finishResponse(event responseEvent, outputLimit int) {
	r.usage = responseUsage(event.Response.Usage)
	// llama.cpp reports a reply that reached the limit as completed.
	atLimit := outputLimit > 0 && event.Response.Usage.OutputTokens >= outputLimit
	switch {
	case r.stop == refused, event.Response.IncompleteDetails.Reason == "content_filter":
		r.stop = refused
	case event.Type == openai.ResponseStreamEventIncomplete, atLimit:
		r.stop = cutOff
	}
	// The server refuses reasoning that no message or call follows.
	for len(r.items) > 0 && r.items[len(r.items)-1]["type"] == "reasoning" {
		r.items = r.items[:len(r.items)-1]
	}
}

func responseUsage(u openai.ResponseUsage) agent.Usage {
	usage := agent.Usage{InputTokens: int64(u.InputTokens), OutputTokens: int64(u.OutputTokens)}
	if u.InputTokensDetails != nil {
		usage.CacheReadTokens = int64(u.InputTokensDetails.CachedTokens)
		usage.CacheWriteTokens = int64(u.InputTokensDetails.CacheWriteTokens)
	}
	return usage
}

func (m responses) request(c conversation) openai.CreateResponseRequest {
	req := openai.CreateResponseRequest{
		Model:           m.model,
		Instructions:    instructions,
		MaxOutputTokens: m.outputTokens,
		Store:           new(false),
	}
	if m.reasoning {
		req.Include = []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent}
	}
	for _, t := range c.tools {
		tool := openai.NewResponseFunctionTool(openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Schema})
		tool.Parameters["strict"] = false // otherwise the server makes every optional input required
		req.Tools = append(req.Tools, tool)
	}
	input := []any{openai.ResponseInputMessage{Role: openai.ChatMessageRoleUser, Content: c.prompt}}
	for _, e := range c.exchanges {
		for _, item := range e.items {
			input = append(input, item)
		}
		for i, r := range e.results {
			input = append(input, openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: e.calls[i].id, Output: cmp.Or(r.text, emptyText)})
		}
		if e.feedback != "" {
			input = append(input, openai.ResponseInputMessage{Role: openai.ChatMessageRoleUser, Content: e.feedback})
		}
	}
	req.Input = input
	return req
}
