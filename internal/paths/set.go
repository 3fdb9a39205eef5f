package paths

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/text"
)

// MaxAlternatives bounds what one glob's braces may multiply out to.
const MaxAlternatives = 256

// Set is a list of globs, as the rule files of agents write them, ready to match paths.
type Set struct {
	include []string
	exclude []string
}

// NewSet compiles globs. One that starts with
// "!" takes files out of what the others match.
func NewSet(globs []string) Set {
	var set Set
	onlyExcludes := len(globs) > 0
	for _, glob := range globs {
		if negated, ok := strings.CutPrefix(glob, "!"); ok {
			set.exclude = append(set.exclude, patterns(negated)...)
		} else {
			set.include = append(set.include, patterns(glob)...)
			onlyExcludes = false
		}
	}
	if onlyExcludes {
		set.include = []string{"**"}
	}
	return set
}

// Match reports whether a file, known by any of the names, is in the set.
func (s Set) Match(names ...string) bool {
	matches := func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
	}
	return slices.ContainsFunc(s.include, matches) && !slices.ContainsFunc(s.exclude, matches)
}

// ValidGlob reports whether a glob is well formed, and so can match a path.
func ValidGlob(glob string) bool { return len(patterns(strings.TrimPrefix(glob, "!"))) > 0 }

// patterns returns the doublestar patterns for what a glob's author means, or
// none if it is malformed. The tools disagree on details, so this follows
// gitignore: a name without a slash matches at any depth, and a folder matches
// all that is in it.
func patterns(glob string) []string {
	if strings.Contains(glob, `\*`) && !strings.Contains(glob, "/") {
		glob = strings.ReplaceAll(glob, `\`, "/") // src\**\*.cs
	}
	var all []string
	for _, p := range alternatives(glob) {
		p = anyDepth(strings.TrimSuffix(strings.TrimSpace(p), "/"))
		p = strings.ReplaceAll(p, "**.", "**/*.")
		all = append(all, p)
		if !strings.HasSuffix(p, "*") {
			all = append(all, p+"/**")
		}
	}
	// Web frameworks name folders like app/[id], and nobody escapes them.
	for _, p := range all {
		if strings.Contains(p, "[") && !strings.Contains(p, `\`) {
			all = append(all, strings.NewReplacer("[", `\[`, "]", `\]`).Replace(p))
		}
	}
	return slices.DeleteFunc(all, func(p string) bool { return !doublestar.ValidatePattern(p) })
}

// alternatives multiplies out braces, so that each alternative of {*.md,docs/**}
// gets its own depth. It returns nil for an unclosed brace or too many results.
func alternatives(glob string) []string {
	var done []string
	todo := []string{glob}
	for steps := 0; len(todo) > 0; steps++ {
		if steps > 2*MaxAlternatives || len(done)+len(todo) > MaxAlternatives {
			return nil
		}
		g := todo[0]
		todo = todo[1:]
		open := firstBrace(g)
		if open < 0 {
			done = append(done, g)
			continue
		}
		length := text.ClosingBracket(g[open:], '{', '}')
		if length < 0 {
			return nil
		}
		choices := text.SplitCommas(g[open+1 : open+length])
		if len(choices) > MaxAlternatives {
			return nil
		}
		for _, choice := range choices {
			todo = append(todo, g[:open]+strings.TrimSpace(choice)+g[open+length+1:])
		}
	}
	return done
}

func firstBrace(glob string) int {
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '\\':
			i++
		case '{':
			return i
		}
	}
	return -1
}
