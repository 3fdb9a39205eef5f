package check

import (
	"path"
	"slices"
	"strings"

	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/paths"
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

// ScopeTo is Scope for a change to the named files. A detected check's paths are
// a guess, so it also runs for a file of no project's, which any of them may read.
func ScopeTo(checks []config.Check, names []string) []config.Check {
	checks = slices.Clone(checks)
	shared := slices.ContainsFunc(names, func(name string) bool {
		owned := slices.ContainsFunc(checks, func(c config.Check) bool { return covers(c.Paths, name) })
		return !owned && !strings.EqualFold(path.Ext(name), ".md")
	})
	for i, check := range checks {
		touches := func(name string) bool { return covers(check.Paths, name) }
		checks[i].Skip = len(check.Paths) > 0 && len(names) > 0 && !slices.ContainsFunc(names, touches) && (!check.Detected || !shared)
	}
	return checks
}

func covers(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return paths.IsRoot(glob) || paths.MatchFromRoot(glob, name)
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

// WithParts returns the checks, each followed by its parts.
func WithParts(checks []config.Check) []config.Check {
	var all []config.Check
	for _, check := range checks {
		all = append(append(all, check), check.Parts...)
	}
	return all
}

// AsOnBase leaves out the detected checks that were set aside, marks as known to fail those
// that still failed in the latest results, and puts its parts in the place of one that was split.
//
// Detection numbers its checks, so a change can shift their names. Each therefore
// takes the name under which its command ran before.
func AsOnBase(checks []config.Check, setAside, latest []Result) []config.Check {
	earlier := slices.Concat(setAside, latest)
	resultOf := func(check config.Check) (Result, bool) {
		i := slices.IndexFunc(earlier, func(r Result) bool { return r.Command == check.Run && r.Dir == check.Dir })
		if i < 0 || !check.Detected {
			return Result{}, false
		}
		return earlier[i], true
	}
	ranBefore := func(check config.Check) bool {
		_, ran := resultOf(check)
		return ran
	}
	var expanded []config.Check
	for _, check := range checks {
		if !ranBefore(check) && slices.ContainsFunc(check.Parts, ranBefore) {
			expanded = append(expanded, check.Parts...)
		} else {
			expanded = append(expanded, check)
		}
	}
	taken := map[string]bool{}
	for _, check := range expanded {
		if old, ran := resultOf(check); ran {
			taken[old.Name] = true
		}
	}
	var kept []config.Check
	for _, check := range expanded {
		old, ran := resultOf(check)
		if ran {
			check.Name = old.Name
		} else if check.Detected {
			for taken[check.Name] {
				check.Name += "-new"
			}
			taken[check.Name] = true
		}
		if _, aside := Named(setAside, check.Name); ran && aside {
			continue
		}
		last, _ := Named(latest, check.Name)
		if check.Detected && last.Known {
			check.KnownFailing = true
		}
		kept = append(kept, check)
	}
	return kept
}
