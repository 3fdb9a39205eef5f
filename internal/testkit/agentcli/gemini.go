package agentcli

import "aes/internal/testkit/modelserver"

const geminiSettings = `{
  // The CLI allows comments here.
  "model": {"name": "gemini-2.5-pro"},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "maxAttempts": 1}
}`

// Gemini returns the Gemini CLI.
func Gemini() CLI {
	return CLI{
		Name: "gemini",
		Write: func(path, content string) modelserver.Step {
			return modelserver.Call("write_file", map[string]string{"file_path": path, "content": content})
		},
		Shell: func(command string) modelserver.Step {
			return modelserver.Call("run_shell_command", map[string]string{"command": command, "description": "run"})
		},
		Read: func(path string) modelserver.Step {
			return modelserver.Call("read_file", map[string]string{"file_path": path})
		},
		Answer: modelserver.Text,
		wiring: func(url string) ([]string, map[string]string) {
			return []string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + url}, map[string]string{".gemini/settings.json": geminiSettings}
		},
	}
}
