// Package testguard finds the tests that a change weakens. It reads both sides of
// each changed file as tokens, so it needs no toolchain and no code that compiles.
package testguard

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

// Weakness is one way in which a change makes the tests say less.
type Weakness struct {
	Path string
	Line int    // in the old file, if the test is gone
	Test string // empty if a whole file or group is concerned
	How  string // as in "test_x is skipped"
	Key  string // a digest of this weakening alone, which other edits leave as it is

	// Tests names every test that is concerned, before and after the change. It is empty if they are not known.
	Tests []string
	// HidesAll is set if no test can make the check fail any more, whether old or new.
	HidesAll bool
}

// Test is a test that a change adds.
type Test struct {
	Path   string
	Name   string
	Inline bool // shares its file with the code, as in Rust
	// Computed is set if the runner makes the name, so that Name is only a scrap of source.
	Computed bool
}

// Weakened reports tests that a change deletes, skips, focuses or guts. A test may go with the code that it
// tested: gone lists names that the code is known to have lost, beyond those that its declarations show.
func Weakened(repo *git.Repo, diff []git.FileDiff, gone ...string) ([]Weakness, error) {
	edits, err := read(repo, diff)
	if err != nil {
		return nil, err
	}
	return weakened(edits, gone...), nil
}

// Reads reports whether a file is in a language whose tests [Weakened] can find.
func Reads(name string) bool { return languageOf(name) != other }

// NewTests returns the tests that a change adds, without those that it renames or moves.
func NewTests(repo *git.Repo, diff []git.FileDiff) ([]Test, error) {
	edits, err := read(repo, diff)
	if err != nil {
		return nil, err
	}
	return newTests(edits), nil
}

func newTests(edits []edit) []Test {
	var tests []Test
	for _, u := range compare(edits).added {
		tests = append(tests, Test{Path: u.file.path, Name: u.name, Computed: u.computed, Inline: !paths.IsTest(u.file.path)})
	}
	return tests
}

// edit is both sides of a changed file. A side that does not exist has no path.
type edit struct {
	old *file
	now *file
}

func read(repo *git.Repo, diff []git.FileDiff) ([]edit, error) {
	var edits []edit
	for _, d := range diff {
		old, err := load(repo, d.Old)
		if err != nil {
			return nil, err
		}
		now, err := load(repo, d.New)
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit{old, now})
	}
	return edits, nil
}

// maxSource bounds the work on one file. A test file that outgrows it reads as deleted.
const maxSource = 8 << 20

func load(repo *git.Repo, entry git.Entry) (*file, error) {
	unread := &file{path: entry.Path}
	if languageOf(entry.Path) == other && !isRunnerConfig(entry.Path) || entry.Mode == git.ModeSubmodule {
		return unread, nil
	}
	size, err := repo.Size(entry.ID)
	if err != nil || size > maxSource {
		return unread, err
	}
	data, err := repo.Blob(entry)
	if err != nil {
		return nil, err
	}
	return parse(entry.Path, data), nil
}

func weakened(edits []edit, gone ...string) []Weakness {
	c := compare(edits)
	for _, name := range gone {
		c.removed[name] = true
	}
	var r report
	for _, p := range c.pairs {
		p.now.oldName = p.old.name
		c.reportEdit(&r, p.old, p.now)
	}
	for _, u := range c.added {
		for _, m := range u.marks {
			if m.how == focused || m.how == skipped && m.always && len(u.body) > 0 {
				r.mark(u, m)
			}
		}
	}
	for _, e := range edits {
		c.reportLost(&r, e)
		exclusions(&r, e, edits)
	}
	return r.list()
}

// report gathers weaknesses. Those that read alike in one file become one.
type report struct {
	found  []Weakness
	basis  [][]string
	places map[[2]string]int
}

// add returns the weakness, which is valid until the next call.
func (r *report) add(path string, line int, test, how, basis string) *Weakness {
	if r.places == nil {
		r.places = map[[2]string]int{}
	}
	at, ok := r.places[[2]string{path, how}]
	if !ok {
		at = len(r.found)
		r.places[[2]string{path, how}] = at
		r.found = append(r.found, Weakness{Path: path, Line: line, Test: text.Line(test, 200), How: text.Line(how, 400)})
		r.basis = append(r.basis, []string{path, how})
	}
	r.basis[at] = append(r.basis[at], basis)
	return &r.found[at]
}

// concerns notes that the weakness is about a test.
func (w *Weakness) concerns(u *unit) {
	w.Tests = append(w.Tests, u.name)
	if u.oldName != "" && u.oldName != u.name {
		w.Tests = append(w.Tests, u.oldName)
	}
}

func (r *report) test(u *unit, how, basis string) {
	r.add(u.file.path, u.line, u.name, u.name+" "+how, u.scope+"\x00"+basis).concerns(u)
}

func (r *report) mark(u *unit, m mark) {
	if m.group == "" {
		r.test(u, m.how, m.source)
		return
	}
	r.add(u.file.path, m.line, "", m.group+" "+m.how, u.name+"\x00"+m.source).concerns(u)
}

func (r *report) list() []Weakness {
	for i, basis := range r.basis {
		slices.Sort(basis)
		if strings.HasSuffix(r.found[i].How, focused) {
			r.found[i].Tests = nil // It is the other tests that no longer run.
		}
		r.found[i].Key = fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", basis)))
	}
	slices.SortStableFunc(r.found, func(a, b Weakness) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	return r.found
}
