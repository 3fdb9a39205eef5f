// Package agentcli points the pinned agent CLIs at a scripted model server, for
// tests. It never uses a CLI from PATH, and refuses to work where a CLI could
// reach a vendor.
package agentcli

import (
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"aes/internal/testkit/modelserver"
)

// A CLI is one agent program and the tool calls that it understands.
type CLI struct {
	// Name is the provider's name and the program's.
	Name string
	// Write is a step that creates a file, given by an absolute path or one
	// relative to the workspace, or replaces its content.
	Write func(path, content string) modelserver.Step
	// Shell is a step that runs a command in the workspace.
	Shell func(command string) modelserver.Step
	// Read is a step that reads a file, given by an absolute path, in a call that may not write.
	Read func(path string) modelserver.Step
	// Answer is a step that ends a call that has a schema with a JSON object.
	Answer func(object string) modelserver.Step

	// wiring returns the variables, and the files in HOME, that lead to url.
	wiring func(url string) (env []string, files map[string]string)
}

// All returns the CLIs that are quick enough to drive a whole run.
func All() []CLI { return []CLI{Claude(), Codex()} }

// Path returns the full path of the pinned program. It skips the test, or fails
// it under AESTEST_REQUIRE=1, if the program is missing or if there is any
// network interface besides loopback.
func (c CLI) Path(t testing.TB) string {
	t.Helper()
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagLoopback == 0 {
			refuse(t, "%s runs only in a network namespace with nothing but loopback; found %s", c.Name, i.Name)
		}
	}
	_, source, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(source), "..", "..", "..", ".tools", "npm", "node_modules", ".bin", c.Name)
	if _, err := os.Stat(path); err != nil {
		refuse(t, "%s is not installed: %v", c.Name, err)
	}
	return path
}

func refuse(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("AESTEST_REQUIRE") == "1" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Env writes the CLI's settings into home and returns the variables, as
// NAME=value, that send it to the server at url with a dummy key. They include
// HOME. The caller adds PATH, which must lead to node.
func (c CLI) Env(t testing.TB, home, url string) []string {
	t.Helper()
	env, files := c.wiring(url)
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return append(env, "HOME="+home, "SHELL=/bin/bash", "LANG=C.UTF-8")
}

// TempDir is like t.TempDir, but outside the system's temporary folder. Codex
// will not set up its helpers in a home there, and its sandbox lets anything
// there be written.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "aestest-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	return dir
}
