package opencode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/sandbox"
)

const (
	inlineVariable = "OPENCODE_CONFIG_CONTENT"
	// reader is an agent of aes's own, because an agent's rules come after the
	// user's and so win. OpenCode's plan agent can write through the shell.
	reader      = "aes-reader"
	readerRules = `{"mode":"primary","permission":{"*":"deny","read":"allow","grep":"allow","glob":"allow"%s}}`
)

// inlineSettings returns the user's inline settings with those of aes added.
func inlineSettings(server []string) (string, error) {
	var settings, agents, servers map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv(inlineVariable), "{}")), &settings); err != nil || settings == nil {
		return "", errors.New("it is not a JSON object")
	}
	if json.Unmarshal(settings["agent"], &agents) != nil || agents == nil {
		agents = map[string]json.RawMessage{}
	}
	var err error
	queries := ""
	if len(server) > 0 {
		if json.Unmarshal(settings["mcp"], &servers) != nil || servers == nil {
			servers = map[string]json.RawMessage{}
		}
		argv, _ := json.Marshal(server)
		servers[agent.ServerName] = fmt.Appendf(nil, `{"type":"local","enabled":true,"command":%s}`, argv)
		if settings["mcp"], err = json.Marshal(servers); err != nil {
			return "", err
		}
		queries = `,"` + agent.ServerName + `_*":"allow"`
	}
	agents[reader] = fmt.Appendf(nil, readerRules, queries)
	if settings["agent"], err = json.Marshal(agents); err != nil {
		return "", err
	}
	settings["snapshot"] = json.RawMessage("false") // a copy of the tree at each step, for an undo that nobody can ask for
	data, err := json.Marshal(settings)
	return string(data), err
}

// Needs returns what OpenCode must have inside a sandbox: the keys of the main
// vendors, and those that the user's own settings name as {env:NAME}.
func Needs() sandbox.Needs {
	home, _ := os.UserHomeDir()
	dir := func(variable, usual string) string {
		return filepath.Join(cmp.Or(os.Getenv(variable), filepath.Join(home, usual)), "opencode")
	}
	config := dir("XDG_CONFIG_HOME", ".config")
	needs := sandbox.Needs{
		Env:   []string{"OPENCODE_*", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"},
		State: []string{config, dir("XDG_DATA_HOME", ".local/share"), dir("XDG_STATE_HOME", ".local/state"), dir("XDG_CACHE_HOME", ".cache")},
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

// stamp is what OpenCode puts in place of the opening brace of settings that name no schema.
const stamp = "{\n  \"$schema\": \"https://opencode.ai/config.json\","

// watchStamps returns a function that takes new stamps out of the project's
// settings, and leaves the agent's own edits in.
func watchStamps(dir string) (unstamp func() error) {
	openings := map[string][]byte{}
	for _, name := range []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"} {
		if data, err := os.ReadFile(filepath.Join(dir, name)); err == nil && !bytes.HasPrefix(data, []byte(stamp)) {
			openings[name] = data[:bytes.IndexByte(data, '{')+1]
		}
	}
	return func() error {
		if len(openings) == 0 {
			return nil
		}
		root, err := os.OpenRoot(dir) // the agent may have left a link in a file's place
		if err != nil {
			return err
		}
		for name, opening := range openings {
			data, _ := root.ReadFile(name)
			if rest, stamped := bytes.CutPrefix(data, []byte(stamp)); stamped {
				err = errors.Join(err, root.WriteFile(name, slices.Concat(opening, rest), 0o644))
			}
		}
		return errors.Join(err, root.Close())
	}
}
