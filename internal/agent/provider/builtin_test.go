//go:build real

package provider_test

import (
	"testing"

	"aes/internal/config"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

func TestConformanceAnthropic(t *testing.T) { conform(t, builtinSubject("anthropic", "scripted")) }

func TestConformanceOpenAI(t *testing.T) { conform(t, builtinSubject("openai", "scripted")) }

// The scripted server takes tools for this model only through the Responses API.
func TestConformanceOpenAIResponses(t *testing.T) { conform(t, builtinSubject("openai", "gpt-5.6")) }

func builtinSubject(name, model string) subject {
	type input = map[string]string
	return subject{
		CLI: agentcli.CLI{
			Name: name,
			Write: func(path, content string) modelserver.Step {
				return modelserver.Call("write", input{"path": path, "content": content})
			},
			Shell:  func(command string) modelserver.Step { return modelserver.Call("shell", input{"command": command}) },
			Read:   func(path string) modelserver.Step { return modelserver.Call("read", input{"path": path}) },
			Answer: modelserver.Text,
		},
		connect: func(_ testing.TB, _, url string) (config.Agent, []string) {
			return config.Agent{
				Provider: name, Model: model, BaseURL: url + "/v1", KeyEnv: "SCRIPTED_API_KEY",
				Prices: config.Prices{Input: 3, Output: 15},
			}, []string{"SCRIPTED_API_KEY=dummy"}
		},
		cost: true,
		also: []testCase{tooLarge, badFlag, unknownModel, statedReset, earlyEnd, parallel, budget, limitNotice, noKey("SCRIPTED_API_KEY")},
	}
}
