package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// grants returns the wanted paths that may be written, and says why the others may not.
func (s *Sandbox) grants(wanted, protected []string, carve bool) (granted, skipped []string) {
	// Where a confined command may have been, in this call's place or another's. Only a link needs to know.
	open := sync.OnceValue(func() (paths []string) {
		for _, path := range slices.Concat(wanted, s.cfg.Writable) {
			paths = append(paths, s.expand(path))
		}
		return paths
	})
	plain := map[string]bool{}
	for _, path := range wanted {
		path = s.absolute(path)
		if !hasNoLinks(path, plain) {
			link := linkInside(path, open, maxLinks)
			if link != "" {
				skipped = append(skipped, fmt.Sprintf("%s is not followed: it is a link in a folder that confined commands write. "+
					"If you made it, name its target in sandbox.writable.", link))
				continue
			}
			path = resolve(path)
		}
		inside := slices.IndexFunc(protected, func(other string) bool { return within(path, other) })
		holds := slices.IndexFunc(protected, func(other string) bool { return within(other, path) })
		switch {
		case inside >= 0:
			skipped = append(skipped, fmt.Sprintf("%s stays read-only, as does all of %s. Use a folder elsewhere.", path, protected[inside]))
		case holds >= 0 && !carve:
			skipped = append(skipped, fmt.Sprintf("%s stays read-only: it holds %s, which only bubblewrap could protect. "+
				"Name a narrower folder.", path, protected[holds]))
		default:
			granted = append(granted, path)
		}
	}
	slices.Sort(granted)
	slices.Sort(skipped)
	return slices.Compact(granted), slices.Compact(skipped)
}

// expand resolves a path that may start with ~ or be relative to the checkout.
func (s *Sandbox) expand(path string) string { return resolve(s.absolute(path)) }

func (s *Sandbox) absolute(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.checkout, path)
	}
	return filepath.Clean(path)
}
