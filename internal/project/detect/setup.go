package detect

import (
	"path"
	"slices"
	"strings"

	"aes/internal/config"
	"aes/internal/paths"
	"aes/internal/text"
)

// toolsDir is where set-up puts a package manager that the machine lacks.
const toolsDir = ".aes-tools"

// tool is a package manager that set-up fetches.
type tool struct {
	name    string
	install string // the command, run at the root
}

// ignored returns a command that hides a new folder from git.
func ignored(dir string) string { return "echo '*' >" + dir + "/.gitignore" }

func (f finder) detectedSetup(plan *Plan, used projects, calls []call, generators []generator) {
	for _, p := range used {
		commands := p.setup
		if p.stack == python {
			commands = f.withCheckers(p, calls)
		}
		if p.tool != nil {
			name := "install-" + p.tool.name
			if !slices.ContainsFunc(plan.Setup, func(c config.Check) bool { return c.Name == name }) {
				plan.Setup = append(plan.Setup, step(name, ".", p.tool.install+" && "+ignored(toolsDir)))
			}
		}
		if len(commands) == 0 {
			continue
		}
		plan.Setup = append(plan.Setup, step(stepName(p.stack+"-install", p.dir), p.dir, strings.Join(commands, " && ")))
		plan.Builds = plan.Builds || p.builds
		for _, name := range slices.Concat(f.known[p.stack], f.known[anyStack]) {
			if within(name, p.dir) || within(p.dir, path.Dir(name)) || nearest(name, p.uses) != "" {
				plan.Inputs = append(plan.Inputs, name)
			}
		}
		for _, name := range p.inputs {
			plan.Inputs = append(plan.Inputs, f.named(name)...)
		}
	}
	if !plan.Builds && len(generators) > 0 {
		plan.Installs = len(plan.Setup)
	}
	for _, g := range generators {
		plan.Setup = append(plan.Setup, step(stepName("generate", g.dir), g.dir, g.run))
		plan.Builds = true
	}
	numberRepeats(plan.Setup)
	plan.Inputs = sortedSet(plan.Inputs)
}

func (f finder) configuredSetup(plan *Plan, setup string) {
	plan.Setup = []config.Check{{Name: "setup", Run: setup}}
	for _, names := range f.known {
		plan.Inputs = append(plan.Inputs, names...)
	}
	w := f.callsOf(setup, ".")
	for _, c := range slices.Clone(w.calls) {
		if c.stack == node && c.kind == install {
			w.installScripts(c.dir)
		}
	}
	plan.Inputs = append(plan.Inputs, w.files...)
	for _, c := range w.calls {
		plan.Builds = plan.Builds || f.compiles(c)
		if c.script || text.OneOf(c.tool, "echo", "mkdir") {
			continue
		}
		for _, arg := range c.args {
			// An installer reads only the manifests of a folder that it is given.
			name := path.Join(c.dir, arg[strings.LastIndexByte(arg, '=')+1:])
			if c.kind != install || f.has(".", name) {
				plan.Inputs = append(plan.Inputs, f.named(name)...)
			}
		}
	}
	plan.Inputs = sortedSet(plan.Inputs)
}

// compiles reports whether a call makes something from the sources that goes stale when they change.
func (t *tree) compiles(c call) bool {
	switch {
	case c.script:
		return c.kind == build || hasAny(words(c.args[1]), "generate", "gen", "codegen")
	case text.OneOf(c.tool, "pip install", "pip3 install"):
		operands, _ := splitArgs(c.args[2:], "-e", "--editable", "-r", "-c")
		return slices.ContainsFunc(operands, func(word string) bool { return strings.HasPrefix(word, ".") })
	case isPlumbing(c.tool), c.tool == "prisma":
		return false
	}
	return c.kind >= build || text.OneOf(c.tool, "cc", "gcc", "g++", "clang", "javac", "protoc", "ninja", "maturin") ||
		hasAny(c.args, "build", "build_ext", "compile", "generate", "codegen")
}

// named returns the files that a path, a folder or a glob names. The root names none.
func (t *tree) named(name string) []string {
	glob := strings.IndexAny(name, "*?")
	switch {
	case name == ".":
		return nil
	case t.has(".", name):
		return []string{name}
	case glob < 0:
		return t.under(name)
	}
	var found []string
	for _, file := range t.under(path.Dir(name[:glob] + "x")) {
		if paths.MatchFromRoot(name, file) {
			found = append(found, file)
		}
	}
	return found
}

// addPath gives the plan its folders for PATH: virtual environments, fetched tools, then toolchains.
func (f finder) addPath(plan *Plan, used projects, calls []call) {
	for _, p := range used {
		installs := slices.ContainsFunc(plan.Setup, func(c config.Check) bool { return c.Name == stepName("python-install", p.dir) })
		if p.stack != python || !installs && !f.ownSetup {
			continue
		}
		// The first environment would hide the others.
		for i, check := range plan.Checks {
			if len(plan.Path) > 0 && path.Clean(check.Dir) == p.dir && !strings.Contains(check.Run, ".venv/bin") {
				const activate = `export PATH="$PWD/.venv/bin:$PATH" && `
				plan.Checks[i].Run = activate + check.Run
				for j, part := range check.Parts {
					check.Parts[j].Run = activate + part.Run
				}
			}
		}
		plan.Path = append(plan.Path, path.Join(p.dir, ".venv/bin"))
	}
	for _, s := range plan.Setup {
		if strings.Contains(s.Run, toolsDir) && !slices.Contains(plan.Path, toolsDir+"/bin") {
			plan.Path = append(plan.Path, toolsDir+"/bin")
		}
		calls = append(calls, f.callsOf(s.Run, path.Clean(s.Dir)).calls...)
	}
	for _, c := range calls {
		f.host.has(c.tool)
		for _, program := range programsOf(c.stack) {
			f.host.has(program)
		}
	}
	plan.Path = append(plan.Path, f.host.folders...)
}
