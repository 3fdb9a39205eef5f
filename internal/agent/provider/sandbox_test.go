//go:build real

package provider_test

import (
	"path/filepath"
	"strings"
	"testing"

	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/sandbox"
	"aes/internal/testkit/agentcli"
	"aes/internal/testkit/modelserver"
)

// TestInsideSandbox runs every real CLI inside each mechanism.
func TestInsideSandbox(t *testing.T) {
	cases := []struct {
		name string
		test func(*rig)
	}{
		{"writes only the workspace", writesOnlyTheWorkspace},
		{"answers to a schema", answersToSchema},
		{"read-only cannot write", readOnlyCannotWrite},
		{"cancel leaves nothing running", cancelLeavesNothing},
	}
	for _, with := range []string{"bubblewrap", "landlock"} {
		for _, cli := range agentcli.All() {
			for _, c := range cases {
				t.Run(with+"/"+cli.Name+"/"+c.name, func(t *testing.T) {
					r := newRig(t, cli)
					checkout := t.TempDir()
					repo := &git.Repo{Dir: checkout, GitDir: filepath.Join(checkout, ".git"), CommonDir: filepath.Join(checkout, ".git")}
					r.box = sandbox.New(config.Sandbox{Mode: "required", With: with}, &project.Project{Repo: repo, Checkout: checkout})
					c.test(r)
				})
			}
		}
	}
}

func writesOnlyTheWorkspace(r *rig) {
	r.req.Write = true
	r.Setenv("GITHUB_TOKEN", "made-up-forge-token")
	r.run(r.play(r.cli.Write("a.txt", "one\n"), r.cli.Shell("cp a.txt ~/stray.txt; cp a.txt b.txt; env >env.txt"), modelserver.Text("Done.")), "")
	if inside, outside := r.get(r.req.Dir, "b.txt"), r.get(r.home, "stray.txt"); inside != "one\n" || outside != "" {
		r.Errorf("it wrote %q inside and %q outside", inside, outside)
	}
	if env := r.get(r.req.Dir, "env.txt"); env == "" || strings.Contains(env, "made-up-forge-token") {
		r.Errorf("its command had the environment %q", env)
	}
}
