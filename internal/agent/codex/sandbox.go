package codex

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// writeFlags open Codex's sandbox as far as builds and tests need. By default it
// blocks every socket, loopback included, and every cache.
func writeFlags() []string {
	flags := []string{"--sandbox", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"}
	for _, dir := range caches() {
		flags = append(flags, "--add-dir", dir)
	}
	return flags
}

// caches returns the existing folders in which toolchains keep what they
// download and build. None holds programs that are on PATH.
func caches() []string {
	home, _ := os.UserHomeDir()
	userCache, err := os.UserCacheDir()
	if err == nil {
		// A sandboxed command could not make it. If we cannot, it is left out below.
		_ = os.MkdirAll(userCache, 0o700)
	}
	goPath, _, _ := strings.Cut(cmp.Or(os.Getenv("GOPATH"), filepath.Join(home, "go")), string(os.PathListSeparator))
	cargo := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))
	return slices.DeleteFunc([]string{
		userCache,
		os.Getenv("GOCACHE"),
		os.Getenv("GOMODCACHE"),
		filepath.Join(goPath, "pkg"),
		cmp.Or(os.Getenv("npm_config_cache"), filepath.Join(home, ".npm")),
		filepath.Join(cargo, "registry"),
		filepath.Join(cargo, "git"),
	}, func(dir string) bool {
		info, err := os.Stat(dir)
		return err != nil || !info.IsDir() || !filepath.IsAbs(dir)
	})
}

// readOnlyFlags shut out everything that could act or instruct from outside the
// prompt. The user's settings stay loaded, because they hold the provider, the
// model and the way to log in, and copying those to flags would show their
// secrets in the process list.
func readOnlyFlags(dir string) []string {
	flags := []string{"--sandbox", "read-only", "--ignore-rules"}
	for _, setting := range []string{
		"features.hooks=false", "features.plugins=false", "features.apps=false", "notify=[]",
		"project_doc_max_bytes=0", "skills.include_instructions=false", `web_search="disabled"`,
		// Project settings load only in a trusted project. Without markers, the
		// project is the workspace itself and not a repository around it.
		"project_root_markers=[]",
		"projects=" + inlineTable(spellings(dir), `{trust_level="untrusted"}`),
		// MCP servers run outside the sandbox, and can be switched off only by name.
		"mcp_servers=" + inlineTable(userServers(), "{enabled=false}"),
	} {
		flags = append(flags, "-c", setting)
	}
	return flags
}

// spellings returns the absolute paths by which Codex may know dir.
func spellings(dir string) []string {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	if resolved, err := filepath.EvalSymlinks(abs); err == nil && resolved != abs {
		return []string{abs, resolved}
	}
	return []string{abs}
}

// userServers names the MCP servers in the user's settings. If those are
// malformed, Codex will refuse to start and say why.
func userServers() []string {
	home, _ := os.UserHomeDir()
	var settings struct {
		Servers map[string]toml.Primitive `toml:"mcp_servers"`
	}
	_, _ = toml.DecodeFile(filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml"), &settings)
	return slices.Sorted(maps.Keys(settings.Servers))
}

// inlineTable returns a TOML table that gives each key the same value. Unlike
// the dotted path of a -c flag, it takes keys that hold dots.
func inlineTable(keys []string, value string) string {
	entries := make([]string, len(keys))
	for i, key := range keys {
		quoted, _ := json.Marshal(key) // a JSON string is a TOML string
		entries[i] = string(quoted) + "=" + value
	}
	return "{" + strings.Join(entries, ",") + "}"
}
