package config

import "testing"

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
