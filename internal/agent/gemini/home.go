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
	"slices"
	"strings"
	"sync"

	"aes/internal/agent"
	"aes/internal/agent/launch"
	"aes/internal/text"
)

// maxAttempts replaces a default of ten, which takes minutes to fail.
const maxAttempts = 3

const (
	policyFile = "read-only.toml"
	policy     = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "read_many_files", "grep_search", "glob", "list_directory"]
decision = "allow"
priority = 910
`
)

// commandName names the custom command that carries the prompt. What follows
// such a command reaches the model as it is, while in a plain prompt any @word
// can pull in a file. The name is random, so that no project can redefine it.
func commandName(home string) string { return filepath.Base(home) }

func userDir() string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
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

var stringOrComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/`)
})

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
	bare := stringOrComment().ReplaceAllStringFunc(content, func(match string) string {
		if strings.HasPrefix(match, `"`) {
			return match
		}
		return " "
	})
	var s settings
	if err := json.Unmarshal([]byte(bare), &s); err != nil || s == nil {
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

// furnish makes a home for one call, since the CLI has no flags for its
// settings. The login stays the user's, through links.
func furnish(home string, req agent.Request) error {
	s, err := userSettings()
	if err != nil {
		return err
	}
	general := s.section("general")
	general["enableAutoUpdate"] = false
	if general["maxAttempts"] == nil {
		general["maxAttempts"] = maxAttempts
	}
	// The environment decides trust. With this on, a headless run stops in an untrusted folder.
	s.section("security").section("folderTrust")["enabled"] = false
	if req.Write && len(req.MCP) > 0 { // it starts no server in an untrusted folder
		s.section("mcpServers")[agent.ServerName] = launch.ServerOf(req)
	}
	if !req.Write {
		s.section("hooksConfig")["enabled"], s.section("skills")["enabled"] = false, false
		s.section("advanced")["ignoreLocalEnv"] = true
		for _, key := range []string{"mcpServers", "mcp", "tools"} { // each can start a program
			delete(s, key)
		}
	}
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	dir := filepath.Join(home, ".gemini")
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "commands"), 0o700),
		os.WriteFile(filepath.Join(dir, "settings.json"), encoded, 0o600),
		os.WriteFile(filepath.Join(dir, "commands", commandName(home)+".toml"), []byte(`prompt = "Your request follows the command's name."`), 0o600),
		os.WriteFile(filepath.Join(home, policyFile), []byte(policy), 0o600),
		share(dir, req.Write),
	)
}

// share links the user's files into dir: for a read-only call just the login,
// and otherwise all but the records of other sessions.
func share(dir string, write bool) error {
	logins := []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id"}
	own := []string{"settings.json", "commands", "tmp", "history", "projects.json"}
	from, err := filepath.Abs(userDir())
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(from) // with a key in the environment there may be none
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains(own, name) || !write && !slices.Contains(logins, name) {
			continue
		}
		source, link := filepath.Join(from, name), filepath.Join(dir, name)
		// Windows keeps symbolic links for privileged users.
		if os.Symlink(source, link) != nil && !entry.IsDir() {
			if err := os.Link(source, link); err != nil {
				return err
			}
		}
	}
	return nil
}
