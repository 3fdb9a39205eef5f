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

// isRunnerConfig reports whether a file is a build's manifest that can leave tests out. The old tests cannot run with an
// old manifest, since the new code may need the new one, so patterns judge it. Package oldtests judges other settings.
func isRunnerConfig(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, "build.gradle") || text.OneOf(base, "pom.xml", "maven.config", "Cargo.toml")
}

// rule finds places in a file, and in each place the items that leave tests out.
type rule struct {
	files *regexp.Regexp
	place *regexp.Regexp
	item  *regexp.Regexp
}

var rules = sync.OnceValue(func() []rule {
	var all []rule
	for _, r := range [][3]string{
		{`maven\.config`, `.+`, `-D(?:skipTests|maven\.test\.skip)\S*`},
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
	return regexp.MustCompile(`(?m)^\s*(?:#|//).*|(?s:<!--.*?-->)`)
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
					items = append(items, strings.Trim(item, `"'`))
				}
			}
		}
	}
	return items
}

// exclusions reports a file that now keeps tests from running without touching them.
func exclusions(r *report, e edit, edits []edit) {
	base := path.Base(e.now.path)
	items := excludedBy(e.now)
	if len(items) > 0 {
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
		how := u.name + " no longer runs the tests, or hides their result"
		r.add(u.file.path, u.line, u.name, how, u.scope+"\x00"+u.body.String()).HidesAll = true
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
