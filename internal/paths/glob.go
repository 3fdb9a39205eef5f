// Package paths answers two questions about a slash-separated path of a
// repository: whether a glob matches it, and what kind of file it is.
//
// A glob has four meanings, and each setting uses one of them:
//
//   - [MatchFromRoot] and [Expand]: checks.paths, review.hide and carry.
//   - [MatchAtAnyDepth]: the files that the policy closes to an agent.
//   - [Set]: the paths of rules, reviewers, lessons and the policy's entries.
//   - [MarkedGenerated]: the patterns of .gitattributes.
package paths

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// MatchFromRoot reports whether a glob matches a path or a folder above it.
// The glob starts at the root, so *.sql matches a.sql and not db/a.sql.
func MatchFromRoot(glob, name string) bool { return matchOrBelow(fromRoot(glob), name) }

// IsRoot reports whether a glob names the repository's root folder.
func IsRoot(glob string) bool {
	glob = fromRoot(glob)
	return glob == "" || glob == "."
}

// Expand lists the files and folders that a glob names from the root. It follows no link.
func Expand(root fs.FS, glob string) ([]string, error) {
	names, err := doublestar.Glob(root, fromRoot(glob), doublestar.WithNoFollow())
	if err != nil {
		return nil, fmt.Errorf("expand %q: %w", glob, err)
	}
	return names, nil
}

// MatchAtAnyDepth reports whether a glob matches a path or a folder above it, in any
// letter case. A glob without a slash matches at any depth, so *.sql matches db/a.sql.
func MatchAtAnyDepth(glob, name string) bool {
	glob = anyDepth(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(glob)), "/"))
	name = strings.ToLower(name)
	return matchOrBelow(glob, name) || strings.HasPrefix(name+"/", glob+"/")
}

// Escape returns a glob that matches exactly this name.
func Escape(name string) string {
	var b strings.Builder
	for i := range len(name) {
		if strings.IndexByte(`\*?[]{}!`, name[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(name[i])
	}
	return b.String()
}

func fromRoot(glob string) string { return strings.Trim(strings.TrimPrefix(glob, "./"), "/") }

// anyDepth lets a glob without a slash match in every folder, as .gitignore does.
func anyDepth(glob string) string {
	if !strings.Contains(glob, "/") {
		return "**/" + glob
	}
	return strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
}

func matchOrBelow(pattern, name string) bool {
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}
