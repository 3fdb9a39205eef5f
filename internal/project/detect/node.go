package detect

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"aes/internal/text"
)

func (f finder) nodePackages() projects {
	var found projects
	members := map[string]bool{}
	for _, dir := range f.folders(node, "package.json") {
		if members[dir] {
			continue
		}
		root := f.packageJSON(dir)
		p := &project{stack: node, dir: dir, workspace: len(root.members) > 0, uses: f.neighbours(dir, f.read(dir, "package.json"))}
		manager, version := f.nodeManager(root)
		p.exec = map[string]string{"npm": "npx --no -- ", "pnpm": "pnpm exec ", "yarn": "yarn run ", "bun": "bun run "}[manager]
		p.checks = f.nodeChecks(root, manager, p.exec)
		p.checks = append(p.checks, f.memberChecks(p, manager)...)
		for _, member := range root.members {
			members[member] = true
		}
		f.nodeSetup(p, manager, version)
		found = append(found, p)
	}
	return found
}

// nodeManager returns a package's manager, with the version that it names or that wrote its lock file.
func (f finder) nodeManager(root *packageJSON) (manager, version string) {
	manager, version, _ = strings.Cut(root.manager, "@")
	version, _, _ = strings.Cut(version, "+")
	if strings.Trim(version, "0123456789.^") != "" {
		version = ""
	}
	switch {
	case text.OneOf(manager, "npm", "pnpm", "yarn", "bun"):
		return manager, cmp.Or(version, "latest")
	case f.has(root.dir, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
		return "pnpm", ""
	case f.has(root.dir, "package-lock.json") && f.ci.runs(root.dir, "npm") != nil:
		return "npm", ""
	case f.has(root.dir, "yarn.lock") && f.has(root.dir, ".yarnrc.yml"):
		return "yarn", "4"
	case f.has(root.dir, "yarn.lock"):
		return "yarn", "1"
	case f.has(root.dir, "bun.lock", "bun.lockb", "bunfig.toml"):
		return "bun", "1"
	}
	return "npm", ""
}

func (f finder) nodeSetup(p *project, manager, version string) {
	root := f.packageJSON(p.dir)
	berry := manager == "yarn" && !strings.HasPrefix(version, "1")
	// Yarn 1 hands over to a later one only if the project carries it.
	carried := strings.Contains(f.read(p.dir, ".yarnrc.yml"), "yarnPath")
	if manager != "npm" && (!f.host.has(manager) || berry && !carried) {
		name := manager + "@" + version
		switch {
		case berry && carried:
			name = "yarn@1"
		case berry:
			name = "@yarnpkg/cli-dist@" + version
		case manager == "pnpm" && version == "":
			name += pnpmForLock(f.read(p.dir, "pnpm-lock.yaml"))
		}
		p.tool = &tool{manager, "npm install --global --prefix " + toolsDir + " --no-audit --no-fund " + quote(name)}
	}
	if len(root.dependencies) == 0 && !p.workspace && !berry {
		return
	}

	var run string
	ciArgs := slices.Concat(f.ci.runs(p.dir, manager)...)
	switch {
	case berry:
		run = "yarn install --immutable"
	case f.has(p.dir, map[string][]string{"pnpm": {"pnpm-lock.yaml"}, "yarn": {"yarn.lock"}, "bun": {"bun.lock", "bun.lockb"}}[manager]...):
		run = manager + " install --frozen-lockfile"
	case manager == "bun":
		run = "bun install --no-save"
	case manager != "npm":
		run = manager + " install --no-lockfile"
	case !f.has(p.dir, "package-lock.json", "npm-shrinkwrap.json"):
		run = "npm install --no-package-lock --no-audit --no-fund"
	case hasAny(ciArgs, "install", "i") && !hasAny(ciArgs, "ci"):
		run = "npm install --no-save --no-audit --no-fund" // Nothing holds the lock file in step.
	default:
		run = "npm ci --no-audit --no-fund"
	}
	for _, flag := range []string{"--legacy-peer-deps", "--force", "--ignore-engines"} {
		if slices.Contains(ciArgs, flag) {
			run += " " + flag
		}
	}
	w := f.callsOf("", p.dir)
	w.installScripts(p.dir)
	switch {
	case !w.isUnsafe():
		// A build check makes the same files afresh.
		p.builds = slices.ContainsFunc(w.calls, f.compiles) && !slices.ContainsFunc(p.checks, func(c candidate) bool { return c.kind == build })
		p.inputs = w.files
	case berry:
		run += " --mode=skip-build"
	default:
		run += " --ignore-scripts"
	}
	p.setup = []string{run}
	for _, source := range root.dependencies {
		if local, isLocal := strings.CutPrefix(asText(source), "file:"); isLocal {
			p.inputs = append(p.inputs, path.Join(p.dir, local))
		}
	}
}

// pnpmForLock returns the version of pnpm that reads a lock file.
func pnpmForLock(lock string) string {
	version := strings.TrimLeft(strings.TrimPrefix(lock, "lockfileVersion:"), ` '"`)
	switch {
	case strings.HasPrefix(version, "5"):
		return "7"
	case strings.HasPrefix(version, "6"):
		return "8"
	}
	return "10"
}

// usualScripts lists the names of the scripts for each kind of check, the best first.
var usualScripts = []struct {
	kind  kind
	names []string
}{
	{test, []string{"test", "test:ci", "test:run", "test:unit", "test-unit", "unit", "tests"}},
	{lint, []string{"lint:check", "check:lint", "lint:ci", "lint", "eslint"}},
	{format, []string{"format:check", "format-check", "check:format", "check-format", "fmt:check", "prettier:check"}},
	{types, []string{"typecheck", "type-check", "typeCheck", "check:types", "check-types", "types:check", "test:types", "tsc"}},
	{lint, []string{"check"}},
	{build, []string{"build"}},
}

func (f finder) nodeChecks(p *packageJSON, manager, exec string) []candidate {
	command := func(name string) string {
		if name == "test" && manager != "bun" { // `bun test` is its own runner, and ignores the script.
			return manager + " test"
		}
		return manager + " run " + name
	}
	if p.broken {
		// The check fails and says why. Otherwise breaking the file would switch the tests off.
		c := candidate{dir: p.dir, run: command("test"), kind: test}
		c.calls = []call{{dir: p.dir, args: []string{manager, "test"}, tool: manager, stack: node, kind: test, script: true}}
		return []candidate{c}
	}
	var found []candidate
	for _, usual := range usualScripts {
		var options, mended []candidate
		for _, name := range usual.names {
			script := asText(p.scripts[name])
			if strings.TrimSpace(script) == "" || strings.Contains(script, "no test specified") {
				continue
			}
			c := f.candidate(p.dir, command(name), usual.kind)
			options = append(options, c)
			// A single tool that watches or fixes can be run without that flag.
			if len(c.calls) == 2 && len(parseShell(script, ".")) == 1 && c.calls[1].kind > install && c.flaws() != 0 {
				args := slices.DeleteFunc(slices.Clone(c.calls[1].args), func(arg string) bool { return text.OneOf(arg, "--fix", "--write", "--unsafe", "--watch", "--watchAll") })
				if c.calls[1].tool == "ng test" {
					args = append(args, "--watch=false")
				}
				mended = append(mended, f.candidate(p.dir, f.withKeepGoing(p.dir, exec+line(args...)), usual.kind))
			}
			if !c.usable() {
				if rest, ok := f.withoutUnsafeParts(c); ok {
					mended = append(mended, rest)
				}
			}
		}
		runsAll := func(c candidate) bool {
			return c.usable() && text.OneOf(c.run, command("test"), command("test:ci"), command("test:run"), command("tests"))
		}
		if usual.kind == test && !slices.ContainsFunc(options, runsAll) {
			found = append(found, partialTestScripts(slices.Concat(options, f.testScripts(p, manager), mended))...)
			continue
		}
		options = append(options, mended...)
		i := slices.IndexFunc(options, candidate.usable)
		if i >= 0 {
			found = append(found, options[i])
		}
	}
	if manager == "bun" && p.scripts["test"] == nil && len(p.members) == 0 && f.hasTestsIn(p.dir, ".ts") {
		found = append(found, f.candidate(p.dir, "bun test", test))
	}
	return found
}

// testScripts returns a package's test:* scripts, without those for debugging, measuring or a live system.
func (f finder) testScripts(p *packageJSON, manager string) []candidate {
	var found []candidate
	for _, name := range slices.Sorted(maps.Keys(p.scripts)) {
		if !strings.HasPrefix(name, "test:") || hasAny(words(name), "debug", "inspect", "dev", "update", "setup", "teardown", "live", "prod", "production",
			"staging", "remote", "smoke", "load", "perf", "performance", "stress", "mutation") {
			continue
		}
		c := f.candidate(p.dir, manager+" run "+quote(name), other)
		checks := slices.ContainsFunc(c.calls, func(c call) bool {
			return !c.script && (c.kind > install && c.kind != build || runsTestFile(c))
		})
		updates := slices.ContainsFunc(c.calls, func(c call) bool { return text.OneOf(c.tool, "jest", "vitest") && hasAny(c.args, "-u", "--update") })
		if checks && !updates && c.kind == test && !f.needsServices(name) {
			found = append(found, c)
		}
	}
	return found
}

// partialTestScripts returns the usable ones of a package's test scripts, each of which runs only a part
// of the tests.
func partialTestScripts(scripts []candidate) []candidate {
	scripts = slices.DeleteFunc(scripts, func(c candidate) bool { return !c.usable() })
	several := slices.ContainsFunc(scripts, func(c candidate) bool { return c.run != scripts[0].run })
	for i := range scripts {
		scripts[i].share = several
	}
	return scripts
}

// memberChecks returns the checks of a workspace's packages, for each kind that the root has no script for.
func (f finder) memberChecks(p *project, manager string) []candidate {
	members := f.packageJSON(p.dir).members
	byName := map[string]string{}
	for _, member := range members {
		byName[f.packageJSON(member).name] = member
	}
	var shared []string // the root's own files, such as the lock file and settings
	for _, name := range f.under(p.dir) {
		if len(members) > 0 && !strings.Contains(relative(name, p.dir), "/") && path.Ext(name) != ".md" {
			shared = append(shared, name)
		}
	}
	var found []candidate
	needs := map[string]int{}
	for _, member := range members {
		inner := relative(member, p.dir)
		if inFolder(inner, isIgnoredFolder) || inFolder(inner, isSample) || isAuxiliary(firstSegment(inner)) {
			continue
		}
		paths := []string{member}
		for i := 0; i < len(paths); i++ {
			for _, name := range slices.Sorted(maps.Keys(f.packageJSON(paths[i]).dependencies)) {
				dir := byName[name]
				if dir != "" && !slices.Contains(paths, dir) {
					paths = append(paths, dir)
				}
			}
		}
		needs[member] = len(paths)
		for _, c := range f.nodeChecks(f.packageJSON(member), manager, p.exec) {
			if slices.ContainsFunc(p.checks, func(own candidate) bool { return own.kind == c.kind }) {
				continue
			}
			if c.kind != build { // Another package's checks may need the build.
				c.paths = slices.Concat(paths, shared)
			}
			found = append(found, c)
		}
	}
	// A package depends on more packages than any of its dependencies does.
	slices.SortStableFunc(found, func(a, b candidate) int { return needs[a.dir] - needs[b.dir] })
	return found
}
