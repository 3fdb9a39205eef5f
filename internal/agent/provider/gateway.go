package provider

import (
	"encoding/json"
	"maps"
	"slices"

	"aes/internal/agent/cli/claude"
	"aes/internal/agent/cli/opencode"
	"aes/internal/config"
	"aes/internal/text"
)

// LoadGateways finds, in the project's settings for the CLIs in use, where their
// models are, and has cfg pass that on. No CLI reads such settings from a workspace.
// read gives a file of the base or the checkout. The result lists, for each
// file, the powers that the user must trust.
func LoadGateways(cfg *config.Config, read func(name string) ([]byte, error)) [][]config.Power {
	var powers [][]config.Power
	cfg.Gateways = map[string]map[string]any{}
	for _, source := range []struct {
		provider, file string
		pick           func(file []byte) map[string]any
	}{
		{"claude", ".claude/settings.json", claude.Gateway},
		{"claude", ".claude/settings.local.json", claude.Gateway},
		{"opencode", "opencode.json", opencode.Gateway},
		{"opencode", "opencode.jsonc", opencode.Gateway},
	} {
		data, err := read(source.file)
		if err != nil || !uses(cfg, source.provider) {
			continue
		}
		picked := source.pick([]byte(text.WithoutJSONComments(string(data))))
		var own []config.Power
		for _, key := range slices.Sorted(maps.Keys(picked)) {
			value, _ := json.Marshal(picked[key])
			if key != "model" { // as in aes's own config, that needs no trust
				own = append(own, config.Power{Key: "agents." + source.provider + "." + key, Value: []string{string(value)}, File: source.file})
			}
		}
		powers = append(powers, own)
		cfg.Gateways[source.provider] = overlay(cfg.Gateways[source.provider], picked)
	}
	return powers
}

// uses reports whether any role may be served by the provider.
func uses(cfg *config.Config, name string) bool {
	for _, role := range append(slices.Collect(maps.Keys(cfg.Agents)), "default") {
		for _, a := range cfg.Agent(role).Chain() {
			if p, err := choose(a); err == nil && p.name == name {
				return true
			}
		}
	}
	return false
}

// overlay merges the objects of top into those of base.
func overlay(base, top map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range top {
		if object, ok := value.(map[string]any); ok {
			below, _ := merged[key].(map[string]any)
			value = overlay(below, object)
		}
		merged[key] = value
	}
	return merged
}
