//go:build real

package provider_test

import (
	"strings"
	"testing"

	"aes/internal/agent"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

func storedLogin(r *rig) {
	const login = `{"scripted":{"type":"api","key":"STORED_KEY"}}`
	a := r.play(r.subject.Shell(`cat "${XDG_DATA_HOME:-$HOME/.local/share}/opencode/auth.json"`), modelserver.Text("Done."))
	r.put(r.home, ".local/share/opencode/auth.json", login)
	r.req.Write = true
	r.run(a, "")
	if seen := r.lastRequest().ToolResults[0]; !strings.Contains(seen, "STORED_KEY") || r.get(r.home, ".local/share/opencode/opencode.db") != "" {
		r.Errorf("it saw the login %q, or it wrote beside the user's", seen)
	}
}

func TestConformanceOpenCode(t *testing.T) {
	conform(t, subject{CLI: agentcli.OpenCode(), slow: true, cost: true, also: []testCase{
		tooLarge, badFlag, unknownModel, longLimit, earlyEnd, parallel, budget,
		{"model it does not know", func(r *rig) {
			a := r.play(modelserver.Text("Done."))
			r.cfg.Model = "scripted/absent"
			r.run(a, agent.Unavailable)
		}},
		{"uses the stored login", storedLogin},
		unconfined("uses the stored login", storedLogin),
	}})
}
