package rules

import (
	"fmt"
	"slices"
	"strings"

	"aes/internal/paths"
)

// dialect is a tool's way of saying where a rule applies.
type dialect int

const (
	folderWide  dialect = iota // AGENTS.md and CLAUDE.md
	projectWide                // copilot-instructions.md, a constitution, project.md
	kiro
	claude
	cursor
	copilot
	openSpec // its config.yaml
)

// ruleFolders are the folders in which every file with the suffix is a rule.
var ruleFolders = []struct {
	folder, suffix string
	dialect        dialect
}{
	{"/.kiro/steering/", ".md", kiro},
	{"/.claude/rules/", ".md", claude},
	{"/.cursor/rules/", ".mdc", cursor},
	{"/.github/instructions/", ".instructions.md", copilot},
}

// holdsOtherProject reports whether a folder's rule files belong to another project.
func holdsOtherProject(folder string) bool {
	return paths.IsDependencyFolder(folder) || folder == "testdata" || folder == ".git"
}

// place is what a rule file's path says about it.
type place struct {
	path    string
	dialect dialect
	dir     string // the folder that it governs; empty for the root
}

// locate reports whether a path is a rule file.
func locate(p string) (place, bool) {
	if !isMarkdown(p) && !strings.Contains(p, "openspec/config.y") {
		return place{}, false
	}
	lower := "/" + strings.ToLower(p)
	d, end, ok := classify(lower)
	if !ok {
		return place{}, false
	}
	folders := strings.Split(lower[:end], "/")[1:]
	if slices.ContainsFunc(folders, holdsOtherProject) {
		return place{}, false
	}
	// Lower case can differ in length, so the folder is cut by its parts.
	return place{p, d, strings.Join(strings.Split(p, "/")[:len(folders)], "/")}, true
}

// classify takes a lower-case path with a leading slash. It returns the dialect
// and the offset at which the governed folder ends.
func classify(p string) (d dialect, end int, ok bool) {
	for _, f := range ruleFolders {
		i := strings.Index(p, f.folder)
		if i >= 0 && strings.HasSuffix(p, f.suffix) {
			return f.dialect, i, true
		}
	}
	for _, name := range []string{"/.github/copilot-instructions.md", "/.specify/memory/constitution.md", "/openspec/project.md"} {
		if dir, ok := strings.CutSuffix(p, name); ok {
			return projectWide, len(dir), true
		}
	}
	for _, name := range []string{"/openspec/config.yaml", "/openspec/config.yml"} {
		if dir, ok := strings.CutSuffix(p, name); ok {
			return openSpec, len(dir), true
		}
	}
	for _, name := range []string{"/agents.md", "/.claude/claude.md", "/claude.md"} {
		if dir, ok := strings.CutSuffix(p, name); ok {
			return folderWide, len(dir), true
		}
	}
	return 0, 0, false
}

func (at place) depth() int {
	if at.dir == "" {
		return 0
	}
	return 1 + strings.Count(at.dir, "/")
}

// rule works out the scope of the rule at this place, and lists what its author
// should correct.
func (at place) rule(head FrontMatter) (r Rule, problems []string) {
	r = Rule{Source: at.path, Mode: Always, Globs: []string{}, Dir: at.dir, Description: head.Text("description")}
	onDemand := Manual
	if r.Description != "" {
		onDemand = Auto
	}
	byGlobs := func(key, otherwise string) {
		r.Mode = otherwise
		globs := head.List(key)
		if len(globs) > 0 {
			r.Mode = Paths
			r.Globs = globs
		}
	}

	switch at.dialect {
	case projectWide, openSpec:
	case folderWide:
		if at.dir != "" {
			r.Mode = Paths
			r.Globs = []string{paths.Escape(at.dir) + "/**"}
			r.Dir = ""
		}
	case claude:
		byGlobs("paths", Always)
	case copilot:
		byGlobs("applyto", onDemand)
	case cursor:
		always := head.Word("alwaysapply")
		if always != "true" && always != "yes" {
			byGlobs("globs", onDemand)
		}
	case kiro:
		inclusion := head.Word("inclusion")
		switch inclusion {
		case "", Always:
		case Manual, Auto:
			r.Mode = inclusion
		case "filematch":
			byGlobs("filematchpattern", Paths)
			if len(r.Globs) == 0 {
				problems = append(problems, "applies to no file; add a fileMatchPattern")
			}
		default:
			byGlobs("filematchpattern", Always)
			problems = append(problems, fmt.Sprintf("unknown inclusion %q, read as %s; write always, fileMatch, manual or auto", inclusion, r.Mode))
		}
	}

	for _, glob := range r.Globs {
		if !paths.ValidGlob(glob) {
			problems = append(problems, fmt.Sprintf("the glob %q matches nothing; close its braces, or give it at most %d alternatives", glob, paths.MaxAlternatives))
		}
	}
	return r, problems
}
