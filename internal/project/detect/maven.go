package detect

import (
	"slices"
	"strings"
)

// mavenProjects finds the Maven projects. They need no set-up, since Maven fetches what a build needs.
func (f finder) mavenProjects() projects {
	var found projects
	for _, dir := range f.folders(maven, "pom.xml") {
		parent := found.owner(maven, dir)
		if parent != nil && parent.workspace {
			continue
		}
		manifest := f.read(dir, "pom.xml")
		p := &project{stack: maven, dir: dir, workspace: strings.Contains(manifest, "<module>"), uses: f.neighbours(dir, manifest)}
		program := "mvn"
		if f.has(dir, "mvnw") && f.has(dir, ".mvn/wrapper/maven-wrapper.properties") {
			program = f.wrapper(dir, "mvnw")
		}
		goal := "test"
		if slices.ContainsFunc(f.ci.runs(dir, "mvn", "mvnw"), func(args []string) bool {
			return hasAny(args, "verify", "install") && kindOfGoals(args) == test
		}) {
			goal = "verify"
		}
		f.add(p, test, program+" -B "+goal)
		found = append(found, p)
	}
	return found
}

// wrapper returns the command for mvnw or gradlew, which projects often commit without the right to execute.
func (t *tree) wrapper(dir, name string) string {
	first, _, _ := strings.Cut(t.read(dir, name), "\n")
	if strings.Contains(first, "bash") {
		return "bash ./" + name
	}
	return "sh ./" + name
}

// kindOfGoals returns what Maven or Gradle does with these arguments.
func kindOfGoals(args []string) kind {
	all := strings.Join(args, " ")
	builds := hasAny(args, "test", "verify", "package", "install", "check", "build")
	switch {
	case builds && !containsAny(all, "skipTests", "test.skip", "-x test"):
		return test
	case builds || hasAny(args, "compile", "test-compile", "assemble", "classes"):
		return build
	case containsAny(all, "spotless:check", "spotlessCheck", "checkstyle:check", "ktlintCheck", "detekt"):
		return lint
	}
	return other
}
