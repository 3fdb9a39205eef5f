package detect

import (
	"fmt"
	"strings"
	"testing"

	"aes/internal/config"
)

func pkg(pairs ...string) files { return files{"package.json": scripts(pairs...)} }

func (f files) with(name, text string) files {
	f[name] = text
	return f
}

const withBin = `PATH="$PWD/node_modules/.bin:$PATH" `

func TestParts(t *testing.T) {
	for name, tt := range map[string]struct {
		files files
		want  string // the last check's parts; a star marks tests
	}{
		"one command": {pkg("test", "jest"), ""},
		"thorough":    {files{"test_a.py": "import pytest"}, ""},
		"chain":       {pkg("test", "npm run lint && node --test", "lint", "node lint.js"), "npm run lint | *" + withBin + "node --test"},
		"nested": {
			pkg("test", "pnpm lint && vitest run", "lint", "eslint . && prettier -c src").with("pnpm-lock.yaml", ""),
			"pnpm exec eslint . | pnpm exec prettier -c src | *pnpm exec vitest run",
		},
		"pre and post": {pkg("pretest", "eslint .", "test", "jest", "posttest", "tsd"), "npm run pretest | *npx --no -- jest | npm run posttest"},
		"series":       {pkg("test", "run-s a b", "a", "eslint .", "b", "jest"), "npm run a | *npm run b"},
		"tidying":      {pkg("test", "rm -rf out && tsc && jest"), withBin + "rm -rf out && npx --no -- tsc | *npx --no -- jest"},
		"cd":           {pkg("test", "cd a && eslint . && jest"), ""},
		"export":       {pkg("test", "export A=1 && eslint . && jest"), ""},
		"or":           {pkg("test", "eslint . && jest || true"), ""},
		"variables":    {pkg("test", "eslint . && jest $npm_package_name"), ""},
		"bail":         {pkg("test", "jest --bail 1 'src/**'"), "*npx --no -- jest 'src/**' --bail=0"},
		"bail setting": {pkg("test", "mocha").with(".mocharc.yml", "bail: true"), "*npx --no -- mocha --no-bail"},
		"salvaged":     {pkg("test", "eslint . && jest && playwright test"), "npx --no -- eslint . | *npx --no -- jest"},
		"make lines":   {files{"Makefile": "test: lint\n\tpytest -x a\n\t@cargo test -- -q\nlint:\n\truff check\n"}, "make lint | *pytest a" + keepsGoing + " | *cargo test --no-fail-fast -- -q"},
		"make exports": {files{"Makefile": "export A=1\ntest: lint\n\tpytest\nlint:\n\truff check\n"}, "make lint | *make -o lint test"},
	} {
		checks := find(tt.files, config.Default(), machine()).Checks
		whole := checks[len(checks)-1]
		var got []string
		for i, part := range whole.Parts {
			got = append(got, map[bool]string{true: "*"}[part.Tests]+part.Run)
			if part.Name != fmt.Sprint(whole.Name, "-", i+1) || !part.Detected || part.Timeout != whole.Timeout || part.Parts != nil {
				t.Errorf("%s: %+v", name, part)
			}
		}
		if strings.Join(got, " | ") != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", name, strings.Join(got, " | "), tt.want)
		}
	}
}

func TestPartsTakeNoCheckName(t *testing.T) {
	checks := []config.Check{{Name: "a", Parts: make([]config.Check, 2)}, {Name: "a-2"}}
	nameParts(checks)
	if got := checks[0].Parts[1].Name; got != "a-part-2" {
		t.Errorf("got %s", got)
	}
}

func TestTestScripts(t *testing.T) {
	for want, project := range map[string]files{
		"npm test": pkg("test", "node test/upload.js", "test:other", "jest"),
		"npm run test:client | npm run test:server": pkg("test:client", "jest client", "test:server", "jest server", "test:watch", "jest --watch"),
		"npm run test:unit | npm run test:integration": pkg("test:unit", "jest u", "test:integration", "jest i",
			"test:unit:cov", "jest u --coverage", "test:debug", "jest -i", "test:snap", "jest -u", "test:e2e", "jest e"),
		"npx --no -- jest":       pkg("test", "jest && playwright test"),
		"npx --no -- mocha":      pkg("pretest", "node test/migrate.js", "test", "mocha"),
		"npx --no -- vite build": pkg("build", "vite build && surge dist && node tell.js"),
		"":                       pkg("test", "playwright test && node report.js"),
	} {
		if got := lines(find(project, config.Default(), machine()).Checks); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnsafeCommands(t *testing.T) {
	for command, want := range map[string]bool{
		"rsync -a dist/ www:/srv": true, "rsync -a dist/ $TARGET": true, "scp a b:c": true, "npx surge dist": true, "curl -T a $URL": true,
		"node scripts/run-migrations.js": true, "typeorm schema:drop": true, "typeorm schema:sync": true, "typeorm migration:revert": true,
		"flask db upgrade": true, "dotnet ef database update": true, "knex seed:run": true, "diesel migration run": true, "rake test deploy": true,
		"php bin/console doctrine:schema:update": true, "mvn liquibase:update test": true, "python manage.py flush": true,
		"rsync -a src/ dist/": false, "node test/upload.js": false, "python tests/test_deploy.py": false, "jest migrations": false,
		"sqlfluff lint migrations": false, "python manage.py makemigrations --check": false, "prisma generate": false,
	} {
		if got := newTree(files{}).callsOf(command, ".").isUnsafe(); got != want {
			t.Errorf("%s: unsafe is %v", command, got)
		}
	}
}

func TestGenerators(t *testing.T) {
	node := func(generate string, steps ...string) files {
		return pkg("generate", generate, "test", "jest").with(ciFile, workflow(steps...))
	}
	const generate, tests = "run: npm run generate", "run: npm test"
	goCI := workflow("run: go generate ./...", "run: go test ./...")
	for name, tt := range map[string]struct {
		files files
		want  string
	}{
		"script":         {node("node mk.js", generate, tests).with(".gitignore", "gen.js"), "npm run generate"},
		"prisma":         {node("", "run: npx prisma generate", tests), "npx prisma generate"},
		"after tests":    {node("node mk.js", tests, generate), ""},
		"unsafe":         {node("prisma migrate dev", generate, tests), ""},
		"compared":       {node("node mk.js", generate, "run: git diff --exit-code", tests), ""},
		"tracked name":   {node("node mk.js", generate, tests).with("src/generated/a.ts", ""), ""},
		"tracked output": {node("node mk.js", generate, tests).with("mk.js", "fs.writeFileSync('a.js', x)").with("a.js", ""), ""},
		"go, ignored":    {files{"go.mod": "", ".gitignore": "*_string.go\n", ciFile: goCI}, "go generate ./..."},
		"go, committed":  {files{"go.mod": "", ciFile: goCI}, ""},
		"make": {
			files{"go.mod": "", ".gitignore": "/gen\n", "Makefile": "generate:\n\tgo generate\n", ciFile: workflow("run: make generate", "run: go test")}, "make generate",
		},
	} {
		plan := find(tt.files, config.Default(), machine())
		got := ""
		if n := len(plan.Setup); n > 0 && plan.Setup[n-1].Name == "generate" {
			got = plan.Setup[n-1].Run
		}
		if got != tt.want || plan.Builds != (got != "") || strings.Contains(lines(plan.Checks), "generate") {
			t.Errorf("%s: got %q in %+v", name, got, plan)
		}
	}
}

func TestPythonTestNeeds(t *testing.T) {
	for want, project := range map[string]files{
		"'pytest>=8' responses | pytest": {ciFile: workflow("run: pip install -U pip . 'pytest>=8' responses django==${{ matrix.v }}", "run: pytest")},
		"-r ci/deps.txt | pytest":        {"ci/deps.txt": "six", ciFile: workflow("run: python -m pip install -r ci/deps.txt -r gone.txt", "run: pip install -i https://a.example own", "run: pytest")},
		"-e . | freezegun -r t.txt | pytest": {
			"setup.py": "", "t.txt": "six", "tox.ini": "[testenv]\ndeps =\n  pytest\n  freezegun # time\n  py38: old\n  -r{toxinidir}/t.txt\ncommands = pytest\n[testenv:docs]\ndeps = sphinx\n",
		},
		"freezegun | pytest": {"pyproject.toml": "[tool.pdm.dev-dependencies]\ntest = ['pytest', 'freezegun']\ndocs = ['sphinx']"},
		"respx | pytest":     {"pyproject.toml": "[tool.hatch.envs.hatch-test]\nextra-dependencies = ['respx']"},
		"six | pytest":       {"pyproject.toml": "[project]\ndependencies = ['six']\n[project.optional-dependencies]\nall = ['pytest']"},
	} {
		var got []string
		setup := lines(find(project.with("test_a.py", "import pytest"), config.Default(), machine()).Setup)
		for _, rest := range strings.Split(setup, pipInstall+" ")[1:] {
			args, _, _ := strings.Cut(rest, " && ")
			got = append(got, strings.TrimSuffix(args, "; }"))
		}
		if strings.Join(got, " | ") != want {
			t.Errorf("got %s, want %s", setup, want)
		}
	}
}
