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

// LoadGateways fills cfg.Gateways with the project's settings that say where each CLI's model
// is, since aes lets no CLI read those from a workspace. read returns a file of the base or
// the checkout. The result lists, for each file, the settings that the user must trust.
func LoadGateways(cfg *config.Config, read func(name string) ([]byte, error)) [][]config.TrustedSetting {
	var powers [][]config.TrustedSetting
	cfg.Gateways = map[string]map[string]any{}
	for _, source := range []struct {
		provider string
		file     string
		pick     func(file []byte) map[string]any
	}{
		{"claude", ".claude/settings.json", claude.Gateway},
		{"claude", ".claude/settings.local.json", claude.Gateway},
		{"opencode", "opencode.json", opencode.Gateway},
		{"opencode", "opencode.jsonc", opencode.Gateway},
	} {
		data, err := read(source.file)
		if err != nil || !usesProvider(cfg, source.provider) {
			continue
		}
		picked := source.pick([]byte(text.WithoutJSONComments(string(data))))
		var own []config.TrustedSetting
		for _, key := range slices.Sorted(maps.Keys(picked)) {
			value, _ := json.Marshal(picked[key])
			if key != "model" { // as in aes's own config, that needs no trust
				own = append(own, config.TrustedSetting{Key: "agents." + source.provider + "." + key, Value: []string{string(value)}, File: source.file})
			}
		}
		powers = append(powers, own)
		cfg.Gateways[source.provider] = mergeSettings(cfg.Gateways[source.provider], picked)
	}
	return powers
}

// usesProvider reports whether any role may be served by the provider.
func usesProvider(cfg *config.Config, name string) bool {
	for _, role := range append(slices.Collect(maps.Keys(cfg.Agents)), "default") {
		for _, a := range cfg.Agent(role).Candidates() {
			p, err := findProvider(a)
			if err == nil && p.name == name {
				return true
			}
		}
	}
	return false
}

// mergeSettings merges the objects of top into those of base.
func mergeSettings(base, top map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range top {
		if object, ok := value.(map[string]any); ok {
			below, _ := merged[key].(map[string]any)
			value = mergeSettings(below, object)
		}
		merged[key] = value
	}
	return merged
}
