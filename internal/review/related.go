package review

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"aes/internal/agent/prompt"
	"aes/internal/git"
	"aes/internal/index"
	"aes/internal/index/symbol"
	"aes/internal/paths"
)

// These keep the search for callers as small as the change, whatever the repository's size.
const (
	maxParsed  = 40 // changed files
	maxNames   = 20 // changed symbols
	maxUsers   = 50 // files that use a name; with more, a match says little
	maxUses    = 30 // lines that use a name; a few of more would be an arbitrary sample
	maxCallers = 3  // for each symbol, and as many tests
	callerSpan = 8  // lines on each side of a use
)

// touched is a symbol that a change edits or deletes.
type touched struct{ name, path string }

// relatedCode returns the callers and the tests of what the files change, most
// relevant first, or nothing while the index is not ready.
func (j *job) relatedCode(ctx context.Context, files []git.FileDiff, hidden func(string) bool) []prompt.Section {
	if j.req.Index == nil {
		return nil
	}
	symbols := j.touched(files)
	if len(symbols) == 0 {
		return nil
	}
	view := j.req.Index.Ready(ctx, j.req.Tree, hidden)
	if view == nil {
		return nil
	}
	// Each symbol gets its first caller and test before any gets a second.
	var ranks [maxCallers][]prompt.Section
	var shown []index.Reference
	for _, s := range symbols {
		counts := map[string]int{}
		for _, use := range uses(view, s) {
			if j.req.Permits.Name(use.Path, false) != nil {
				continue
			}
			why := "which uses " + s.name
			if paths.IsTest(use.Path) {
				why = "a test that uses " + s.name
			}
			if counts[why] == maxCallers || inDiff(files, use) || slices.ContainsFunc(shown, func(old index.Reference) bool {
				return old.Path == use.Path && max(old.Line-use.Line, use.Line-old.Line) <= callerSpan
			}) {
				continue
			}
			from := max(use.Line-callerSpan, 1)
			if code, err := view.Read(use.Path, from, use.Line+callerSpan); err == nil {
				ranks[counts[why]] = append(ranks[counts[why]], prompt.Section{Name: fmt.Sprintf("%s:%d", use.Path, from), Text: code, Why: why})
				counts[why]++
				shown = append(shown, use)
			}
		}
	}
	return slices.Concat(ranks[:]...)
}

// uses returns the lines that use a symbol, those in its own folder first.
func uses(view *index.View, s touched) []index.Reference {
	if view.Users(s.name) > maxUsers {
		return nil
	}
	list, _ := view.Refs(s.name) // a review can do without
	distance := func(r index.Reference) int {
		if path.Dir(r.Path) == path.Dir(s.path) {
			return 0
		}
		return 1
	}
	// A name that other folders define too, such as Connect, says little about a use that is far away.
	if slices.ContainsFunc(view.Symbol(s.name), func(d index.Definition) bool { return path.Dir(d.Path) != path.Dir(s.path) }) {
		list = slices.DeleteFunc(list, func(r index.Reference) bool { return distance(r) > 0 })
	}
	if len(list) > maxUses {
		return nil
	}
	slices.SortStableFunc(list, func(a, b index.Reference) int { return cmp.Compare(distance(a), distance(b)) })
	return list
}

// inDiff reports whether the reviewer already has a line.
func inDiff(files []git.FileDiff, use index.Reference) bool {
	return slices.ContainsFunc(files, func(f git.FileDiff) bool { return f.Path == use.Path && f.Shows(use.Line) })
}

// touched returns the innermost symbols around the deleted and the added lines, outside tests.
// A symbol that the change adds is left out, since the diff holds all that calls it. Whole files are only shown as new.
func (j *job) touched(files []git.FileDiff) []touched {
	var list []touched
	for _, file := range files[:min(len(files), maxParsed)] {
		isNew := file.Old.ID == "" && len(j.req.Whole) == 0
		if isNew || paths.IsTest(file.Path) {
			continue
		}
		after := j.symbolsIn(file.Path, file.New)
		before := after // a file that is reviewed whole has no earlier version, and its symbols may all have callers
		if len(j.req.Whole) == 0 {
			before = j.symbolsIn(file.Path, file.Old)
		}
		deletedFrom := innermost(before, changedLines(file, gitdiff.OpDelete))
		addedTo := innermost(after, changedLines(file, gitdiff.OpAdd))
		for _, s := range slices.Concat(deletedFrom, addedTo) {
			existed := slices.ContainsFunc(before, func(old symbol.Symbol) bool { return old.Name == s.Name && old.Parent == s.Parent })
			if !existed || slices.ContainsFunc(list, func(t touched) bool { return t.name == s.Name }) {
				continue
			}
			list = append(list, touched{s.Name, file.Path})
			if len(list) == maxNames {
				return list
			}
		}
	}
	return list
}

// symbolsIn returns the symbols of one version of a file, or none if there is no such version or it cannot be read.
func (j *job) symbolsIn(name string, version git.Entry) []symbol.Symbol {
	if version.ID == "" {
		return nil
	}
	data, err := j.repo.Blob(version)
	if err != nil {
		return nil
	}
	return symbol.Parse(name, data).Symbols
}

// innermost returns the innermost symbol around each of some lines.
func innermost(symbols []symbol.Symbol, lines []int) []symbol.Symbol {
	var found []symbol.Symbol
	for _, line := range lines {
		var inner symbol.Symbol
		for _, s := range symbols {
			if s.Line <= line && line <= s.End && s.Line >= inner.Line {
				inner = s
			}
		}
		if inner.Name != "" {
			found = append(found, inner)
		}
	}
	return slices.CompactFunc(found, func(a, b symbol.Symbol) bool { return a.Line == b.Line && a.Name == b.Name })
}

// changedLines numbers the lines that a change adds, or those that it deletes.
func changedLines(file git.FileDiff, op gitdiff.LineOp) (lines []int) {
	for line := range git.HunkLines(file.Hunks...) {
		if line.Op == op {
			lines = append(lines, line.Number())
		}
	}
	return lines
}
