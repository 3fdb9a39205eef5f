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

// unstatedRest is how long an agent is passed over after a limit with no stated end.
const unstatedRest = time.Minute

const handOver = "\n## Another agent was cut off\n\nIt reached a usage limit during this same job. " +
	"Its edits may be in the working tree, half done: look at `git status` and `git diff` first, and build on what is sound.\n"

// Fallback hands a request to the first agent of its chain that is not at a usage
// limit, so that a fallback takes over and hands back after the reset. It is
// safe for concurrent use.
type Fallback struct {
	Router Router
	// OnSwitch, if set, is told of each change of agent.
	OnSwitch func(req agent.Request, news string)

	mu      sync.Mutex
	resting map[string]*agent.Error // by agent, with RetryAt set
	serving map[string]int          // by the first agent of a chain
}

// Label names an agent for people: its provider and, if one is chosen, its model.
func Label(cfg config.Agent) string {
	if p, err := choose(cfg); err == nil {
		cfg.Provider = p.name
	}
	return strings.TrimSuffix(cfg.Provider+"/"+cfg.Model, "/")
}

func identity(cfg config.Agent) string {
	return fmt.Sprintf("%q", []string{cfg.Provider, cfg.Model, cfg.BaseURL, cfg.KeyEnv, strings.Join(cfg.Command, "\x00"), strings.Join(cfg.Args, "\x00")})
}

// Wrap returns an agent that calls a for each agent that it tries. When all are
// at a limit, it returns the limit that ends first.
func (r *Fallback) Wrap(a agent.Agent) agent.Agent {
	return agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) {
		chain := r.Router.chain(req)
		if len(chain) == 1 {
			return a.Run(ctx, req)
		}
		var used agent.Usage
		var soonest *agent.Error
		for i, cfg := range chain {
			limit := r.rest(cfg)
			if limit == nil {
				req.Fallback = i
				r.announce(req, chain, soonest)
				result, err := a.Run(ctx, req)
				used = used.Add(result.Usage)
				if kind := agent.KindOf(err); i > 0 && (kind == agent.Login || kind == agent.Unavailable) {
					r.say(req, fmt.Sprintf("the fallback %s cannot take over: %v", Label(cfg), err))
					continue
				}
				if limit = r.retire(cfg, err); limit == nil {
					result.Usage = used
					return result, err
				}
				if req.Write && !strings.HasSuffix(req.Prompt, handOver) {
					req.Prompt += handOver
				}
			}
			if soonest == nil || limit.RetryAt.Before(soonest.RetryAt) {
				soonest = limit
			}
		}
		return agent.Result{Usage: used}, soonest
	})
}

// rest returns the limit that an agent is still at, if any.
func (r *Fallback) rest(cfg config.Agent) *agent.Error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if limit := r.resting[identity(cfg)]; limit != nil && time.Now().Before(limit.RetryAt) {
		return limit
	}
	return nil
}

// retire notes and returns the usage limit that err reports, if it is one.
func (r *Fallback) retire(cfg config.Agent, err error) *agent.Error {
	failure, ok := errors.AsType[*agent.Error](err)
	if !ok || failure.Kind != agent.RateLimit {
		return nil
	}
	limit := *failure
	if !limit.RetryAt.After(time.Now()) {
		limit.RetryAt = time.Now().Add(unstatedRest)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.resting == nil {
		r.resting = map[string]*agent.Error{}
	}
	r.resting[identity(cfg)] = &limit
	return &limit
}

// announce says when a chain's requests go to another agent than the last one did.
func (r *Fallback) announce(req agent.Request, chain []config.Agent, limit *agent.Error) {
	r.mu.Lock()
	if r.serving == nil {
		r.serving = map[string]int{}
	}
	before := r.serving[identity(chain[0])]
	r.serving[identity(chain[0])] = req.Fallback
	r.mu.Unlock()
	switch next := chain[req.Fallback]; {
	case before == req.Fallback:
	case req.Fallback < before:
		r.say(req, "handing back to "+Label(next))
	default:
		news := fmt.Sprintf("%s is at a usage limit, so %s takes over until %s", Label(chain[0]), Label(next), limit.RetryAt.Local().Format(time.DateTime))
		other := "implementer"
		if req.Write {
			other = "reviewer"
		}
		if identity(next) == identity(r.Router.Config.Agent(other)) {
			news += "; it is the " + other + " too, and reviews stay blind, but are no longer by another agent"
		}
		r.say(req, news)
	}
}

func (r *Fallback) say(req agent.Request, news string) {
	if r.OnSwitch != nil {
		r.OnSwitch(req, news)
	}
}
