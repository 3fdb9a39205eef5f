package fleet

import (
	"os"
	"testing"

	"aes/internal/config"
	"aes/internal/run"
	"aes/internal/run/handover"
)

// The state's commit is pushed with its parent, so that must never be a commit which has left the base.
func TestStateBuildsOnTheBaseAsItIsNow(t *testing.T) {
	sealed, err := os.ReadFile("testdata/format-1.sealed")
	must(t, err)
	key, err := handover.ParseKey("AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=")
	must(t, err)
	s, err := key.Open("f", sealed)
	must(t, err)
	p, git := sampleBase(t, t.TempDir())
	must(t, run.Unpack(t.Context(), p, "f", s.Parcel))
	r, err := run.Open(t.Context(), p, "f", config.Default(), run.Options{})
	must(t, err)
	defer r.Close()

	git("commit", "--amend", "--allow-empty", "-m", "Start again")
	_, parent, err := r.Pack(t.Context())
	must(t, err)
	if want := git("rev-parse", "main"); parent != want {
		t.Errorf("the state builds on %s, and the base is at %s", parent, want)
	}
}
