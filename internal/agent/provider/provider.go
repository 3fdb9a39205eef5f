// Package provider turns an agent's configuration into the agent.
package provider

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/claude"
	"aes/internal/agent/codex"
	"aes/internal/agent/command"
	"aes/internal/agent/launch"
	"aes/internal/config"
	"aes/internal/sandbox"
)

type provider struct {
	name string
	// program is looked for on PATH when no command is configured.
	program string
	install string
	build   func(launch.Program) agent.Agent
	// needs says which credentials and folders the sandbox must leave it.
	needs func() sandbox.Needs
}

// providers lists every provider, in order of preference.
func providers() []provider {
	return []provider{
		{"claude", "claude", "npm install -g @anthropic-ai/claude-code", func(p launch.Program) agent.Agent { return claude.Agent(p) }, claude.Needs},
		{"codex", "codex", "npm install -g @openai/codex", func(p launch.Program) agent.Agent { return codex.Agent(p) }, codex.Needs},
		{"command", "", "", func(p launch.Program) agent.Agent { return command.Agent(p) }, func() sandbox.Needs { return sandbox.Needs{} }},
	}
}

// New returns the configured agent and its provider's name. With no provider
// named, it is command if a command is set, and otherwise the first CLI that is
// installed. Errors are of the kind [agent.Unavailable]. The agent is not
// confined: a [Roster]'s is.
func New(cfg config.Agent) (a agent.Agent, name string, err error) { return newIn(nil, cfg) }

func newIn(box *sandbox.Sandbox, cfg config.Agent) (a agent.Agent, name string, err error) {
	p, err := choose(cfg)
	if err != nil {
		return nil, "", err
	}
	argv := slices.Clone(cfg.Command)
	remedy := "correct the agent's command in .aes/config.yaml"
	if len(argv) == 0 {
		if p.program == "" {
			return nil, "", unavailable("the command provider has no command", "add one in .aes/config.yaml, such as `command: [./my-agent]`")
		}
		argv, remedy = []string{p.program}, "install it with `"+p.install+"`, or choose another provider"
	}
	if _, err := exec.LookPath(argv[0]); err != nil {
		if lookup, ok := errors.AsType[*exec.Error](err); ok {
			err = lookup.Err
		}
		return nil, "", unavailable(fmt.Sprintf("cannot run the agent %q: %v", argv[0], err), remedy)
	}
	return p.build(launch.Program{Argv: argv, Model: cfg.Model, Args: cfg.Args, Sandbox: box, Needs: p.needs()}), p.name, nil
}

func choose(cfg config.Agent) (provider, error) {
	want := strings.ToLower(strings.TrimSpace(cfg.Provider))
	if want == "" && len(cfg.Command) > 0 {
		want = "command"
	}
	var names, installs []string
	for _, p := range providers() {
		if p.name == want {
			return p, nil
		}
		names = append(names, p.name)
		if want == "" && p.program != "" {
			if _, err := exec.LookPath(p.program); err == nil {
				return p, nil
			}
			installs = append(installs, fmt.Sprintf("%s (`%s`)", p.name, p.install))
		}
	}
	if want == "" {
		return provider{}, unavailable("no coding agent is installed",
			"install "+strings.Join(installs, " or ")+", or set agents.default in .aes/config.yaml")
	}
	return provider{}, unavailable(fmt.Sprintf("unknown provider %q", cfg.Provider), "choose one of "+strings.Join(names, ", "))
}

func unavailable(message, remedy string) error {
	return &agent.Error{Kind: agent.Unavailable, Message: message, Remedy: remedy}
}
