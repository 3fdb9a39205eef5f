package copilot

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
	"aes/internal/sandbox"
	"aes/internal/text"
)

func userDir() string {
	user, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(user, ".copilot"))
}

// Needs returns what Copilot must have inside a sandbox, besides the home of its call.
func Needs() sandbox.Needs { return sandbox.Needs{Env: []string{"COPILOT_*"}} }

// fillHome fills a call's home, and returns the variables that lead there. A read-only call gets
// the user's login and model, and a write call their other settings too. Neither gets their
// trusted folders, since that trust would start the project's hooks and MCP servers.
func fillHome(h *home.Home, req agent.Request) []string {
	if req.Write {
		h.Copy(userDir(), "", "*.md", "mcp-config.json", "lsp-config.json")
		h.Link(userDir(), "", "agents", "skills", "hooks", "instructions", "extensions", "installed-plugins")
	}
	hasToken := os.Getenv("COPILOT_GITHUB_TOKEN") != "" || os.Getenv("COPILOT_PROVIDER_BASE_URL") != ""
	forReaders := []string{"model", "loggedinusers", "lastloggedinuser", "copilottokens", "storetokenplaintext"}
	for _, name := range []string{"config.json", "settings.json"} {
		data, _ := os.ReadFile(filepath.Join(userDir(), name))
		var settings map[string]json.RawMessage
		if json.Unmarshal([]byte(text.WithoutJSONComments(string(data))), &settings) != nil {
			continue
		}
		maps.DeleteFunc(settings, func(key string, _ json.RawMessage) bool {
			key = strings.ToLower(strings.ReplaceAll(key, "_", ""))
			hasToken = hasToken || key == "copilottokens"
			return key == "trustedfolders" || !req.Write && !slices.Contains(forReaders, key)
		})
		data, _ = json.Marshal(settings)
		h.Write(name, data)
	}
	if !hasToken {
		h.Keyring()
	}
	cache := h.Cache("copilot", launch.CacheGroup(req)) // it unpacks itself there
	return []string{"COPILOT_HOME=" + h.Dir, "COPILOT_CACHE_HOME=" + cache, "COPILOT_PKG_CACHE_HOME=" + cache, "COPILOT_ALLOW_ALL=false"}
}
