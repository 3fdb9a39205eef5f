package agentcli

import (
	"fmt"

	"aes/internal/testkit/modelserver"
)

// The user's own rules allow everything, so that a read-only call has to overrule them.
const openCodeConfig = `{
  "$schema": "https://opencode.ai/config.json",
  "model": "scripted/m", "share": "disabled", "enabled_providers": ["scripted"],
  "permission": {"*": "allow", "edit": "allow", "bash": "allow"},
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "%s/v1", "apiKey": "{env:SCRIPTED_API_KEY}"},
    "models": {
      "m": {"limit": {"context": 200000, "output": 8000}, "cost": {"input": 3, "output": 15}},
      "chosen-model": {"limit": {"context": 200000, "output": 8000}}
    }
  }}
}`

// OpenCode returns the OpenCode CLI.
func OpenCode() CLI {
	return CLI{
		Name: "opencode",
		Write: func(path, content string) modelserver.Step {
			return modelserver.Call("write", map[string]string{"filePath": path, "content": content})
		},
		Shell: func(command string) modelserver.Step {
			return modelserver.Call("bash", map[string]string{"command": command, "description": "run"})
		},
		Read: func(path string) modelserver.Step {
			return modelserver.Call("read", map[string]string{"filePath": path})
		},
		Answer: modelserver.Text,
		wiring: func(url string) ([]string, map[string]string) {
			return []string{
				"SCRIPTED_API_KEY=dummy",
				"OPENCODE_DISABLE_AUTOUPDATE=1",
				"OPENCODE_DISABLE_MODELS_FETCH=1",
				"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
				"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
				"npm_config_offline=true",
			}, map[string]string{".config/opencode/opencode.json": fmt.Sprintf(openCodeConfig, url)}
		},
	}
}
