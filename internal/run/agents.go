package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/memory"
	"aes/internal/project"
	"aes/internal/run/event"
	"aes/internal/run/journal"
	"aes/internal/run/settings"
	"aes/internal/secret"
)

// agents makes a run's calls: each with its role's provider, within the limits, and recorded before and after.
type agents struct {
	settings *settings.Settings
	log      *recorder
	opts     Options
	fallback *provider.Fallback
	// cap holds the calls of the current step to what the history leaves of the limits.
	cap *agent.Cap
	// rateLimit is the one that the current step has met, in a session that yields to them.
	rateLimit atomic.Pointer[agent.Error]
}

func newAgents(s *settings.Settings, log *recorder, opts Options) *agents {
	onSwitch := func(req agent.Request, news string) {
		_ = log.record(event.Noted{Phase: req.Phase, Text: news}) // a journal that cannot be written fails the call that follows
	}
	return &agents{settings: s, log: log, opts: opts, fallback: &provider.Fallback{Router: s.Router(), OnSwitch: onSwitch}}
}

// forUnit returns the agent whose calls are booked to a unit.
func (a *agents) forUnit(key string) agent.Agent {
	limits := a.settings.Config.Limits
	recorded := agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) { return a.call(ctx, key, req) })
	routed := a.fallback.Wrap(a.cap.Wrap(recorded))
	if !a.opts.Yield {
		return agent.WithRetry(routed, limits.Wait, func(req agent.Request, wait time.Duration) {
			_ = a.log.record(event.RateLimited{Phase: req.Phase, Unit: key, Seconds: wait.Seconds()}) // as in newAgents
		})
	}
	return agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) {
		result, err := routed.Run(ctx, req)
		if limit, ok := errors.AsType[*agent.Error](err); ok && limit.Kind == agent.RateLimit {
			a.rateLimit.Store(limit)
		}
		return result, err
	})
}

// beginStep starts the cap from what the run has spent, and forgets the last step's rate limit.
func (a *agents) beginStep() {
	h := a.log.history
	limits := a.settings.Config.Limits
	a.cap = agent.NewCap(limits, agent.Spending{CostUSD: h.Spending.Counted(limits), Calls: h.Spending.Calls, Time: h.AgentTime})
	a.rateLimit.Store(nil)
}

// call makes one call, with its prompt, transcript and reply kept beside the journal.
func (a *agents) call(ctx context.Context, key string, req agent.Request) (agent.Result, error) {
	s := a.settings
	chosen := s.Router().Choose(req)
	_, name, err := provider.New(chosen)
	if err != nil {
		return agent.Result{}, err
	}
	if a.opts.Admit != nil {
		release, err := a.opts.Admit(ctx, name)
		if err != nil {
			return agent.Result{}, err
		}
		defer release()
	}
	call := journal.Call{Role: req.Role, Reviewer: req.Reviewer, Provider: name, Model: chosen.Model}
	if err := a.start(key, req.Phase, &call); err != nil {
		return agent.Result{}, err
	}
	if err := project.Store(s.Dir.CallFile(call.N, ".prompt.md"), []byte(secret.Redact(req.Prompt)), 0o600); err != nil {
		return agent.Result{}, err
	}
	transcript, err := os.OpenFile(s.Dir.CallFile(call.N, ".log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return agent.Result{}, err
	}
	defer transcript.Close()
	req.Transcript = transcript
	req.Permits = s.Policy.Permits()
	if a.opts.OnToolCall != nil {
		req.OnToolCall = func(action string) { a.opts.OnToolCall(call.N, action) }
	}
	began := time.Now()
	result, err := s.Router().Run(ctx, req)
	// The review engine counts its own calls, since it knows which are trials.
	if err == nil && req.Role != "reviewer" && req.Role != "evaluator" {
		memory.Tally(s.Project, req.Prompt, result.Text)
	}
	return result, a.finish(event.CallEnded{Phase: req.Phase, Unit: key, Call: &call, Seconds: time.Since(began).Round(time.Millisecond).Seconds()}, result, err)
}

// start gives a call its number, and records that it begins.
func (a *agents) start(key, phase string, call *journal.Call) error {
	a.log.mu.Lock()
	defer a.log.mu.Unlock()
	call.N = a.log.history.LastCall + 1
	return a.log.recordLocked(event.CallStarted{Phase: phase, Unit: key, Call: new(*call)})
}

// finish records how a call ended, stores its reply, and returns its error.
func (a *agents) finish(end event.CallEnded, result agent.Result, callErr error) error {
	end.Call.Usage = result.Usage
	if callErr != nil {
		end.Call.Failure = agent.KindOf(callErr)
		end.Error = callErr.Error()
	}
	return cmp.Or(a.log.record(end), os.WriteFile(a.settings.Dir.CallFile(end.Call.N, ".reply.md"), []byte(result.Text), 0o600), callErr)
}
