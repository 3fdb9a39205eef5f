package detect

import (
	"path"
	"slices"
	"strings"

	"aes/internal/text"
)

// kind is what a command is for. Checks run in this order.
type kind int

const (
	other kind = iota
	install
	format
	lint
	types
	build
	test
)

func (k kind) String() string {
	return [...]string{"other", "install", "format", "lint", "types", "build", "test"}[k]
}

// flaw is a set of reasons why a command is no check.
type flaw int

const (
	unsafe   flaw = 1 << iota // it publishes, deploys, migrates or changes the machine
	unfit                     // it needs services, or judges something other than the code
	watches                   // it does not end
	rewrites                  // it changes the files that it should judge
)

// call is one program that a command starts, directly or through scripts.
type call struct {
	dir    string
	args   []string // without launchers such as npx
	tool   string   // the program, with its subcommand where that decides the kind
	stack  string
	kind   kind
	flaw   flaw
	script bool // a script or target, whose own calls follow
}

// knownTools lists the programs whose purpose is plain. An underscore stands before a subcommand.
var knownTools = []struct {
	stack string
	kind  kind
	names string
}{
	{golang, test, "go_test gotestsum ginkgo richgo"},
	{golang, lint, "go_vet golangci-lint_run staticcheck revive"},
	{golang, format, "gofmt gofumpt goimports go_fmt"},
	{golang, build, "go_build go_generate"},
	{golang, other, "go"},
	{node, test, "jest vitest mocha ava tap uvu jasmine karma borp node_--test tsx_--test bun_test ng_test react-scripts_test craco_test"},
	{node, lint, "eslint oxlint stylelint xo standard biome_lint biome_check biome_ci next_lint ng_lint knip publint"},
	{node, format, "prettier oxfmt biome_format dprint"},
	{node, types, "tsc tsgo vue-tsc svelte-check tsd astro_check nuxi_typecheck"},
	{node, build, "vite_build next_build nuxt_build ng_build nest_build astro_build react-scripts_build tsup tsdown unbuild rollup webpack esbuild babel"},
	{node, other, "node tsx ts-node npm pnpm yarn bun"},
	{python, test, "pytest py.test unittest nose2 manage.py_test"},
	{python, lint, "ruff_check flake8 pylint pycodestyle"},
	{python, format, "ruff_format black isort"},
	{python, types, "mypy pyright basedpyright ty_check pyrefly_check"},
	{python, install, "pip_install pip3_install uv_sync poetry_install"},
	{python, other, "python pip uv poetry tox nox hatch coverage"},
	{cargo, test, "cargo_test cargo_nextest"},
	{cargo, lint, "cargo_clippy"},
	{cargo, format, "cargo_fmt"},
	{cargo, build, "cargo_build cargo_check"},
	{cargo, other, "cargo"},
	{maven, other, "mvn mvnw"},
	{gradle, other, "gradle gradlew"},
	{dotnet, test, "dotnet_test"},
	{dotnet, format, "dotnet_format"},
	{dotnet, build, "dotnet_build"},
	{dotnet, other, "dotnet"},
	{ruby, test, "rspec rails_test rake_test rake_spec"},
	{ruby, lint, "rubocop standardrb rake_rubocop rake_standard"},
	{ruby, types, "srb_tc steep_check"},
	{ruby, other, "ruby rake rails bundle"},
	{php, test, "phpunit pest paratest simple-phpunit artisan_test"},
	{php, lint, "phpcs parallel-lint"},
	{php, format, "php-cs-fixer pint"},
	{php, types, "phpstan psalm"},
	{php, other, "php composer artisan"},
	{cmake, test, "ctest"},
	{cmake, build, "cmake_--build"},
	{cmake, other, "cmake"},
	{"", lint, "shellcheck"},
	{"", test, "bats prove"},
}

// identify returns what a program does with these arguments.
func identify(dir string, args []string) call {
	program := programName(args[0])
	c := call{dir: dir, args: args, tool: program}
	names := []string{program}
	rest := slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "+") })
	switch {
	case text.OneOf(program, "node", "tsx") && slices.Contains(rest, "--test"):
		names = []string{program + "_--test"}
	case len(rest) > 0:
		names = []string{program + "_" + rest[0], program}
	}
search:
	for _, name := range names {
		for _, known := range knownTools {
			if strings.Contains(known.names, name) && slices.Contains(strings.Fields(known.names), name) {
				c.tool = strings.ReplaceAll(name, "_", " ")
				c.stack = known.stack
				c.kind = known.kind
				break search
			}
		}
	}
	switch {
	case c.stack == maven || c.stack == gradle:
		c.kind = kindOfGoals(rest)
	case c.tool == "tsc" && !slices.Contains(rest, "--noEmit"):
		c.kind = build
	}
	c.flaw = flawOfCall(c)
	return c
}

func programName(word string) string {
	name, _, _ := strings.Cut(path.Base(word), "@")
	if strings.HasPrefix(name, "python") {
		return "python"
	}
	return name
}

// isPlumbing reports whether a program only prints, tests or moves files.
func isPlumbing(program string) bool {
	return text.OneOf(program, "echo", "printf", "true", "false", ":", "test", "[", "set", "exit", "export", "mkdir", "rm", "rimraf", "cp", "mv",
		"cat", "touch", "chmod", "ls", "grep", "sed", "awk", "tee", "tr", "sort", "head", "tail", "find", "which", "dirname", "pwd", "diff")
}

func flawOfCall(c call) flaw {
	program := programName(c.args[0])
	operands, _ := splitArgs(c.args[1:])
	var found flaw
	switch {
	case isPlumbing(program):
		return 0
	case changesOutside(program, c.args[1:]):
		return unsafe
	case text.OneOf(program, "docker", "docker-compose", "podman", "cypress", "start-server-and-test", "wdio"), program == "playwright" && hasAny(operands, "test"):
		return unfit
	case program == "nodemon":
		return watches
	case runsTestFile(c):
		found = flawOfOperands(program, operands) & unfit
	case c.kind == other || c.stack == maven || c.stack == gradle || text.OneOf(program, "rake", "rails") && c.tool != "rails test":
		// A known checker's operands are only the files that it reads.
		found = flawOfOperands(program, operands)
	}
	if hasAny(c.args, "--inspect-brk", "--watch", "--watchAll", "--ui", "--looponfail") || c.tool == "vitest" && hasAny(operands, "watch", "dev") ||
		c.tool == "tsc" && hasAny(c.args, "-w") || c.tool == "ng test" && !hasAny(c.args, "--watch=false", "--no-watch") {
		found |= watches
	}
	if rewritesFiles(c) {
		found |= rewrites
	}
	return found
}

func rewritesFiles(c call) bool {
	switch {
	case hasAny(c.args, "--fix", "--write", "--apply", "--autocorrect", "--auto-correct", "--updateSnapshot"):
		return true
	case c.tool == "rubocop":
		return hasAny(c.args, "-a", "-A")
	case c.kind != format || c.tool == "biome format":
		return false
	case c.stack == golang:
		return c.tool == "go fmt" || hasAny(c.args, "-w")
	}
	return !hasAny(c.args, "--check", "check", "-c", "-l", "--list-different", "--check-only", "--diff", "--dry-run", "--test", "--verify-no-changes")
}

// launched returns the command that a launcher such as npx starts, and the launcher's stack.
// It returns no command for any other program.
func launched(args []string) (inner []string, stack string) {
	program := programName(args[0])
	pair := ""
	if len(args) > 1 {
		pair = program + " " + args[1]
	}
	switch {
	case text.OneOf(program, computed, "env", "exec", "time", "nice", "xargs", "xvfb-run", "corepack") && pair != "$ -m":
		return afterFlags(args[1:], "-u", "-n", "-I"), ""
	case program == "timeout" && len(args) > 2:
		return args[2:], ""
	case text.OneOf(pair, "mise exec", "mise x") && slices.Contains(args, "--"):
		return args[slices.Index(args, "--")+1:], ""
	case text.OneOf(program, "npx", "pnpx", "bunx", "cross-env", "c8", "nyc", "dotenv"):
		return afterFlags(args[1:], "-p", "--package", "-r", "--reporter", "-e"), node
	case text.OneOf(pair, "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "pipx run", "coverage run"):
		return afterFlags(args[2:], "--with", "--group", "--only-group", "--extra", "--python", "-p", "--package", "--project", "--source", "--env-file"), python
	case program == "uvx":
		return afterFlags(args[1:], "--from", "--with"), python
	case program == "python" && slices.Contains(args[:len(args)-len(afterFlags(args[1:], "-W", "-X"))], "-m"), pair == "$ -m":
		return args[slices.Index(args, "-m")+1:], python
	case program == "python" && len(args) > 1 && path.Base(args[1]) == "manage.py":
		return args[1:], python
	case pair == "bundle exec":
		return args[2:], ruby
	case program == "php" && len(args) > 1 && !strings.HasPrefix(args[1], "-"):
		return args[1:], php
	case pair == "go tool", pair == "go run" && len(args) > 2 && strings.Contains(args[2], "@"):
		return args[2:], golang
	}
	return nil, ""
}
