package rules

import (
	"slices"
	"strings"
)

// Scope says in words when the rule applies.
func (r Rule) Scope() string {
	inside := ""
	if r.Dir != "" {
		inside = " in " + r.Dir + "/"
	}
	switch {
	case r.Mode == Always:
		return "always: every file" + inside
	case r.Mode == Paths && len(r.Globs) == 0:
		return "paths: no file"
	case r.Mode == Paths:
		return "paths: " + strings.Join(r.Globs, ", ") + inside
	case r.Mode == Auto:
		return strings.TrimSpace("auto: not sent; an agent may choose to read it. " + r.Description)
	default:
		return "manual: not sent unless another rule includes it"
	}
}

// Why reports whether the rule covers any of the paths, and says why it does.
func (r Rule) Why(paths []string) (string, bool) {
	i := slices.IndexFunc(paths, r.matcher())
	switch {
	case i < 0:
		return "", false
	case r.everywhere():
		return r.Scope(), true
	default:
		return r.Scope() + " (covers " + paths[i] + ")", true
	}
}
