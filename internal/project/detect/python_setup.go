package detect

import (
	"maps"
	"path"
	"slices"
	"strings"

	"aes/internal/text"
)

const (
	newVenv    = "python3 -m venv .venv && echo '*' >.venv/.gitignore"
	pipInstall = ".venv/bin/python -m pip install"
)

// pythonSetup installs a project and what its checks need in a .venv in its folder.
func (f finder) pythonSetup(py *pythonProject, p *project) {
	var manager string
	switch {
	case f.has(py.dir, "uv.lock") || p.workspace:
		manager = "uv"
		p.setup = []string{f.uvSync(py, p.workspace)}
		if !f.has(py.dir, "uv.lock") {
			p.setup = append(p.setup, "rm -f uv.lock")
		}
	case f.has(py.dir, "poetry.lock") || py.setting("tool", "poetry", "dependencies") != nil:
		manager = "poetry"
		p.setup = f.poetryInstall(py)
	case f.has(py.dir, "Pipfile.lock"):
		manager = "pipenv"
		p.setup = []string{"PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"}
	default:
		needs := f.testNeeds(py)
		for _, args := range append([][]string{f.pipArgs(py, needs != nil)}, needs...) {
			if len(args) == 0 {
				continue
			}
			if p.setup == nil {
				p.setup = []string{newVenv}
			}
			p.setup = append(p.setup, pipInstall+" "+line(args...))
			_, flags := splitArgs(args, "-r")
			for _, name := range flags["-r"] {
				p.inputs = append(p.inputs, path.Join(py.dir, name))
			}
		}
	}
	p.builds = p.setup != nil && py.compiles()
	if manager == "" {
		return
	}
	p.exec = manager + " run "
	if manager == "uv" && !f.ownSetup {
		p.exec += "--no-sync "
	}
	if !f.host.has(manager) {
		p.tool = &tool{manager, "python3 -m venv " + toolsDir + " && " + toolsDir + "/bin/python -m pip install " + manager}
	}
}

func (f finder) uvSync(py *pythonProject, workspace bool) string {
	args := []string{"uv", "sync"}
	if f.has(py.dir, "uv.lock") {
		args = append(args, "--frozen")
	}
	if workspace {
		args = append(args, "--all-packages")
	}
	_, ci := splitArgs(slices.Concat(f.ci.runs(py.dir, "uv sync")...), "--extra", "--group")
	conflicts := py.setting("tool", "uv", "conflicts") != nil
	for _, set := range []struct {
		flag  string
		table any
	}{
		{"--extra", py.setting("project", "optional-dependencies")},
		{"--group", py.setting("dependency-groups")},
	} {
		all := "--all" + set.flag[1:] + "s"
		if ci[all] != nil && !conflicts {
			args = append(args, all)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(asMap(set.table))) {
			if forChecks(name) || slices.Contains(ci[set.flag], name) && !conflicts {
				args = append(args, set.flag, name)
			}
		}
	}
	return line(args...)
}

func (f finder) poetryInstall(py *pythonProject) []string {
	args := []string{"poetry", "install", "--no-interaction", "--all-extras"}
	groups := asMap(py.setting("tool", "poetry", "group"))
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if forChecks(name) && asMap(groups[name])["optional"] == true {
			args = append(args, "--with", name)
		}
	}
	args = append(args, f.ci.shared(py.dir, "poetry install", "--no-root")...)
	commands := []string{"POETRY_VIRTUALENVS_CREATE=true POETRY_VIRTUALENVS_IN_PROJECT=true " + line(args...)}
	if !f.has(py.dir, "poetry.lock") {
		commands = append(commands, "rm -f poetry.lock")
	}
	return commands
}

// forChecks reports whether an extra, a group or a requirements file with this name holds what checks need.
func forChecks(name string) bool {
	w := words(name)
	return hasAny(w, "test", "tests", "testing", "dev", "develop", "development", "lint", "linting", "typing", "types", "mypy", "ci") && !hasAny(w, "min", "minimal")
}

// pipArgs returns what pip has to install, or nothing if the project runs as it is.
func (f finder) pipArgs(py *pythonProject, testsNeedMore bool) []string {
	var args, extras, extraNeeds []string
	for _, name := range f.requirementFiles(py.dir) {
		for row := range strings.Lines(f.read(py.dir, name)) {
			row = strings.TrimSpace(row)
			if row != "" && row[0] != '#' {
				args = append(args, "-r", name)
				break
			}
		}
	}
	groups := asMap(py.setting("dependency-groups"))
	queue := slices.DeleteFunc(slices.Sorted(maps.Keys(groups)), func(name string) bool { return !forChecks(name) })
	for i := 0; i < len(queue); i++ { // Most versions of pip cannot read groups.
		args = append(args, asTexts(groups[queue[i]])...)
		for _, item := range asList(groups[queue[i]]) {
			name := asText(asMap(item)["include-group"])
			if name != "" && !slices.Contains(queue, name) {
				queue = append(queue, name)
			}
		}
	}
	args = append(args, asTexts(py.setting("tool", "uv", "dev-dependencies"))...)

	ciArgs := strings.Join(slices.Concat(f.ci.runs(py.dir, "pip install", "pip3 install")...), " ")
	optional := asMap(py.setting("project", "optional-dependencies"))
	for _, name := range slices.Sorted(maps.Keys(optional)) {
		if forChecks(name) || containsAny(ciArgs, "["+name+"]", "["+name+",", ","+name+"]", ","+name+",") {
			extras = append(extras, name)
			extraNeeds = append(extraNeeds, asTexts(optional[name])...)
		}
	}
	legacy := f.read(py.dir, "setup.py") + f.read(py.dir, "setup.cfg")
	if _, listed, found := strings.Cut(legacy, "extras_require"); found {
		for _, name := range []string{"dev", "test", "testing", "tests"} {
			if containsAny(listed, `"`+name+`"`, "'"+name+"'", "\n"+name+" =") {
				extras = append(extras, name)
			}
		}
	}
	needs := append(asTexts(py.setting("project", "dependencies")), extraNeeds...)
	switch {
	case py.setting("build-system") == nil && !f.has(py.dir, "setup.py"):
		return append(args, needs...) // an application, which pip may be unable to build
	case !testsNeedMore && len(args)+len(needs)+len(extras) == 0 && !strings.Contains(legacy, "install_requires") && py.setting("project", "dynamic") == nil && !py.compiles():
		return nil
	case extras == nil:
		return append(args, "-e", ".")
	}
	return append(args, "-e", ".["+strings.Join(sortedSet(extras), ",")+"]")
}

// requirementFiles returns the main requirements file and those for checks, as paths from dir.
func (t *tree) requirementFiles(dir string) []string {
	var found []string
	for _, name := range t.known[python] {
		if !within(name, dir) || path.Ext(name) != ".txt" || strings.Contains(name, "constraints") {
			continue
		}
		name = relative(name, dir)
		if text.OneOf(path.Dir(name), ".", "requirements", "tests", "test") &&
			(text.OneOf(name, "requirements.txt", "requirements/base.txt", "requirements/requirements.txt") || forChecks(name)) {
			found = append(found, name)
		}
	}
	return found
}

// compiles reports whether installing the project compiles native code.
func (py *pythonProject) compiles() bool {
	return containsAny(py.declared, "maturin", "scikit_build", "mesonpy", "setuptools-rust", "ext_modules", "cythonize")
}

// requires reports whether the project lists a package, as opposed to having settings for it.
func (py *pythonProject) requires(name string) bool {
	for _, before := range []string{"\n", `"`, "'", "    "} {
		for _, after := range []string{"\n", `"`, "'", "=", " =", ">", " >", "<", "~", "[", " ("} {
			if strings.Contains("\n"+py.declared, before+name+after) {
				return true
			}
		}
	}
	return false
}

// withCheckers returns a project's set-up with the checkers that calls start. CI often installs them by hand.
func (f finder) withCheckers(p *project, calls []call) []string {
	py := pythonProject{}
	for _, name := range append([]string{"pyproject.toml", "setup.py", "setup.cfg", "Pipfile"}, f.requirementFiles(p.dir)...) {
		py.declared += f.read(p.dir, name) + "\n"
	}
	if p.workspace {
		py.declared += f.read(p.dir, "uv.lock") // what its members list
	}
	var missing []string
	for _, c := range calls {
		name := firstWord(c.tool)
		if c.stack != python || !within(c.dir, p.dir) || !isChecker(name) {
			continue
		}
		missing = append(missing, name)
		if name == "pytest" && strings.Contains(strings.Join(c.args, " ")+py.declared+f.read(p.dir, "pytest.ini")+f.read(p.dir, "tox.ini"), "--cov") {
			missing = append(missing, "pytest-cov")
		}
	}
	names := line(sortedSet(missing)...)
	modules := strings.NewReplacer(" ", ", ", "-", "_").Replace(names)
	install := pipInstall + " " + names
	if strings.HasPrefix(p.exec, "uv") {
		install = "uv pip install --python .venv " + names
	}
	switch {
	case names == "":
		return p.setup
	case p.setup == nil:
		// A project with no dependencies works offline if the machine has the checkers.
		return []string{"{ python3 -c 'import " + modules + "' 2>/dev/null || { " + newVenv + " && " + install + "; }; }"}
	case slices.ContainsFunc(missing, func(name string) bool { return !py.requires(name) }):
		return append(p.setup, install)
	}
	// The project may list them in a group that set-up leaves out.
	return append(p.setup, "{ .venv/bin/python -c 'import "+modules+"' 2>/dev/null || "+install+"; }")
}
