package detect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"aes/internal/text"
)

// generator is a step of CI that writes code for the checks after it.
type generator struct {
	candidate
	serves []call // what those checks start
}

// generates reports whether a command's purpose is to write code.
func generates(c candidate) bool {
	if len(c.calls) == 0 || c.kind != other && c.kind != build {
		return false
	}
	first := c.calls[0]
	w := words(programName(first.args[0]) + " " + strings.Join(first.args[1:min(len(first.args), 2)], " "))
	named := hasAny(w, "generate", "gen", "codegen", "typegen", "protoc") || text.OneOf(strings.Join(w, " "), "svelte kit sync", "astro sync", "nuxi prepare")
	return named && !hasAny(w, "check", "verify", "docs", "doc", "changelog", "report", "coverage", "sbom", "nuxt") && !hasAny(first.args, "--check")
}

// generators returns the steps of a job that generate untracked code before a check.
func (t *tree) generators(job []candidate) []generator {
	var found []generator
	for i, step := range job {
		if !generates(step) || step.flaws()&^rewrites != 0 || inFolder(step.dir, isIgnoredFolder) || inFolder(step.dir, isSample) || len(t.under(step.dir)) == 0 {
			continue
		}
		g := generator{candidate: step}
		compared := false // CI makes sure that the committed code is up to date.
		for _, later := range job[i:] {
			if later.usable() && !generates(later) {
				g.serves = append(g.serves, later.calls...)
			}
			compared = compared || slices.ContainsFunc(later.calls, func(c call) bool { return c.tool == "git" && hasAny(c.args, "diff", "status") })
		}
		if g.serves != nil && !compared && !t.tracksOutput(step) {
			found = append(found, g)
		}
	}
	return found
}

// tracksOutput reports whether the tree seems to hold what a generator writes.
func (t *tree) tracksOutput(step candidate) bool {
	generated := regexp.MustCompile(`(?i)(?:^|[\W_])(?:gen|generated|pb|pb2)(?:[\W_]|$)`)
	writes := regexp.MustCompile(`(?:writeFile(?:Sync)?|createWriteStream)\(\s*["']([^"']+)|open\(["']([^"']+)["'], *["']w|(?:\s-o|--out\w*|[^=-]>)[ =]*([\w./-]+)`)
	var ignoreFiles []string
	for _, name := range t.paths {
		if path.Base(name) == ".gitignore" && (within(name, step.dir) || within(step.dir, path.Dir(name))) {
			ignoreFiles = append(ignoreFiles, t.read(".", name))
		}
	}
	ignores := strings.Join(ignoreFiles, "\n") + "\n"
	var inputs []string
	unknown := false
	isGo := false
	for _, c := range step.calls {
		source := strings.Join(c.args, " ")
		switch {
		case c.script && c.stack == node:
			source = asText(t.packageJSON(c.dir).scripts[c.args[1]])
		case c.script:
			target := t.readRecipes(c.tool, t.first(c.dir, runnerFiles(c.tool)...)).targets[c.args[1]]
			if target != nil {
				source = strings.Join(target.lines, "\n")
			}
		default:
			unknown = unknown || !text.OneOf(c.tool, "prisma", "svelte-kit", "astro", "nuxi", "next", "react-router")
			isGo = isGo || c.stack == golang
			for _, arg := range c.args {
				inputs = append(inputs, path.Join(c.dir, arg))
				source += "\n" + t.read(c.dir, arg)
			}
		}
		for _, match := range writes.FindAllStringSubmatch(source, -1) {
			if len(t.named(path.Join(c.dir, strings.Join(match[1:], "")))) > 0 {
				return true
			}
		}
	}
	switch {
	case !unknown, generated.MatchString(ignores), strings.Contains(ignores, ".go\n"):
		return false
	case isGo:
		return true // Go projects commit generated code, unless they say otherwise.
	}
	return slices.ContainsFunc(t.under(step.dir), func(name string) bool {
		return generated.MatchString(name) && !slices.Contains(inputs, name) && !inFolder(path.Dir(name), isIgnoredFolder)
	})
}

// neededGenerators returns CI's generators for the checks that start these calls.
func (f finder) neededGenerators(calls []call) []generator {
	var found []generator
	for _, g := range f.ci.generators {
		needed := slices.ContainsFunc(g.serves, func(served call) bool {
			return slices.ContainsFunc(calls, func(c call) bool { return c.dir == served.dir && c.stack == served.stack })
		})
		// Set-up installs none of these, and its failure would stop every check.
		lacks := slices.ContainsFunc(g.calls, func(c call) bool {
			return c.stack == "" && text.OneOf(c.tool, "protoc", "sqlc", "mockgen", "mockery", "templ", "just", "task") && !f.host.has(c.tool)
		})
		repeated := slices.ContainsFunc(found, func(earlier generator) bool { return earlier.dir == g.dir && earlier.run == g.run })
		if needed && !lacks && !repeated {
			found = append(found, g)
		}
	}
	return found
}
