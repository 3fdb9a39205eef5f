package provider

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/config"
	"aes/internal/sandbox"
)

// Router is the agent that hands each request to the provider configured for it.
type Router struct {
	Config *config.Config
	// Root is the folder that paths such as ./my-agent are relative to. It is never the workspace, so
	// that no change can replace its own reviewer.
	Root string
	// Sandbox confines every call.
	Sandbox *sandbox.Sandbox
}

// chain returns the agent of a request's role and attempt, and then its fallbacks.
func (r Router) chain(req agent.Request) []config.Agent {
	configured := r.Config.AgentFor(req.Role, req.Phase, req.Reviewer)
	return configured.As(config.Agent{Provider: req.Provider, Model: req.Model}).ForAttempt(req.Attempt).Chain()
}

// Routes returns a request for each agent that may serve a role: those of each attempt, with their fallbacks.
func (r Router) Routes(role string) []agent.Request {
	var routes []agent.Request
	for attempt := 1; attempt <= len(r.Config.Agent(role).LaterAttempts)+1; attempt++ {
		req := agent.Request{Role: role, Attempt: attempt}
		for i := range r.chain(req) {
			req.Fallback = i
			routes = append(routes, req)
		}
	}
	return routes
}

// Choose returns the configuration of the agent that serves a request.
func (r Router) Choose(req agent.Request) config.Agent {
	cfg := r.chain(req)[req.Fallback]
	cfg.Command = slices.Clone(cfg.Command)
	for i, arg := range cfg.Command {
		if filepath.IsAbs(arg) || i == 0 && !strings.ContainsAny(arg, `/\`) {
			continue
		}
		info, err := os.Stat(filepath.Join(r.Root, arg))
		if err == nil && !info.IsDir() {
			cfg.Command[i] = filepath.Join(r.Root, arg)
		}
	}
	return cfg
}

// Run implements [agent.Agent], within the configured time limits.
func (r Router) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	cfg := r.Choose(req)
	a, name, err := newConfined(r.Sandbox, cfg)
	if err != nil {
		return agent.Result{}, err
	}
	req.Timeout = r.Config.Limits.CallTimeout
	req.Idle = r.Config.Limits.IdleTimeout
	req.Steps = r.Config.Limits.Steps
	req.BilledOnly = r.Config.Limits.BilledOnly()
	gateway := r.Config.Gateways[name]
	if len(gateway) > 0 {
		req.Gateway, _ = json.Marshal(gateway) // it was read from JSON
	}
	release := r.addQueryTools(&req)
	defer release()
	result, err := withRedaction(withoutFiles(a, r.filesToSetAside(name, req))).Run(ctx, req)
	result.Usage = result.Usage.Priced(cfg.Prices)
	return result, err
}

// Notices returns the sandbox's notices for the agents that serve the roles. It
// fails if a sandbox is required and there is none.
func (r Router) Notices(ctx context.Context, roles ...string) ([]string, error) {
	var needs []sandbox.Needs
	for _, role := range roles {
		p, err := findProvider(r.Choose(agent.Request{Role: role}))
		if err == nil { // a call reports the error
			needs = append(needs, p.needs())
		}
	}
	return r.Sandbox.Notices(ctx, needs...)
}
