package policy

import (
	"path"
	"strings"

	"aes/internal/git"
)

// outsideLinks matches the new and changed links that lead out of the repository. A
// check that passes through one has tested a file that no other clone will have.
func (s *evaluation) outsideLinks() (m match) {
	for _, f := range s.Diff {
		if f.New.Mode != git.ModeSymlink {
			continue
		}
		target := string(s.blob(f.New))
		if s.leadsOutside(f.Path) {
			m.add(f.Path, f.Path+" is a link to "+target+", outside the repository", target)
		}
	}
	return m
}

// leadsOutside follows a path through the tree's links, as the system would.
func (s *evaluation) leadsOutside(name string) bool {
	const maxLinks = 40
	at := "."
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0 && links < maxLinks; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		if next == ".." {
			return true
		}
		entry := s.find(s.Tree, next)
		if entry.Mode != git.ModeSymlink {
			at = next
			continue
		}
		target := string(s.blob(entry))
		if path.IsAbs(target) {
			return true
		}
		rest = append(strings.Split(target, "/"), rest...)
		links++
	}
	return false
}
