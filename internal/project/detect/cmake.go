package detect

import (
	"path"
	"slices"
	"strings"
)

// cmakeProjects finds the CMake projects. Each builds and tests in one check, so that the tests never run
// an old build.
func (f finder) cmakeProjects() projects {
	var found projects
	for _, dir := range outermost(f.folders(cmake, "CMakeLists.txt")) {
		manifest := strings.ToLower(f.read(dir, "CMakeLists.txt"))
		tests := slices.ContainsFunc(f.known[cmake], func(name string) bool {
			return within(name, dir) && !inFolder(path.Dir(name), isIgnoredFolder) && containsAny(strings.ToLower(f.read(".", name)), "enable_testing", "ctest")
		})
		// Without tests of its own, it may be the native part of another stack's project.
		embedded := f.has(dir, "pyproject.toml", "setup.py", "package.json", "Cargo.toml") || nearest(dir, f.folders(gradle, "build.gradle*")) != ""
		if !containsAny(manifest, "project(", "project (") || embedded && !tests {
			continue
		}
		out := "build"
		if len(f.under(path.Join(dir, out))) > 0 {
			out = "cmake-build"
		}
		p := &project{stack: cmake, dir: dir, workspace: true, uses: f.neighbours(dir, f.read(dir, "CMakeLists.txt"))}
		run := "cmake -S . -B " + out + testOptions(f.read(dir, "CMakeLists.txt")) + " && cmake --build " + out + " --parallel 4"
		if tests {
			f.add(p, test, run+" && ctest --test-dir "+out+" --output-on-failure")
		} else {
			f.add(p, build, run)
		}
		found = append(found, p)
	}
	return found
}

// forTests reports whether an option's name says that it switches on the ordinary tests.
func forTests(option string) bool {
	option = strings.ToUpper(option)
	special := containsAny(option, "SKIP", "DISABLE", "NO_", "WITHOUT", "CUDA", "GPU", "FUZZ", "INTEGRATION", "NETWORK", "SLOW", "PERF", "MEMCHECK")
	return !special && matchesAny(option, "*_TEST", "*TESTS", "*TESTING")
}

// testOptions returns the flags that switch on a project's options for building its tests.
func testOptions(manifest string) string {
	var flags strings.Builder
	for row := range strings.Lines(manifest) {
		rest, isOption := strings.CutPrefix(strings.TrimSpace(row), "option(")
		name := firstWord(rest)
		if isOption && forTests(name) {
			flags.WriteString(" " + quote("-D"+name+"=ON"))
		}
	}
	return flags.String()
}
