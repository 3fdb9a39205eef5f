package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
)

// storageVariable moves the login apart from the settings. Empty, it stands for the usual place.
const storageVariable = "CLAUDE_SECURESTORAGE_CONFIG_DIR"

// fillHome fills a call's home with the user's settings and login, and points the call at it.
func fillHome(h *home.Home, call *launch.Call, user settings, write bool) {
	h.Copy(userDir(), "", "settings.json", "remote-settings.json", "policy-limits.json", "*.md", "*.sh", "*.py", "*.js")
	h.Link(userDir(), "", "scripts", "bin")
	if write {
		h.Link(userDir(), "", "agents", "commands", "skills", "rules", "hooks", "output-styles", "plugins")
	}
	var account map[string]json.RawMessage
	data, err := os.ReadFile(accountFile())
	if err == nil && json.Unmarshal(data, &account) == nil {
		delete(account, "projects") // the trust and the history of other folders
		data, _ = json.Marshal(account)
		h.Write(".claude.json", data)
	}
	call.Env = append(call.Env, "CLAUDE_CONFIG_DIR="+h.Dir)

	storage, moved := os.LookupEnv(storageVariable)
	if !moved {
		storage = os.Getenv("CLAUDE_CONFIG_DIR")
	}
	dir := storage
	if dir == "" {
		userHome, _ := os.UserHomeDir()
		dir = filepath.Join(userHome, ".claude")
	}
	file := filepath.Join(dir, ".credentials.json")
	if runtime.GOOS == "darwin" {
		// The keychain's entry is named after the storage folder, so that must stay the user's.
		call.Program.Needs.StateFiles = append(call.Program.Needs.StateFiles,
			file, dir+".lock", filepath.Join(dir, ".oauth_refresh.lock"), filepath.Join(dir, ".storage-write.lock"))
		if !user.hasKey() && !user.billedWithoutKey() && !user.sets("CLAUDE_CODE_OAUTH_TOKEN") {
			h.Keyring()
		}
	} else {
		storage = h.SharedLogin(file)
		// For versions that do not know the variable.
		_ = os.Symlink(filepath.Join(storage, filepath.Base(file)), h.Path(filepath.Base(file)))
	}
	call.Env = append(call.Env, storageVariable+"="+storage)
}

// callSettings returns the settings that aes lays over the user's: the project's
// gateway and, where aes has no sandbox, Claude Code's own.
func (a Agent) callSettings(req agent.Request, homeDir string) []byte {
	all := map[string]any{}
	_ = json.Unmarshal(req.Gateway, &all) // there may be none
	for _, key := range helperKeys() {
		if command, ok := all[key].(string); ok {
			// It would start in the workspace, where a relative path leads to the change's own script.
			all[key] = `cd "` + homeDir + `" && ` + command
		}
	}
	if req.Write && !a.Sandbox.Confines() {
		all["sandbox"] = map[string]any{
			"enabled":                  true,
			"allowUnsandboxedCommands": false,
			"filesystem":               map[string]any{"allowWrite": append([]string{}, a.Sandbox.Writable()...)},
			"network":                  map[string]any{"allowedDomains": []string{"*"}, "allowLocalBinding": true},
		}
	}
	data, _ := json.Marshal(all)
	return data
}

// denials returns the request's rules in Claude Code's notation.
func (a Agent) denials(req agent.Request) []string {
	var rules []string
	for _, prefix := range launch.Program(a).Denied(req) {
		rules = append(rules, "Bash("+prefix+" *)", "PowerShell("+prefix+" *)")
	}
	// Both read globs as .gitignore does, but here ./ ties one to the workspace.
	path := func(glob string) string {
		if rest, rooted := strings.CutPrefix(glob, "/"); rooted {
			return "./" + rest
		}
		return glob
	}
	for _, glob := range req.Permits.Closed {
		rules = append(rules, "Read("+path(glob)+")", "Edit("+path(glob)+")")
	}
	for _, glob := range req.Permits.ReadOnly {
		rules = append(rules, "Edit("+path(glob)+")")
	}
	return rules
}
