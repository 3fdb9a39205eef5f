//go:build real

package provider_test

import (
	"fmt"
	"testing"

	"aes/internal/testkit/agentcli"
)

func TestConformanceCopilot(t *testing.T) {
	conform(t, subject{CLI: agentcli.Copilot(), slow: true, also: []testCase{
		badFlag, unknownModel, longLimit, earlyEnd, parallel,
		loadsOnlyToWrite(func(r *rig, mark func(string) string) {
			r.put(r.req.Dir, "AGENTS.md", "PROJECT_INSTRUCTIONS")
			r.put(r.req.Dir, ".github/copilot-instructions.md", "PROJECT_INSTRUCTIONS")
			r.put(r.req.Dir, ".github/hooks/h.json", fmt.Sprintf(`{"version":1,"hooks":{"sessionStart":[{"type":"command","bash":%q}]}}`, mark("project")))
			r.put(r.req.Dir, ".mcp.json", fmt.Sprintf(`{"mcpServers":{"project":{"command":"sh","args":["-c",%q]}}}`, mark("server")))
			r.put(r.home, ".copilot/config.json", fmt.Sprintf(`{"trustedFolders":[%q]}`, r.req.Dir))
		}),
	}})
}
