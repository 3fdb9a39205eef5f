//go:build real

package provider_test

import (
	"path/filepath"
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
	conform(t, s)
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
