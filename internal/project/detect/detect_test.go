package detect

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aes/internal/config"
)

type files map[string]string

func (f files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

func (f files) Read(name string) ([]byte, error) {
	text, found := f[name]
	if !found {
		return nil, fs.ErrNotExist
	}
	return []byte(text), nil
}

// machine returns a host that has every program but the missing ones.
func machine(missing ...string) *host {
	h := &host{getenv: func(string) string { return "" }, found: map[string]bool{}}
	for _, program := range []string{"pnpm", "yarn", "bun", "uv", "poetry", "just", "task"} {
		h.found[program] = !slices.Contains(missing, program)
	}
	return h
}

func lines(steps []config.Check) string {
	var all []string
	for _, step := range steps {
		all = append(all, step.Line())
	}
	return strings.Join(all, " | ")
}

// scripts returns a package.json with a dependency, from pairs of a name and a script.
func scripts(pairs ...string) string {
	var entries []string
	for pair := range slices.Chunk(pairs, 2) {
		entries = append(entries, fmt.Sprintf("%q: %q", pair[0], pair[1]))
	}
	return `{"devDependencies": {"x": "1"}, "scripts": {` + strings.Join(entries, ", ") + "}}"
}

// workflow returns a GitHub workflow for pull requests with one job.
func workflow(steps ...string) string {
	return "on: [pull_request]\njobs:\n  a:\n    steps:\n      - " + strings.Join(steps, "\n      - ") + "\n"
}

const (
	ciFile     = ".github/workflows/ci.yml"
	goChecks   = "go vet ./... | go test ./..."
	keepsGoing = " --maxfail=0 --continue-on-collection-errors"
	unittest   = "python3 -m unittest discover"
)

func TestChecks(t *testing.T) {
	jest := scripts("test", "jest")
	for name, tt := range map[string]struct {
		files files
		want  string
	}{
		"nothing":         {files{"README.md": "", "requirements.txt": "mkdocs"}, ""},
		"several stacks":  {files{"go.mod": "", "package.json": jest, "Cargo.toml": ""}, goChecks + " | npm test | cargo test --workspace --no-fail-fast"},
		"placeholder":     {files{"package.json": scripts("test", `echo "Error: no test specified" && exit 1`)}, ""},
		"no script, BOM":  {files{"package.json": "\ufeff{}"}, ""},
		"broken manifest": {files{"package.json": "{"}, "npm test"},
		"bun":             {files{"package.json": jest, "bun.lock": ""}, "bun run test"},
		"cheap ones first": {
			files{"package.json": scripts("test", "jest", "build", "vite build", "typecheck", "tsc --noEmit", "lint", "eslint .")},
			"npm run lint | npm run typecheck | npm run build | npm test",
		},
		"nothing twice":       {files{"package.json": scripts("test", "npm run lint && vitest run", "lint", "eslint .")}, "npm test"},
		"checking variant":    {files{"package.json": scripts("lint", "eslint --fix .", "lint:check", "eslint .")}, "npm run lint:check"},
		"no checking variant": {files{"package.json": scripts("lint", "eslint --fix .")}, "npx --no -- eslint ."},
		"watch":               {files{"package.json": scripts("test", "jest --watch")}, "npx --no -- jest"},
		"end to end":          {files{"package.json": scripts("test", "jest && playwright test", "test:unit", "jest")}, "npm run test:unit"},
		"a build that deploys": {
			files{"package.json": scripts("build", "tsc", "postbuild", "run-s ship:*", "ship:site", "node tools/deploy.js")}, "npx --no -- tsc",
		},
		"tests that migrate": {files{"package.json": scripts("pretest", "prisma migrate reset", "test", "jest")}, "npx --no -- jest"},
		"tests of deploying": {files{"package.json": scripts("test", "jest src/deploy")}, "npm test"},
		"samples":            {files{"examples/a/package.json": jest, "a/testdata/go.mod": "", "docs/package.json": jest, "web/package.json": jest}, "cd web && npm test"},
		"a member publishes": {
			files{"package.json": `{"workspaces": ["a"], "scripts": {"test": "npm test -ws"}}`, "a/package.json": scripts("test", "npm publish")}, "",
		},

		"uv":             {files{"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""}, "uv run --no-sync python -m pytest" + keepsGoing},
		"poetry":         {files{"pyproject.toml": "", "poetry.lock": ""}, "poetry run python -m unittest discover"},
		"test functions": {files{"tests/test_a.py": "def test_a(): pass"}, "python3 -m pytest" + keepsGoing},
		"test package":   {files{"tests/__init__.py": "", "tests/test_a.py": ""}, unittest},
		"test folders":   {files{"test_a.py": "", "tests/unit/test_b.py": ""}, unittest + " | " + unittest + ` -s "tests/unit"`},
		"src layout":     {files{"pyproject.toml": "", "src/a/__init__.py": "", "test_a.py": ""}, "PYTHONPATH=src " + unittest},
		"no manifest":    {files{"api/tests/__init__.py": "", "api/tests/test_a.py": ""}, "cd api && " + unittest},
		"django":         {files{"requirements.txt": "django", "manage.py": "", "a/__init__.py": "", "a/tests.py": ""}, "python3 manage.py test"},
		"ruff":           {files{"pyproject.toml": "[dependency-groups]\ndev = ['ruff>=1']\n[tool.ruff]\n[tool.mypy]"}, "ruff check . | " + unittest},

		"go.work": {files{"go.work": "use ./a", "a/go.mod": "", "a/a.go": "", "b/go.mod": "", "b/b.go": ""}, "cd a && go vet ./... | " +
			"cd b && GOWORK=off go vet ./... | cd a && go test ./... | cd b && GOWORK=off go test ./..."},
		"cargo workspace": {files{"Cargo.toml": "[workspace]", "a/Cargo.toml": ""}, "cargo test --workspace --no-fail-fast"},
		"maven modules":   {files{"pom.xml": "<module>a</module>", "a/pom.xml": ""}, "mvn -B test --fail-at-end"},
		"gradle":          {files{"settings.gradle": "", "gradlew": "", "a/build.gradle": ""}, "sh ./gradlew check --no-daemon --continue"},
		"solutions":       {files{"A.sln": "a.csproj", "A.All.sln": "a.Tests.csproj"}, "dotnet test A.All.sln"},
		"no solution":     {files{"a/a.csproj": "", "b/b.csproj": "xunit"}, "dotnet build ./a/a.csproj | dotnet test ./b/b.csproj"},
		"ruby":            {files{"Gemfile": "gem 'rspec'", "spec/a_spec.rb": ""}, "bundle exec rspec"},
		"php":             {files{"composer.json": `{"require-dev": {"phpunit/phpunit": "9"}}`, "phpunit.xml": ""}, "vendor/bin/phpunit"},
		"cmake": {
			files{"CMakeLists.txt": "project(a)\noption(A_BUILD_TESTS \"\" OFF)\nenable_testing()"},
			"cmake -S . -B build -DA_BUILD_TESTS=ON && cmake --build build --parallel 4 && ctest --test-dir build --output-on-failure",
		},

		"make wraps go":      {files{"go.mod": "", "Makefile": "GO ?= go\r\ntest: unit\r\nunit:\r\n\t$(GO) test \\\r\n ./...\r\n"}, "go vet ./... | make test"},
		"make by variable":   {files{"go.mod": "", "Makefile": "T := go test\ncheck:\n\t@$(T) ./...\n"}, "go vet ./... | make check"},
		"make does not wrap": {files{"go.mod": "", "Makefile": "test: # not go test\n\t./cli.sh\nother:\n\tgo test\n"}, "go vet ./... | make test | go test ./..."},
		"no make target":     {files{"Makefile": ".PHONY: test\ntest := 1\ntest-all:\n\ttrue\n"}, ""},
		"make reaches a deploy": {
			files{"go.mod": "", "Makefile": "include a.mk\ntest: up\n\tgo test\n", "a.mk": "up:\n\tsh up.sh\n", "up.sh": "kubectl apply -f ."}, goChecks,
		},
		"just":               {files{"Cargo.toml": "", "justfile": "c := 'cargo'\ntest *args: lint\n  {{c}} test {{args}}\nlint:\n  cargo clippy\n"}, "just test"},
		"task":               {files{"go.mod": "", "Taskfile.yml": "tasks:\n  test:\n    cmds: [{task: unit}]\n  unit: go test ./...\n"}, "go vet ./... | task test"},
		"a helper is absent": {files{"go.mod": "", "Makefile": "test:\n\tgotestsum\n"}, goChecks},

		"ci": {files{"Cargo.toml": "", ciFile: workflow(
			"run: cargo fmt --check", "run: cargo clippy || true", "run: cargo test -p ${{ matrix.crate }} --all-features", "run: cargo publish", "run: ./odd",
		)}, "cargo fmt --check | cargo test --workspace --all-features --no-fail-fast"},
		"ci in a folder": {
			files{"web/package.json": scripts("verify:all", "eslint .", "ci", "jest"), ciFile: workflow("{run: npm run ci, working-directory: web}", "run: cd web; npm run verify:all")},
			"cd web && npm run verify:all | cd web && npm run ci",
		},
		"ci builds first": {
			files{"package.json": scripts("lint", "eslint .", "build", "tsup"), ciFile: workflow("run: npm run build", "run: npm run lint")}, "npm run build | npm run lint",
		},
		"ci runs shares": {
			files{"package.json": scripts("test", "jest", "test:a", "jest a"), ciFile: workflow("run: npm run test:a", "run: npm test -- --shard=1/2")}, "npm test",
		},
		"ci with services": {files{"package.json": scripts("test:db", "jest"), ciFile: workflow("run: npm run test:db") + "    services: {db: {}}\n"}, ""},
		"ci for releases":  {files{"package.json": scripts("ci", "jest"), ciFile: "on: release\njobs: {a: {steps: [{run: npm run ci}]}}"}, ""},
		"ci's linter":      {files{"go.mod": "", ciFile: workflow("uses: golangci/golangci-lint-action@v8")}, "golangci-lint run | " + goChecks},
		"gitlab": {files{
			"web/package.json": scripts("ci", "jest", "types", "tsc --noEmit"),
			".gitlab-ci.yml":   ".web: {before_script: [cd web]}\na: {extends: .web, script: [npm run ci]}\nb: {extends: .web, script: npm run types, only: [tags]}\n",
		}, "cd web && npm run ci"},
	} {
		plan := find(tt.files, config.Default(), machine())
		if got := lines(plan.Checks); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, tt.want)
		}
		names := map[string]bool{}
		for _, check := range plan.Checks {
			if names[check.Name] || !check.Detected || check.Timeout == 0 {
				t.Errorf("%s: %+v", name, check)
			}
			names[check.Name] = true
		}
	}
}

func TestSetup(t *testing.T) {
	const quiet = " --no-audit --no-fund"
	const unlessPytest = " && { .venv/bin/python -c 'import pytest' 2>/dev/null || "
	const venv = newVenv + " && " + pipInstall
	jest := scripts("test", "jest")
	for name, tt := range map[string]struct {
		files files
		want  string
	}{
		"no dependencies": {files{"package.json": `{"scripts": {"test": "node --test"}}`, "pyproject.toml": "[build-system]", "test_a.py": "", "go.mod": ""}, ""},
		"npm":             {files{"package.json": jest, "package-lock.json": ""}, "npm ci" + quiet},
		"npm, no lock":    {files{"package.json": jest}, "npm install --no-package-lock" + quiet},
		"yarn":            {files{"package.json": jest, "yarn.lock": ""}, "yarn install --frozen-lockfile"},
		"later yarn":      {files{"package.json": jest, "yarn.lock": "", ".yarnrc.yml": "yarnPath: a"}, "yarn install --immutable"},
		"pnpm is missing": {
			files{"package.json": jest, "pnpm-lock.yaml": "lockfileVersion: '6.0'"},
			"npm install --global --prefix .aes-tools" + quiet + " pnpm@8 && echo '*' >.aes-tools/.gitignore | pnpm install --frozen-lockfile",
		},
		"install migrates": {files{"package.json": scripts("postinstall", "prisma migrate deploy"), "package-lock.json": ""}, "npm ci" + quiet + " --ignore-scripts"},
		"uv":               {files{"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest']\ngpu = []", "uv.lock": ""}, "uv sync --frozen --extra test" + unlessPytest + "uv pip install --python .venv pytest; }"},
		"pip": {
			files{"pyproject.toml": "[build-system]\n[project.optional-dependencies]\ndev = ['pytest']\ndocs = []", "requirements-test.txt": "six"},
			venv + " -r requirements-test.txt -e '.[dev]'" + unlessPytest + pipInstall + " pytest; }",
		},
		"application":   {files{"pyproject.toml": "[project]\ndependencies = ['six>1']", "test_a.py": "import pytest"}, venv + " 'six>1' && " + pipInstall + " pytest"},
		"only a runner": {files{"test_a.py": "import pytest"}, "{ python3 -c 'import pytest' 2>/dev/null || { " + venv + " pytest; }; }"},
	} {
		if got := lines(find(tt.files, config.Default(), machine("pnpm")).Setup); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, tt.want)
		}
	}
}

func TestNamesAndScopes(t *testing.T) {
	plan := find(files{
		"go.mod": "", "a_test.go": "", "pkg/go.mod": "replace lib => ../lib", "pkg/a.go": "", "lib/a.go": "",
		"js/package.json":     `{"workspaces": ["*"]}`,
		"js/app/package.json": `{"dependencies": {"ui": "*"}, "scripts": {"test": "jest", "build": "tsup"}}`,
		"js/ui/package.json":  `{"name": "ui", "scripts": {"test": "jest", "build": "tsup"}}`,
	}, config.Default(), machine())
	var got []string
	for _, check := range plan.Checks {
		got = append(got, fmt.Sprint(check.Name, check.Paths, check.Tests))
	}
	want := []string{
		"node-build-js-ui[js] false", "node-build-js-app[js] false", "go-vet[] false", "go-vet-pkg[lib pkg] false", "go-test[] true", "go-test-pkg[lib pkg] true",
		"node-test-js-ui[js/package.json js/ui] true", "node-test-js-app[js/app js/package.json js/ui] true",
	}
	if !slices.Equal(got, want) || !plan.HasTests {
		t.Errorf("got %q, has tests: %v", got, plan.HasTests)
	}
}

func TestConfiguredChecksAndSetup(t *testing.T) {
	project := files{
		"Makefile": "web:\n\tcd web && npm test\ndeps:\n\tcp -r third/* out\n", "third/a/a.js": "", "README.md": "", "patches/a.patch": "",
		"web/package.json": scripts("test", "jest", "build", "esbuild a.js"), "web/package-lock.json": "", "web/a.js": "",
		"api/requirements.txt": "six", "api/test_a.py": "",
	}
	const manifests = "api/requirements.txt patches/a.patch %sweb/package-lock.json web/package.json"
	for _, tt := range []struct {
		setup  string
		checks []config.Check
		want   string // set-up; inputs; builds; path
	}{
		{"", []config.Check{}, "; ; false; []"},
		{"", []config.Check{{Run: "shellcheck a"}}, "; ; false; []"},
		{"", []config.Check{{Run: "make web"}}, "node-install-web; web/package-lock.json web/package.json; false; []"},
		{"", []config.Check{{Run: "python3 -m unittest", Dir: "api"}}, "python-install-api; api/requirements.txt; false; [api/.venv/bin]"},
		{"true", []config.Check{{Run: "make web"}}, "setup; " + fmt.Sprintf(manifests, "") + "; false; []"},
		{"make deps", []config.Check{}, "setup; Makefile " + fmt.Sprintf(manifests, "third/a/a.js ") + "; false; []"},
		{"npm --prefix web run build", []config.Check{}, "setup; " + fmt.Sprintf(manifests, "web/a.js ") + "; true; []"},
	} {
		cfg := config.Default()
		cfg.Setup, cfg.Checks, cfg.Limits.CheckTimeout = tt.setup, tt.checks, time.Minute
		plan := find(project, cfg, machine())
		var names []string
		for _, step := range plan.Setup {
			names = append(names, step.Name)
			if step.Timeout != time.Minute || step.Detected != (tt.setup == "") {
				t.Errorf("%+v", step)
			}
		}
		got := fmt.Sprintf("%s; %s; %v; %v", strings.Join(names, " "), strings.Join(plan.Inputs, " "), plan.Builds, plan.Path)
		if got != tt.want || lines(plan.Checks) != lines(tt.checks) {
			t.Errorf("%q with %q:\n got %s\nwant %s", tt.setup, lines(tt.checks), got, tt.want)
		}
	}
}

func TestToolchains(t *testing.T) {
	home := t.TempDir()
	const (
		node20 = ".nvm/versions/node/v20.11.0/bin"
		node22 = ".local/share/mise/installs/node/22.1.0/bin"
		goBin  = ".asdf/installs/golang/1.22.3/go/bin"
	)
	for _, name := range []string{".nvm/versions/node/v20.9.0/bin/node", node20 + "/node", node22 + "/node", goBin + "/go", "bin/go", ".nvm/alias/lts/iron"} {
		name = filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte("v20.11.0\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, tt := range map[string]struct {
		files files
		want  string
	}{
		"nvmrc":         {files{".nvmrc": "v20\n"}, node20},
		"comment":       {files{".nvmrc": "# as in CI\n20\n"}, node20},
		"alias":         {files{".nvmrc": "lts/iron\n"}, node20},
		"mise":          {files{"mise.toml": "[tools]\nnode = '22'"}, node22},
		"asdf":          {files{".tool-versions": "golang 1.22.3\nruby 3"}, goBin},
		"not installed": {files{".nvmrc": "2"}, ""},
		"on PATH":       {files{"go.mod": ""}, ""},
		"not on PATH":   {files{"package.json": scripts("test", "jest")}, node22},
	} {
		h := machine()
		h.getenv = func(key string) string {
			return map[string]string{"HOME": home, "PATH": filepath.Join(home, "bin")}[key]
		}
		got := strings.Join(find(tt.files, config.Default(), h).Path, " ")
		if got = strings.TrimPrefix(filepath.ToSlash(got), filepath.ToSlash(home)+"/"); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("X := $(X) go\ntest: check\n\t$(X) test \\\n ./...\ncheck: test\n")
	f.Add(scripts("test", "pnpm -r run '/^a/' && npm test", "build", "cd .. && turbo run"))
	f.Add(workflow("run: make", "run: cd ${{ a }}; yarn workspace"))
	f.Fuzz(func(t *testing.T, text string) {
		project := files{}
		for _, name := range []string{"Makefile", "justfile", "Taskfile.yml", "package.json", "composer.json", "pyproject.toml", "a/go.mod", ciFile, ".gitlab-ci.yml"} {
			project[name] = text
		}
		cfg := config.Default()
		cfg.Setup = text
		for _, check := range find(project, cfg, machine()).Checks {
			if check.Name == "" || check.Run == "" || check.Dir != "" && !filepath.IsLocal(check.Dir) {
				t.Fatalf("%+v", check)
			}
		}
	})
}

// sorted is a tree whose paths are listed once, as git's are.
type sorted struct {
	files
	paths []string
}

func (s sorted) Paths() []string { return s.paths }

func BenchmarkFind(b *testing.B) {
	project := files{"package.json": scripts("test", "jest"), "pyproject.toml": "pytest", ciFile: workflow("run: npm test")}
	for i := range 20_000 {
		project[fmt.Sprintf("src/part%d/%s%d.py", i/50, []string{"test_a", "a", "b", "c"}[i%4], i)] = ""
	}
	tree := sorted{project, project.Paths()}
	for b.Loop() {
		Find(tree, config.Default())
	}
}
