package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aes/internal/secret"
	"aes/internal/text"
)

// installations are where version managers keep each version or environment.
var installations = strings.Fields(`
	. versions/* versions/node/* versions/*/envs/* installs/*/* node-versions/*/installation tools/image/node/* tools/node/*
	envs/* venvs/* candidates/maven/*`)

// In an installation, these are a package manager's settings, other files that may hold a login, and the user's own scripts.
var (
	installedSettings = strings.Fields("etc/npmrc etc/pip.conf etc/gemrc pip.conf uv.toml .condarc condarc condarc.d/* .mambarc conf/settings.xml settings.xml")
	installedRecords  = strings.Fields("uv-receipt.toml pipx_metadata.json conda-meta/state conda-meta/history pkgs/urls.txt bin/activate")
	installedScripts  = strings.Fields("bin/preactivate bin/postactivate bin/predeactivate bin/postdeactivate postactivate etc/conda/activate.d/env_vars.sh .env credentials vars .rbenv-vars")
)

// A loginFile lies in a toolchain's folder.
type loginFile struct {
	path     string
	scrubbed string
	// forSetup says that it holds a registry login.
	forSetup bool
}

// hideToolchainLogins hides the files with logins in the folders that are shown, and returns them.
func (p *plan) hideToolchainLogins(granted []string) []loginFile {
	var found []loginFile
	for _, dir := range p.shownInstallations() {
		for _, name := range slices.Concat(installedSettings, installedRecords, installedScripts) {
			for _, path := range glob(dir, name) {
				data, err := text.ReadFile(path, maxSettings)
				path = resolve(path)
				if err != nil || p.hides(path) {
					continue
				}
				scrubbed := scrubInstalled(name, string(data), granted)
				if scrubbed != string(data) {
					p.set(path, hidden)
					found = append(found, loginFile{path, scrubbed, slices.Contains(installedSettings, name)})
				}
			}
		}
	}
	return found
}

func (p *plan) shownInstallations() []string {
	var dirs []string
	for _, root := range slices.Sorted(maps.Keys(p.rules)) {
		if p.hides(root) || !isDir(root) {
			continue
		}
		for _, pattern := range installations {
			dirs = append(dirs, glob(root, pattern)...)
		}
		if slices.Contains([]string{".virtualenvs", "envs", "tools"}, filepath.Base(root)) || root == filepath.Clean(os.Getenv("UV_TOOL_DIR")) {
			dirs = append(dirs, glob(root, "*")...)
		}
	}
	return dirs
}

// glob matches a pattern inside a folder, whose own name is taken as it is.
func glob(dir, pattern string) []string {
	dir = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(dir)
	paths, _ := filepath.Glob(filepath.Join(dir, pattern)) // the patterns are valid
	return paths
}

func scrubInstalled(name, content string, granted []string) string {
	switch {
	case slices.Contains(installedScripts, name):
		for line := range strings.Lines(content) {
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' {
				return ""
			}
		}
		return content
	case isXML(content) && !strings.Contains(regexp.MustCompile(`(?s)<!--.*?-->`).ReplaceAllString(content, ""), "<password>"):
		return content // Maven's own file has examples in its comments
	}
	return scrubSettings(content, granted)
}

// standInForLogins offers the copies without logins, or to set-up the registries' files themselves.
func (p *plan) standInForLogins(files []loginFile, registries bool) {
	for i, file := range files {
		if registries && file.forSetup {
			p.set(file.path, readable)
		} else {
			p.replace(file.path, ".aes/scrubbed/"+strconv.Itoa(i), file.scrubbed)
		}
	}
}

// searchedUpwards are the settings that tools look for in every folder above the one that they work in.
var searchedUpwards = strings.Fields(`
	package.json package-lock.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml browserslist .browserslistrc browserslist-stats.json
	tsconfig.json jsconfig.json deno.json deno.jsonc biome.json biome.jsonc .swcrc .babelrc* babel.config.* jest.config.* .mocharc*
	.eslintrc* eslint.config.* .eslintignore .prettierrc* prettier.config.* .prettierignore .postcssrc* postcss.config.* .stylelintrc*
	.markdownlint* .yamllint* .shellcheckrc .editorconfig .gitignore .ignore .rgignore .fdignore .watchmanconfig
	pyproject.toml setup.cfg tox.ini pytest.ini ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8 .pylintrc .isort.cfg pyrightconfig.json
	go.mod go.work .golangci.* Cargo.toml rust-toolchain rust-toolchain.toml rustfmt.toml .rustfmt.toml clippy.toml .clippy.toml
	.rubocop.yml .standard.yml .clang-format .clang-tidy global.json Directory.Build.* Directory.Packages.props .globalconfig
	.tool-versions .nvmrc .node-version .python-version .ruby-version .java-version .go-version`)

// showSettingsAbove shows the harmless settings in the folders above a workspace.
// Without mounts a tool sees that a hidden one is there, and stops when it cannot open it.
func (p *plan) showSettingsAbove(workspace string) {
	for dir := filepath.Dir(workspace); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if !p.hides(dir) {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !matches(searchedUpwards, entry.Name()) {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			data, err := text.ReadFile(path, maxSettings)
			content := string(data)
			if err == nil && secret.Redact(withoutUserInfo(content)) == content {
				p.show(path)
			}
		}
	}
}
