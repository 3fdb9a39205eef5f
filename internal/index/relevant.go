package index

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"aes/internal/paths"
)

const (
	// maxNames bounds the names of one task that are looked up.
	maxNames = 64
	// maxMeanings is how many files or symbols a name may mean before it says too little.
	maxMeanings = 3
	// wholeFileLines is the length up to which a named file is given whole.
	wholeFileLines = 120
	// minShare is the part of the best score that a match needs, and minShareBesideNames
	// the part that it needs when the task has already said where the work is.
	minShare            = 0.5
	minShareBesideNames = 0.75
)

// Relevant returns up to limit pieces of code for a task: first the symbols and files
// that it names, then the strong matches of a search. It returns fewer rather than weak ones.
func (v *View) Relevant(ctx context.Context, task string, limit int) ([]Hit, error) {
	found, err := v.Search(ctx, task, limit)
	if err != nil {
		return nil, err
	}
	hits, err := v.named(task)
	if err != nil {
		return nil, err
	}
	share := minShare
	if len(hits) > 0 {
		share = minShareBesideNames
	}
	for _, hit := range found {
		if hit.strong && hit.Score >= share*found[0].Score && !overlaps(hits, hit) {
			hits = append(hits, hit)
		}
	}
	return hits[:min(len(hits), limit)], nil
}

var nameOrPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`?[\\w.@-]+(?:(?:/|::)[\\w.@-]+)*[`(]?") })

// codeNames returns the words of a task that are written as code: quoted, called, or spelled as no plain word is.
func codeNames(task string) []string {
	var names []string
	for _, word := range nameOrPath().FindAllString(task[:min(len(task), queryBytes)], -1) {
		marked := strings.HasPrefix(word, "`") || strings.HasSuffix(word, "(")
		word = strings.TrimPrefix(strings.TrimRight(strings.Trim(word, "`("), ".-"), "./")
		if len(word) < 2 || slices.Contains(names, word) || len(names) == maxNames {
			continue
		}
		mixedCase := word[1:] != strings.ToLower(word[1:]) && word != strings.ToUpper(word)
		if marked || mixedCase || strings.ContainsAny(word, "._/:") {
			names = append(names, word)
		}
	}
	return names
}

// named returns the definitions of the symbols that a task names, and then a piece of each other file that it names.
func (v *View) named(task string) ([]Hit, error) {
	var files []int
	var symbols []string
	for _, name := range codeNames(task) {
		meant := v.filesCalled(name)
		if len(meant) == 0 {
			symbols = append(symbols, name)
		} else if len(meant) <= maxMeanings {
			files = append(files, meant...)
		}
	}
	hits := []Hit{}
	for _, name := range symbols {
		for _, d := range v.definitionsMeant(name, files) {
			hit := Hit{Path: v.files[d.file].Path, Line: d.Line, End: d.End, Symbol: qualified(d.Symbol), Why: "the task names " + name}
			hit.End = min(hit.End, hit.Line+wholeFileLines)
			if !overlaps(hits, hit) {
				hits = append(hits, hit)
			}
		}
	}
	words := queryWords(task)
	for i := range words {
		words[i].rarity = 1
	}
	for _, file := range files {
		name := v.files[file].Path
		chunks := v.chunks(file)
		if len(chunks) == 0 || slices.ContainsFunc(hits, func(h Hit) bool { return h.Path == name }) {
			continue
		}
		hit := Hit{Path: name, Line: 1, End: chunks[len(chunks)-1].End, Why: "the task names this file"}
		if hit.End > wholeFileLines {
			best, err := v.bestChunks(file, words, true)
			if err != nil {
				return nil, err
			}
			hit.Line = best[0].Line
			hit.End = best[0].End
			hit.Symbol = best[0].Symbol
		}
		hits = append(hits, hit)
	}
	return hits, nil
}

// filesCalled returns the file at a path, or else the files whose paths end with it.
func (v *View) filesCalled(name string) []int {
	if file, ok := v.find(name); ok {
		return []int{file}
	}
	if path.Ext(name) == "" {
		return nil
	}
	var files []int
	suffix := "/" + name
	for i, f := range v.files {
		if strings.HasSuffix(f.Path, suffix) && !paths.IsVendored(f.Path) {
			files = append(files, i)
		}
	}
	return files
}

// definitionsMeant returns a name's definitions in the named files, or else all of them if they are few.
func (v *View) definitionsMeant(name string, named []int) []defined {
	_, last := splitName(name)
	all := slices.DeleteFunc(v.definitions(name), func(d defined) bool { return d.Name != last || paths.IsVendored(v.files[d.file].Path) })
	near := slices.DeleteFunc(slices.Clone(all), func(d defined) bool { return !slices.Contains(named, d.file) })
	if len(near) > 0 {
		all = near
	}
	if len(all) > maxMeanings {
		return nil
	}
	return all
}

func overlaps(hits []Hit, hit Hit) bool {
	return slices.ContainsFunc(hits, func(h Hit) bool { return h.Path == hit.Path && h.Line <= hit.End && hit.Line <= h.End })
}
