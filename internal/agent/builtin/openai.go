package builtin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/sashabaranov/go-openai"
)

// openAI speaks the Responses API to OpenAI's own server, and Chat Completions to
// any other, until that server says that the model can call tools only through Responses.
type openAI struct {
	endpoint
	useResponses atomic.Bool
	// noReasoning is set once the server has refused to return the model's encrypted reasoning.
	noReasoning atomic.Bool
}

func newOpenAI(to endpoint) model {
	m := &openAI{endpoint: to}
	m.useResponses.Store(to.official)
	return m
}

func (m *openAI) send(ctx context.Context, client *transport, c conversation) (reply, error) {
	if !m.useResponses.Load() {
		r, err := chat{m.endpoint}.send(ctx, client, c)
		// A conversation cannot change its format, so only its first request may switch.
		if !needsResponses(err) || len(c.exchanges) > 0 {
			return r, err
		}
		m.useResponses.Store(true)
	}
	if !m.noReasoning.Load() {
		r, err := responses{endpoint: m.endpoint, reasoning: true}.send(ctx, client, c)
		if !isBadRequest(err, "Encrypted content is not supported") {
			return r, err
		}
		m.noReasoning.Store(true)
	}
	return responses{endpoint: m.endpoint}.send(ctx, client, c)
}

// needsResponses reports whether the client library or the server refused Chat Completions for this model.
func needsResponses(err error) bool {
	return errors.Is(err, openai.ErrReasoningToolsRequireResponses) || isBadRequest(err, "use /v1/responses")
}

func isBadRequest(err error, phrase string) bool {
	response, ok := errors.AsType[*serverError](err)
	return ok && response.status == http.StatusBadRequest && strings.Contains(response.body, phrase)
}

// openAIClient returns the library's client for the endpoint.
func (to endpoint) openAIClient(client openai.HTTPDoer) *openai.Client {
	cfg := openai.DefaultConfig(to.key)
	cfg.BaseURL = to.url
	cfg.HTTPClient = client
	cfg.EmptyMessagesLimit = math.MaxInt32 // gateways send comments while a model thinks
	return openai.NewClientWithConfig(cfg)
}

// streamError turns an error event that the library found in a stream into a [serverError].
func streamError(err error) error {
	if event, ok := errors.AsType[*openai.APIError](err); ok {
		return &serverError{status: http.StatusOK, body: fmt.Sprintf("%s (%s, %v)", event.Message, event.Type, event.Code)}
	}
	return err
}
