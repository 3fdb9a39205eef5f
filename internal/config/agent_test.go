package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestKeyStaysWithItsServer(t *testing.T) {
	chain := Agent{Provider: "openai", BaseURL: "https://a.example/v1", KeyEnv: "A_KEY", Fallback: []Agent{
		{Model: "small"},
		{BaseURL: "https://a.example/v1"},
		{BaseURL: "https://b.example/v1"},
		{BaseURL: "https://b.example/v1", KeyEnv: "B_KEY"},
	}}.Chain()
	for i, want := range []string{"A_KEY", "A_KEY", "A_KEY", "", "B_KEY"} {
		if got := chain[i].KeyEnv; got != want {
			t.Errorf("agent %d, at %s: key_env is %q, want %q", i, chain[i].BaseURL, got, want)
		}
	}
}

func TestLaterAttempts(t *testing.T) {
	c := mustParse(t, `agents:
  default: {provider: claude, model: small, args: [--a], later_attempts: [{model: medium}, {provider: codex}]}
  planner: {model: large}
  learner: {later_attempts: []}
  tester: {later_attempts: [{}, {model: large}]}`)
	for _, want := range []struct {
		role    string
		attempt int
		agent   Agent
	}{
		{"implementer", 0, Agent{Provider: "claude", Model: "small", Args: []string{"--a"}}},
		{"implementer", 1, Agent{Provider: "claude", Model: "small", Args: []string{"--a"}}},
		{"implementer", 2, Agent{Provider: "claude", Model: "medium", Args: []string{"--a"}}},
		{"implementer", 3, Agent{Provider: "codex"}},
		{"implementer", 9, Agent{Provider: "codex"}},
		{"planner", 2, Agent{Provider: "claude", Model: "large", Args: []string{"--a"}}},
		{"learner", 2, Agent{Provider: "claude", Model: "small", Args: []string{"--a"}}},
		{"tester", 2, Agent{Provider: "claude", Model: "small", Args: []string{"--a"}}},
		{"tester", 3, Agent{Provider: "claude", Model: "large", Args: []string{"--a"}}},
	} {
		equal(t, c.Agent(want.role).ForAttempt(want.attempt), want.agent)
	}
}

func TestLaterAttemptsAreCheckedLikeAnyAgent(t *testing.T) {
	for _, c := range []struct {
		agent Agent
		want  string
	}{
		{Agent{LaterAttempts: []Agent{{Provider: "acp"}}}, "names no program"},
		{Agent{LaterAttempts: []Agent{{BaseURL: "localhost"}}}, "want an address"},
		{Agent{LaterAttempts: []Agent{{LaterAttempts: []Agent{{}}}}}, "agents.default.later_attempts: an entry has no"},
		{Agent{Fallback: []Agent{{LaterAttempts: []Agent{{}}}}}, "agents.default.fallback: a fallback has no later_attempts"},
		{Agent{LaterAttempts: []Agent{{Fallback: []Agent{{Fallback: []Agent{{}}}}}}}, "agents.default.later_attempts.fallback:"},
	} {
		cfg := Config{Agents: map[string]Agent{defaultRole: c.agent}}
		if err := cfg.validateAgents(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.agent, err, c.want)
		}
	}
}

func TestLaterAttemptsNeedTrust(t *testing.T) {
	later := Agent{Command: []string{"./one"}, Fallback: []Agent{{Command: []string{"./two"}}}}
	c := Config{project: &Config{Agents: map[string]Agent{defaultRole: {LaterAttempts: []Agent{later}}}}}
	if got := fmt.Sprint(c.TrustedSettings(false)); !strings.Contains(got, "./one") || !strings.Contains(got, "./two") {
		t.Errorf("the settings that need trust are %s", got)
	}
}
