package codex

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
)

// fillHome fills a call's home with the user's settings and login, and points the call at it.
func fillHome(h *home.Home, call *launch.Call, denied []string, write bool) {
	from := userDir()
	login := filepath.Join(from, "auth.json")
	h.Copy(from, "", "*.toml", "*.md", "*.txt", "*.sh", "*.py", "hooks.json", "*models*.json", ".env", "installation_id", "rules/*.rules")
	if write {
		h.Link(from, "", "agents", "skills", "plugins", "prompts", "hooks")
		call.Program.Needs.Logins = append(call.Program.Needs.Logins, "~/.agents/skills")
	}
	if _, err := os.Stat(login); err != nil && userSettings().usesKeyring() {
		// The keyring's entry is named after the folder, so that stays the user's, read-only.
		h.Keyring()
		state, _ := json.Marshal(h.Dir)
		call.Argv = append(call.Argv, "-c", "sqlite_home="+string(state), "-c", "log_dir="+string(state))
		call.Program.Needs.Logins = append(call.Program.Needs.Logins, from)
		call.Program.Needs.StateFiles = append(call.Program.Needs.StateFiles, filepath.Join(from, "installation_id"))
		return
	}
	h.Login(login, "auth.json")
	h.Login(filepath.Join(from, ".credentials.json"), ".credentials.json") // of the user's MCP servers

	settings, err := os.ReadFile(filepath.Join(from, "config.toml"))
	if err == nil {
		// The user's approval of a hook is filed under the path of the hook's file.
		for _, name := range []string{"hooks.json", "config.toml"} {
			settings = bytes.ReplaceAll(settings, []byte(filepath.Join(from, name)+":"), []byte(h.Path(name)+":"))
		}
		h.Write("config.toml", settings)
	}

	var rules strings.Builder
	for _, prefix := range denied {
		words, _ := json.Marshal(strings.Fields(prefix))
		fmt.Fprintf(&rules, "prefix_rule(pattern=%s, decision=\"forbidden\")\n", words)
	}
	h.Write("rules/aes-denials.rules", []byte(rules.String()))
	call.Env = append(call.Env, "CODEX_HOME="+h.Dir)
}
