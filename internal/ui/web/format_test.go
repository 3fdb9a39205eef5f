package web

import (
	"testing"

	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/testkit"
)

// The sample is what one `aes eval` left. It must never be edited to suit the code.
func TestFormat1OpensWhole(t *testing.T) {
	all := source{project: &project.Project{Repo: &git.Repo{CommonDir: "testdata/format-1"}}}.evals()
	if len(all) != 1 {
		t.Fatalf("%d measurements, want 1", len(all))
	}
	for _, sample := range testkit.Samples(t, "testdata/format-1/aes/evals/*") {
		testkit.WantWhole(t, sample, all[0])
	}
}
