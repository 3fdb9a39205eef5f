package detect

import (
	"cmp"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"aes/internal/text"
)

// pythonProject is a folder with a Python manifest or Python tests.
type pythonProject struct {
	dir      string
	manifest map[string]any // pyproject.toml
	declared string         // the text of all files that name its dependencies
	tests    []string       // its own test files, as paths from dir
	inner    []string       // the projects in it that have tests of their own
	pytest   bool
}

// setting returns a value of pyproject.toml.
func (py *pythonProject) setting(keys ...string) any {
	var value any = py.manifest
	for _, key := range keys {
		value = asMap(value)[key]
	}
	return value
}

// module returns the name under which the project is most likely imported.
func (py *pythonProject) module() string {
	name := cmp.Or(asText(py.setting("project", "name")), asText(py.setting("tool", "poetry", "name")))
	return strings.Join(words(name), "_")
}

func (f finder) pythonProjects() projects {
	var found projects
	for _, py := range f.readPythonProjects() {
		parent := found.owner(python, py.dir)
		if parent != nil && parent.workspace {
			parent.checks = append(parent.checks, f.pythonLinters(py, parent)...)
			parent.checks = append(parent.checks, f.pythonTests(py, parent)...)
			continue
		}
		p := &project{stack: python, dir: py.dir, workspace: py.setting("tool", "uv", "workspace") != nil, uses: f.neighbours(py.dir, py.declared)}
		f.pythonSetup(py, p)
		p.checks = append(f.pythonLinters(py, p), f.pythonTests(py, p)...)
		found = append(found, p)
	}
	return found
}

func (f finder) readPythonProjects() []*pythonProject {
	dirs := f.folders(python, "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "pytest.ini", "*requirements*.txt")
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		// A package's setup.py is an ordinary module, and requirements beside tests belong to the folder above.
		return dir != "." && !f.has(dir, "pyproject.toml") && (f.has(dir, "__init__.py") || inFolder(dir, isTestFolder) || path.Base(dir) == "requirements")
	})
	tests := map[string][]string{}
	hasManifest := f.has(".", "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini")
	namesFolders := strings.Contains(f.read(".", "pyproject.toml"), "testpaths")
	for _, name := range f.tests {
		if !strings.HasSuffix(name, ".py") {
			continue
		}
		dir := nearest(name, dirs)
		if dir == "" || dir == "." && !hasManifest {
			dir = cmp.Or(f.impliedProject(name), dir)
		}
		// Where the settings name the test folders, a module elsewhere only looks like a test.
		if namesFolders && dir != "." && strings.HasPrefix(relative(name, dir), "src/") && !inFolder(name, isTestFolder) {
			continue
		}
		if dir != "" {
			tests[dir] = append(tests[dir], relative(name, dir))
		}
	}
	for dir := range tests {
		dirs = append(dirs, dir)
	}
	slices.SortFunc(dirs, compareDirs)
	dirs = slices.Compact(dirs)

	var found []*pythonProject
	for _, dir := range dirs {
		py := &pythonProject{dir: dir, tests: tests[dir]}
		_, _ = toml.Decode(f.read(dir, "pyproject.toml"), &py.manifest) // The tools report a broken file.
		for _, name := range append([]string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile"}, f.requirementFiles(dir)...) {
			py.declared += f.read(dir, name) + "\n"
		}
		for _, inner := range dirs {
			if inner != dir && within(inner, dir) && tests[inner] != nil {
				py.inner = append(py.inner, relative(inner, dir))
			}
		}
		py.pytest = f.usesPytest(py)
		found = append(found, py)
	}
	return found
}

// impliedProject returns the folder from which a test file runs when no manifest says so, or nothing.
func (t *tree) impliedProject(name string) string {
	top := firstSegment(name)
	if top == name || text.OneOf(top, "tests", "test", "src") || t.has(top, "__init__.py") {
		return "."
	}
	for _, folder := range []string{"/tests/", "/test/"} {
		if dir, _, found := strings.Cut(name, folder); found && !t.has(".", "requirements.txt") {
			return dir
		}
	}
	return ""
}

func (f finder) usesPytest(py *pythonProject) bool {
	if strings.Contains(py.declared, "pytest") || f.ci.runs(py.dir, "pytest") != nil ||
		f.has(py.dir, "pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py", "test/conftest.py") {
		return true
	}
	// unittest would pass over plain test functions without a word.
	for _, name := range py.tests[:min(len(py.tests), 50)] {
		for row := range strings.Lines(f.read(py.dir, name)) {
			for _, start := range []string{"import pytest", "from pytest", "def test_", "async def test_"} {
				if strings.HasPrefix(row, start) {
					return true
				}
			}
			if strings.HasPrefix(row, "class Test") && !strings.Contains(row, "(") {
				return true
			}
		}
	}
	return false
}

// pythonLinters returns the checkers that a project both depends on and has settings for.
func (f finder) pythonLinters(py *pythonProject, env *project) []candidate {
	var found []candidate
	add := func(k kind, run string) { found = append(found, f.candidate(py.dir, env.exec+run, k)) }
	if py.requires("ruff") && (py.setting("tool", "ruff") != nil || f.has(py.dir, "ruff.toml", ".ruff.toml")) {
		add(lint, "ruff check .")
	}
	if py.requires("flake8") && (f.has(py.dir, ".flake8") || strings.Contains(py.declared, "[flake8]")) {
		add(lint, "flake8 --extend-exclude .venv,"+toolsDir)
	}
	if py.requires("mypy") && (py.setting("tool", "mypy") != nil || f.has(py.dir, "mypy.ini", ".mypy.ini") || strings.Contains(py.declared, "[mypy]")) {
		switch {
		case py.setting("tool", "mypy", "files") != nil || py.setting("tool", "mypy", "packages") != nil:
			add(types, "mypy")
		case len(f.under(path.Join(py.dir, "src"))) > 0:
			add(types, "mypy src")
		case py.module() != "" && f.has(path.Join(py.dir, py.module()), "__init__.py"):
			add(types, line("mypy", py.module()))
		default:
			add(types, "mypy .")
		}
	}
	return found
}

// pythonTests returns the checks that run a project's tests in the environment of env.
func (f finder) pythonTests(py *pythonProject, env *project) []candidate {
	awaitsTests := py.dir == "." && py.inner == nil && f.has(".", "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini")
	if len(py.tests) == 0 && !awaitsTests {
		return nil
	}
	program := env.exec + "python"
	if env.exec == "" && runtime.GOOS != "windows" {
		program += "3"
	}
	installed := env.exec != "" || !f.ownSetup && strings.Contains(strings.Join(env.setup, " "), " -e ")
	if !installed && runtime.GOOS != "windows" && slices.ContainsFunc(f.under(path.Join(py.dir, "src")), func(name string) bool { return path.Ext(name) == ".py" }) {
		program = "PYTHONPATH=src " + program
	}
	var commands []string
	switch {
	case py.pytest || env.dir != py.dir && strings.Contains(f.read(env.dir, "pyproject.toml"), "pytest"):
		args := f.pytestSelection(py.dir)
		for _, inner := range py.inner {
			args = append(args, "--ignore="+inner)
		}
		commands = []string{program + " -m " + line(append([]string{"pytest"}, args...)...)}
	case f.has(py.dir, "manage.py"):
		commands = []string{program + " manage.py test"}
	default:
		commands = f.unittestCommands(py, program)
	}
	var found []candidate
	for _, run := range commands {
		c := f.candidate(py.dir, f.withKeepGoing(py.dir, run), test)
		if len(found) > 0 {
			c.calls[0].dir = path.Join(py.dir, c.calls[0].args[len(c.calls[0].args)-1]) // the folder that it tests
		}
		found = append(found, c)
	}
	return found
}

// pytestSelection returns the arguments that leave out the tests which every run in CI leaves out.
func (f finder) pytestSelection(dir string) []string {
	runs := f.ci.runs(dir, "pytest")
	if f.ci.runs(dir, "tox", "nox", "hatch") != nil {
		return nil // They may run the rest.
	}
	var marks []string
	for _, args := range runs {
		_, flags := splitArgs(args, "-m")
		if len(flags["-m"]) != 1 || flags["-m"][0] == computed {
			return f.ci.shared(dir, "pytest", "--ignore=")
		}
		marks = append(marks, flags["-m"][0])
	}
	marks = sortedSet(marks)
	// A list of wanted marks would pass over new tests that have none.
	if len(marks) == 1 && strings.HasPrefix(marks[0], "not ") {
		return []string{"-m", marks[0]}
	}
	return nil
}

// unittestCommands returns one command for each folder that discovery has to start
// from. Left alone it enters only packages, and takes only test*.py.
func (f finder) unittestCommands(py *pythonProject, program string) []string {
	discover := program + " -m unittest discover"
	if slices.ContainsFunc(py.tests, func(name string) bool { return !strings.HasPrefix(path.Base(name), "test") }) {
		discover += ` -p "*test*.py"`
	}
	var folders, starts []string
	for _, name := range py.tests {
		folders = append(folders, name[:strings.LastIndexByte(name, '/')+1])
	}
	for _, dir := range slices.Compact(folders) {
		dir = path.Clean(dir)
		for dir != "." && f.has(py.dir, dir+"/__init__.py") {
			dir = path.Dir(dir)
		}
		// These characters would keep their meaning inside a shell's quotes.
		if !strings.ContainsAny(dir, "\"$`\\%!\n") {
			starts = append(starts, dir)
		}
	}
	if len(starts) == 0 {
		return []string{discover}
	}
	commands := sortedSet(starts)
	for i, dir := range commands {
		commands[i] = discover
		if dir != "." {
			commands[i] += ` -s "` + dir + `"`
		}
	}
	return commands
}
