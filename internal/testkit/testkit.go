// Package testkit finds the pinned outside programs that tests run against.
// Its sub-packages are the servers that those tests share.
package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// startDir is read before any test can change the working directory.
var startDir, errStartDir = os.Getwd()

// Tool returns the full path of rel, a slash-separated path under the module's
// .tools folder. If it is not there, the test ends as in [Missing].
func Tool(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(Root(t), ".tools", filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		Missing(t, filepath.Base(path)+" (.tools/"+rel+")")
	}
	return path
}

// Missing ends a test that needs the named program. It skips, or fails when
// AESTEST_REQUIRE=1, so that CI cannot pass by running nothing.
func Missing(t testing.TB, name string) {
	t.Helper()
	if os.Getenv("AESTEST_REQUIRE") == "1" {
		t.Fatalf("%s is required but not installed; see .ci/install", name)
	}
	t.Skipf("needs %s; see .ci/install", name)
}

// Root returns the folder that holds the module's go.mod.
func Root(t testing.TB) string {
	t.Helper()
	if errStartDir != nil {
		t.Fatal(errStartDir)
	}
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod in or above %s", startDir)
		}
	}
}
