package agentcli

import (
	"encoding/json"
	"fmt"
	"strings"

	"aes/internal/testkit/modelserver"
)

// Claude returns Claude Code. Its Write step cannot replace a file that the
// conversation has not read; use Shell for that.
func Claude() CLI {
	return CLI{
		Name: "claude",
		Write: func(path, content string) modelserver.Step {
			return modelserver.Call("Write", map[string]string{"file_path": path, "content": content})
		},
		Shell: func(command string) modelserver.Step {
			return modelserver.Call("Bash", map[string]string{"command": command})
		},
		Read: func(path string) modelserver.Step {
			return modelserver.Call("Read", map[string]string{"file_path": path})
		},
		Answer: func(object string) modelserver.Step {
			return modelserver.Call("StructuredOutput", json.RawMessage(object))
		},
		wiring: func(url string) ([]string, map[string]string) {
			return []string{
				"ANTHROPIC_BASE_URL=" + url,
				"ANTHROPIC_API_KEY=dummy",
				"CLAUDE_CODE_MAX_RETRIES=1",
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
				"DISABLE_AUTOUPDATER=1",
				"DISABLE_TELEMETRY=1",
			}, nil
		},
	}
}

// CodexModel is the model in Codex's settings. It decides which tools Codex offers.
const CodexModel = "gpt-5.5"

const codexConfig = `model = %q
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false }

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 0
stream_max_retries = 1
`

// Codex returns the Codex CLI. Its Write step ends the file with a newline.
func Codex() CLI {
	shell := func(command string) modelserver.Step {
		return modelserver.Call("exec_command", map[string]any{"cmd": command, "login": false, "yield_time_ms": 30000})
	}
	return CLI{
		Name: "codex",
		Write: func(path, content string) modelserver.Step {
			added := "+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
			return modelserver.FreeformCall("apply_patch",
				fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n%s\n*** End Patch\n", path, added))
		},
		Shell:  shell,
		Read:   func(path string) modelserver.Step { return shell("cat " + path) },
		Answer: modelserver.Text,
		wiring: func(url string) ([]string, map[string]string) {
			return []string{"SCRIPTED_API_KEY=dummy"},
				map[string]string{".codex/config.toml": fmt.Sprintf(codexConfig, CodexModel, url)}
		},
	}
}
