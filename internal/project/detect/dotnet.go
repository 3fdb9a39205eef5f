package detect

import (
	"path"
	"slices"
	"strings"
)

// dotnetSolutions finds the .NET solutions. They need no set-up, since dotnet restores packages by itself.
func (f finder) dotnetSolutions() projects {
	var found projects
	for _, dir := range outermost(f.folders(dotnet, "*.sln", "*.slnx")) {
		p := &project{stack: dotnet, dir: dir, workspace: true}
		solution := f.bestSolution(dir)
		text := f.read(dir, solution)
		for _, name := range f.neighbours(dir, text) {
			p.uses = append(p.uses, path.Dir(name))
		}
		if containsAny(strings.ToLower(text), "test", "spec") {
			f.add(p, test, line("dotnet", "test", solution))
		} else {
			f.add(p, build, line("dotnet", "build", solution))
		}
		found = append(found, p)
	}
	if len(found) > 0 {
		return found
	}
	// With no solution, each project is checked by itself. They all run from the root, as they refer to each other.
	p := &project{stack: dotnet, dir: ".", workspace: true}
	for _, name := range f.known[dotnet] {
		if !strings.HasSuffix(name, "proj") || inFolder(path.Dir(name), isIgnoredFolder) || inFolder(path.Dir(name), isSample) {
			continue
		}
		k := build
		if containsAny(f.read(".", name), "Microsoft.NET.Test.Sdk", "MSTest", "xunit", "NUnit", "TUnit") {
			k = test
		}
		c := f.candidate(".", line("dotnet", k.String(), "./"+name), k)
		c.calls[0].dir = path.Dir(name)
		p.checks = append(p.checks, c)
		found = projects{p}
	}
	return found
}

// bestSolution returns the folder's solution that CI tests, or else the one with the shortest name among those with tests.
func (f finder) bestSolution(dir string) string {
	var names []string
	for _, name := range f.known[dotnet] {
		if path.Dir(name) == dir && matchesAny(path.Base(name), "*.sln", "*.slnx") {
			names = append(names, path.Base(name))
		}
	}
	cost := func(name string) int {
		switch {
		case hasAny(slices.Concat(f.ci.runs(dir, "dotnet test")...), name, "./"+name):
			return 0
		case containsAny(f.read(dir, name), ".wixproj", ".vcxproj", ".wapproj"): // These need Visual Studio.
			return 2000
		case strings.Contains(strings.ToLower(f.read(dir, name)), "test"):
			return len(name)
		}
		return 1000 + len(name)
	}
	return slices.MinFunc(names, func(a, b string) int { return cost(a) - cost(b) })
}
