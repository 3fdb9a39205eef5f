// Package detect works out how a project is set up and checked. It only reads files.
package detect

import (
	"cmp"
	"encoding/json"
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

// Files is a tree of files, such as a git.Listing or a git.Checkout.
type Files interface {
	Paths() []string
	Read(name string) ([]byte, error)
}

// Plan says how a tree is set up and checked.
type Plan struct {
	Setup    []config.Check // in order; a configured setup is one step named "setup"
	Checks   []config.Check // configured or detected, with unique and stable names
	Inputs   []string       // the sorted paths of the files that set-up reads
	Builds   bool           // set-up also compiles or generates from the sources
	Path     []string       // folders to put first on PATH, relative to the tree or absolute
	HasTests bool           // the project has test files, whether or not a check runs them
}

// Find returns the plan for a tree: what the config says, and otherwise what the files show.
func Find(files Files, cfg *config.Config) Plan {
	plan := Plan{Checks: slices.Clone(cfg.Checks)}
	if plan.Checks == nil {
		plan.Checks = project{files}.checks()
	}
	for i := range plan.Checks {
		plan.Checks[i].Timeout = cmp.Or(plan.Checks[i].Timeout, cfg.Limits.CheckTimeout)
		plan.HasTests = plan.HasTests || plan.Checks[i].Tests
	}
	if cfg.Setup != "" {
		plan.Setup = []config.Check{{Name: "setup", Run: cfg.Setup, Timeout: cfg.Limits.CheckTimeout}}
	}
	return plan
}

func (p project) checks() []config.Check {
	var checks []config.Check
	add := func(name, run string) {
		if run != "" {
			checks = append(checks, config.Check{Name: name, Run: run, Detected: true, Tests: run != goVet})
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

type project struct{ files Files }

// has reports whether any of the names is a file.
func (p project) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(p.files.Paths(), name) })
}

// read returns a file's text, or nothing if it cannot be read.
func (p project) read(name string) string {
	if !p.has(name) {
		return ""
	}
	data, _ := p.files.Read(name)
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
