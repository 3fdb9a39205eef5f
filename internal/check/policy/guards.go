package policy

import (
	"fmt"
	"slices"

	"aes/internal/check/testguard"
	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/secret"
)

// Secrets returns the request for the secrets that an edit of one file adds, if it adds any.
func Secrets(name string, before, after []byte) (Request, bool) {
	var m match
	m.addSecrets(name, before, after)
	if len(m.facts) == 0 {
		return Request{}, false
	}
	e := entry{Name: "secrets", Fix: "true"}
	if p, err := builtIn(); err == nil {
		e = p.Approve[index(p.Approve, e.Name)]
	}
	return e.request(Approve, m), true
}

func (s *evaluation) secrets() (m match) {
	for _, f := range s.Diff {
		if f.New.ID == "" || f.New.ID == f.Old.ID && f.Old.Path == f.Path {
			continue
		}
		before := s.blob(f.Old)
		after := s.blob(f.New)
		if paths.HoldsKeys(f.Path, after) && !paths.HoldsKeys(f.Old.Path, before) {
			before = nil // as when an example is renamed and filled in
		}
		if before == nil || f.New.ID != f.Old.ID {
			m.addSecrets(f.Path, before, after)
		}
	}
	return m
}

func (m *match) addSecrets(name string, before, after []byte) {
	found := secret.Scan(name, after)
	if len(found) > 0 {
		known := map[string]bool{}
		for _, old := range secret.Scan(name, before) {
			known[old.Key] = true
		}
		for _, s := range found {
			if !known[s.Key] {
				m.add(name, fmt.Sprintf("%s:%d holds a secret (%s)", name, s.Line, s.Rule), s.Key)
			}
		}
	}
	if len(before) == 0 && paths.HoldsKeys(name, after) {
		m.add(name, "adds "+name+", a file for keys or private settings", string(after))
	}
}

func (s *evaluation) weakenedTests() (m match) {
	for _, w := range s.weaknesses() {
		m.add(w.Path, fmt.Sprintf("%s:%d: %s", w.Path, w.Line, w.How), w.Key)
	}
	for _, sentence := range s.TestCountDrops {
		m.add("", sentence, sentence)
	}
	if len(s.TestCountDrops) > 0 {
		// A count does not say which tests went, so the approval covers the edits of all of them.
		for _, f := range s.Diff {
			if paths.IsTest(f.Old.Path) {
				m.files = append(m.files, f.Path)
				m.content = append(m.content, s.editDigest(f))
			}
		}
	}
	return m
}

// weaknesses returns the weakened tests in the files that the entry selects.
func (s *evaluation) weaknesses() []testguard.Weakness {
	if s.OldTestsRan {
		return slices.DeleteFunc(slices.Clone(s.Silenced), func(w testguard.Weakness) bool {
			return !slices.ContainsFunc(s.Diff, func(f git.FileDiff) bool { return slices.Contains(names(f), w.Path) })
		})
	}
	found, err := testguard.Weakened(s.Repo, s.Diff)
	s.fail(err)
	return found
}
