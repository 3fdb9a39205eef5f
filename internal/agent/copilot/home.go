package copilot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/sandbox"
)

func home() string {
	user, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(user, ".copilot"))
}

// Needs returns what Copilot must have inside a sandbox. It unpacks itself into its cache.
func Needs() sandbox.Needs {
	cache, _ := os.UserCacheDir()
	needs := sandbox.Needs{
		Env:   []string{"COPILOT_*"},
		State: []string{home(), cmp.Or(os.Getenv("COPILOT_CACHE_HOME"), filepath.Join(cache, "copilot"))},
	}
	if dir := os.Getenv("COPILOT_PKG_CACHE_HOME"); dir != "" {
		needs.State = append(needs.State, dir)
	}
	return needs
}

// makeBareHome fills dir with the user's login and model and nothing else. Their
// own home may trust a folder above the workspace, which would start the
// project's hooks and MCP servers, and no flag takes that trust away.
func makeBareHome(dir string) error {
	kept := []string{"model", "loggedinusers", "lastloggedinuser", "copilottokens", "storetokenplaintext"}
	for _, name := range []string{"config.json", "settings.json"} {
		data, _ := os.ReadFile(filepath.Join(home(), name))
		lines := slices.DeleteFunc(bytes.Split(data, []byte("\n")), func(line []byte) bool {
			return bytes.HasPrefix(bytes.TrimSpace(line), []byte("//")) // Copilot heads its files with comments
		})
		var settings map[string]json.RawMessage
		if json.Unmarshal(bytes.Join(lines, nil), &settings) != nil {
			continue
		}
		maps.DeleteFunc(settings, func(key string, _ json.RawMessage) bool {
			return !slices.Contains(kept, strings.ToLower(strings.ReplaceAll(key, "_", "")))
		})
		data, err := json.Marshal(settings)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
