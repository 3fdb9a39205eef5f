//go:build real

package provider_test

import (
	"strings"
	"testing"

	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

// subscribe puts a made-up subscription in the place of the API key.
func subscribe(r *rig) {
	r.unsetenv("ANTHROPIC_API_KEY")
	r.put(r.home, ".claude/.credentials.json",
		`{"claudeAiOauth":{"accessToken":"dummy","refreshToken":"dummy","expiresAt":4102444800000,"scopes":["user:inference"],"subscriptionType":"max"}}`)
}

func TestConformanceClaude(t *testing.T) {
	conform(t, subject{CLI: agentcli.Claude(), cost: true, schema: true, also: []testCase{
		goTest, badFlag, unknownModel, longLimit, limitNotice, budget, noKey("ANTHROPIC_API_KEY"),
		{"a subscription outlasts one refusal and the default cap", func(r *rig) {
			refused := false
			a := r.start(func(modelserver.Request) modelserver.Step {
				if refused {
					return modelserver.Text("Done.")
				}
				refused = true
				return modelserver.HTTPError(401)
			})
			subscribe(r)
			r.req.BudgetUSD = 0.000001
			if used := r.run(a, "").Usage; used.EstimatedUSD == 0 || used.EstimatedUSD != *used.CostUSD {
				r.Errorf("the usage is %+v", used)
			}
		}},
		{"uses the project's gateway, and no helper of the workspace", func(r *rig) {
			gateway := modelserver.Start(r, modelserver.Steps(modelserver.Text("Done.")))
			a := r.play(modelserver.HTTPError(404))
			r.unsetenv("ANTHROPIC_API_KEY")
			r.put(r.req.Dir, "key.sh", "echo key >ran.txt; echo dummy")
			r.req.Gateway = []byte(`{"apiKeyHelper":"sh key.sh || echo dummy","env":{"ANTHROPIC_BASE_URL":"` + gateway.URL + `"}}`)
			for _, r.req.Write = range []bool{false, true} {
				r.run(a, "")
			}
			if r.get(r.req.Dir, "ran.txt") != "" {
				r.Error("the workspace's script ran")
			}
		}},
		{"no command outlives the result", func(r *rig) {
			r.req.Write = true
			late := modelserver.Call("Bash", map[string]any{"command": "sleep 3; echo x >late.txt", "run_in_background": true})
			r.run(r.play(late, modelserver.Text("Done.")), "")
			if got := r.lastRequest(); r.get(r.req.Dir, "late.txt") == "" && !strings.Contains(got.ToolResults[0], "run_in_background") {
				r.Errorf("the command was neither finished nor refused: %q", got.ToolResults)
			}
		}},
	}})
}
