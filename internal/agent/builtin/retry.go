package builtin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"aes/internal/agent"
	"aes/internal/agent/cli/launch"
)

const (
	firstPause = 500 * time.Millisecond
	// longestWait is the most that is waited in place. The caller decides about longer waits.
	longestWait = time.Minute
	// The first request has no conversation to lose, so it gives up sooner.
	firstRetries = 2
	laterRetries = 7
)

var (
	errIdle = errors.New("the server fell silent")
	errCut  = errors.New("the stream ended before the reply did")
)

// sendWithRetry sends c, and sends it again after a temporary failure.
func (s *callState) sendWithRetry(ctx context.Context, c conversation) (reply, error) {
	retries := laterRetries
	if s.steps == 1 {
		retries = firstRetries
	}
	for pause := firstPause; ; pause *= 2 {
		cost := s.used.Priced(s.cfg.Prices).CostUSD
		if cost != nil && s.req.BudgetUSD > 0 && *cost >= s.req.BudgetUSD {
			return reply{}, s.errs.Error(agent.Budget, fmt.Sprintf("$%.2f of $%.2f", *cost, s.req.BudgetUSD))
		}
		client := &transport{}
		r, err := s.send(ctx, client, c)
		if err == nil || ctx.Err() != nil {
			return r, err
		}
		failure, temporary := s.classify(err, client)
		wait := pause
		stated := time.Until(failure.RetryAt)
		if stated > 0 {
			wait = stated
		}
		deadline, limited := ctx.Deadline()
		if !temporary || retries == 0 || wait > longestWait || limited && wait > time.Until(deadline) {
			return r, failure
		}
		s.logf("%s; trying again in %v", failure.Message, wait.Round(time.Millisecond))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return r, ctx.Err()
		}
		retries--
	}
}

// send makes one request within the idle limit, and counts its tokens.
func (s *callState) send(ctx context.Context, client *transport, c conversation) (reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	client.onData = func() {}
	idle := s.req.Idle
	if idle > 0 {
		timer := time.AfterFunc(idle, func() { cancel(errIdle) })
		defer timer.Stop()
		client.onData = func() { timer.Reset(idle) }
	}
	r, err := s.model.send(ctx, client, c)
	if err == nil && r.usage == (agent.Usage{}) {
		s.logf("the server reported no usage, so it is estimated")
		r.usage = agent.Usage{InputTokens: int64(c.tokens()), OutputTokens: int64(r.tokens())}
	}
	s.used = s.used.Add(r.usage)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return r, err
}

// classify turns a failed request into an agent error, and reports whether the failure is temporary.
func (s *callState) classify(err error, client *transport) (failure *agent.Error, temporary bool) {
	kind := agent.Failed
	temporary = true
	response, answered := errors.AsType[*serverError](err)
	switch {
	case errors.Is(err, errIdle):
		return &agent.Error{
			Kind:    agent.Timeout,
			Message: fmt.Sprintf("%s timed out: the server sent nothing for %v", s.errs.Name, s.req.Idle),
			Remedy:  "raise limits.idle_timeout if the model thinks in silence",
		}, false
	case answered:
		kind, temporary = response.kind()
	case !client.reached:
		kind = agent.Unavailable
		temporary = client.tried
	}
	failure = s.errs.Error(kind, err.Error())
	if answered && !response.retryAt.IsZero() {
		failure.RetryAt = response.retryAt
	}
	if kind == agent.Unavailable {
		failure.Remedy = "check the agent's model and base_url in .aes/config.yaml, and that the server is up"
	}
	return failure, temporary
}

const statusOverloaded = 529

func (r *serverError) kind() (kind agent.Kind, temporary bool) {
	body := strings.ToLower(r.body)
	status := r.status
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(body, p) })
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden,
		says("insufficient_quota", "credit balance is too low"):
		return agent.Login, false
	case launch.ExceedsRateLimit(r.body):
		return agent.Overflow, false
	case says("spend_limit_reached", "api usage limits"):
		return agent.RateLimit, false
	case status == http.StatusTooManyRequests, status == statusOverloaded, says("overloaded_error", "rate_limit_"):
		return agent.RateLimit, true
	case status == http.StatusRequestEntityTooLarge,
		says("context_length_exceeded", "prompt is too long", "context length", "context size", "context window", "context limit", "maximum model length"):
		return agent.Overflow, false
	case status == http.StatusOK, status == http.StatusRequestTimeout, status == http.StatusConflict, status >= http.StatusInternalServerError:
		return agent.Failed, true
	case status < http.StatusBadRequest, status == http.StatusNotFound, status == http.StatusMethodNotAllowed,
		says("does not support tools", "tool-call-parser", "--jinja", "max_tokens", "max_completion_tokens"):
		return agent.Unavailable, false
	}
	return agent.Failed, false
}
