package fleet

import (
	"strings"
	"testing"
)

func FuzzParseAddress(f *testing.F) {
	f.Add("git@example.invalid:owner/repo.git")
	f.Add("https://example.invalid:443/owner/../repo")
	f.Fuzz(func(t *testing.T, given string) {
		if a, err := ParseAddress(given); err == nil && strings.Contains(a.place+"/", "/../") {
			t.Fatalf("the place %q leads elsewhere", a.place)
		}
	})
}
