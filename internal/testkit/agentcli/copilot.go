package agentcli

import "aes/internal/testkit/modelserver"

// Copilot returns the GitHub Copilot CLI. Its Write step cannot replace a file or make a folder.
func Copilot() CLI {
	return CLI{
		Name: "copilot",
		Write: func(path, content string) modelserver.Step {
			return modelserver.Call("create", map[string]string{"path": path, "file_text": content})
		},
		Shell: func(command string) modelserver.Step {
			return modelserver.Call("bash", map[string]string{"command": command, "description": "run"})
		},
		Read: func(path string) modelserver.Step {
			return modelserver.Call("view", map[string]string{"path": path})
		},
		Answer: modelserver.Text,
		wiring: func(url string) ([]string, map[string]string) {
			return []string{
				"COPILOT_OFFLINE=true",
				"COPILOT_AUTO_UPDATE=false",
				"COPILOT_PROVIDER_BASE_URL=" + url + "/v1",
				"COPILOT_PROVIDER_API_KEY=dummy",
				"COPILOT_PROVIDER_MAX_PROMPT_TOKENS=200000",
				"COPILOT_MODEL=gpt-4.1",
			}, nil
		},
	}
}
