package index

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"aes/internal/paths"
)

// Affected is a file that a change may break.
type Affected struct {
	Path   string   `json:"path"`
	Line   int      `json:"line"`   // of the first use
	End    int      `json:"end"`    // of the chunk that holds it
	Symbol string   `json:"symbol"` // the one that holds it, if any
	Uses   []string `json:"uses"`   // empty if the file only imports what changed
	Test   bool     `json:"test"`
}

// Impact returns the callers and tests of some files or symbols: the files that
// can see a symbol and use its name. Those that use the most come first. A name
// that the view does not know adds nothing.
func (v *View) Impact(pathsOrSymbols ...string) ([]Affected, error) {
	changed := map[int][]defined{}
	given := map[int]bool{}
	for _, name := range pathsOrSymbols {
		file, ok := v.find(name)
		if !ok {
			for _, d := range v.definitions(name) {
				changed[d.file] = append(changed[d.file], d)
			}
			continue
		}
		given[file] = true
		changed[file] = nil
		for _, s := range v.symbols(file) {
			changed[file] = append(changed[file], defined{file, s})
		}
	}
	uses := map[int][]string{}
	for file, symbols := range changed {
		v.addUsers(uses, file, symbols, given[file])
	}
	list := []Affected{}
	for _, file := range slices.Sorted(maps.Keys(uses)) {
		if given[file] {
			continue
		}
		names := slices.Compact(slices.Sorted(slices.Values(uses[file])))
		found, err := v.uses(file, names)
		if err != nil {
			return nil, err
		}
		a := Affected{Path: v.files[file].Path, Line: 1, End: 1, Uses: append([]string{}, names...), Test: paths.IsTest(v.files[file].Path)}
		if len(found) > 0 {
			a.Line = found[0].Line
			a.Symbol = found[0].Symbol
		} else if len(names) > 0 {
			continue // it only declares the same name
		}
		for _, c := range v.chunks(file) {
			if c.Line <= a.Line {
				a.End = c.End
			}
		}
		list = append(list, a)
	}
	slices.SortStableFunc(list, func(a, b Affected) int { return cmp.Compare(len(b.Uses), len(a.Uses)) })
	return list, nil
}

// addUsers notes which of a file's symbols each file uses. If the whole file
// changed, to import it is enough, except where imports name packages.
func (v *View) addUsers(uses map[int][]string, file int, symbols []defined, whole bool) {
	name := v.files[file].Path
	ext := path.Ext(name)
	importers := v.importers(file)
	sees := map[int]bool{file: true}
	for _, importer := range importers {
		sees[importer] = true
		if ext == ".go" {
			continue
		}
		if _, ok := uses[importer]; whole && !ok {
			uses[importer] = nil
		}
		for _, second := range v.importers(importer) { // through a module that exports it again
			sees[second] = true
		}
	}
	for _, s := range symbols {
		for _, user := range v.having(usedTerm, s.Name) {
			other := v.files[user].Path
			samePackage := (ext == ".go" || ext == ".java") && path.Ext(other) == ext &&
				(path.Dir(other) == path.Dir(name) || ext == ".java" && paths.IsTest(other) && path.Base(path.Dir(other)) == path.Base(path.Dir(name)))
			if samePackage || sees[user] && (s.Exported || ext != ".go") {
				uses[user] = append(uses[user], s.Name)
			}
		}
	}
}
