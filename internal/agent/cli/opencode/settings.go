package opencode

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/sandbox"
)

const (
	program        = "opencode"
	inlineVariable = "OPENCODE_CONFIG_CONTENT"
	// defaultAgent is the agent that OpenCode starts by default.
	defaultAgent = "build"
	// readOnlyAgent is an agent of aes's own, because an agent's rules come after the
	// user's and so win. OpenCode's plan agent can write through the shell.
	readOnlyAgent = "aes-reader"
	readOnlyRules = `{"mode":"primary","permission":{"*":"deny","read":"allow","grep":"allow","glob":"allow"%s}}`
)

// inlineSettings returns the project's gateway, with the user's inline settings and those of aes laid over it.
func inlineSettings(req agent.Request, denied []string) (string, error) {
	var settings, agents, servers map[string]json.RawMessage
	_ = json.Unmarshal(req.Gateway, &settings) // there may be none
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv(inlineVariable), "{}")), &settings); err != nil || settings == nil {
		return "", errors.New("it is not a JSON object")
	}
	if json.Unmarshal(settings["agent"], &agents) != nil || agents == nil {
		agents = map[string]json.RawMessage{}
	}
	var err error
	queries := ""
	if len(req.MCP) > 0 {
		if json.Unmarshal(settings["mcp"], &servers) != nil || servers == nil {
			servers = map[string]json.RawMessage{}
		}
		argv, _ := json.Marshal(req.MCP)
		servers[agent.ServerName] = fmt.Appendf(nil, `{"type":"local","enabled":true,"command":%s}`, argv)
		settings["mcp"], err = json.Marshal(servers)
		if err != nil {
			return "", err
		}
		queries = `,"` + agent.ServerName + `_*":"allow"`
	}
	agents[readOnlyAgent] = fmt.Appendf(nil, readOnlyRules, queries)
	if _, configured := agents[defaultAgent]; len(denied) > 0 && !configured {
		rules := map[string]string{}
		for _, prefix := range denied {
			rules[prefix+" *"] = "deny"
		}
		agents[defaultAgent], _ = json.Marshal(map[string]any{"permission": map[string]any{"bash": rules}})
	}
	settings["agent"], err = json.Marshal(agents)
	if err != nil {
		return "", err
	}
	settings["snapshot"] = json.RawMessage("false") // a copy of the tree at each step, for an undo that nobody can ask for
	data, err := json.Marshal(settings)
	return string(data), err
}

// Needs returns what OpenCode must have inside a sandbox, besides the home of its call: the
// user's settings, the keys of the main vendors, and those that the settings name as {env:NAME}.
func Needs() sandbox.Needs {
	config := home.Config().UserDir(program)
	needs := sandbox.Needs{
		Env:    []string{"OPENCODE_*", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"},
		Logins: []string{config, "~/.opencode"},
	}
	for _, variable := range []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"} {
		path := os.Getenv(variable)
		if path != "" {
			needs.Logins = append(needs.Logins, path)
		}
	}
	settings := []byte(os.Getenv(inlineVariable))
	for _, name := range []string{filepath.Join(config, "opencode.json"), filepath.Join(config, "opencode.jsonc"), os.Getenv("OPENCODE_CONFIG")} {
		data, _ := os.ReadFile(name)
		settings = append(settings, data...)
	}
	for _, rest := range strings.Split(string(settings), "{env:")[1:] {
		if name, _, closed := strings.Cut(rest, "}"); closed && !strings.Contains(name, "*") {
			needs.Env = append(needs.Env, name)
		}
	}
	return needs
}

// Gateway returns those of a project's settings that say where its model is and how to log in there.
func Gateway(file []byte) map[string]any {
	var all map[string]any
	_ = json.Unmarshal(file, &all) // malformed settings name no gateway
	maps.DeleteFunc(all, func(key string, _ any) bool {
		return !slices.Contains([]string{"model", "small_model", "provider", "enabled_providers", "disabled_providers"}, key)
	})
	return all
}

// fillHome fills a call's home with the user's login. The user's settings are read where they are.
func fillHome(h *home.Home, cacheGroup string) {
	data := h.Redirect(home.Data(), program)
	for _, name := range []string{"auth.json", "mcp-auth.json"} {
		h.Login(filepath.Join(home.Data().UserDir(program), name), filepath.Join(data, name))
	}
	h.Copy(home.State().UserDir(program), h.Redirect(home.State(), program), "model.json") // the model that was used last
	h.RedirectTo(home.Caches(), program, h.Cache(program, cacheGroup))
	prepareSettings()
}

// prepareSettings does for the user's settings folders what OpenCode does at its
// first start. It fails if that is not done and they are read-only.
func prepareSettings() {
	user, _ := os.UserHomeDir()
	config := home.Config().UserDir(program)
	_ = os.MkdirAll(config, 0o700) // OpenCode reports what is missing
	for _, dir := range []string{config, filepath.Join(user, ".opencode"), cmp.Or(os.Getenv("OPENCODE_CONFIG_DIR"), config)} {
		file := filepath.Join(dir, ".gitignore")
		if _, err := os.Lstat(file); err != nil {
			_ = os.WriteFile(file, []byte("node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n"), 0o600)
		}
	}
}
