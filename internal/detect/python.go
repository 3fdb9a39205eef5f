package detect

import (
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"aes/internal/config"
)

// pythonManifests are the files that can declare a Python project, or pytest in it.
var pythonManifests = []string{
	"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile",
	"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "requirements_dev.txt", "dev-requirements.txt",
}

// pythonTests returns the checks that run the project's Python tests, if it is
// a Python project.
func (p project) pythonTests() []config.Check {
	tests := p.pythonTestFiles()
	pytest := p.has("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py", "test/conftest.py")
	if !pytest && len(tests) == 0 && !p.has("pyproject.toml", "setup.py", "setup.cfg") {
		return nil
	}
	pytest = pytest || slices.ContainsFunc(pythonManifests, func(name string) bool {
		return strings.Contains(p.read(name), "pytest")
	})
	if !pytest {
		// unittest would pass over plain test functions without a word.
		style := regexp.MustCompile(`(?m)^(?:import pytest|from pytest|(?:async )?def test_|class Test\w*:)`)
		pytest = slices.ContainsFunc(tests, func(name string) bool { return style.MatchString(p.read(name)) })
	}

	python := "python3"
	switch {
	case p.has("uv.lock"):
		python = "uv run python"
	case p.has("poetry.lock"):
		python = "poetry run python"
	case p.has(".venv/bin/python"):
		python = ".venv/bin/python"
	case p.has(".venv/Scripts/python.exe"):
		python = `.venv\Scripts\python.exe`
	case runtime.GOOS == "windows":
		python = "python"
	}
	if pytest {
		return []config.Check{{Name: "python-test", Run: python + " -m pytest"}}
	}
	return p.unittestChecks(python, tests)
}

// unittestChecks returns one check for each folder that discovery has to start
// from. Left alone it enters only packages, and takes only test*.py.
func (p project) unittestChecks(python string, tests []string) []config.Check {
	discover := python + " -m unittest discover"
	if slices.ContainsFunc(tests, func(name string) bool { return !strings.HasPrefix(path.Base(name), "test") }) {
		discover += ` -p "*test*.py"`
	}
	var starts []string
	for _, name := range tests {
		dir := path.Dir(name)
		for dir != "." && p.has(dir+"/__init__.py") {
			dir = path.Dir(dir)
		}
		// These characters would keep their meaning inside a shell's quotes.
		if !slices.Contains(starts, dir) && !strings.ContainsAny(dir, "\"$`\\%!\n") {
			starts = append(starts, dir)
		}
	}
	if len(starts) == 0 {
		starts = []string{"."}
	}
	slices.Sort(starts)
	checks := make([]config.Check, len(starts))
	for i, dir := range starts {
		checks[i] = config.Check{Name: "python-test", Run: discover}
		if dir != "." {
			checks[i].Run += ` -s "` + dir + `"`
		}
		if i > 0 {
			checks[i].Name += "-" + strconv.Itoa(i+1)
		}
	}
	return checks
}

// pythonTestFiles returns a sample of the test files: those in the root, in
// its packages, and under tests, test and src.
func (p project) pythonTestFiles() []string {
	var found []string
	for _, name := range p.files.Paths() {
		base := path.Base(name)
		if len(found) == 50 || !strings.HasSuffix(base, "_test.py") && base != "tests.py" && (!strings.HasPrefix(base, "test_") || !strings.HasSuffix(base, ".py")) {
			continue
		}
		top, _, nested := strings.Cut(name, "/")
		if !nested || slices.Contains([]string{"tests", "test", "src"}, top) || p.has(top+"/__init__.py") {
			found = append(found, name)
		}
	}
	return found
}
