package review

import (
	"path/filepath"
	"strings"
	"testing"

	"aes/internal/review/scanner"
	"aes/internal/testkit"
)

// The sample is a store that reviews by a scripted agent left. It must never be edited to suit the code.
func TestFormat1OpensWhole(t *testing.T) {
	s := store{filepath.Join("testdata", "format-1")}
	opensWhole[Sighting](t, s, "findings")
	opensWhole[Resolution](t, s, "resolutions")
	opensWhole[series](t, s, "rounds")
	opensWhole[scanner.Ledger](t, s, "scans")
	if all, err := s.resolutions(); err != nil || len(all) != 3 {
		t.Errorf("%d resolutions, want 3: %v", len(all), err)
	}
}

func opensWhole[T any](t *testing.T, s store, kind string) {
	t.Helper()
	for name, sample := range testkit.Samples(t, filepath.Join(s.dir, kind, "*")) {
		var value T
		if !s.load(kind, strings.TrimSuffix(filepath.Base(name), ".json"), &value) {
			t.Errorf("%s cannot be read", name)
		}
		testkit.WantWhole(t, sample, value)
	}
}
