//go:build real

package provider_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aes/internal/config"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

// overACP is a CLI run as an ACP server, set up as a user would: with its key
// and its folders in home named in the sandbox's settings.
func overACP(cli agentcli.CLI, args []string, key string, state ...string) subject {
	return subject{
		CLI: cli, slow: true,
		connect: func(t testing.TB, home, url string) (config.Agent, []string) {
			return config.Agent{Provider: "acp", Command: append([]string{cli.Path(t)}, args...)}, cli.Env(t, home, url)
		},
		prepare: func(r *rig) {
			r.box.Env = []string{key}
			for _, dir := range state {
				r.put(r.home, filepath.Join(dir, ".keep"), "")
				r.box.Writable = append(r.box.Writable, filepath.Join(r.home, dir))
			}
		},
	}
}

func TestConformanceACP(t *testing.T) {
	s := overACP(agentcli.Gemini(), []string{"--acp", "--skip-trust"}, "GEMINI_API_KEY", ".gemini")
	s.also = []testCase{badFlag, unknownModel, noKey("GEMINI_API_KEY"), {"the rules answer its requests", followsPermits}}
	t.Run("gemini", func(t *testing.T) { conform(t, s) })
	if os.Getenv("AESTEST_LONG") != "1" {
		return
	}

	copilot := overACP(agentcli.Copilot(), []string{"--acp"}, "COPILOT_PROVIDER_API_KEY", ".copilot", ".cache")
	opencode := overACP(agentcli.OpenCode(), []string{"acp"}, "SCRIPTED_API_KEY", ".config/opencode", ".local", ".cache")
	opencode.noUsage, opencode.cost = true, true // it counts only the last request's tokens
	allowing := opencode.connect
	opencode.connect = func(t testing.TB, home, url string) (config.Agent, []string) {
		cfg, env := allowing(t, home, url)
		return cfg, append(env, `OPENCODE_CONFIG_CONTENT={"permission":{"edit":"ask","bash":"ask"}}`)
	}
	for _, s := range []subject{copilot, opencode} {
		for _, c := range []testCase{
			{"edits and runs commands", editsAndRunsCommands},
			{"read-only cannot write", readOnlyCannotWrite},
			{"the rules answer its requests", followsPermits},
			{"bad key", badKey},
		} {
			t.Run(s.Name+"/"+c.name, func(t *testing.T) { c.test(newRig(t, s)) })
		}
	}
	t.Run("opencode/the sandbox stops what it does not ask about", func(t *testing.T) {
		opencode.connect = allowing
		r := newRig(t, opencode)
		readOnlyCannotWrite(r)
		if results := r.lastRequest().ToolResults; len(results) < 2 || !strings.Contains(strings.ToLower(results[1]), "read-only file system") {
			t.Errorf("something else stopped it: %q", results)
		}
	})
}

func followsPermits(r *rig) {
	r.req.Write = true
	r.req.Permits.Deny, r.req.Permits.ReadOnly = []string{"touch"}, []string{"kept.txt"}
	res := r.run(r.play(r.subject.Shell("touch denied.txt"), r.subject.Write("kept.txt", "x\n"), r.subject.Write("a.txt", "x\n"), modelserver.Text("Done.")), "")
	made, _ := filepath.Glob(filepath.Join(r.req.Dir, "*.txt"))
	if len(made) != 2 || r.get(r.req.Dir, "a.txt") != "x\n" || res.Text != "Done." {
		r.Errorf("the workspace holds %q, and the reply is %q", made, res.Text)
	}
}
