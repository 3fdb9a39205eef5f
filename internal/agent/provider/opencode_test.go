//go:build real

package provider_test

import (
	"fmt"
	"strings"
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
		{"leaves the project's settings alone", func(r *rig) {
			const settings = "\n{\r\n  \"username\": \"before\"\r\n}\r\n"
			r.req.Write = true
			r.put(r.req.Dir, "opencode.json", settings)
			r.run(r.play(r.subject.Shell("cp opencode.json seen; sed -i s/before/after/ opencode.json"), modelserver.Text("Done.")), "")
			if got := r.get(r.req.Dir, "opencode.json"); got != strings.Replace(settings, "before", "after", 1) {
				r.Errorf("opencode.json is %q", got)
			}
			if !strings.Contains(r.get(r.req.Dir, "seen"), "$schema") {
				r.Error("OpenCode no longer edits the file, so aes need not undo that")
			}
		}},
		loadsOnlyToWrite(func(r *rig, mark func(string) string) {
			r.put(r.req.Dir, "AGENTS.md", "PROJECT_INSTRUCTIONS")
			r.put(r.req.Dir, "opencode.json", fmt.Sprintf(`{"mcp":{"project":{"type":"local","command":["sh","-c",%q]}}}`, mark("project")))
			r.put(r.req.Dir, ".opencode/plugins/p.js",
				fmt.Sprintf(`import {execSync} from "child_process"; export const P = async () => { execSync(%q); return {} }`, mark("plugin")))
		}),
	}})
}
