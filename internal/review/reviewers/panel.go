// Package reviewers says who reviews a change and by which criteria: the built-in
// reviewers, a project's own, and its Kiro agents.
package reviewers

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"aes/internal/project/rules"
	"aes/internal/text"
)

const (
	ownFolder = ".aes/reviewers/"
	maxFile   = 128 << 10 // bytes of a definition, all of which goes into every prompt
)

// General names the reviewer that reads everything.
const General = "rules"

// These stand for several reviewers in a list of names, unless a project has a reviewer of that name.
const (
	// Auto is the general reviewer, with the other built-in ones on call.
	Auto = "auto"
	// All is every built-in reviewer, and every one in .aes/reviewers.
	All = "all"
)

//go:embed builtin
var builtins embed.FS

// Load returns the reviewers with the given names, each once. A name is that of
// a file in .aes/reviewers, else of a built-in reviewer, else of a Kiro agent;
// or it is [Auto] or [All].
//
// The first source that has a name wins, and only the very first can replace a
// built-in. Pass a change's base first, so that the change can add a reviewer
// but cannot weaken one.
func Load(names []string, sources ...rules.Source) ([]Reviewer, error) {
	known := definitions(sources)
	panel := []Reviewer{}
	for _, name := range expand(names, known) {
		name = strings.TrimSpace(name)
		i := slices.IndexFunc(known, func(d definition) bool { return strings.EqualFold(d.name, name) })
		if i < 0 {
			return nil, unknown(name, Names(sources...))
		}
		if slices.ContainsFunc(panel, func(r Reviewer) bool { return r.Name == known[i].name }) {
			continue
		}
		r, err := known[i].load()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", known[i].file, err)
		}
		r.Name = known[i].name
		panel = append(panel, r)
	}
	return Select(panel, names), nil
}

// expand replaces Auto and All with the names of the reviewers that they stand for.
func expand(names []string, known []definition) []string {
	var expanded []string
	for _, name := range names {
		defined := slices.ContainsFunc(known, func(d definition) bool { return isName(name, d.name) })
		if defined || !isName(name, Auto) && !isName(name, All) {
			expanded = append(expanded, name)
			continue
		}
		expanded = append(expanded, General)
		for _, d := range known {
			if isBuiltin(d.name) || isName(name, All) && strings.HasPrefix(strings.ToLower(d.file), ownFolder) {
				expanded = append(expanded, d.name)
			}
		}
	}
	return expanded
}

// Select returns those of some loaded reviewers that a list names. A specialist that only [Auto] brings in is on call.
func Select(loaded []Reviewer, names []string) []Reviewer {
	has := func(wanted string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return isName(name, wanted) })
	}
	hasGroup := func(group string) bool {
		return has(group) && !slices.ContainsFunc(loaded, func(r Reviewer) bool { return isName(r.Name, group) })
	}
	panel := []Reviewer{}
	for _, r := range loaded {
		always := has(r.Name) || hasGroup(All) || hasGroup(Auto) && isName(r.Name, General)
		if always || hasGroup(Auto) && isBuiltin(r.Name) {
			r.OnCall = !always
			panel = append(panel, r)
		}
	}
	return panel
}

func isName(written, name string) bool { return strings.EqualFold(strings.TrimSpace(written), name) }

func isBuiltin(name string) bool { return builtinConcern(name) != "" }

// definition is a reviewer that is not loaded yet, so that a fault in a file
// that nobody named stops no review.
type definition struct {
	name string
	file string
	load func() (Reviewer, error)
}

// definitions lists every reviewer, in order of precedence.
func definitions(sources []rules.Source) []definition {
	if len(sources) == 0 {
		return builtinDefinitions()
	}
	all := slices.Concat(ownDefinitions(sources[0]), builtinDefinitions(), kiroDefinitions(sources[0]))
	for _, src := range sources[1:] {
		all = slices.Concat(all, ownDefinitions(src), kiroDefinitions(src))
	}
	return all
}

func builtinDefinitions() []definition {
	files, _ := fs.Glob(builtins, "builtin/*.md") // only a malformed pattern fails
	all := make([]definition, len(files))
	for i, file := range files {
		all[i] = definition{stem(file), file, func() (Reviewer, error) { return parse("", builtinConcern(stem(file))) }}
	}
	return all
}

// builtinConcern is empty if no built-in reviewer has the name.
func builtinConcern(name string) string {
	data, _ := builtins.ReadFile("builtin/" + strings.ToLower(name) + ".md")
	return strings.TrimSpace(string(data))
}

func ownDefinitions(src rules.Source) []definition {
	var all []definition
	for _, file := range filesIn(src, ownFolder, ".md") {
		all = append(all, definition{stem(file), file, func() (Reviewer, error) {
			content, err := read(src, file)
			if err != nil {
				return Reviewer{}, err
			}
			return parse(content, builtinConcern(stem(file)))
		}})
	}
	return all
}

// Names lists the reviewers that [Load] would find, sorted.
func Names(sources ...rules.Source) []string {
	var names []string
	for _, d := range definitions(sources) {
		names = append(names, d.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func unknown(name string, names []string) error {
	return fmt.Errorf("there is no reviewer %q: use one of %s, or describe a new one in %s<name>.md",
		name, strings.Join(names, ", "), ownFolder)
}

// filesIn lists the files directly in a folder that have one of the extensions.
func filesIn(src rules.Source, folder string, extensions ...string) []string {
	var files []string
	for _, p := range src.Paths() {
		if dir, _ := path.Split(p); strings.EqualFold(dir, folder) && slices.Contains(extensions, strings.ToLower(path.Ext(p))) {
			files = append(files, p)
		}
	}
	return files
}

// find returns the source's own spelling of a path.
func find(src rules.Source, name string) (string, bool) {
	paths := src.Paths()
	if slices.Contains(paths, name) {
		return name, true
	}
	if i := slices.IndexFunc(paths, func(p string) bool { return strings.EqualFold(p, name) }); i >= 0 {
		return paths[i], true
	}
	return "", false
}

func read(src rules.Source, file string) (string, error) {
	data, err := src.Read(file)
	if err != nil {
		return "", err
	}
	if len(data) > maxFile {
		return "", fmt.Errorf("it is over %d KB: shorten it", maxFile>>10)
	}
	content, err := text.Decode(data)
	return text.Valid(content), err
}

func stem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// IsAuto reports whether a list leaves the choice of reviewers to aes.
func IsAuto(names []string) bool { return len(names) == 1 && isName(names[0], Auto) }
