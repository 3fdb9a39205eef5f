package spec

import "testing"

func TestHoldsIDWhole(t *testing.T) {
	for body, want := range map[string]bool{"see FR-001.": true, "要件FR-001を満たす": true, "NFR-001": false, "FR-0012": false, "NFR-001, FR-001": true} {
		if got := holdsID(body, "FR-001"); got != want {
			t.Errorf("%q: got %v", body, got)
		}
	}
}
