//go:build real

package provider_test

import (
	"testing"

	"aes/internal/agent"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

func TestConformanceOpenCode(t *testing.T) {
	conform(t, subject{CLI: agentcli.OpenCode(), slow: true, cost: true, also: []testCase{
		badFlag, unknownModel, longLimit, earlyEnd, parallel, budget,
		{"model it does not know", func(r *rig) {
			a := r.play(modelserver.Text("Done."))
			r.cfg.Model = "scripted/absent"
			r.run(a, agent.Unavailable)
		}},
	}})
}
