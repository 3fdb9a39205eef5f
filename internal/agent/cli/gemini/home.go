package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"aes/internal/agent"
	"aes/internal/agent/cli/home"
	"aes/internal/agent/cli/launch"
	"aes/internal/text"
)

// maxAttempts replaces a default of ten, which takes minutes to fail.
const maxAttempts = 3

const readOnlyPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "read_many_files", "grep_search", "glob", "list_directory"]
decision = "allow"
priority = 910
`

// denials returns a policy that refuses the commands that start with these words.
func denials(prefixes []string) []byte {
	var policy []byte
	for _, prefix := range prefixes {
		quoted, _ := json.Marshal(prefix) // a JSON string is a TOML string
		policy = fmt.Appendf(policy, "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = %s\ndecision = \"deny\"\npriority = 999\n\n", quoted)
	}
	return policy
}

// commandName names the custom command that carries the prompt. What follows
// such a command reaches the model as it is, while in a plain prompt any @word
// can pull in a file. The name is random, so that no project can redefine it.
func commandName(dir string) string { return filepath.Base(dir) }

func userDir() string {
	user, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), user), ".gemini")
}

// settings is a JSON object, of which aes knows only a few keys.
type settings map[string]any

// section returns the object under a key, and makes it if there is none.
func (s settings) section(key string) settings {
	inner, ok := s[key].(map[string]any)
	if !ok {
		inner = map[string]any{}
		s[key] = inner
	}
	return inner
}

// userSettings reads the user's settings, which may hold comments. The result is never nil.
func userSettings() (settings, error) {
	path := filepath.Join(userDir(), "settings.json")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return settings{}, nil
	} else if err != nil {
		return settings{}, err
	}
	content, err := text.Decode(data)
	if err != nil {
		return settings{}, fmt.Errorf("%s: %w", path, err)
	}
	var s settings
	if err := json.Unmarshal([]byte(text.WithoutJSONComments(content)), &s); err != nil || s == nil {
		return settings{}, fmt.Errorf("%s is not a JSON object; correct or remove it", path)
	}
	return s, nil
}

var loginVariable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?((?:GEMINI|GOOGLE)_\w+)[ \t]*=[ \t]*(?:"(.*?)"|'(.*?)'|([^#\s]*))`)
})

// storedLogin returns Google's variables from the user's .env file, which the
// CLI does not read in an untrusted folder. The environment comes first.
func storedLogin() []string {
	data, err := os.ReadFile(filepath.Join(userDir(), ".env"))
	if err != nil {
		data, _ = os.ReadFile(filepath.Join(userDir(), "..", ".env"))
	}
	content, _ := text.Decode(data) // without it, the CLI reports that there is no key
	var env []string
	for _, m := range loginVariable().FindAllStringSubmatch(content, -1) {
		if _, set := os.LookupEnv(m[1]); !set && !strings.HasPrefix(m[1], "GEMINI_CLI_") {
			env = append(env, m[1]+"="+m[2]+m[3]+m[4])
		}
	}
	return env
}

// fillHome fills a call's home, since the CLI has no flags for its settings. A read-only call
// gets only the login, and a write call the user's instructions and extensions too.
func fillHome(h *home.Home, s settings, req agent.Request) {
	general := s.section("general")
	general["enableAutoUpdate"] = false
	if general["maxAttempts"] == nil {
		general["maxAttempts"] = maxAttempts
	}
	s.section("advanced")["ignoreLocalEnv"] = true
	// The environment decides trust. With this on, a headless run stops in an untrusted folder.
	s.section("security").section("folderTrust")["enabled"] = false
	if req.Write && len(req.MCP) > 0 { // it starts no server in an untrusted folder
		s.section("mcpServers")[agent.ServerName] = launch.ServerOf(req)
	}
	if !req.Write {
		s.section("hooksConfig")["enabled"] = false
		s.section("skills")["enabled"] = false
		for _, key := range []string{"mcpServers", "mcp", "tools"} { // each can start a program
			delete(s, key)
		}
	}
	encoded, _ := json.Marshal(s) // it was read from JSON
	h.Write(".gemini/settings.json", encoded)
	h.Write(".gemini/commands/"+commandName(h.Dir)+".toml", []byte(`prompt = "Your request follows the command's name."`))

	h.Copy(userDir(), ".gemini", "installation_id", "google_accounts.json")
	logins := []string{"oauth_creds.json", "gemini-credentials.json"}
	if req.Write {
		logins = append(logins, "mcp-oauth-tokens.json")
		h.Copy(userDir(), ".gemini", "*.md", ".env", "*-enablement.json", "extension_integrity.json", "policies/*.toml")
		h.Link(userDir(), ".gemini", "agents", "skills", "extensions", "hooks")
	}
	for _, name := range logins {
		h.Login(filepath.Join(userDir(), name), ".gemini/"+name)
	}
}
