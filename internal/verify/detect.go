package verify

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"aes/internal/config"
)

const (
	goVet  = "go vet ./..."
	goTest = "go test ./..."

	// maxManifest is how much of a project's file is read.
	maxManifest = 1 << 20
)

// Detect returns the checks that suit the project whose root is dir, in a
// stable order and with unique names. It only reads files.
func Detect(dir string) []config.Check {
	p := project(dir)
	var checks []config.Check
	add := func(name, run string) {
		if run != "" {
			checks = append(checks, config.Check{Name: name, Run: run, Detected: true})
		}
	}
	// A Makefile's target usually wraps the stacks' own tests, with the flags
	// that they need. A stack is left to it when its recipe runs that stack.
	target, recipe := p.makeTarget()
	addTest := func(name, run, runners string) {
		if recipe == "" || !regexp.MustCompile(`(?i)\b(?:`+runners+`)\b`).MatchString(recipe) {
			add(name, run)
		}
	}
	if p.has("go.mod") {
		add("go-vet", goVet)
		addTest("go-test", goTest, `go[)}]?\s+test|gotestsum|ginkgo`)
	}
	addTest("node-test", p.nodeTest(), `(?:npm|pnpm|yarn|bun)[)}]?\s+(?:run\s+)?test|jest|vitest|mocha|node\s+--test`)
	for _, c := range p.pythonTests() {
		addTest(c.Name, c.Run, `pytest|unittest|tox|nox|manage\.py\s+test`)
	}
	if p.has("Cargo.toml") {
		addTest("cargo-test", "cargo test --workspace", `cargo[)}]?\s+(?:\+\S+\s+)?(?:test|nextest)`)
	}
	if target != "" {
		add("make-"+target, "make "+target)
	}
	return checks
}

// project is the path of a project's root.
type project string

func (p project) path(name string) string { return filepath.Join(string(p), name) }

// has reports whether any of the names is a regular file.
func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(p.path(name))
		return err == nil && info.Mode().IsRegular()
	})
}

// read returns a file's text, or nothing if it cannot be read.
func (p project) read(name string) string {
	if !p.has(name) {
		return ""
	}
	f, err := os.Open(p.path(name))
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	data, _ := io.ReadAll(io.LimitReader(f, maxManifest))
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}

// nodeTest returns the command for package.json's test script, if it has one.
func (p project) nodeTest() string {
	if !p.has("package.json") {
		return ""
	}
	var manifest struct {
		PackageManager string `json:"packageManager"`
		Scripts        struct {
			Test string `json:"test"`
		} `json:"scripts"`
	}
	// A broken manifest keeps its check, which then fails and says why.
	// Otherwise breaking the file would switch the tests off.
	if json.Unmarshal([]byte(p.read("package.json")), &manifest) == nil {
		if script := manifest.Scripts.Test; strings.TrimSpace(script) == "" || strings.Contains(script, "no test specified") {
			return ""
		}
	}
	manager, _, _ := strings.Cut(manifest.PackageManager, "@")
	switch {
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager):
	case p.has("pnpm-lock.yaml"):
		manager = "pnpm"
	case p.has("yarn.lock"):
		manager = "yarn"
	case p.has("bun.lock", "bun.lockb"):
		manager = "bun"
	default:
		manager = "npm"
	}
	if manager == "bun" {
		return "bun run test" // `bun test` is its own runner, and ignores the script.
	}
	return manager + " test"
}
