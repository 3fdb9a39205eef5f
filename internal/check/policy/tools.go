package policy

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

// toolFiles gives, for each linter or test runner, patterns for the names of its settings files.
var toolFiles = map[string]string{
	"golangci-lint": ".golangci.*", "staticcheck": "staticcheck.conf",
	"pytest": "pytest.ini .pytest.ini pytest.toml", "tox": "tox.ini", "nox": "noxfile.py", "coverage": ".coveragerc",
	"ruff": "ruff.toml .ruff.toml", "flake8": ".flake8", "mypy": "mypy.ini .mypy.ini", "pylint": "pylintrc .pylintrc",
	"pyright": "pyrightconfig.json", "black": "", "isort": ".isort.cfg",
	"eslint": ".eslintrc* .eslintignore eslint.config.*", "prettier": ".prettierrc* .prettierignore prettier.config.*",
	"biome": "biome.json*", "stylelint": ".stylelintrc* stylelint.config.*", "tsc": "tsconfig*.json",
	"jest": "jest.config.*", "vitest": "vitest.config.* vitest.workspace.*", "mocha": ".mocharc*", "ava": "ava.config.*",
	"playwright": "playwright.config.*", "cypress": "cypress.config.*", "karma": "karma.conf.*", "nyc": ".nycrc*",
	"npm": ".npmrc", "clippy": "clippy.toml .clippy.toml", "fmt": "rustfmt.toml .rustfmt.toml", "nextest": "nextest.toml",
	"rubocop": ".rubocop*.yml", "rspec": ".rspec", "rake": "rakefile", "phpunit": "phpunit.xml*", "phpstan": "phpstan*.neon*",
	"shellcheck": ".shellcheckrc", "mvn": "checkstyle*.xml maven.config", "mvnw": "checkstyle*.xml maven.config maven-wrapper.properties",
	"gradle": "checkstyle*.xml", "gradlew": "checkstyle*.xml gradle-wrapper.*", "dotnet": "*.runsettings",
}

// configures reports whether a file is the settings of a tool that the checks run.
func (r *checkInputs) configures(name string) bool {
	name = strings.ToLower(name)
	if paths.InFolder(name, "testdata", "fixtures") {
		return false
	}
	for tool, patterns := range toolFiles {
		if r.words[tool] && slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
			matched, _ := path.Match(pattern, path.Base(name))
			return matched
		}) {
			return true
		}
	}
	return r.words["cargo"] && strings.HasSuffix(name, ".cargo/config.toml")
}

// settings returns the parts of a shared file that configure the tools that the checks run.
func (r *checkInputs) settings(e git.Entry) string {
	var b strings.Builder
	isTool := func(word string) bool {
		_, known := toolFiles[word]
		return known && r.words[word] || word == "lints" && r.words["cargo"]
	}
	switch strings.ToLower(path.Base(e.Path)) {
	case "package.json":
		var file map[string]any
		_ = json.Unmarshal([]byte(r.text(e)), &file) // One that is broken has no settings, which is a change too.
		for _, key := range sortedKeys(file) {
			if isTool(strings.TrimSuffix(strings.TrimSuffix(key, "Config"), "Ignore")) || text.OneOf(key, "husky", "lint-staged", "simple-git-hooks") {
				b.WriteString(key + canonical(file[key]))
			}
		}
	case "pyproject.toml", "setup.cfg", "tox.ini", "cargo.toml":
		inside := false
		for line := range strings.Lines(r.text(e)) {
			if line[0] == '[' {
				words := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune("[].:- \n", c) })
				inside = slices.ContainsFunc(words, isTool) && !strings.Contains(line, "dependencies")
			}
			line = squeeze(line)
			if inside && !strings.HasPrefix(line, "#") {
				b.WriteString(line)
			}
		}
	}
	return b.String()
}
