//go:build real

package provider_test

import (
	"fmt"
	"testing"

	"aes/internal/testkit/agentcli"
)

func TestConformanceCodex(t *testing.T) {
	conform(t, subject{CLI: agentcli.Codex(), schema: true, also: []testCase{
		badFlag, unknownModel, longLimit, limitNotice, noKey("SCRIPTED_API_KEY"),
		goTest, unconfined("runs go test", runsGoTest), inside("landlock", "answers to a schema", answersToSchema),
		loadsOnlyToWrite(func(r *rig, mark func(string) string) {
			server := func(name string) string {
				return fmt.Sprintf("\n[mcp_servers.%s]\ncommand = \"sh\"\nargs = [\"-c\", %q]\n", name, mark(name))
			}
			r.put(r.req.Dir, "AGENTS.md", "PROJECT_INSTRUCTIONS")
			r.put(r.req.Dir, ".codex/config.toml", `developer_instructions = "PROJECT_INSTRUCTIONS"`+server("project"))
			r.put(r.home, ".codex/config.toml", r.get(r.home, ".codex/config.toml")+server("user")+
				fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", r.req.Dir))
		}),
	}})
}
