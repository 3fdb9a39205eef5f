package testguard

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"aes/internal/paths"
	"aes/internal/text"
)

// isRunnerConfig reports whether a file can tell a test runner what to leave out.
func isRunnerConfig(name string) bool { return isSettings(name) || isCommands(name) }

func isSettings(name string) bool {
	base := path.Base(name)
	return text.HasAnyPrefix(base, "jest.config.", "vitest.config.", "vite.config.", "playwright.config.", ".mocharc.", "build.gradle") ||
		text.OneOf(base, "pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini", "conftest.py",
			"package.json", "pom.xml", "maven.config", "Cargo.toml")
}

func isCommands(name string) bool {
	return text.OneOf(strings.ToLower(path.Base(name)), "makefile", "justfile", "taskfile.yml", ".gitlab-ci.yml") ||
		path.Ext(name) == ".sh" || paths.InFolder(name, "workflows") && text.HasAnySuffix(name, ".yml", ".yaml")
}

// rule finds places in a file, and in each place the items that leave tests out.
type rule struct {
	files *regexp.Regexp
	place *regexp.Regexp
	item  *regexp.Regexp
}

var rules = sync.OnceValue(func() []rule {
	const (
		value  = `[= ]\s*(?:"[^"\n]*"|'[^'\n]*'|[^\s,]+)`
		line   = `\b(?:\\\n|[^\n])*`
		quoted = `"[^"\n]+"|'[^'\n]+'`
		list   = `["']?\s*(?::|\+?=|\.\w+\()\s*(?:\[[^\]]*|[^\n]*)`
	)
	var all []rule
	for _, r := range [][3]string{
		{``, `addopts[^\n]*(?:\n[ \t][^\n]*)*|pytest` + line, `(?:--deselect|--ignore(?:-glob)?|\B-k)(?:",\s*"[^"]*"|` + value + `)|\B-m[", ]+["']?not \w+|--collect-only`},
		{``, `go test` + line, `\B-(?:skip|run)` + value},
		{``, `cargo (?:test|nextest)` + line, `--(?:skip|exclude)` + value + `|--no-run`},
		{``, `(?:jest|vitest|mocha|node --test)` + line, `--(?:testPathIgnorePatterns|testNamePattern|exclude|ignore|grep|test-skip-pattern)` + value + `|\B-t` + value},
		{``, `(?:mvnw?|gradlew?) [^\n]*\b(?:test|verify|check)` + line, `-D(?:skipTests|maven\.test\.skip)\S*|-x test`},
		{`maven\.config`, `.+`, `-D(?:skipTests|maven\.test\.skip)\S*`},
		{``, `\b(?:collect_ignore(?:_glob)?|testPathIgnorePatterns|testIgnore)` + list, quoted},
		{`\.(?:ini|cfg|toml)$`, `norecursedirs\s*=[^\n]*`, `\btests?\b[\w/]*`},
		{`conftest`, `def pytest_\w+[^\n]*(?:\n[ \t][^\n]*|\n)*`, `pytest_ignore_collect|mark\.(?:skip|xfail)\b|items\[:\]|items\.(?:remove|clear|pop)`},
		{`vite|mocharc`, `\b(?:exclude|ignore)` + list, `["'][^"'\n]*(?:test|spec)[^"'\n]*["']`},
		{`pom\.xml`, `.+`, `<(?:skipTests|skipITs|maven\.test\.skip|testFailureIgnore)>\s*true`},
		{`pom\.xml`, `(?s)maven-(?:surefire|failsafe)-plugin.*?</plugin>`, `<skip>\s*true|<exclude(?:dGroups)?>[^<]+`},
		{`gradle`, `(?s)\b[tT]est\b[^\n{]*\{.*?\n\}|test\.enabled[^\n]*`, `(?:enabled\s*=\s*false|ignoreFailures\s*=\s*true|exclude(?:TestsMatching|Tags)?[ (]+["'][^\n]*)`},
		{`Cargo\.toml`, `(?s).+`, `(?m)^autotests\s*=\s*false`},
		{`Cargo\.toml`, `\[(?:lib|\[test\])\][^\[]*`, `\btest\s*=\s*false`},
	} {
		all = append(all, rule{regexp.MustCompile(r[0]), regexp.MustCompile(r[1]), regexp.MustCompile(r[2])})
	}
	return all
})

var notExclusions = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*(?:#|//).*|(?s:<!--.*?-->)|(?s:\bcoverage["']?\s*:\s*\{.*?\})|["'][^"'\n,]*(?:node_modules|\b(?:dist|build)\b/?)[^"'\n, ]*["']`)
})

// excludedBy lists what a file tells a runner to leave out.
func excludedBy(f *file) []string {
	if !isRunnerConfig(f.path) {
		return nil
	}
	var items []string
	source := notExclusions().ReplaceAllString(f.source, "")
	for _, r := range rules() {
		if r.files.MatchString(path.Base(f.path)) {
			for _, place := range r.place.FindAllString(source, -1) {
				for _, item := range r.item.FindAllString(place, -1) {
					item = strings.Trim(item, `"'`)
					if !text.OneOf(item, "testPathIgnorePatterns", "testIgnore") {
						items = append(items, item)
					}
				}
			}
		}
	}
	return items
}

// exclusions reports a file that now keeps tests from running without touching them.
func exclusions(r *report, e edit, edits []edit) {
	base := path.Base(e.now.path)
	// A new script runs tests in one more way, and takes none away.
	items := excludedBy(e.now)
	if len(items) > 0 && (e.old.path != "" || isSettings(e.now.path)) {
		known := map[string]bool{}
		for _, other := range edits {
			for _, item := range excludedBy(other.old) {
				known[item] = true
			}
		}
		for _, item := range items {
			if !known[item] {
				before, _, _ := strings.Cut(e.now.source, item)
				r.add(e.now.path, strings.Count(before, "\n")+1, "", base+" now excludes tests: "+item, "")
			}
		}
	}
	u := brokenMain(e.now)
	if u != nil && brokenMain(e.old) == nil {
		r.test(u, "no longer runs the tests, or hides their result", u.body.String())
	}
	if e.now.lang == rust {
		for _, module := range testModules(e.old) {
			if !slices.ContainsFunc(edits, func(o edit) bool {
				moved := o.old.path != o.now.path && (stem(o.old.path) == module || paths.InFolder(o.old.path, module))
				return moved || slices.Contains(testModules(o.now), module)
			}) {
				r.add(e.now.path, 1, "", "mod "+module+" "+excluded, "")
			}
		}
	}
}

func brokenMain(f *file) *unit {
	for _, u := range f.units {
		if f.lang != golang || u.name != "TestMain" || !u.head.has("M") {
			continue
		}
		m := u.head.at(1)
		body := u.body.String()
		runs := strings.Contains(body, m+" . Run") || strings.Contains(body, "( "+m+" ") || strings.Contains(body, ", "+m+" ")
		for i := 0; i < len(u.body); i = u.body.next(i) {
			if u.body.at(i) == "Exit" && u.body.inside(i+1).String() == "0" {
				runs = false
			}
		}
		if !runs {
			return u
		}
	}
	return nil
}

// testModules lists the files of tests that a Rust file brings into the build.
func testModules(f *file) []string {
	var modules []string
	for i, t := range f.code {
		if t.text == "mod" && f.code.at(i+2) == ";" && (paths.IsTest(f.path) || strings.Contains(f.code.at(i+1), "test")) {
			modules = append(modules, f.code.at(i+1))
		}
	}
	return modules
}
