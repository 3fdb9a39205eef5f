package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/memory"
	"aes/internal/project"
	"aes/internal/run/journal"
	"aes/internal/secret"
)

// errSpent ends an action whose next call would pass a spending cap.
var errSpent = errors.New("a spending cap was reached")

func (r *Run) roster() provider.Router {
	return provider.Router{Config: r.cfg, Root: r.repo.Dir, Sandbox: r.sandbox}
}

// agent returns the agent that works on a unit: it serves each role with its
// provider, within the limits, and waits out rate limits.
func (r *Run) agent(unit string) agent.Agent {
	single := agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) { return r.call(ctx, unit, req) })
	call := r.budget.Over(single, func() float64 {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.cfg.Limits.CostUSD - r.past.counted(r.cfg.Limits)
	})
	if r.opts.Yield {
		return agent.Func(func(ctx context.Context, req agent.Request) (agent.Result, error) {
			result, err := r.relay.Wrap(call).Run(ctx, req)
			if limit, ok := errors.AsType[*agent.Error](err); ok && limit.Kind == agent.RateLimit {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.limited = limit
			}
			return result, err
		})
	}
	return agent.WithRetry(r.relay.Wrap(call), r.cfg.Limits.Wait, func(req agent.Request, wait time.Duration) {
		// A journal that cannot be written fails the call that follows.
		_ = r.record(journal.Record{Type: journal.Wait, Phase: req.Phase, Unit: unit, Seconds: wait.Seconds()})
	})
}

// call makes one call, with its prompt, transcript and reply kept beside the journal.
func (r *Run) call(ctx context.Context, unit string, req agent.Request) (agent.Result, error) {
	chosen := r.roster().Choose(req)
	_, name, err := provider.New(chosen)
	if err != nil {
		return agent.Result{}, err
	}
	if r.opts.Admit != nil {
		release, err := r.opts.Admit(ctx, name)
		if err != nil {
			return agent.Result{}, err
		}
		defer release()
	}
	call := journal.Call{Role: req.Role, Reviewer: req.Reviewer, Provider: name, Model: chosen.Model}
	if err := r.admit(unit, &req, &call); err != nil {
		return agent.Result{}, err
	}
	stem := filepath.Join(r.dir, "calls", fmt.Sprintf("%04d", call.N))
	if err := os.MkdirAll(filepath.Dir(stem), 0o700); err != nil {
		return agent.Result{}, err
	}
	var storing errgroup.Group
	sent := req.Prompt
	storing.Go(func() error { return project.Store(stem+".prompt.md", []byte(secret.Redact(sent)), 0o600) })
	transcript, err := os.OpenFile(stem+".log", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return agent.Result{}, err
	}
	defer transcript.Close()
	req.Transcript, req.Permits = transcript, r.policy.Permits()

	if r.opts.Acting != nil {
		req.OnToolCall = func(action string) { r.opts.Acting(call.N, action) }
	}
	began := time.Now()
	result, callErr := r.roster().Run(ctx, req)
	// The review engine counts its own calls, since it knows which are trials.
	if callErr == nil && req.Role != "reviewer" && req.Role != "evaluator" {
		memory.Tally(r.project, req.Prompt, result.Text)
	}
	end := journal.Record{Type: journal.CallEnd, Phase: req.Phase, Unit: unit, Call: &call, Seconds: time.Since(began).Round(time.Millisecond).Seconds()}
	if call.Usage = result.Usage; callErr != nil {
		call.Failure, end.Text = agent.KindOf(callErr), callErr.Error()
	}
	if err := cmp.Or(r.record(end), storing.Wait(), os.WriteFile(stem+".reply.md", []byte(result.Text), 0o600)); err != nil {
		return result, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if call.Failure == agent.Budget && r.spent() != "" {
		return result, errSpent
	}
	return result, callErr
}

// admit lets a call start if no cap has been reached, and gives it its limits and its number.
func (r *Run) admit(unit string, req *agent.Request, call *journal.Call) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spent() != "" {
		return errSpent
	}
	left := r.cfg.Limits.CostUSD - r.past.counted(r.cfg.Limits)
	req.BudgetUSD = min(left, cmp.Or(req.BudgetUSD, left))
	call.N = r.past.LastCall + 1
	return r.recordLocked(journal.Record{Type: journal.CallStart, Phase: req.Phase, Unit: unit, Call: new(*call)})
}
