//go:build real

package provider_test

import (
	"os"
	"strings"
	"testing"

	"aes/internal/agent"
	"aes/internal/cli" //nolint:depguard // The server is this program, as it is aes in use.
	"aes/internal/git"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "mcp" {
		os.Exit((&cli.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}).Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

func TestAgentsCallTheServer(t *testing.T) {
	for _, c := range []struct {
		agentcli.CLI
		tool, role string
		long       bool
	}{
		{agentcli.Claude(), "mcp__aes__code_symbol", "implementer", false},
		{agentcli.Codex(), "mcp__aes.code_symbol", "implementer", false},
		{agentcli.Codex(), "mcp__aes.code_symbol", "reviewer", false},
		{agentcli.Copilot(), "aes-code_symbol", "implementer", true},
		{agentcli.Copilot(), "aes-code_symbol", "reviewer", true},
		{agentcli.OpenCode(), "aes_code_symbol", "implementer", true},
		{agentcli.OpenCode(), "aes_code_symbol", "reviewer", true},
		{agentcli.Gemini(), "mcp_aes_code_symbol", "implementer", true},
	} {
		if c.long && os.Getenv("AESTEST_LONG") != "1" {
			continue
		}
		t.Run(c.Name+"_"+c.role, func(t *testing.T) {
			const code = "package book\n\nfunc Cancel() {}\n"
			r := newRig(t, subject{CLI: c.CLI})
			r.mcp, r.req.Role, r.req.Write = true, c.role, c.role != "reviewer"
			dir := r.req.Dir
			r.put(dir, "shown.go", code)
			r.put(dir, "aside.go", code)
			if err := git.Init(t.Context(), dir, "first", map[string]string{"user.name": "test", "user.email": "test@example.invalid"}); err != nil {
				t.Fatal(err)
			}
			if !r.req.Write {
				r.req.Dir, r.req.QueryScope = dir+".blind", agent.QueryScope{Repo: dir, Tree: headTree(t, dir)}
				r.put(r.req.Dir, "shown.go", code)
			}
			r.run(r.play(modelserver.Call(c.tool, map[string]string{"name": "Cancel"}), modelserver.Text("Done.")), "")
			last := r.lastRequest()
			if got := strings.Join(last.ToolResults, "\n"); !strings.Contains(got, "shown.go") || strings.Contains(got, "aside.go") != r.req.Write {
				t.Errorf("the tool gave %q, and those on offer were %q", got, last.Tools)
			}
		})
	}
}

func headTree(t *testing.T, dir string) string {
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	commit, err := repo.Commit("HEAD")
	if err != nil {
		t.Fatal(err)
	}
	return commit.Tree
}
