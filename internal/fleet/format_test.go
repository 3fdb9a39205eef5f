package fleet

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"aes/internal/project"
	"aes/internal/run"
	"aes/internal/run/handover"
	"aes/internal/run/inspect"
	"aes/internal/run/status"
)

// The sample is the sealed state of a scripted agent's run, with one task committed and
// the next waiting for approval. It must never be made again to suit the code.
func TestFormat1OpensWhole(t *testing.T) {
	sealed, err := os.ReadFile("testdata/format-1.sealed")
	must(t, err)
	key, err := handover.ParseKey(strings.Repeat("A", 43) + "=")
	must(t, err)
	s, err := key.Open("f", sealed)
	must(t, err)
	if s.Serial != 3 || s.Word != "w1" || s.Base != "main" {
		t.Errorf("the state is number %d, with the word %q and the base %q", s.Serial, s.Word, s.Base)
	}

	p, git := sampleBase(t, t.TempDir())
	must(t, run.Unpack(t.Context(), p, "f", s.Parcel))
	st, err := inspect.Status(t.Context(), p, "f", nil)
	must(t, err)
	if st.State != status.NeedsApproval || st.Calls != 4 {
		t.Errorf("the run is %s after %d calls", st.State, st.Calls)
	}
	if got := git("show", "aes/f:part-1.txt"); got != "part 1" {
		t.Errorf("the branch holds %q", got)
	}
	if kept := git("rev-list", "--objects", "--glob=refs/aes"); !strings.Contains(kept, "Jenkinsfile") {
		t.Errorf("the work in hand is not among what is kept:\n%s", kept)
	}
	if imported, _ := os.ReadDir(p.DataDir("runs", "f", "imported")); len(imported) != 3 {
		t.Errorf("%d of the spec's 3 files came along", len(imported))
	}
}

// sampleBase makes the one commit that the sample's receiver must have.
func sampleBase(t *testing.T, dir string) (*project.Project, func(...string) string) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, who := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		t.Setenv(who+"NAME", "test")
		t.Setenv(who+"EMAIL", "test@example.invalid")
		t.Setenv(who+"DATE", "2026-01-01T00:00:00Z")
	}
	git := func(args ...string) string {
		out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v\n%s", args[0], err, out)
		}
		return strings.TrimSpace(string(out))
	}
	git("init", "--initial-branch=main", "--object-format=sha1")
	git("commit", "--allow-empty", "-m", "Start")
	p, err := project.Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(p.Close)
	p.StateDir = t.TempDir()
	return p, git
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
