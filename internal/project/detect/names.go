package detect

import (
	"strings"
	"unicode"

	"aes/internal/paths"
	"aes/internal/text"
)

// The stacks, named as in their checks' names.
const (
	golang = "go"
	node   = "node"
	python = "python"
	cargo  = "cargo"
	maven  = "maven"
	gradle = "gradle"
	dotnet = "dotnet"
	ruby   = "ruby"
	php    = "php"
	cmake  = "cmake"

	anyStack = "any" // files that serve every stack
)

// stackOfFile returns the stack that reads a manifest, lock file or settings file, or nothing for another file.
func stackOfFile(dir, base, ext string) string {
	switch base {
	case "go.mod", "go.sum", "go.work", "go.work.sum":
		return golang
	case "package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.cjs",
		"yarn.lock", ".yarnrc", ".yarnrc.yml", "bun.lock", "bun.lockb", "bunfig.toml", ".npmrc", ".nvmrc", ".node-version":
		return node
	case "pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "uv.toml", "poetry.lock", "poetry.toml", "pdm.lock",
		"Pipfile", "Pipfile.lock", ".python-version", "pytest.ini", "tox.ini", "tox.toml", "hatch.toml":
		return python
	case "Cargo.toml", "Cargo.lock", "rust-toolchain", "rust-toolchain.toml":
		return cargo
	case "pom.xml", "maven-wrapper.properties":
		return maven
	case "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "gradle.properties",
		"gradle.lockfile", "libs.versions.toml", "gradle-wrapper.properties":
		return gradle
	case "global.json", "nuget.config", "NuGet.Config", "NuGet.config", "packages.lock.json", "Directory.Packages.props", "Directory.Build.props":
		return dotnet
	case "Gemfile", "Gemfile.lock", ".ruby-version":
		return ruby
	case "composer.json", "composer.lock":
		return php
	case "CMakeLists.txt", "CMakePresets.json", "vcpkg.json", "conanfile.txt":
		return cmake
	case ".tool-versions", "mise.toml", ".mise.toml", "mise.lock", "mix.exs", "mix.lock", "pubspec.yaml", "pubspec.lock",
		"Package.resolved", "deno.json", "deno.lock", "environment.yml", "flake.lock":
		return anyStack
	}
	switch ext {
	case ".sln", ".slnx", ".csproj", ".fsproj", ".vbproj":
		return dotnet
	case ".gemspec":
		return ruby
	case ".prisma":
		return node
	case ".patch":
		if strings.Contains(dir, "patches/") {
			return anyStack
		}
	case ".txt":
		if containsAny(base, "requirements", "constraints") || strings.HasSuffix(dir, "requirements/") {
			return python
		}
	}
	return ""
}

// isTestFile reports whether a runner with default settings finds tests in a file.
// That is stricter than paths.IsTest, which also takes helpers and data.
func isTestFile(dir, base, ext string) bool {
	stem := base[:len(base)-len(ext)]
	switch ext {
	case ".go":
		return strings.HasSuffix(stem, "_test")
	case ".py":
		return strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test") || stem == "tests"
	case ".bats":
		return true
	case ".t":
		return strings.HasSuffix("/"+dir, "/t/")
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".rs", ".java", ".kt", ".scala", ".groovy", ".cs", ".fs", ".vb",
		".rb", ".php", ".c", ".cc", ".cpp", ".cxx", ".swift", ".dart", ".exs", ".erl", ".clj", ".hs", ".lua", ".zig", ".jl", ".R", ".sh":
		for _, suffix := range [...]string{".test", ".spec", "_test", "_spec", "Test", "Tests"} {
			if strings.HasSuffix(stem, suffix) {
				return true
			}
		}
		return strings.HasPrefix(stem, "test_") || inFolder(dir, isTestFolder)
	}
	return false
}

func isTestFolder(name string) bool { return text.OneOf(name, "test", "tests", "Tests", "__tests__") }

// isIgnoredFolder reports whether a folder holds other people's code, tools' files or test data.
func isIgnoredFolder(name string) bool {
	if paths.IsDependencyFolder(name) || text.OneOf(name, "testdata", "test-data", "test_data", "fixtures", "fixture", "__fixtures__", "test-fixtures") {
		return true
	}
	return len(name) > 1 && name[0] == '.' || strings.HasPrefix(name, "{{")
}

// isSample reports whether a folder holds projects that only show, measure or try out the real one.
func isSample(name string) bool {
	return text.OneOf(strings.ToLower(strings.TrimPrefix(name, "_")), "example", "examples", "sample", "samples", "demo", "demos",
		"template", "templates", "playground", "playgrounds", "bench", "benches", "benchmark", "benchmarks", "fuzz", "e2e")
}

// isAuxiliary reports whether a folder holds a project that is rarely the repository's own work.
func isAuxiliary(name string) bool {
	return isTestFolder(name) || text.OneOf(name, "doc", "docs", "documentation", "website", "scripts", "hack", "integration-tests")
}

// words splits a name such as "test:e2e" or "publishToMaven" into its words, in lower case.
func words(name string) []string {
	var spaced strings.Builder
	last := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// kindOfName returns what a script or target does, as far as its name says.
func kindOfName(name string) kind {
	w := words(name)
	checks := hasAny(w, "check", "checks", "verify")
	switch {
	case hasAny(w, "install", "setup", "deps", "bootstrap", "clean"):
		return other
	case hasAny(w, "typecheck", "tsc", "mypy", "pyright"), hasAny(w, "type", "types", "typing") && (checks || hasAny(w, "test", "tests", "lint")):
		return types
	case hasAny(w, "format", "fmt", "prettier", "style", "cs") && checks:
		return format
	case hasAny(w, "lint", "eslint", "vet", "clippy"):
		return lint
	case hasAny(w, "build", "compile"):
		return build
	case hasAny(w, "test", "tests", "unittest"):
		return test
	case len(w) == 1 && checks:
		return lint
	}
	return other
}

// flawOfName returns why a script, target or job with this name is no check.
func flawOfName(name string) flaw {
	w := words(name)
	switch {
	case shipsOrMigrates(name) || changesDatabase(w):
		return unsafe
	case hasAny(w, "e2e", "bench", "benchmark", "benchmarks", "fuzz", "audit", "outdated"):
		return unfit
	case hasAny(w, "watch", "serve"):
		return watches
	case hasAny(w, "fix", "write"):
		return rewrites
	}
	return 0
}
