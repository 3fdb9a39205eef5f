package detect

import "slices"

// gradleProjects finds the Gradle builds. They need no set-up, since Gradle fetches what a build needs.
func (f finder) gradleProjects() projects {
	var found projects
	for _, dir := range outermost(f.folders(gradle, "settings.gradle*", "build.gradle*")) {
		// A project that offers both builds is checked by Maven, unless CI uses only Gradle.
		if f.has(dir, "pom.xml") && (f.ci.runs(dir, "mvn", "mvnw") != nil || f.ci.runs(dir, "gradle", "gradlew") == nil) {
			continue
		}
		if dir != "." && !f.has(dir, "settings.gradle", "settings.gradle.kts", "gradlew") && len(f.under(dir+"/src")) == 0 {
			continue // a build script for others to include
		}
		p := &project{stack: gradle, dir: dir, workspace: true, uses: f.neighbours(dir, f.read(dir, "settings.gradle", "settings.gradle.kts"))}
		program := "gradle"
		if f.has(dir, "gradlew") {
			program = f.wrapper(dir, "gradlew")
		}
		task := "check" // the tests and the linters
		if slices.ContainsFunc(f.ci.runs(dir, "gradle", "gradlew"), func(args []string) bool { return hasAny(args, "build") }) {
			task = "build"
		}
		f.add(p, test, program+" "+task+" --no-daemon")
		found = append(found, p)
	}
	return found
}
