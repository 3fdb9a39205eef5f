//go:build unix

package project

import (
	"os"
	"path/filepath"
	"testing"

	"aes/internal/config"
	"aes/internal/git"
)

// Trust is an empty file, whose path says it all. The sample must never be renamed to suit the code.
func TestTrustOfFormat1Holds(t *testing.T) {
	state, err := filepath.Abs("testdata/format-1")
	if err != nil {
		t.Fatal(err)
	}
	p := Project{Repo: &git.Repo{CommonDir: "/home/user/app/.git"}, StateDir: state}
	for script, want := range map[string]bool{"own.sh": true, "other.sh": false} {
		name, err := p.trustFile(config.TrustedSetting{Key: "agents.default.command", Value: []string{"sh", script}})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(name); (err == nil) != want {
			t.Errorf("%s is trusted: %t, want %t", script, err == nil, want)
		}
	}
}
