package claude

import "aes/internal/sandbox"

// Needs returns what Claude Code must have inside a sandbox. That includes a
// cloud's credentials only if the model is reached through that cloud.
func Needs() sandbox.Needs {
	needs := sandbox.Needs{
		Env:        []string{"ANTHROPIC_*", "CLAUDE_*"},
		State:      []string{userDir()},
		StateFiles: []string{"~/.claude.json"},
		TempVars:   []string{"CLAUDE_CODE_TMPDIR"},
	}
	user := userSettings()
	for _, cloud := range []struct{ on, env, login string }{
		{"CLAUDE_CODE_USE_BEDROCK", "AWS_*", "~/.aws"},
		{"CLAUDE_CODE_USE_VERTEX", "GOOGLE_APPLICATION_CREDENTIALS", "~/.config/gcloud"},
		{"CLAUDE_CODE_USE_FOUNDRY", "AZURE_*", "~/.azure"},
	} {
		if user.sets(cloud.on) {
			needs.Env, needs.Logins = append(needs.Env, cloud.env), append(needs.Logins, cloud.login)
		}
	}
	return needs
}
