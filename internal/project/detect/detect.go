// Package detect works out how a project is set up and checked, from its lock
// files, scripts, task runners and CI. It only reads files.
package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"aes/internal/config"
	"aes/internal/text"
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
	Installs int            // how many of the first steps read no source, if Builds is set
	Path     []string       // folders to put first on PATH, relative to the tree or absolute
	HasTests bool           // the project has test files, whether or not a check runs them
}

// Find returns the plan for a tree: what the config says, and otherwise what the files show.
func Find(files Files, cfg *config.Config) Plan { return find(files, cfg, thisHost()) }

func find(files Files, cfg *config.Config, h *host) Plan {
	f := finder{tree: newTree(files), host: h, ownSetup: cfg.Setup != ""}
	h.pin(f.tree)
	if cfg.Checks == nil || len(cfg.Checks) > 0 && !f.ownSetup && len(f.known) > 0 {
		f.ci = f.readCI()
	}
	all := f.projects()
	plan := Plan{Checks: slices.Clone(cfg.Checks), HasTests: len(f.tests) > 0}

	var calls []call
	for _, check := range cfg.Checks {
		calls = append(calls, f.callsOf(check.Run, path.Clean(check.Dir)).calls...)
	}
	if cfg.Checks == nil {
		all = all.mainProjects(f.ci)
		for _, c := range f.checks(all) {
			calls = append(calls, c.calls...)
			check := step(c.name(), c.dir, c.run)
			check.Paths = all.scope(c)
			check.Tests = c.kind == test
			check.Parts = f.parts(c, check)
			plan.Checks = append(plan.Checks, check)
		}
		numberRepeats(plan.Checks)
		// The root's packages also serve the git hooks.
		if f.has(".", "package.json") {
			calls = append(calls, call{dir: ".", stack: node})
		}
	}

	var generators []generator
	if !f.ownSetup {
		generators = f.neededGenerators(calls)
	}
	for _, g := range generators {
		calls = append(calls, g.calls...)
	}
	used := all.usedBy(calls)
	if f.ownSetup {
		f.configuredSetup(&plan, cfg.Setup)
	} else {
		f.detectedSetup(&plan, used, calls, generators)
	}
	f.addPath(&plan, used, calls)
	for _, steps := range [][]config.Check{plan.Setup, plan.Checks} {
		for i := range steps {
			steps[i].Timeout = cmp.Or(steps[i].Timeout, cfg.Limits.CheckTimeout)
		}
	}
	nameParts(plan.Checks)
	return plan
}

func step(name, dir, run string) config.Check {
	if dir == "." {
		dir = ""
	}
	return config.Check{Name: name, Run: run, Dir: dir, Detected: true}
}

// checks returns the detected checks. What CI runs comes before a task runner's targets, and those before a stack's usual commands.
func (f finder) checks(all projects) []candidate {
	var scripts, own, parts []candidate
	for _, c := range f.ci.steps {
		c, ok := f.fromCI(c, all)
		switch {
		case !ok:
		case c.kind == test && (!c.calls[0].script || hasAny(c.work(false), f.ci.split...)):
			// This may be only one part of the tests, so the stack's own command is safer.
			c.ci = false
			parts = append(parts, c)
		default:
			scripts = append(scripts, c)
		}
	}
	dirs := []string{"."}
	for _, p := range all {
		dirs = append(dirs, p.dir)
		own = append(own, p.checks...)
	}
	for _, dir := range sortedSet(dirs) {
		scripts = append(scripts, f.runnerChecks(dir)...)
	}
	if slices.ContainsFunc(own, func(c candidate) bool { return c.kind == test }) {
		scripts = slices.DeleteFunc(scripts, f.lacksHelper)
	}
	chosen := choose(slices.Concat(scripts, own, parts))
	order(chosen, all)
	return chosen
}

// fromCI returns one of CI's commands as a check, if it plainly is one.
func (f finder) fromCI(c candidate, all projects) (candidate, bool) {
	if !c.usable() || len(f.under(c.dir)) == 0 || inFolder(c.dir, isIgnoredFolder) || inFolder(c.dir, isSample) {
		return c, false
	}
	if !f.ownSetup && slices.ContainsFunc(f.ci.generators, func(g generator) bool { return g.dir == c.dir && g.run == c.run }) {
		return c, false // Set-up runs it.
	}
	for _, call := range c.calls {
		if call.kind == install || hasAny(call.args, "--version", "--help") {
			return c, false // Set-up does the installing.
		}
	}
	c.ci = true
	first := c.calls[0]
	p := all.owner(first.stack, first.dir)
	switch {
	case first.stack == "":
		return c, true
	case p == nil || !f.belongs(first, p):
		return c, false
	case first.script:
		return c, true
	case first.kind == build && first.stack != node, first.stack == golang && first.kind == format, first.tool == "go vet":
		return c, false // The stack's own checks do that work, and gofmt never fails.
	case first.stack == python || first.stack == node:
		// The project's own launcher replaces CI's, which may fetch another version or rewrite the lock file.
		args := append([]string{programName(first.args[0])}, first.args[1:]...)
		if !text.OneOf(args[0], "node", "bun") {
			c.run = f.withKeepGoing(c.dir, p.exec+line(args...))
		}
		return c, !text.OneOf(args[0], "unittest", "manage.py")
	}
	return c, !strings.Contains(c.run, " +") // another Rust toolchain
}

// belongs reports whether a call works on a project, and not on one inside it that was left out.
func (f finder) belongs(c call, p *project) bool {
	return p.workspace || !inFolder(relative(c.dir, p.dir), isAuxiliary)
}

// lacksHelper reports whether tests are run through a program that this machine lacks and set-up does not install.
func (f finder) lacksHelper(c candidate) bool {
	return c.kind == test && slices.ContainsFunc(c.calls, func(call call) bool {
		helper := text.OneOf(call.tool, "just", "task", "gotestsum", "ginkgo", "richgo", "cargo nextest", "tox", "nox", "hatch")
		return helper && !f.host.has(strings.ReplaceAll(call.tool, " ", "-"))
	})
}
