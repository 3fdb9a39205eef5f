// Package rules finds a project's rule files, in the dialects of the common
// coding agents, and says which of them apply to a set of paths.
package rules

import (
	"cmp"
	"slices"
	"strings"

	"aes/internal/paths"
)

// Source is a tree of files, such as a commit or a checkout.
type Source interface {
	// Paths lists every file, slash-separated and sorted.
	Paths() []string
	// Read returns the content of one of those files.
	Read(path string) ([]byte, error)
}

// The modes of a rule, which say when it applies.
const (
	Always = "always" // to every file
	Paths  = "paths"  // to the files that its globs match
	Manual = "manual" // when a person names it
	Auto   = "auto"   // when an agent picks it by its description
)

// Rule is one rule file.
type Rule struct {
	Source string `json:"source"`
	Mode   string `json:"mode"`
	// Globs are as their author wrote them. They are never nil, and empty
	// unless Mode is Paths.
	Globs []string `json:"globs"`
	// Dir confines a rule to a sub-project that has a rule folder of its own:
	// it is "web" for web/.cursor/rules/a.mdc.
	Dir         string `json:"dir,omitempty"`
	Description string `json:"description,omitempty"`
	// Text is the body, with file references and imports expanded.
	Text string `json:"-"`
}

// Set is the rules of one source, and what went wrong in reading them.
type Set struct {
	Rules    []Rule
	Warnings []string

	sources map[string]bool // by lower-case path
}

// Reads reports whether a path is a rule file, or one that a rule includes or would if it existed.
func (s Set) Reads(path string) bool { return s.sources[strings.ToLower(path)] }

// Load reads every rule file of src. It never fails: a file that is unreadable
// or too large becomes a warning.
//
// Rules for the whole project come first and those of the deepest folders last,
// so that prompts share a stable beginning and the nearest rule has the last word.
func Load(src Source) Set {
	paths := src.Paths()
	l := &loader{src: src, paths: paths, files: map[string]file{}, warned: map[string]bool{}, sources: map[string]bool{}}

	var places []place
	for _, p := range paths {
		if at, ok := locate(p); ok {
			places = append(places, at)
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(a.depth(), b.depth()) })

	general := []Rule{}
	specific := []Rule{}
	for _, at := range places {
		l.sources[strings.ToLower(at.path)] = true
		r, ok := l.rule(at)
		switch {
		case !ok:
		case r.everywhere():
			general = append(general, r)
		default:
			specific = append(specific, r)
		}
	}
	return Set{Rules: append(general, specific...), Warnings: l.warnings, sources: l.sources}
}

// For returns the rules that always apply and those that cover any of the
// paths, in the set's order. Identical texts appear once, and empty ones never.
func (s Set) For(paths []string) []Rule {
	found := []Rule{}
	seen := map[string]bool{"": true}
	for _, r := range s.Rules {
		if !seen[r.Text] && (r.everywhere() || slices.ContainsFunc(paths, r.matcher())) {
			seen[r.Text] = true
			found = append(found, r)
		}
	}
	return found
}

// Covers reports whether the rule applies to a slash-separated path from the
// root of the source. Manual and auto rules cover nothing.
func (r Rule) Covers(path string) bool { return r.matcher()(path) }

func (r Rule) everywhere() bool { return r.Mode == Always && r.Dir == "" }

// matcher prepares the globs once, for use on many paths.
func (r Rule) matcher() func(string) bool {
	globs := paths.NewSet(r.Globs)
	return func(path string) bool {
		path = strings.TrimPrefix(path, "./")
		inner := path
		inside := true
		if r.Dir != "" {
			inner, inside = strings.CutPrefix(path, r.Dir+"/")
		}
		switch {
		case !inside:
			return false
		case r.Mode == Paths:
			// In a sub-project, authors write globs from either root.
			return globs.Match(inner, path)
		default:
			return r.Mode == Always
		}
	}
}
