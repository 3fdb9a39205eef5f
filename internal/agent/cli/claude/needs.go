package claude

import (
	"os"
	"strings"

	"aes/internal/sandbox"
)

// Needs returns what Claude Code must have inside a sandbox, besides the home of its
// call. That includes a cloud's credentials only if the model is reached through that cloud.
func Needs() sandbox.Needs { return userSettings().needs() }

func (s settings) needs() sandbox.Needs {
	needs := sandbox.Needs{Env: []string{"ANTHROPIC_*", "CLAUDE_*"}, TempVars: []string{"CLAUDE_CODE_TMPDIR"}}
	for word := range strings.FieldsSeq(s.APIKeyHelper) {
		word = strings.Replace(strings.Trim(word, `"'`), "$HOME/", "~/", 1)
		if strings.HasPrefix(word, "~/") || strings.HasPrefix(word, "/") {
			needs.Logins = append(needs.Logins, word)
		}
	}
	for _, cloud := range []struct{ on, env, login string }{
		{"CLAUDE_CODE_USE_BEDROCK", "AWS_*", "~/.aws"},
		{"CLAUDE_CODE_USE_VERTEX", "GOOGLE_APPLICATION_CREDENTIALS", "~/.config/gcloud"},
		{"ANTHROPIC_PROFILE", "ANTHROPIC_*", "~/.config/anthropic"},
		{"CLAUDE_CODE_USE_FOUNDRY", "AZURE_*", "~/.azure"},
	} {
		if s.sets(cloud.on) {
			needs.Env = append(needs.Env, cloud.env)
			needs.Logins = append(needs.Logins, cloud.login)
		}
	}
	file := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS")
	if file != "" && s.sets("CLAUDE_CODE_USE_VERTEX") {
		needs.Logins = append(needs.Logins, file)
	}
	return needs
}
