package verify

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/config"
	"aes/internal/git"
)

// Scope marks the checks whose paths the change between two trees does not
// touch. With no change at all, every check runs: nothing else vouches for the tree.
func Scope(repo *git.Repo, checks []config.Check, from, to string) ([]config.Check, error) {
	if !slices.ContainsFunc(checks, func(c config.Check) bool { return len(c.Paths) > 0 }) {
		return checks, nil
	}
	changes, err := repo.Changes(from, to)
	checks = slices.Clone(checks)
	for i, check := range checks {
		touches := func(c git.Change) bool { return covers(check.Paths, c.Path) }
		checks[i].Skip = len(check.Paths) > 0 && len(changes) > 0 && !slices.ContainsFunc(changes, touches)
	}
	return checks, err
}

func covers(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.Trim(strings.TrimPrefix(glob, "./"), "/")
		return glob == "" || glob == "." || doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// Latest returns the results now, with each skipped check's earlier result in its place.
func Latest(earlier, now []Result) []Result {
	now = slices.Clone(now)
	for i, result := range now {
		if old, ok := named(earlier, result.Name); ok && result.Skipped {
			now[i] = old
		}
	}
	return now
}
