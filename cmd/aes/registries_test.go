//go:build registries && unix

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"aes/internal/run/status"
	"aes/internal/testkit"
)

// A stackCase is a small project in testdata/stacks that has real dependencies.
type stackCase struct {
	name    string
	project string
	tool    string // a program under .tools that the user has on PATH
	lock    string // the command with which the user made the lock file
	long    bool   // it runs only with AESTEST_LONG=1
}

var stackCases = []stackCase{
	{name: "maven", project: "maven"},
	{name: "npm", project: "node", lock: "npm install --package-lock-only"},
	{name: "pnpm", project: "node", tool: "pnpm/node_modules/.bin/pnpm", lock: "pnpm install --lockfile-only"},
	{name: "pnpm-fetched", project: "node", lock: "npx --yes pnpm@10.28.0 install --lockfile-only", long: true},
	{name: "uv", project: "python", tool: "uv/bin/uv", lock: "uv lock"},
	{name: "pip", project: "python"},
	{name: "cargo", project: "cargo", lock: "cargo generate-lockfile"},
}

// TestRegistries takes each project to done with no checks or setup in its config.
func TestRegistries(t *testing.T) {
	for _, stack := range stackCases {
		if stack.long && os.Getenv("AESTEST_LONG") != "1" {
			continue
		}
		t.Run(stack.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, binary(t), t.TempDir())
			u.startStack(stack)
			u.wantPriceChanged()
		})
	}
}

// startStack commits a project with its lock file.
func (u *user) startStack(stack stackCase) {
	u.Helper()
	// What .ci/isolated carried in for the package managers.
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(setting), "=")
		suffixes := []string{"_CERT", "_CERTS", "CERT_FILE", "CERT_DIR", "_CAINFO", "_INDEX", "_INDEX_URL", "_REGISTRY", "_PROXY"}
		if slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
			u.env = append(u.env, setting)
		}
	}
	if stack.tool != "" {
		u.env = append(u.env, "PATH="+filepath.Dir(testkit.Tool(u.T, stack.tool))+":"+os.Getenv("PATH"))
	}
	for _, name := range []string{"common", stack.project} {
		archive, err := txtar.ParseFile(filepath.Join(testkit.Root(u.T), "cmd/aes/testdata/stacks", name+".txtar"))
		if err != nil {
			u.Fatal(err)
		}
		for _, file := range archive.Files {
			u.write(filepath.Join(u.checkout, file.Name), string(file.Data))
		}
	}
	u.must("sh", "-c", stack.lock)
	u.git("init", "--template=")
	u.git("add", ".")
	u.git("commit", "-m", "Start the app")
}

// wantPriceChanged runs the spec. The agent's first draft is wrong, and it mends that only when shown the failing test.
func (u *user) wantPriceChanged() {
	u.Helper()
	if st := ask[status.Status](u, "run", "price"); st.State != "done" {
		u.Fatalf("the run is %s: %s", st.State, st.Reason)
	}
	if diff := u.git("diff", "main", "aes/price"); !strings.Contains(diff, "hours * 50 * 2") {
		u.Errorf("the wrong draft was not failed and mended:\n%s", diff)
	}
	if changed := u.git("diff", "--name-only", "main", "aes/price", "--", ":!.kiro"); strings.Contains(changed, "\n") {
		u.Errorf("the branch also holds what set-up or checks made:\n%s", changed)
	}
}
