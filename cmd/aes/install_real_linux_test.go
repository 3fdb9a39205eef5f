//go:build real

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"aes/internal/testkit"
)

// TestInstall types the commands of docs/install.md, with this repository's last commit as the URL.
// The clone is deleted before either aes runs its demo, so neither can lean on the source.
func TestInstall(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		testkit.Missing(t, "Linux amd64")
	}
	u := newUser(t, "", t.TempDir())
	u.shareGoCaches()
	// Go's cache is keyed by the flags, so the dependencies are not compiled again.
	u.env = append(u.env, "GOFLAGS="+os.Getenv("GOFLAGS"), "ONLY_LINUX_AMD64=1",
		"PATH="+filepath.Dir(testkit.Tool(t, "goreleaser/bin/goreleaser"))+":"+os.Getenv("PATH"))
	u.must("sh", "-ec", strings.Replace(installCommands(t, "From source"), "URL", "'file://"+testkit.Root(t)+"'", 1))
	u.must("sh", "-ec", "cd aes\n"+installCommands(t, "Packages")+installCommands(t, "From an archive"))
	if err := os.RemoveAll(u.checkout); err != nil {
		t.Fatal(err)
	}

	for name, program := range map[string]string{"git-url": "go/bin/aes", "archive": ".local/bin/aes"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newcomer := newUser(t, filepath.Join(u.home, program), t.TempDir())
			newcomer.shareGoCaches()
			wantSections(t, newcomer.aes("demo").stdout)
		})
	}
}

// installCommands returns the first block of commands under a heading of docs/install.md.
func installCommands(t *testing.T, heading string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)# " + heading + "\n.*?```sh\n(.*?)```").FindStringSubmatch(readPage(t, "install.md"))
	if block == nil {
		t.Fatalf("install.md has no commands under %q", heading)
	}
	return block[1]
}
