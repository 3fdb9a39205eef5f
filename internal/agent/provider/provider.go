// Package provider turns an agent's configuration into the agent.
package provider

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/builtin"
	"aes/internal/agent/cli/acp"
	"aes/internal/agent/cli/claude"
	"aes/internal/agent/cli/codex"
	"aes/internal/agent/cli/command"
	"aes/internal/agent/cli/copilot"
	"aes/internal/agent/cli/gemini"
	"aes/internal/agent/cli/launch"
	"aes/internal/agent/cli/opencode"
	"aes/internal/config"
	"aes/internal/sandbox"
)

type provider struct {
	name string
	// program is looked for on PATH when no command is configured.
	program string
	install string
	build   func(launch.Program) agent.Agent
	// needs returns the credentials and folders that the program must reach in the sandbox.
	needs func() sandbox.Needs
}

// providers lists the providers that start a program, in order of preference.
func providers() []provider {
	return []provider{
		{"claude", "claude", "npm install -g @anthropic-ai/claude-code", func(p launch.Program) agent.Agent { return claude.Agent(p) }, claude.Needs},
		{"codex", "codex", "npm install -g @openai/codex", func(p launch.Program) agent.Agent { return codex.Agent(p) }, codex.Needs},
		{"copilot", "copilot", "npm install -g @github/copilot", func(p launch.Program) agent.Agent { return copilot.Agent(p) }, copilot.Needs},
		{"opencode", "opencode", "npm install -g opencode-ai", func(p launch.Program) agent.Agent { return opencode.Agent(p) }, opencode.Needs},
		{"gemini", "gemini", "npm install -g @google/gemini-cli", func(p launch.Program) agent.Agent { return gemini.Agent(p) }, gemini.Needs},
		{"cursor", "cursor-agent", "curl -fsS https://cursor.com/install | bash", acp.Cursor, acp.CursorNeeds},
		{"kiro", "kiro-cli", "curl -fsSL https://cli.kiro.dev/install | bash", acp.Kiro, acp.KiroNeeds},
		{"acp", "", "", acp.New, func() sandbox.Needs { return sandbox.Needs{} }},
		{"command", "", "", func(p launch.Program) agent.Agent { return command.Agent(p) }, func() sandbox.Needs { return sandbox.Needs{} }},
	}
}

// New returns the configured agent and its provider's name. With no provider
// named, it is command if a command is set, and otherwise the first CLI that is
// installed, or else the first API whose key is set. Errors are of the kind
// [agent.Unavailable]. The agent is not confined: a [Router]'s is.
func New(cfg config.Agent) (a agent.Agent, name string, err error) { return newConfined(nil, cfg) }

func newConfined(box *sandbox.Sandbox, cfg config.Agent) (a agent.Agent, name string, err error) {
	p, err := findProvider(cfg)
	if err != nil {
		return nil, "", err
	}
	for _, v := range builtin.Vendors() {
		if v.Name == p.name {
			a, err = v.New(cfg, box)
			if err != nil {
				return nil, "", err
			}
			return a, v.Name, nil
		}
	}
	argv := slices.Clone(cfg.Command)
	remedy := "correct the agent's command in .aes/config.yaml"
	if len(argv) == 0 {
		if p.program == "" {
			return nil, "", unavailable("the "+p.name+" provider has no command", "add one in .aes/config.yaml, such as `command: [./my-agent]`")
		}
		argv = []string{p.program}
		remedy = "install it with `" + p.install + "`, or choose another provider"
	}
	if _, err := exec.LookPath(argv[0]); err != nil {
		if lookup, ok := errors.AsType[*exec.Error](err); ok {
			err = lookup.Err
		}
		return nil, "", unavailable(fmt.Sprintf("cannot run the agent %q: %v", argv[0], err), remedy)
	}
	return p.build(launch.Program{Argv: argv, Model: cfg.Model, Args: cfg.Args, Sandbox: box, Needs: p.needs()}), p.name, nil
}

func findProvider(cfg config.Agent) (provider, error) {
	want := strings.ToLower(strings.TrimSpace(cfg.Provider))
	if want == "" && len(cfg.Command) > 0 {
		want = "command"
	}
	if want == "" && cfg.BaseURL != "" { // a detected CLI would send the code elsewhere
		return provider{}, unavailable("the agent has a base_url but no provider", "add `provider: openai` or `provider: anthropic`")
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
	for _, v := range builtin.Vendors() {
		if v.Name == want || want == "" && os.Getenv(v.KeyEnv) != "" {
			return provider{name: v.Name, needs: func() sandbox.Needs { return sandbox.Needs{} }}, nil
		}
		names = append(names, v.Name)
	}
	if want == "" {
		return provider{}, unavailable("no coding agent is installed",
			"install "+strings.Join(installs, " or ")+", or set agents.default in .aes/config.yaml; with only an API key or a local model, choose the provider anthropic or openai")
	}
	return provider{}, unavailable(fmt.Sprintf("unknown provider %q", cfg.Provider), "choose one of "+strings.Join(names, ", "))
}

func unavailable(message, remedy string) error {
	return &agent.Error{Kind: agent.Unavailable, Message: message, Remedy: remedy}
}
