package builtin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// chat speaks OpenAI's Chat Completions, also to servers that follow it only roughly.
type chat struct{ endpoint }

// A chatRequest is the library's request, with messages that can hold fields unknown to the library.
type chatRequest struct {
	openai.ChatCompletionRequest
	Messages []map[string]any `json:"messages"`
}

// bodyReplacer sends the library's request with another body.
type bodyReplacer struct {
	client *transport
	body   []byte
}

// Do implements [openai.HTTPDoer].
func (b bodyReplacer) Do(req *http.Request) (*http.Response, error) {
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(b.body)), nil }
	req.Body, _ = req.GetBody()
	req.ContentLength = int64(len(b.body))
	return b.client.Do(req)
}

func (m chat) send(ctx context.Context, client *transport, c conversation) (reply, error) {
	req := m.request(c)
	body, err := json.Marshal(req)
	if err != nil {
		return reply{}, fmt.Errorf("encode the request: %w", err)
	}
	stream, err := m.openAIClient(bodyReplacer{client, body}).CreateChatCompletionStream(ctx, req.ChatCompletionRequest)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = stream.Close() }()

	var gathered chatReply
	for err == nil {
		var chunk []byte
		chunk, err = stream.RecvRaw()
		if err == nil {
			err = gathered.add(chunk)
		}
	}
	if !errors.Is(err, io.EOF) {
		return reply{usage: gathered.usage}, streamError(err)
	}
	r, err := gathered.reply()
	neverCalled := err == nil && len(c.exchanges) == 0 && len(r.calls) == 0
	if neverCalled && c.needsTools && gathered.fromLlamaCpp && m.templateLacksTools(ctx, client) {
		return r, &serverError{
			status: http.StatusBadRequest,
			body:   "the model's chat template does not support tools; choose another model, or give llama-server a --chat-template-file that does",
		}
	}
	return r, err
}

// templateLacksTools asks a llama.cpp server whether its chat template has no place for tools. The server
// then drops them without an error, and the model claims work that it could not do.
func (m chat) templateLacksTools(ctx context.Context, client *transport) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(m.url, "/v1")+"/props", nil)
	if err != nil {
		return false
	}
	if m.key != "" {
		req.Header.Set("Authorization", "Bearer "+m.key)
	}
	resp, err := client.Do(req)
	if err != nil {
		return false
	}
	defer func() { _ = resp.Body.Close() }()
	var props struct {
		Template struct {
			Tools     *bool `json:"supports_tools"`
			ToolCalls bool  `json:"supports_tool_calls"`
		} `json:"chat_template_caps"`
	}
	_ = json.NewDecoder(resp.Body).Decode(&props) // an older server does not say
	return props.Template.Tools != nil && !*props.Template.Tools && !props.Template.ToolCalls
}

func (m chat) request(c conversation) chatRequest {
	var req chatRequest
	req.Model = m.model
	req.MaxTokens = m.outputTokens //nolint:staticcheck // some servers know no other name
	req.Stream = true
	req.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	// OpenAI's reasoning models refuse that name.
	if errors.Is(openai.NewReasoningValidator().Validate(req.ChatCompletionRequest), openai.ErrReasoningModelMaxTokensDeprecated) {
		req.MaxTokens = 0 //nolint:staticcheck // as above
		req.MaxCompletionTokens = m.outputTokens
	}
	for _, t := range c.tools {
		req.Tools = append(req.Tools, openai.Tool{
			Type:     openai.ToolTypeFunction,
			Function: &openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Schema},
		})
	}
	req.Messages = []map[string]any{
		{"role": openai.ChatMessageRoleSystem, "content": instructions},
		{"role": openai.ChatMessageRoleUser, "content": c.prompt},
	}
	for _, e := range c.exchanges {
		req.Messages = append(req.Messages, assistantMessage(e.reply))
		for i, r := range e.results {
			req.Messages = append(req.Messages, map[string]any{
				"role": openai.ChatMessageRoleTool, "tool_call_id": e.calls[i].id, "content": cmp.Or(r.text, emptyText),
			})
		}
		if e.feedback != "" {
			req.Messages = append(req.Messages, map[string]any{"role": openai.ChatMessageRoleUser, "content": e.feedback})
		}
	}
	return req
}

// assistantMessage returns a reply as it is sent back, with the vendor's own fields where they were.
func assistantMessage(r reply) map[string]any {
	message := map[string]any{"role": openai.ChatMessageRoleAssistant}
	maps.Copy(message, r.extra)
	if r.text != "" || len(r.calls) == 0 {
		message["content"] = cmp.Or(r.text, emptyText)
	}
	if r.reasoning != "" {
		message["reasoning_content"] = r.reasoning
	}
	var calls []map[string]any
	for _, c := range r.calls {
		call := map[string]any{
			"id":       c.id,
			"type":     openai.ToolTypeFunction,
			"function": openai.FunctionCall{Name: c.name, Arguments: string(objectOrEmpty(c.input))},
		}
		maps.Copy(call, c.extra)
		calls = append(calls, call)
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return message
}
