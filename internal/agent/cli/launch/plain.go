package launch

import (
	"strings"

	"aes/internal/agent"
)

// PromptWithSchema returns the prompt for a program that has no flag for a schema
// and would run a leading /word as one of its own commands.
func PromptWithSchema(req agent.Request) string {
	prompt := req.Prompt
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		prompt = "Request:\n\n" + prompt
	}
	if len(req.Schema) > 0 {
		prompt += "\n\nEnd your final reply with one JSON object that fits this JSON Schema:\n" + string(req.Schema)
	}
	return prompt
}
