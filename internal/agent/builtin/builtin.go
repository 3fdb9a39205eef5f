// Package builtin is aes's own agent: one loop over a registry of tools, which
// talks to a model through Anthropic's Messages, or OpenAI's Responses or Chat Completions.
package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/cli/launch"
	"aes/internal/agent/query"
	"aes/internal/agent/tool"
	"aes/internal/config"
	"aes/internal/sandbox"
)

// A Vendor is a wire format, with the defaults of the company that defined it.
type Vendor struct {
	Name string
	// KeyEnv is the variable that usually holds the key.
	KeyEnv string

	urlEnv        string
	url           string
	contextTokens int
	connect       func(endpoint) model
}

// Vendors lists the wire formats, in order of preference.
func Vendors() []Vendor {
	return []Vendor{
		{"anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com", 200_000, newMessages},
		{"openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1", 128_000, newOpenAI},
	}
}

// An endpoint is a model and the server that has it.
type endpoint struct {
	url          string
	key          string
	model        string
	official     bool // the vendor's own server
	outputTokens int
}

type builtin struct {
	cfg    config.Agent
	box    *sandbox.Sandbox
	model  model
	window int
	// errs builds errors that are worded like those of every other provider.
	errs launch.Call
	// noKey, if set, is the error of every call, because the API key is missing.
	noKey error
}

// New returns the agent that cfg describes, whose commands run in box.
func (v Vendor) New(cfg config.Agent, box *sandbox.Sandbox) (agent.Agent, error) {
	unavailable := func(message, remedy string) (agent.Agent, error) {
		return nil, &agent.Error{Kind: agent.Unavailable, Message: "the " + v.Name + " provider " + message, Remedy: remedy}
	}
	if cfg.Model == "" {
		return unavailable("has no model", "name one in .aes/config.yaml: `agents: {default: {provider: "+v.Name+", model: NAME}}`")
	}
	if len(cfg.Command)+len(cfg.Args) > 0 {
		return unavailable("starts no program", "remove the agent's command and args from .aes/config.yaml")
	}
	base, err := url.Parse(strings.TrimRight(cmp.Or(cfg.BaseURL, os.Getenv(v.urlEnv), v.url), "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return unavailable("has no usable address", "give base_url (or "+v.urlEnv+") a form such as "+v.url)
	}
	to := endpoint{url: base.String(), model: cfg.Model, outputTokens: cfg.OutputTokens}
	to.official = strings.HasPrefix(v.url+"/", "https://"+strings.ToLower(base.Host)+"/") && base.Scheme == "https"

	b := &builtin{cfg: cfg, box: box, window: cmp.Or(cfg.ContextTokens, v.contextTokens), errs: launch.Call{Name: v.Name}}
	b.errs.SignIn = "set the agent's key_env to the variable that holds the key for " + base.Host
	// The vendor's key goes to no other server unless the user says so.
	keyEnv := cfg.KeyEnv
	if keyEnv != "" || to.official {
		keyEnv = cmp.Or(keyEnv, v.KeyEnv)
		b.errs.SignIn = "check " + keyEnv + " and the account's credit"
		to.key = strings.TrimSpace(os.Getenv(keyEnv))
		if to.key == "" {
			b.noKey = &agent.Error{Kind: agent.Login, Message: "the " + v.Name + " provider has no key", Remedy: "set " + keyEnv}
		}
	}
	b.model = v.connect(to)
	return b, nil
}

// Run implements [agent.Agent].
func (b *builtin) Run(ctx context.Context, req agent.Request) (agent.Result, error) {
	if b.noKey != nil {
		return agent.Result{}, b.noKey
	}
	s := &callState{builtin: b, req: req, log: launch.Transcript(req.Transcript), failures: map[string]int{}}
	queries := query.New(query.ScopeOf(req))
	defer queries.Close()
	tools, err := tool.Open(tool.Env{
		Dir: req.Dir, Vars: req.Env, Write: req.Write, Sandbox: b.box, Permits: req.Permits, Checks: req.Checks, Audit: s.log,
	}, append(queries.Tools(), s.plan.tool())...)
	if err != nil {
		return agent.Result{}, &agent.Error{Kind: agent.Failed, Message: "cannot open the workspace: " + err.Error()}
	}
	defer tools.Close()
	s.tools = tools

	limited := ctx
	if req.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, req.Timeout)
		defer cancel()
	}
	answer, err := s.loop(limited)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		err = &agent.Error{
			Kind:    agent.Timeout,
			Message: fmt.Sprintf("%s timed out after %v", b.errs.Name, req.Timeout),
			Remedy:  "raise limits.call_timeout if the work needs longer",
		}
	}
	if err != nil {
		s.logf("stopped: %v", err)
	}
	return agent.Result{Text: tail(answer, agent.MaxText), Usage: s.used.Priced(b.cfg.Prices)}, err
}
