package codex

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"aes/internal/sandbox"
)

// Needs returns what Codex must have inside a sandbox, besides the home of its call.
func Needs() sandbox.Needs {
	needs := sandbox.Needs{Env: []string{"OPENAI_*", "CODEX_*"}}
	// Its own sandbox will not start unless it can write here, whatever TMPDIR says.
	needs.Private = []string{"/tmp/codex-daemon-" + strconv.Itoa(os.Geteuid())}
	for _, p := range userSettings().Providers {
		needs.Env = slices.AppendSeq(append(needs.Env, p.Key), maps.Values(p.Headers))
	}
	return needs
}

// writeFlags leave the confining to aes where it can, since Codex's sandbox
// cannot start inside Landlock. Elsewhere they open that sandbox as far as builds
// and tests need: by default it blocks every socket, loopback included, and every cache.
func writeFlags(outer *sandbox.Sandbox) []string {
	if outer.Confines() {
		return []string{"--sandbox", "danger-full-access"}
	}
	flags := []string{"--sandbox", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"}
	for _, dir := range outer.Writable() {
		flags = append(flags, "--add-dir", dir)
	}
	return flags
}

// windowsFlags turn on Codex's Windows sandbox, unless the user has chosen one. Without it, workspace-write
// becomes read-only with no warning. The unelevated kind needs no administrator to set it up.
func windowsFlags(goos string, user settings) []string {
	if goos != "windows" || user.Windows.Sandbox != "" {
		return nil
	}
	return []string{"-c", `windows.sandbox="unelevated"`}
}

// readOnlyFlags switch off the hooks, plugins, servers and instruction files that
// Codex would load. The user's settings stay loaded, because they hold the provider, the
// model and the way to log in, and copying those to flags would show their
// secrets in the process list.
func readOnlyFlags(outer *sandbox.Sandbox) []string {
	// Codex's own sandbox also keeps commands off the network, so it stays where it can start.
	mode := "read-only"
	if outer.Confines() && !outer.AllowsNesting() {
		mode = "danger-full-access"
	}
	flags := []string{"--sandbox", mode, "--ignore-rules"}
	for _, setting := range []string{
		"features.hooks=false", "features.plugins=false", "features.apps=false", "notify=[]",
		"project_doc_max_bytes=0", "skills.include_instructions=false", `web_search="disabled"`,
		// MCP servers run outside the sandbox, and can be switched off only by name.
		"mcp_servers=" + inlineTable(slices.Sorted(maps.Keys(userSettings().Servers)), "{enabled=false}"),
	} {
		flags = append(flags, "-c", setting)
	}
	return flags
}

// untrustedFlags keep out the workspace's settings, which load only in a trusted project.
// Without markers, the project is the workspace itself and not a repository around it.
func untrustedFlags(dir string) []string {
	return []string{"-c", "project_root_markers=[]", "-c", "projects=" + inlineTable(absolutePaths(dir), `{trust_level="untrusted"}`)}
}

// absolutePaths returns the absolute paths by which Codex may know dir.
func absolutePaths(dir string) []string {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	resolved, err := filepath.EvalSymlinks(abs)
	if err == nil && resolved != abs {
		return []string{abs, resolved}
	}
	return []string{abs}
}

func userDir() string {
	user, _ := os.UserHomeDir()
	return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(user, ".codex"))
}

type settings struct {
	LoginStore string                    `toml:"cli_auth_credentials_store"`
	Servers    map[string]toml.Primitive `toml:"mcp_servers"`
	Providers  map[string]struct {
		Key     string            `toml:"env_key"`
		Headers map[string]string `toml:"env_http_headers"`
	} `toml:"model_providers"`
	Windows struct {
		Sandbox string `toml:"sandbox"`
	} `toml:"windows"`
}

func (s settings) usesKeyring() bool { return s.LoginStore == "keyring" || s.LoginStore == "auto" }

// userSettings reads the user's settings. If those are malformed, Codex will
// refuse to start and say why.
func userSettings() (s settings) {
	_, _ = toml.DecodeFile(filepath.Join(userDir(), "config.toml"), &s)
	return s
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
