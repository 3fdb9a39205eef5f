package detect

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"aes/internal/text"
)

// requirement matches a package's name, with any extras, versions and marker written out in full.
var requirement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\w(?:[\w.-]*\w)?)(?:\[[\w, .-]+\])? *(?:(?:[=~!]=|[<>]=?) *\d(?:[\w.*]*[\w*])? *,? *)*(?:;[^{$]*)?$`)
})

func isChecker(name string) bool {
	return text.OneOf(name, "pytest", "nose2", "ruff", "mypy", "flake8", "black", "isort", "pylint", "pyright")
}

// testNeeds returns the arguments of a pip install for each list of what tests need outside the project's own
// dependencies. The lists may name different versions, so they are installed one after another.
func (f finder) testNeeds(py *pythonProject) [][]string {
	lists := [][]string{py.groupNeeds(f.read(py.dir, "hatch.toml")), f.toxNeeds(py)}
	for _, c := range f.ci.installs {
		if c.dir == py.dir {
			lists = append(lists, pipOperands(c.args[slices.Index(c.args, "install")+1:]))
		}
	}
	var installs [][]string
	seen := map[string]bool{}
	for _, name := range f.requirementFiles(py.dir) {
		seen[name] = true
	}
	for _, list := range lists {
		var args []string
		for _, item := range list {
			name, isFile := strings.CutPrefix(item, "-r")
			name = path.Clean(strings.TrimSpace(name))
			match := requirement().FindStringSubmatch(item)
			switch {
			case seen[name]:
			case isFile && f.has(py.dir, name) && path.Ext(name) != ".toml" && !hasAny(words(name), "min", "minimal", "minimum", "oldest", "docs"):
				args = append(args, "-r", name)
			case match == nil, isChecker(item), matchesAny(item, "*.whl", "*.gz"), len(f.under(path.Join(py.dir, item))) > 0:
				// A checker with no version is installed if a check calls it.
			case !text.OneOf(match[1], "pip", "setuptools", "wheel", "build", "twine", "uv", "poetry", "pipenv", "pdm", "hatch", "nox", "codecov", "coveralls") &&
				!strings.HasPrefix(match[1], "tox"):
				args = append(args, item)
			}
			seen[name] = true
		}
		if args != nil {
			installs = append(installs, args)
		}
	}
	return installs
}

// pipOperands returns the packages of a pip install, and its files with -r before them. With a flag that it does
// not know it returns nothing, since that flag's value would pass for a package, or the packages are another index's.
func pipOperands(args []string) []string {
	valued := []string{
		"-r", "--requirement", "-c", "--constraint", "-e", "--editable", "--group", "--extra", "--python", "-p", "--upgrade-strategy",
		"--only-binary", "--no-binary", "--cache-dir", "--progress-bar", "--timeout", "--retries", "--root-user-action",
	}
	plain := []string{
		"-U", "--upgrade", "-q", "-qq", "--quiet", "-v", "--verbose", "--user", "--system", "--pre", "--no-cache-dir", "--no-cache", "--no-input",
		"--disable-pip-version-check", "--break-system-packages", "--prefer-binary", "--force-reinstall", "--no-build-isolation", "--require-hashes", "--all-extras",
	}
	list, flags := splitArgs(args, append(valued, "-Ur", "-qr")...)
	for _, flag := range slices.Sorted(maps.Keys(flags)) {
		switch {
		case text.OneOf(flag, "-r", "--requirement", "-Ur", "-qr"):
			for _, name := range flags[flag] {
				list = append(list, "-r"+name)
			}
		case strings.HasPrefix(flag, "-r"):
			list = append(list, flag)
		case !text.OneOf(flag, valued...) && !text.OneOf(flag, plain...):
			return nil
		}
	}
	return list
}

// groupNeeds returns the packages of PDM's groups and Hatch's environments for checks.
func (py *pythonProject) groupNeeds(hatchFile string) []string {
	var needs []string
	groups := asMap(py.setting("tool", "pdm", "dev-dependencies"))
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if forChecks(name) {
			needs = append(needs, asTexts(groups[name])...)
		}
	}
	var hatch map[string]any
	_, _ = toml.Decode(hatchFile, &hatch) // Most projects have none.
	for _, envs := range []map[string]any{asMap(py.setting("tool", "hatch", "envs")), asMap(hatch["envs"])} {
		for _, name := range slices.Sorted(maps.Keys(envs)) {
			if name != "default" && !forChecks(name) {
				continue
			}
			env := asMap(envs[name])
			needs = slices.Concat(needs, asTexts(env["dependencies"]), asTexts(env["extra-dependencies"]), py.extraNeeds(asTexts(env["features"])))
		}
	}
	return needs
}

// extraNeeds returns the packages of some of the project's extras.
func (py *pythonProject) extraNeeds(extras []string) []string {
	var needs []string
	for _, name := range extras {
		for _, item := range asTexts(py.setting("project", "optional-dependencies", strings.TrimSpace(name))) {
			// An extra may name the project itself, which must not come from the registry.
			own, _, _ := strings.Cut(item, "[")
			if strings.Join(words(own), "_") != py.module() {
				needs = append(needs, item)
			}
		}
	}
	return needs
}

// toxNeeds returns what tox installs in every test environment.
func (f finder) toxNeeds(py *pythonProject) []string {
	var own map[string]any
	_, _ = toml.Decode(f.read(py.dir, "tox.toml"), &own) // Most projects have none.
	ini := f.read(py.dir, "tox.ini") + "\n" + f.read(py.dir, "setup.cfg") + "\n" + asText(py.setting("tool", "tox", "legacy_tox_ini"))
	values := func(key string) []string {
		return slices.Concat(iniValues(ini, "[testenv]", key), asTexts(asMap(own["env_run_base"])[key]), asTexts(py.setting("tool", "tox", "env_run_base", key)))
	}
	needs := values("deps")
	for i := range needs {
		needs[i] = strings.NewReplacer("{toxinidir}/", "", "{tox_root}/", "").Replace(needs[i])
	}
	return append(needs, py.extraNeeds(strings.Split(strings.Join(values("extras"), ","), ","))...)
}

// iniValues returns the lines of a key's value in a section.
func iniValues(source, section, key string) []string {
	var values []string
	inSection := false
	inKey := false
	for row := range strings.Lines(source) {
		value, _, _ := strings.Cut(row, "#")
		switch {
		case strings.TrimSpace(value) == "":
			continue
		case row[0] == '[':
			inSection = strings.TrimSpace(value) == section
			inKey = false
		case row[0] != ' ' && row[0] != '\t':
			name, rest, _ := strings.Cut(value, "=")
			inKey = inSection && strings.TrimSpace(name) == key
			value = rest
		}
		if inKey && strings.TrimSpace(value) != "" {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}

// pipInstalls returns the pip installs of a job that runs Python's tests.
func pipInstalls(job []candidate) []call {
	var installs []call
	tests := false
	for _, step := range job {
		for _, c := range step.calls {
			tests = tests || c.stack == python && (c.kind == test || runsTestFile(c))
			if text.OneOf(c.tool, "pip install", "pip3 install") || c.tool == "uv" && len(c.args) > 2 && c.args[1] == "pip" && c.args[2] == "install" {
				installs = append(installs, c)
			}
		}
	}
	if !tests {
		return nil
	}
	return installs
}
