package claude

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"aes/internal/sandbox"
)

// Needs returns what Claude Code must have inside a sandbox. That includes a
// cloud's credentials only if the model is reached through that cloud.
func Needs() sandbox.Needs {
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	needs := sandbox.Needs{
		Env:        []string{"ANTHROPIC_*", "CLAUDE_*"},
		State:      []string{dir},
		StateFiles: []string{"~/.claude.json"},
		TempVars:   []string{"CLAUDE_CODE_TMPDIR"},
	}
	var settings struct{ Env map[string]json.RawMessage }
	data, _ := os.ReadFile(filepath.Join(dir, "settings.json"))
	_ = json.Unmarshal(data, &settings) // Claude Code reports its own malformed settings.
	for _, cloud := range []struct{ on, env, login string }{
		{"CLAUDE_CODE_USE_BEDROCK", "AWS_*", "~/.aws"},
		{"CLAUDE_CODE_USE_VERTEX", "GOOGLE_APPLICATION_CREDENTIALS", "~/.config/gcloud"},
		{"CLAUDE_CODE_USE_FOUNDRY", "AZURE_*", "~/.azure"},
	} {
		switch cmp.Or(string(settings.Env[cloud.on]), os.Getenv(cloud.on)) {
		case "", "0", "false", `""`, `"0"`, `"false"`:
		default:
			needs.Env, needs.Logins = append(needs.Env, cloud.env), append(needs.Logins, cloud.login)
		}
	}
	return needs
}
