package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// userDir returns the folder of the user's settings.
func userDir() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
}

// accountFile returns the file that names the user's account and MCP servers.
func accountFile() string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json")
}

// settings holds the keys of Claude Code's files that say how it reaches its model.
type settings struct {
	Env          map[string]json.RawMessage `json:"env"`
	APIKeyHelper string                     `json:"apiKeyHelper"`
	// ConsoleKey is the API key that a login to the Console leaves.
	ConsoleKey string `json:"primaryApiKey"`
}

// userSettings reads the user's files. Claude Code itself reports one that is malformed.
func userSettings() settings {
	var s settings
	for _, file := range []string{accountFile(), filepath.Join(userDir(), "settings.json")} {
		data, _ := os.ReadFile(file)
		_ = json.Unmarshal(data, &s)
	}
	return s
}

// sets reports whether a variable is on, in the settings or else in the environment.
func (s settings) sets(name string) bool {
	value := cmp.Or(strings.Trim(string(s.Env[name]), `"`), os.Getenv(name))
	return value != "" && value != "0" && value != "false"
}

// hasKey reports whether an API key is set, which takes the place of a subscription.
func (s settings) hasKey() bool {
	return s.APIKeyHelper != "" || s.ConsoleKey != "" || s.sets("ANTHROPIC_API_KEY")
}

// billedWithoutKey reports whether a gateway or a cloud bills the calls. Claude
// Code names no source of a key then, just as under a subscription.
func (s settings) billedWithoutKey() bool {
	return slices.ContainsFunc([]string{
		"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID",
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
		"CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_ANTHROPIC_AWS",
	}, s.sets)
}
