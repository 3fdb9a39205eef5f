package detect

import (
	"regexp"
	"slices"
	"strings"
)

// makefile is a rough reading of a Makefile: enough to see what a target runs,
// without running make, which executes parts of the file even in a dry run.
type makefile struct {
	targets   map[string]string // prerequisites and recipe
	variables map[string]string
}

// makeTarget returns the Makefile's test target, and all the text that running
// it can reach.
func (p project) makeTarget() (target, recipe string) {
	names := []string{"GNUmakefile", "makefile", "Makefile"} // in make's own order
	i := slices.IndexFunc(names, func(name string) bool { return p.has(name) })
	if i < 0 {
		return "", ""
	}
	m := parseMakefile(p.read(names[i]))
	for _, target := range []string{"test", "check"} {
		if _, ok := m.targets[target]; ok {
			return target, m.reach(target)
		}
	}
	return "", ""
}

func parseMakefile(text string) makefile {
	assignment := regexp.MustCompile(`^(?:export\s+|override\s+)?([\w.-]+)\s*(?::{1,3}|[?+!])?=(.*)`)
	m := makefile{targets: map[string]string{}, variables: map[string]string{}}
	var current []string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line, _, _ = strings.Cut(line, "#")
		if !strings.HasPrefix(line, "\t") {
			if match := assignment.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
				m.variables[match[1]] += " " + match[2]
				continue
			}
			names, rest, isRule := strings.Cut(line, ":")
			if prerequisites, _, _ := strings.Cut(rest, ";"); !isRule || strings.Contains(prerequisites, "=") {
				continue
			}
			current, line = strings.Fields(names), rest
		}
		for _, name := range current {
			if len(m.targets[name]) < 16<<10 { // bounds the work on a generated file
				m.targets[name] += line + "\n"
			}
		}
	}
	return m
}

// reach returns a target's text with that of the targets and variables that it
// mentions, directly or through others.
func (m makefile) reach(target string) string {
	word := regexp.MustCompile(`[\w./-]+`)
	var all strings.Builder
	seen := map[string]bool{target: true}
	for queue := []string{target}; len(queue) > 0 && all.Len() < maxManifest; queue = queue[1:] {
		text := m.targets[queue[0]] + m.variables[queue[0]] + "\n"
		all.WriteString(text)
		for _, name := range word.FindAllString(text, -1) {
			if !seen[name] {
				seen[name], queue = true, append(queue, name)
			}
		}
	}
	return all.String()
}
