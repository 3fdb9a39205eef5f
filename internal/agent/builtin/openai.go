package builtin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"aes/internal/agent"
)

// chat speaks OpenAI's Chat Completions, and bears with servers that only come close.
type chat struct{ endpoint }

func newChat(to endpoint) model { return chat{to} }

func (m chat) send(ctx context.Context, client *transport, c conversation) (reply, error) {
	cfg := openai.DefaultConfig(m.key)
	cfg.BaseURL = m.url
	cfg.HTTPClient = client
	cfg.EmptyMessagesLimit = math.MaxInt32 // gateways send comments while a model thinks
	stream, err := openai.NewClientWithConfig(cfg).CreateChatCompletionStream(ctx, m.request(c))
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = stream.Close() }()

	var so chunks
	for {
		chunk, err := stream.Recv()
		if event, ok := errors.AsType[*openai.APIError](err); ok {
			err = &serverError{status: http.StatusOK, body: fmt.Sprintf("%s (%s, %v)", event.Message, event.Type, event.Code)}
		}
		switch {
		case errors.Is(err, io.EOF):
			return so.reply()
		case err != nil:
			return reply{usage: so.usage}, err
		}
		so.add(chunk)
	}
}

func (m chat) request(c conversation) openai.ChatCompletionRequest {
	req := openai.ChatCompletionRequest{
		Model:         m.model,
		MaxTokens:     m.outputTokens,
		StreamOptions: &openai.StreamOptions{IncludeUsage: true},
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: instructions},
			{Role: openai.ChatMessageRoleUser, Content: c.prompt},
		},
	}
	// OpenAI's reasoning models refuse the older name, and some other servers know no other.
	if m.official || errors.Is(openai.NewReasoningValidator().Validate(req), openai.ErrReasoningModelMaxTokensDeprecated) {
		req.MaxTokens, req.MaxCompletionTokens = 0, m.outputTokens //nolint:staticcheck // the older name is still needed
	}
	for _, t := range c.tools {
		req.Tools = append(req.Tools, openai.Tool{
			Type:     openai.ToolTypeFunction,
			Function: &openai.FunctionDefinition{Name: t.Name, Description: t.Description, Parameters: t.Schema},
		})
	}
	for _, e := range c.exchanges {
		said := openai.ChatCompletionMessage{Role: openai.ChatMessageRoleAssistant, Content: e.text, ReasoningContent: e.reasoning}
		if len(e.calls) == 0 {
			said.Content = cmp.Or(e.text, emptyText)
		}
		for _, call := range e.calls {
			said.ToolCalls = append(said.ToolCalls, openai.ToolCall{
				ID: call.id, Type: openai.ToolTypeFunction,
				Function: openai.FunctionCall{Name: call.name, Arguments: string(objectOrEmpty(call.input))},
			})
		}
		req.Messages = append(req.Messages, said)
		for i, r := range e.results {
			req.Messages = append(req.Messages, openai.ChatCompletionMessage{
				Role: openai.ChatMessageRoleTool, ToolCallID: e.calls[i].id, Content: cmp.Or(r.text, emptyText),
			})
		}
		if e.feedback != "" {
			req.Messages = append(req.Messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: e.feedback})
		}
	}
	return req
}

// chunks gathers a stream into a reply.
type chunks struct {
	text      strings.Builder
	reasoning strings.Builder
	calls     []toolCall
	open      map[int]int // the place in calls, by the server's index
	finish    openai.FinishReason
	refused   bool
	usage     agent.Usage
}

func (so *chunks) add(chunk openai.ChatCompletionStreamResponse) {
	u := chunk.Usage
	if u != nil {
		so.usage = agent.Usage{InputTokens: int64(u.PromptTokens), OutputTokens: int64(u.CompletionTokens)}
		if u.PromptTokensDetails != nil {
			so.usage.CacheReadTokens = int64(u.PromptTokensDetails.CachedTokens)
		}
	}
	for _, choice := range chunk.Choices {
		so.text.WriteString(choice.Delta.Content + choice.Delta.Refusal)
		so.reasoning.WriteString(choice.Delta.ReasoningContent)
		so.refused = so.refused || choice.Delta.Refusal != ""
		so.finish = cmp.Or(choice.FinishReason, so.finish)
		for _, piece := range choice.Delta.ToolCalls {
			so.addCall(piece)
		}
	}
}

// addCall adds a piece to its call. Some servers give every call the same index,
// or none, so a name after a whole call, or under a new id, starts another.
func (so *chunks) addCall(piece openai.ToolCall) {
	index := 0
	if piece.Index != nil {
		index = *piece.Index
	}
	at, known := so.open[index]
	if known && piece.Function.Name != "" {
		before := so.calls[at]
		known = piece.ID == before.id || piece.ID == ""
		known = known && (!json.Valid(before.input) || piece.ID != "" && piece.Function.Arguments == "")
	}
	if !known {
		if so.open == nil {
			so.open = map[int]int{}
		}
		at = len(so.calls)
		so.calls = append(so.calls, toolCall{id: piece.ID})
		so.open[index] = at
	}
	c := &so.calls[at]
	c.name = cmp.Or(c.name, piece.Function.Name)
	c.input = append(c.input, piece.Function.Arguments...)
}

func (so *chunks) reply() (reply, error) {
	r := reply{text: so.text.String(), reasoning: so.reasoning.String(), calls: so.calls, stop: finished, usage: so.usage}
	// Calls count whatever the reason given: some servers say "stop" with them.
	switch {
	case so.finish == "", so.finish == "error":
		return r, errCut
	case so.refused, so.finish == openai.FinishReasonContentFilter:
		r.stop = refused
	case so.finish == openai.FinishReasonLength:
		r.stop = cutOff
	}
	for i := range r.calls {
		c := &r.calls[i]
		if c.id == "" || slices.ContainsFunc(r.calls[:i], func(earlier toolCall) bool { return earlier.id == c.id }) {
			c.id = rand.Text()[:9] // Mistral's templates take nine letters and digits, and no more
		}
		if len(c.input) == 0 {
			c.input = json.RawMessage("{}")
		}
	}
	return r, nil
}
