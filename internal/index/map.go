package index

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"aes/internal/paths"
	"aes/internal/text"
)

// Overview is the most used symbols of a folder, by file.
type Overview struct {
	Files   []MappedFile `json:"files"`
	LeftOut int          `json:"left_out"` // files that did not fit
}

// MappedFile is a file in an Overview.
type MappedFile struct {
	Path    string       `json:"path"`
	Symbols []Definition `json:"symbols"`
}

// Map outlines a folder, "" or "." being the top, in about so many tokens of paths
// and signatures. Symbols that more files use come first, and bare paths last.
func (v *View) Map(dir string, tokens int) Overview {
	prefix := strings.TrimPrefix(path.Clean(dir)+"/", "./")
	type candidate struct {
		file   int
		symbol int
		weight float64
	}
	var inside []int
	var candidates []candidate
	weights := map[string]float64{}
	for i, f := range v.files {
		if !strings.HasPrefix(f.Path+"/", prefix) {
			continue
		}
		inside = append(inside, i)
		if paths.IsTest(f.Path) {
			continue
		}
		for n, s := range v.symbols(i) {
			weight, ok := weights[s.Name]
			if !ok {
				weight = v.weight(s.Name)
				weights[s.Name] = weight
			}
			if !s.Exported {
				weight /= 4
			}
			candidates = append(candidates, candidate{i, n, weight})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), a.file-b.file, a.symbol-b.symbol)
	})

	chosen := map[int][]Definition{}
	afford := func(file int, line string) bool {
		cost := text.Tokens(line) + 1
		if _, ok := chosen[file]; !ok {
			cost += text.Tokens(v.files[file].Path)
		}
		tokens -= cost
		return tokens >= 0
	}
	for _, c := range candidates {
		s := v.symbols(c.file)[c.symbol]
		if !afford(c.file, s.Signature) {
			break
		}
		chosen[c.file] = append(chosen[c.file], v.definition(defined{c.file, s}))
	}
	for _, file := range inside {
		if chosen[file] == nil && afford(file, "") {
			chosen[file] = []Definition{}
		}
	}
	overview := Overview{Files: []MappedFile{}, LeftOut: len(inside) - len(chosen)}
	for _, file := range slices.Sorted(maps.Keys(chosen)) {
		slices.SortStableFunc(chosen[file], func(a, b Definition) int { return cmp.Compare(a.Line, b.Line) })
		overview.Files = append(overview.Files, MappedFile{v.files[file].Path, chosen[file]})
	}
	return overview
}

// weight shares the files that use a name among those that define it. A short
// name counts for less, since its uses are often of something else.
func (v *View) weight(name string) float64 {
	users := len(v.having(usedTerm, name))
	definers := len(v.having(definedTerm, strings.ToLower(name)))
	return math.Log1p(float64(users)/float64(max(definers, 1))) * float64(min(len(name), 10))
}
