package opencode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"aes/internal/agent"
	"aes/internal/agent/cli/launch"
	"aes/internal/retry"
)

// maxUnfinished is how many replies in a row may end without a reason. OpenCode
// would ask again for ever.
const maxUnfinished = 3

// An event holds the fields that matter of every type of event.
type event struct {
	Type string
	Part struct {
		Text   string
		Reason string
		Cost   float64
		Tokens struct {
			Input     int64
			Output    int64
			Reasoning int64
			Cache     struct{ Read, Write int64 }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message         string
			StatusCode      int
			ResponseHeaders map[string]string
		}
	}
}

// A stream reads the events of one call.
type stream struct {
	call       launch.Call
	budget     float64
	unfinished int
	stopped    bool // the last step ended the turn
	failed     bool
}

func (s *stream) read(p *launch.Progress, line []byte) {
	var e event
	// A field of an unexpected type is skipped, and the others are still read.
	// A line that is not JSON leaves the type empty.
	_ = json.Unmarshal(line, &e)
	if e.Type == "" || p.Done || s.failed {
		return
	}
	p.Started = true
	switch e.Type {
	case "step_start":
		p.Text = ""
		p.Err = nil
		s.stopped = false
	case "text":
		p.Text += e.Part.Text
	case "step_finish":
		s.finishStep(p, e)
	case "error":
		p.Err = s.failure(e)
		s.failed = true
		if p.Err.Kind == agent.Overflow { // it would summarise and ask again, without a limit
			p.GiveUp(p.Err)
		}
	}
}

func (s *stream) finishStep(p *launch.Progress, e event) {
	t := e.Part.Tokens
	used := agent.Usage{
		InputTokens: t.Input + t.Cache.Read + t.Cache.Write, OutputTokens: t.Output + t.Reasoning,
		CacheReadTokens: t.Cache.Read, CacheWriteTokens: t.Cache.Write,
	}
	if e.Part.Cost > 0 { // it says 0 for a model whose prices it does not know
		used.CostUSD = &e.Part.Cost
	}
	p.Usage = p.Usage.Add(used)
	p.Err = nil
	s.stopped = e.Part.Reason == "stop"
	s.unfinished++
	if s.stopped || e.Part.Reason == "tool-calls" {
		s.unfinished = 0
	}
	cost := p.Usage.CostUSD
	switch {
	case s.unfinished >= maxUnfinished:
		p.GiveUp(s.call.Error(agent.Failed, fmt.Sprintf("%d replies in a row broke off (%s)", s.unfinished, e.Part.Reason)))
	case !s.stopped && s.budget > 0 && cost != nil && *cost >= s.budget:
		p.GiveUp(s.call.Error(agent.Budget, fmt.Sprintf("$%.2f", *cost)))
	}
}

// exit decides at the program's exit whether the call is done, since OpenCode has no final event.
// A "stop" alone is not enough: the summary of a long context ends with one too.
func (s *stream) exit(p *launch.Progress, code int, _ string) {
	p.Done = p.Done || s.failed || s.stopped && code == 0
}

func (s *stream) failure(e event) *agent.Error {
	d := e.Error.Data
	kind := launch.StatusKind(d.StatusCode)
	switch e.Error.Name {
	case "ProviderAuthError":
		kind = agent.Login
	case "ContextOverflowError":
		kind = agent.Overflow
	}
	failure := s.call.Error(kind, cmp.Or(d.Message, e.Error.Name))
	header := http.Header{}
	for name, value := range d.ResponseHeaders {
		header.Set(name, value)
	}
	if delay, ok := retry.After(header, time.Now()); ok && kind == agent.RateLimit {
		failure.RetryAt = time.Now().Add(delay)
	}
	return failure
}

var limitWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(rate|usage)[ _]limit|too many requests|overloaded|resource[ _]exhausted`)
})

// readLog reads the failures that no event names. The log has only their prose.
func (s *stream) readLog(p *launch.Progress, line string) {
	head, rest, _ := strings.Cut(line, `error="`)
	if !strings.HasPrefix(head, "timestamp=") {
		return
	}
	quoted, _ := strconv.QuotedPrefix(`"` + rest)
	detail, _ := strconv.Unquote(quoted)
	switch {
	case strings.HasPrefix(detail, "ProviderModelNotFoundError"):
		p.GiveUp(s.call.Error(agent.Unavailable, detail))
	case launch.ExceedsRateLimit(detail):
		p.GiveUp(s.call.Error(agent.Overflow, detail))
	case strings.Contains(head, `message="stream error"`) && !s.failed && limitWords().MatchString(detail):
		p.Err = s.call.Error(agent.RateLimit, detail) // it waits in silence, however long
	}
}
