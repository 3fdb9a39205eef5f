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
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.Path
	}
	return ScopeTo(checks, names), err
}

// ScopeTo is Scope for a change to the named files.
func ScopeTo(checks []config.Check, names []string) []config.Check {
	checks = slices.Clone(checks)
	for i, check := range checks {
		touches := func(name string) bool { return covers(check.Paths, name) }
		checks[i].Skip = len(check.Paths) > 0 && len(names) > 0 && !slices.ContainsFunc(names, touches)
	}
	return checks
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
		if old, ok := Named(earlier, result.Name); ok && result.Skipped {
			now[i] = old
		}
	}
	return now
}

// AsOnBase leaves out the detected checks that were set aside, and marks as known
// to fail those that still failed in the latest results.
func AsOnBase(checks []config.Check, setAside, latest []Result) []config.Check {
	var kept []config.Check
	for _, check := range checks {
		if _, aside := Named(setAside, check.Name); check.Detected && aside {
			continue
		}
		if last, _ := Named(latest, check.Name); check.Detected && last.Known {
			check.KnownFailing = true
		}
		kept = append(kept, check)
	}
	return kept
}
