package modelserver

import (
	"encoding/json"
	"strings"
)

const thoughtSignature = "c2NyaXB0ZWQ="

// signsThoughts reports whether a model signs the first tool call of each reply.
func signsThoughts(model string) bool { return strings.HasPrefix(model, "gemini-3") }

// brokenModelRule returns the error message of a vendor whose model would refuse
// this request with status 400, or "". Such a request does not reach the script.
func brokenModelRule(api dialect, req Request) string {
	var wire struct {
		ReasoningEffort string `json:"reasoning_effort"`
		Include         []string
		Messages        []struct {
			ToolCalls []struct {
				Extra struct {
					Google struct {
						Signature string `json:"thought_signature"`
					}
				} `json:"extra_content"`
			} `json:"tool_calls"`
		}
	}
	_ = json.Unmarshal([]byte(req.Body), &wire) // the dialect has parsed it
	switch api.(type) {
	case responses:
		if req.Model == "gpt-4o" && len(wire.Include) > 0 {
			return "Encrypted content is not supported with this model."
		}
	case chat:
		if strings.HasPrefix(req.Model, "gpt-5.6") && len(req.Tools) > 0 && wire.ReasoningEffort != "none" {
			return "Function tools with reasoning_effort are not supported for " + req.Model + " in /v1/chat/completions. " +
				"To use function tools, use /v1/responses or set reasoning_effort to 'none'."
		}
		for _, message := range wire.Messages {
			if signsThoughts(req.Model) && len(message.ToolCalls) > 0 && message.ToolCalls[0].Extra.Google.Signature != thoughtSignature {
				return "Function call is missing a thought_signature in functionCall parts."
			}
		}
	}
	return ""
}
