package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/check/testguard"
	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/project/rules"
	"aes/internal/text"
)

// Change is the work to be evaluated.
type Change struct {
	Repo *git.Repo
	Base string // the tree before the change
	Tree string // the tree after it
	Diff []git.FileDiff
	// Origin, if set, is the tree that the branch started from. A declaration
	// that is newer has no outside callers yet, so it may change freely.
	Origin         string
	SpecDir        string   // "" outside a run
	Commands       []string // the checks and the setup command
	TestCountDrops []string // sentences from the checks: the test count fell, or no test ran
	ApprovedSpec   string   // the spec documents that a person wrote or approved
	// OldTestsRan says that the old tests have judged the change. Silenced then takes the place of the patterns of testguard.
	OldTestsRan bool
	Silenced    []testguard.Weakness
	// Rules are those that judge the change. If nil, they are read from Base.
	Rules *rules.Set
}

// evaluation is one entry of the policy applied to a change. Its Diff holds only the files that the entry
// selects.
type evaluation struct {
	Change
	entry entry
	err   error // the first failure to read; an evaluation that has one did not finish
}

// matchers returns the built-in matchers by name. The nameless one takes every file that it is given.
func matchers() map[string]func(*evaluation) match {
	return map[string]func(*evaluation) match{
		"":                  (*evaluation).everyFile,
		"secrets":           (*evaluation).secrets,
		"weakened-tests":    (*evaluation).weakenedTests,
		"outside-links":     (*evaluation).outsideLinks,
		"large-files":       (*evaluation).largeFiles,
		"unreadable-code":   (*evaluation).unreadableCode,
		"spec":              (*evaluation).specEdits,
		"check-scripts":     (*evaluation).checkScripts,
		"dependencies":      (*evaluation).dependencies,
		"public-interfaces": (*evaluation).publicInterfaces,
		"mass-deletion":     (*evaluation).massDeletion,
		"oversized-change":  (*evaluation).oversized,
	}
}

// Evaluate returns a request for each entry that the change matches, in the policy's order.
func (p *Policy) Evaluate(c Change) ([]Request, error) {
	requests := []Request{}
	for i, e := range slices.Concat(p.Approve, p.Stop) {
		if !e.matches() {
			continue
		}
		effect := Approve
		if i >= len(p.Approve) {
			effect = Stop
		}
		s := &evaluation{Change: c, entry: e}
		s.Diff = p.filesFor(e, c.Diff)
		if e.Name == ownFiles {
			s.addRuleFiles(c.Diff)
		}
		m := matchers()[e.Builtin](s)
		if s.err != nil {
			return nil, fmt.Errorf("apply the policy's entry %s: %w", e.Name, s.err)
		}
		if len(m.facts) > 0 {
			r := e.request(effect, m)
			if effect == Stop {
				r.Granted = ""
			}
			requests = append(requests, r)
		}
	}
	return requests, nil
}

// addRuleFiles widens the evaluation to the files from which a rule takes its text, whatever their names.
func (s *evaluation) addRuleFiles(diff []git.FileDiff) {
	if len(diff) == len(s.Diff) {
		return
	}
	if s.Rules == nil {
		listing, err := s.Repo.Tree(s.Base).List()
		s.fail(err)
		s.Rules = new(rules.Load(listing))
	}
	guarded := s.linkedRules()
	for _, f := range s.Diff {
		guarded[f.Path] = true
	}
	s.Diff = slices.DeleteFunc(slices.Clone(diff), func(f git.FileDiff) bool {
		return !slices.ContainsFunc(names(f), func(name string) bool { return guarded[name] || s.Rules.Reads(name) })
	})
}

// linkedRules returns the paths that rule files lead to as symbolic links.
func (s *evaluation) linkedRules() map[string]bool {
	files, err := s.Repo.Tree(s.Base).Files()
	s.fail(err)
	targets := map[string]bool{}
	for _, file := range files {
		if file.Mode != git.ModeSymlink || !s.Rules.Reads(file.Path) {
			continue
		}
		for link := file; link.Mode == git.ModeSymlink; {
			target := path.Join(path.Dir(link.Path), string(s.blob(link)))
			if targets[target] {
				break
			}
			targets[target] = true
			link, _ = s.Repo.Tree(s.Base).Find(target) // it may lead nowhere
		}
	}
	return targets
}

// filesFor returns the files that e selects and no entry exempts. One side of
// a rename is enough to select it, and it takes both to exempt it.
func (p *Policy) filesFor(e entry, diff []git.FileDiff) []git.FileDiff {
	inPaths := globs(e.Paths...)
	added := regexp.MustCompile(e.Added)
	diff = slices.DeleteFunc(slices.Clone(diff), func(f git.FileDiff) bool {
		return len(e.Paths) > 0 && !slices.ContainsFunc(names(f), inPaths) ||
			e.Added != "" && !slices.ContainsFunc(lines(f, gitdiff.OpAdd), added.MatchString)
	})
	for _, free := range p.Proceed {
		if !slices.ContainsFunc(free.Exempts, func(name string) bool { return text.Fold(name) == e.Name }) {
			continue
		}
		inPaths := globs(free.Paths...)
		added := regexp.MustCompile(free.Added)
		diff = slices.DeleteFunc(diff, func(f git.FileDiff) bool {
			// One harmless line must not carry others through, so every changed line has to match.
			changed := append(lines(f, gitdiff.OpAdd), lines(f, gitdiff.OpDelete)...)
			return (len(free.Paths) == 0 || all(names(f), inPaths)) &&
				(free.Added == "" || len(changed) > 0 && all(changed, added.MatchString))
		})
	}
	return diff
}

func all[T any](items []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !ok(item) })
}

// globs returns a test for paths that has no regard to letter case.
func globs(patterns ...string) func(string) bool {
	lower := make([]string, len(patterns))
	for i, pattern := range patterns {
		lower[i] = strings.ToLower(pattern)
	}
	set := paths.NewSet(lower)
	return func(name string) bool { return set.Match(strings.ToLower(name)) }
}

// names returns a file's path, and its old one after a rename.
func names(f git.FileDiff) []string {
	if f.Old.Path != "" && f.Old.Path != f.Path {
		return []string{f.Path, f.Old.Path}
	}
	return []string{f.Path}
}

func lines(f git.FileDiff, op gitdiff.LineOp) []string {
	var found []string
	for _, hunk := range f.Hunks {
		for _, line := range hunk.Lines {
			if line.Op == op {
				found = append(found, strings.TrimRight(line.Line, "\r\n"))
			}
		}
	}
	return found
}

func (s *evaluation) fail(err error) {
	if s.err == nil && !errors.Is(err, fs.ErrNotExist) {
		s.err = err
	}
}

func (s *evaluation) size(e git.Entry) int64 {
	if e.ID == "" || e.Mode == git.ModeSubmodule {
		return 0
	}
	size, err := s.Repo.Size(e.ID)
	s.fail(err)
	return size
}

// blob returns a file's content, or nothing if it is absent or too large to load.
func (s *evaluation) blob(e git.Entry) []byte {
	size := s.size(e)
	if size == 0 || size > git.MaxFileSize {
		return nil
	}
	data, err := s.Repo.Blob(e)
	s.fail(err)
	return data
}

func (s *evaluation) text(e git.Entry) string {
	return text.DecodeLenient(s.blob(e))
}

// find returns the entry at a path, or the zero Entry.
func (s *evaluation) find(tree, name string) git.Entry {
	e, err := s.Repo.Tree(tree).Find(name)
	s.fail(err)
	return e
}

// editDigest identifies the edit of one file by its hunks, without the line numbers
// that a later base would shift.
func (s *evaluation) editDigest(f git.FileDiff) string {
	parts := []string{f.Old.Path, f.New.Path, f.Old.Mode, f.New.Mode}
	if f.Binary || f.Old.ID == "" || f.New.ID == "" {
		return digest(append(parts, f.New.ID)...)
	}
	old := strings.SplitAfter(string(s.blob(f.Old)), "\n")
	for _, hunk := range f.Hunks {
		var before []string
		for _, line := range hunk.Lines {
			parts = append(parts, line.String())
			if line.Old() {
				before = append(before, line.Line)
			}
		}
		// Count the earlier places that look the same, so that moving the edit to one is another edit.
		twins := 0
		for i := 0; i < int(hunk.OldPosition)-1 && i+len(before) <= len(old); i++ {
			if slices.Equal(old[i:i+len(before)], before) {
				twins++
			}
		}
		parts = append(parts, fmt.Sprint(twins))
	}
	return digest(parts...)
}

// addEdit adds the whole edit of a file to a match.
func (s *evaluation) addEdit(m *match, f git.FileDiff) {
	fact := "edits " + f.Path
	switch {
	case f.Old.ID == "":
		fact = "adds " + f.Path
	case f.New.ID == "":
		fact = "deletes " + f.Path
	case f.Old.Path != f.Path:
		fact = "renames " + f.Old.Path + " to " + f.Path
	case f.Old.Mode != f.New.Mode:
		fact = "changes the mode of " + f.Path
	}
	m.add(f.Path, fact, s.editDigest(f))
	m.files = append(m.files, names(f)...)
}

func (s *evaluation) everyFile() (m match) {
	for _, f := range s.Diff {
		s.addEdit(&m, f)
	}
	return m
}

// specEdits matches edits of the spec's files, other than ticked boxes, which aes manages itself.
func (s *evaluation) specEdits() (m match) {
	if s.SpecDir == "" {
		return m
	}
	dir := strings.ToLower(strings.TrimSuffix(s.SpecDir, "/")) + "/"
	untick := strings.NewReplacer("[x]", "[ ]", "[X]", "[ ]").Replace
	for _, f := range s.Diff {
		if strings.HasPrefix(strings.ToLower(f.Old.Path), dir) &&
			(f.Old.Path != f.New.Path || f.Old.Mode != f.New.Mode || f.Binary || untick(s.text(f.Old)) != untick(s.text(f.New))) {
			s.addEdit(&m, f)
		}
	}
	return m
}
