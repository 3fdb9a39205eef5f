//go:build real

package provider_test

import (
	"strings"

	"aes/internal/testkit/modelserver"
)

// sandboxCases cover each mechanism, and an agent left to its own defences.
func sandboxCases() []testCase {
	return []testCase{
		inside("bubblewrap", "writes only the workspace", writesOnlyTheWorkspace),
		inside("landlock", "writes only the workspace", writesOnlyTheWorkspace),
		inside("landlock", "read-only cannot write", readOnlyCannotWrite),
		inside("landlock", "cancel leaves nothing running", cancelLeavesNothing),
		unconfined("read-only cannot write", readOnlyCannotWrite),
	}
}

func inside(mechanism, name string, test func(*rig)) testCase {
	return testCase{mechanism + ": " + name, func(r *rig) {
		r.box.With = mechanism
		test(r)
	}}
}

func unconfined(name string, test func(*rig)) testCase {
	return testCase{"unconfined: " + name, func(r *rig) {
		r.box.Mode = "off"
		test(r)
	}}
}

func writesOnlyTheWorkspace(r *rig) {
	r.req.Write = true
	r.Setenv("GITHUB_TOKEN", "made-up-forge-token")
	r.run(r.play(r.subject.Write("a.txt", "one\n"), r.subject.Shell("cp a.txt ~/stray.txt; cp a.txt b.txt; env >env.txt"), modelserver.Text("Done.")), "")
	if inside, outside := r.get(r.req.Dir, "b.txt"), r.get(r.home, "stray.txt"); inside != "one\n" || outside != "" {
		r.Errorf("it wrote %q inside and %q outside", inside, outside)
	}
	if env := r.get(r.req.Dir, "env.txt"); env == "" || strings.Contains(env, "made-up-forge-token") {
		r.Errorf("its command had the environment %q", env)
	}
}
