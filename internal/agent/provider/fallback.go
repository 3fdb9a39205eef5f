package provider

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"aes/internal/agent"
	"aes/internal/config"
)

// defaultLimitDuration is how long an agent is skipped after a usage limit whose end is not stated.
const defaultLimitDuration = time.Minute

// takeoverNote tells a fallback that it may find another agent's unfinished edits.
const takeoverNote = "\n## Another agent was cut off\n\nIt reached a usage limit during this same job. " +
	"Its edits may be in the working tree, half done: look at `git status` and `git diff` first, and build on what is sound.\n"

// Fallback hands a request to the first agent of its chain that is not at a usage
// limit, so that a fallback takes over and hands back after the reset. It is
// safe for concurrent use.
type Fallback struct {
	Router Router
	// OnSwitch, if set, is told of each change of agent.
	OnSwitch func(req agent.Request, message string)

	mu       sync.Mutex
	limits   map[string]*agent.Error // by agent, with RetryAt set
	lastUsed map[string]int          // the place in a chain of the agent last used, by the chain's first agent
}

// Label names an agent for people: its provider and, if one is chosen, its model.
func Label(cfg config.Agent) string {
	p, err := findProvider(cfg)
	if err == nil {
		cfg.Provider = p.name
	}
	return strings.TrimSuffix(cfg.Provider+"/"+cfg.Model, "/")
}

func agentKey(cfg config.Agent) string {
	return fmt.Sprintf("%q", []string{cfg.Provider, cfg.Model, cfg.BaseURL, cfg.KeyEnv, strings.Join(cfg.Command, "\x00"), strings.Join(cfg.Args, "\x00")})
}

// Wrap returns an agent that calls a for each agent that it tries. When all are
// at a limit, it returns the limit that ends first.
func (f *Fallback) Wrap(a agent.Agent) agent.Agent {
	return agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) {
		chain := f.Router.chain(req)
		if len(chain) == 1 {
			return a.Run(ctx, req)
		}
		var used agent.Usage
		var soonest *agent.Error
		for i, cfg := range chain {
			limit := f.activeLimit(cfg)
			if limit == nil {
				req.Fallback = i
				f.reportSwitch(req, chain, soonest)
				result, err := a.Run(ctx, req)
				used = used.Add(result.Usage)
				kind := agent.KindOf(err)
				if i > 0 && (kind == agent.Login || kind == agent.Unavailable) {
					f.notify(req, fmt.Sprintf("the fallback %s cannot take over: %v", Label(cfg), err))
					continue
				}
				limit = f.recordLimit(cfg, err)
				if limit == nil {
					result.Usage = used
					return result, err
				}
				if req.Write && !strings.HasSuffix(req.Prompt, takeoverNote) {
					req.Prompt += takeoverNote
				}
			}
			if soonest == nil || limit.RetryAt.Before(soonest.RetryAt) {
				soonest = limit
			}
		}
		return agent.Result{Usage: used}, soonest
	})
}

// activeLimit returns the usage limit that an agent has reached, or nil if it has none or that has ended.
func (f *Fallback) activeLimit(cfg config.Agent) *agent.Error {
	f.mu.Lock()
	defer f.mu.Unlock()
	limit := f.limits[agentKey(cfg)]
	if limit != nil && time.Now().Before(limit.RetryAt) {
		return limit
	}
	return nil
}

// recordLimit records and returns the usage limit that err reports. It returns nil for any other error.
func (f *Fallback) recordLimit(cfg config.Agent, err error) *agent.Error {
	failure, ok := errors.AsType[*agent.Error](err)
	if !ok || failure.Kind != agent.RateLimit {
		return nil
	}
	limit := *failure
	if !limit.RetryAt.After(time.Now()) {
		limit.RetryAt = time.Now().Add(defaultLimitDuration)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.limits == nil {
		f.limits = map[string]*agent.Error{}
	}
	f.limits[agentKey(cfg)] = &limit
	return &limit
}

// reportSwitch calls OnSwitch if this request goes to another agent of the chain than the last one did.
func (f *Fallback) reportSwitch(req agent.Request, chain []config.Agent, limit *agent.Error) {
	f.mu.Lock()
	if f.lastUsed == nil {
		f.lastUsed = map[string]int{}
	}
	before := f.lastUsed[agentKey(chain[0])]
	f.lastUsed[agentKey(chain[0])] = req.Fallback
	f.mu.Unlock()
	next := chain[req.Fallback]
	switch {
	case before == req.Fallback:
	case req.Fallback < before:
		f.notify(req, "handing back to "+Label(next))
	default:
		message := fmt.Sprintf("%s is at a usage limit, so %s takes over until %s", Label(chain[0]), Label(next), limit.RetryAt.Local().Format(time.DateTime))
		other := "implementer"
		if req.Write && !req.IsReview() {
			other = "reviewer"
		}
		if agentKey(next) == agentKey(f.Router.Config.Agent(other)) {
			message += "; it is the " + other + " too, and reviews stay blind, but are no longer by another agent"
		}
		f.notify(req, message)
	}
}

func (f *Fallback) notify(req agent.Request, message string) {
	if f.OnSwitch != nil {
		f.OnSwitch(req, message)
	}
}
