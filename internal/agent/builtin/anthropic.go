package builtin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"aes/internal/agent"
)

// defaultOutputTokens is needed because Messages has no default of its own.
const defaultOutputTokens = 16_000

// messages speaks Anthropic's Messages API.
type messages struct{ endpoint }

func newMessages(to endpoint) model { return messages{to} }

func (m messages) send(ctx context.Context, client *transport, c conversation) (reply, error) {
	// A service, unlike a client, takes no credentials or settings from the environment.
	options := []option.RequestOption{
		option.WithBaseURL(strings.TrimSuffix(m.url, "/v1")), option.WithHTTPClient(client),
		option.WithMaxRetries(0), option.WithoutOpenTelemetry(),
	}
	if m.key != "" {
		options = append(options, option.WithAPIKey(m.key))
	}
	service := anthropic.NewMessageService(options...)
	stream := service.NewStreaming(ctx, m.request(c))
	defer func() { _ = stream.Close() }()

	var (
		message anthropic.Message
		err     error
	)
	for err == nil && stream.Next() {
		err = message.Accumulate(stream.Current())
	}
	u := message.Usage
	r := reply{stop: finished, usage: agent.Usage{
		InputTokens:  u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens,
		OutputTokens: u.OutputTokens, CacheReadTokens: u.CacheReadInputTokens, CacheWriteTokens: u.CacheCreationInputTokens,
	}}
	if err = cmp.Or(err, stream.Err()); err != nil {
		if event, ok := errors.AsType[*anthropic.Error](err); ok {
			err = &serverError{status: http.StatusOK, body: event.RawJSON()}
		}
		return r, err
	}
	switch message.StopReason {
	case "":
		return r, errCut
	case anthropic.StopReasonModelContextWindowExceeded:
		return r, &serverError{status: http.StatusOK, body: "the reply filled the context window"}
	case anthropic.StopReasonMaxTokens:
		r.stop = cutOff
	case anthropic.StopReasonPauseTurn:
		r.stop = paused
	case anthropic.StopReasonRefusal:
		r.stop = refused
	default:
	}
	r.readBlocks(message.Content)
	return r, nil
}

// readBlocks takes the text and the calls, and keeps in order the blocks that can be sent back.
func (r *reply) readBlocks(content []anthropic.ContentBlockUnion) {
	for _, block := range content {
		switch block.Type {
		case "text":
			r.text += block.Text
			if strings.TrimSpace(block.Text) != "" {
				r.blocks = append(r.blocks, anthropic.NewTextBlock(block.Text))
			}
		case "tool_use":
			r.calls = append(r.calls, toolCall{id: block.ID, name: block.Name, input: block.Input})
			r.blocks = append(r.blocks, anthropic.NewToolUseBlock(block.ID, objectOrEmpty(block.Input), block.Name))
		case "thinking":
			if block.Signature != "" { // one that was cut off has none, and would be refused
				r.blocks = append(r.blocks, block.ToParam())
			}
		case "redacted_thinking":
			r.blocks = append(r.blocks, block.ToParam())
		}
	}
	if len(r.calls) == 0 && strings.TrimSpace(r.text) == "" {
		r.blocks = append(r.blocks, anthropic.NewTextBlock(emptyText))
	}
}

func (m messages) request(c conversation) anthropic.MessageNewParams {
	cache := anthropic.NewCacheControlEphemeralParam()
	req := anthropic.MessageNewParams{
		Model:     m.model,
		MaxTokens: int64(cmp.Or(m.outputTokens, defaultOutputTokens)),
		System:    []anthropic.TextBlockParam{{Text: instructions, CacheControl: cache}}, // covers the tools too
	}
	for _, t := range c.tools {
		req.Tools = append(req.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: t.Name, Description: anthropic.String(t.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](t.Schema),
		}})
	}
	// The last two user messages are marked for caching. The last mark writes the cache, and
	// the one before finds the previous request's entry, however many blocks have come since.
	addUserMessage := func(turn int, blocks ...anthropic.ContentBlockParamUnion) {
		if turn >= len(c.exchanges)-1 {
			*blocks[len(blocks)-1].GetCacheControl() = cache
		}
		req.Messages = append(req.Messages, anthropic.NewUserMessage(blocks...))
	}
	addUserMessage(0, anthropic.NewTextBlock(c.prompt))
	for turn, e := range c.exchanges {
		// All results go in one message, ahead of any text.
		var answer []anthropic.ContentBlockParamUnion
		for i, r := range e.results {
			answer = append(answer, anthropic.NewToolResultBlock(e.calls[i].id, cmp.Or(r.text, emptyText), r.failed))
		}
		if e.feedback != "" {
			answer = append(answer, anthropic.NewTextBlock(e.feedback))
		}
		req.Messages = append(req.Messages, anthropic.NewAssistantMessage(e.blocks...))
		addUserMessage(turn+1, answer...)
	}
	return req
}
