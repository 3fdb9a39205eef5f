//go:build real

package provider_test

import (
	"fmt"
	"testing"

	"aes/internal/testkit/agentcli"
)

func TestConformanceClaude(t *testing.T) {
	conform(t, subject{CLI: agentcli.Claude(), cost: true, schema: true, also: []testCase{
		goTest, badFlag, unknownModel, longLimit, limitNotice, budget, noKey("ANTHROPIC_API_KEY"),
		loadsOnlyToWrite(func(r *rig, mark func(string) string) {
			r.put(r.req.Dir, "CLAUDE.md", "PROJECT_INSTRUCTIONS")
			r.put(r.req.Dir, ".claude/settings.json", fmt.Sprintf(`{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":%q}]}]}}`, mark("hook")))
			r.put(r.req.Dir, ".mcp.json", fmt.Sprintf(`{"mcpServers":{"project":{"command":"sh","args":["-c",%q]}}}`, mark("project")))
		}),
	}})
}
