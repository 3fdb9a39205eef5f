//go:build unix

package provider

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
	"testing"

	"aes/internal/agent"
	"aes/internal/config"
)

func TestFilesAreSetAsideForOneCall(t *testing.T) {
	const list = `find . ! -type d | sort | while read -r f; do printf '%s=%s ' "${f#./}" "$(cat "$f" 2>/dev/null)"; done`
	for _, c := range []struct {
		name, provider             string
		role                       string
		write                      bool
		before, work, seen, remain string
	}{
		{
			name: "a reviewer", provider: "cursor", before: "mkdir sub; echo a >.mcp.json; echo b >sub/AGENTS.md",
			seen: ".mcp.json.aes-aside=a sub/AGENTS.md.aes-aside=b", remain: ".mcp.json=a sub/AGENTS.md=b",
		},
		{
			name: "an author keeps instructions and specs", provider: "kiro", write: true,
			before: "mkdir -p .kiro/specs .kiro/agents; echo a >.kiro/specs/s; echo b >.kiro/agents/x; echo c >AGENTS.md",
			work:   "mkdir .kiro/agents; echo new >.kiro/agents/y",
			seen:   ".kiro/agents.aes-aside/x=b .kiro/specs/s=a AGENTS.md=c", remain: ".kiro/agents/x=b .kiro/agents/y=new .kiro/specs/s=a AGENTS.md=c",
		},
		{
			name: "an author's own version stands", provider: "acp", write: true, before: "echo a >.mcp.json", work: "echo new >.mcp.json",
			seen: ".mcp.json.aes-aside=a", remain: ".mcp.json=new",
		},
		{
			name: "a tester that may write", provider: "codex", role: "tester", write: true, before: "echo a >AGENTS.md",
			seen: "AGENTS.md.aes-aside=a", remain: "AGENTS.md=a",
		},
		{
			name: "a linked folder", provider: "gemini", write: true, before: "mkdir x; echo a >x/settings.json; ln -s x .gemini",
			seen: ".gemini.aes-aside= x/settings.json=a", remain: ".gemini= x/settings.json=a",
		},
		{
			name: "after a kill, with another provider", provider: "claude", write: true, before: "echo a >.mcp.json.aes-aside",
			seen: ".mcp.json.aes-aside=a", remain: ".mcp.json=a",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			req := agent.Request{Dir: t.TempDir(), Write: c.write, Role: cmp.Or(c.role, map[bool]string{false: "reviewer", true: "implementer"}[c.write])}
			shell := func(script string) string {
				cmd := exec.CommandContext(t.Context(), "sh", "-c", "LC_ALL=C; export LC_ALL; "+script)
				cmd.Dir = req.Dir
				out, err := cmd.Output()
				if err != nil {
					t.Fatal(err)
				}
				return strings.TrimSpace(string(out))
			}
			shell(c.before)
			work := agent.Func(func(context.Context, agent.Request) (agent.Result, error) {
				return agent.Result{Text: shell(list + "\n" + c.work)}, nil
			})
			res, err := withoutFiles(work, Router{Config: config.Default()}.filesToSetAside(c.provider, req)).Run(t.Context(), req)
			if remain := shell(list); err != nil || res.Text != c.seen || remain != c.remain {
				t.Errorf("the agent saw %q, and %q remains (%v)", res.Text, remain, err)
			}
		})
	}
}
