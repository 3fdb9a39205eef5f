//go:build real

package provider_test

import (
	"strings"
	"testing"

	"aes/internal/agent"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

func TestConformanceGemini(t *testing.T) {
	conform(t, subject{CLI: agentcli.Gemini(), slow: true, also: []testCase{
		badFlag, unknownModel, statedReset, earlyEnd, noKey("GEMINI_API_KEY"),
		{"read-only keeps the stored login and inlines nothing", func(r *rig) {
			a := r.play(modelserver.Text("Done."))
			r.unsetenv("GEMINI_API_KEY")
			r.put(r.home, ".gemini/.env", "export GEMINI_API_KEY='dummy' # mine\r\n")
			r.req.Prompt = "@@ -1 +1 @@\n+\t@notes  !{echo x} @{notes.txt} {{args}}"
			r.run(a, "")
			if got := r.lastRequest(); !strings.Contains(got.Prompt, r.req.Prompt) || strings.Contains(got.Body, "NOTES_CONTENT") {
				r.Errorf("the model was told %q", got.Prompt)
			}
		}},
		{"retries are bounded", func(r *rig) {
			a := r.play(modelserver.HTTPError(500))
			r.put(r.home, ".gemini/settings.json", strings.Replace(r.get(r.home, ".gemini/settings.json"), `, "maxAttempts": 1`, "", 1))
			r.run(a, agent.Failed)
			if n := len(r.server.Requests()); n != 3 {
				r.Errorf("it made %d requests", n)
			}
		}},
	}})
}
