package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"aes/internal/text"
)

// defaultRole is the entry of Agents that every role starts from.
const defaultRole = "default"

// roles lists the keys of Agents, apart from those of phases and reviewers.
var roles = []string{defaultRole, "planner", "implementer", "reviewer", "evaluator", "tester", "learner"}

// The sections of Agents whose keys are names.
const (
	byPhase    = "phases"
	byReviewer = "reviewers"
)

// Agent says which program or model plays a role.
type Agent struct {
	Provider string   `yaml:"provider" oneof:"claude codex copilot gemini opencode cursor kiro acp anthropic openai command"` // the [provider](providers.md); if left out, `command` where there is one, else the first installed
	Model    string   `yaml:"model"`                                                                                          // the model's name; the provider's own if left out
	Command  []string `yaml:"command"`                                                                                        // the program and arguments of `command` and `acp`; for another CLI, what to run instead of the one on `PATH`
	Args     []string `yaml:"args"`                                                                                           // extra arguments

	BaseURL       string `yaml:"base_url"`       // the endpoint of the [built-in agent](agent.md)
	KeyEnv        string `yaml:"key_env"`        // the variable that holds the built-in agent's API key
	ContextTokens int    `yaml:"context_tokens"` // the size of the built-in agent's context window
	OutputTokens  int    `yaml:"output_tokens"`  // the most tokens in one reply of the built-in agent

	// Prices give a cost where the provider states none.
	Prices        Prices  `yaml:"prices"`
	Fallback      []Agent `yaml:"fallback"`       // agents that take over, in order, at a usage limit
	LaterAttempts []Agent `yaml:"later_attempts"` // the agents of the second attempt, the third and so on; the last serves all that follow
}

// Prices are US dollars for a million tokens. Those of the cache default to Input.
type Prices struct {
	Input      float64 `yaml:"input"`       // dollars for a million input tokens, where the provider states no cost
	Output     float64 `yaml:"output"`      // dollars for a million output tokens
	CacheRead  float64 `yaml:"cache_read"`  // dollars for a million tokens read from the cache; as `input` if left out
	CacheWrite float64 `yaml:"cache_write"` // dollars for a million tokens written to the cache; as `input` if left out
}

// Agent returns the agent for a role: the role's entry over the default one.
// A command with no provider belongs to the command provider; otherwise an
// empty Provider is left for the caller to detect.
func (c *Config) Agent(role string) Agent { return c.AgentFor(role, "", "") }

// AgentFor returns the agent for one call: the reviewer's entry over the
// phase's, over the role's. An evaluator is meant to differ from the reviewers
// that it checks, so it has its role's alone.
func (c *Config) AgentFor(role, phase, reviewer string) Agent {
	keys := []string{role}
	if role != "evaluator" {
		keys = append(keys, join(byPhase, text.Fold(phase)), join(byReviewer, text.Fold(reviewer)))
	}
	a := c.Agents[defaultRole]
	for _, key := range keys {
		a = c.Agents[key].over(a)
	}
	return a.named()
}

// named gives an agent that has a command and no provider the command provider.
func (a Agent) named() Agent {
	if a.Provider == "" && len(a.Command) > 0 {
		a.Provider = "command"
	}
	return a
}

// As returns the agent with another provider or model, as a reviewer may ask for.
func (a Agent) As(choice Agent) Agent { return choice.over(a) }

// ForAttempt returns the agent of an attempt, counted from 1: this one for the
// first, and for a later one its entry in LaterAttempts, with the gaps filled from this one.
func (a Agent) ForAttempt(attempt int) Agent {
	later := a.LaterAttempts
	a.LaterAttempts = nil
	if attempt < 2 || len(later) == 0 {
		return a
	}
	return later[min(attempt-2, len(later)-1)].named().over(a)
}

// Candidates returns every agent that may serve a call: those of each attempt, with their fallbacks.
func (a Agent) Candidates() []Agent {
	var all []Agent
	for attempt := 1; attempt <= len(a.LaterAttempts)+1; attempt++ {
		all = append(all, a.ForAttempt(attempt).Chain()...)
	}
	return all
}

// entries returns the agent and all that are listed in it, as they are written.
func (a Agent) entries() []Agent {
	all := []Agent{a}
	for _, listed := range slices.Concat(a.Fallback, a.LaterAttempts) {
		all = append(all, listed.entries()...)
	}
	return all
}

// Chain returns the agent and then its fallbacks.
func (a Agent) Chain() []Agent {
	chain := []Agent{a}
	for _, next := range a.Fallback {
		chain = append(chain, next.named().over(a))
	}
	return chain
}

// AgentPhases returns the phases that have an agent of their own.
func (c *Config) AgentPhases() []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(c.Agents)) {
		if name, ok := strings.CutPrefix(key, byPhase+"."); ok {
			names = append(names, name)
		}
	}
	return names
}

// UseProvider gives every role the named provider, and drops the settings that
// were made for another. An empty name changes nothing.
func (c *Config) UseProvider(name string) {
	if name == "" {
		return
	}
	agents := map[string]Agent{defaultRole: {Provider: name}}
	for role, a := range c.Agents {
		if cmp.Or(a.Provider, c.Agents[defaultRole].Provider, name) == name {
			a.Provider = name
			agents[role] = a
		}
	}
	c.Agents = agents
}

// over fills a's gaps from base, unless a names another provider, to which
// base's settings would mean nothing. Nor do one model's prices hold for another,
// and the models of its later attempts might be weaker than another.
func (a Agent) over(base Agent) Agent {
	if a.Provider != "" && a.Provider != base.Provider {
		return a
	}
	if a.Model == "" || a.Model == base.Model || base.Model == "" {
		a.Prices = cmp.Or(a.Prices, base.Prices)
	}
	if a.LaterAttempts == nil && (a.Model == "" || a.Model == base.Model) {
		a.LaterAttempts = slices.Clone(base.LaterAttempts)
	}
	a.Provider = base.Provider
	a.Model = cmp.Or(a.Model, base.Model)
	a.BaseURL = cmp.Or(a.BaseURL, base.BaseURL)
	if a.BaseURL == base.BaseURL { // a key goes to no other server
		a.KeyEnv = cmp.Or(a.KeyEnv, base.KeyEnv)
	}
	a.ContextTokens = cmp.Or(a.ContextTokens, base.ContextTokens)
	a.OutputTokens = cmp.Or(a.OutputTokens, base.OutputTokens)
	if a.Command == nil {
		a.Command = slices.Clone(base.Command)
	}
	if a.Args == nil {
		a.Args = slices.Clone(base.Args)
	}
	if a.Fallback == nil {
		a.Fallback = slices.Clone(base.Fallback)
	}
	return a
}

func (c *Config) validateAgents() error {
	for _, key := range slices.Concat(roles, slices.Sorted(maps.Keys(c.Agents))) {
		for _, a := range c.Agent(key).Candidates() {
			needsOne := a.Provider == "command" || a.Provider == "acp"
			if needsOne && len(a.Command) == 0 && slices.Contains(roles, key) || len(a.Command) > 0 && a.Command[0] == "" {
				return fmt.Errorf("agents.%s.command names no program; write it like [./my-agent, --flag]", key)
			}
			if a.KeyEnv != "" && !slices.Contains(c.Sandbox.Keys, a.KeyEnv) {
				c.Sandbox.Keys = append(c.Sandbox.Keys, a.KeyEnv)
			}
			if a.BaseURL != "" && !isAddress(a.BaseURL) {
				return fmt.Errorf("agents.%s.base_url: want an address like http://localhost:11434/v1, with no user or password", key)
			}
		}
		if err := c.Agents[key].checkNesting(); err != nil {
			return fmt.Errorf("agents.%s.%w", key, err)
		}
	}
	return nil
}

// checkNesting refuses a list in a place where it would never be used.
func (a Agent) checkNesting() error {
	for _, fallback := range a.Fallback {
		if fallback.Fallback != nil {
			return errors.New("fallback: a fallback has no fallback of its own; put them all in one list")
		}
		if fallback.LaterAttempts != nil {
			return errors.New("fallback: a fallback has no later_attempts; give an entry of later_attempts a fallback instead")
		}
	}
	for _, later := range a.LaterAttempts {
		if later.LaterAttempts != nil {
			return errors.New("later_attempts: an entry has no later_attempts of its own; put them all in one list")
		}
		if err := later.checkNesting(); err != nil {
			return fmt.Errorf("later_attempts.%w", err)
		}
	}
	return nil
}

// isAddress checks a value that no error may repeat, since it may hold a password.
func isAddress(value string) bool {
	u, err := url.Parse(value)
	return err == nil && u.Host != "" && u.User == nil && (u.Scheme == "https" || u.Scheme == "http")
}
