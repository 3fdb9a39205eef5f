package index

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"aes/internal/paths"
)

const (
	queryBytes = 16 << 10 // the rest of a query is not read
	queryTerms = 96
)

var fillerTerms = sync.OnceValue(func() map[string]bool {
	filler := map[string]bool{}
	for _, term := range terms(`a an and are as at be been but by can do does for from has have how if in into is it its
		of on or shall should so than that the their them then there these this to was we were what when where which
		while will with would`) {
		filler[term] = true
	}
	return filler
})

// hasHiragana marks the pairs that are mostly Japanese grammar.
func hasHiragana(term string) bool {
	return strings.ContainsFunc(term, func(r rune) bool { return 'ぁ' <= r && r <= 'ゖ' })
}

// queryWords returns a query's distinct terms, those that say most first. English filler counts only if there is no
// other word.
func queryWords(query string) []queryWord {
	var words []queryWord
	places := map[string]int{}
	query = query[:min(len(query), queryBytes)]
	for _, term := range terms(query) {
		if _, ok := places[term]; !ok {
			places[term] = len(words)
			words = append(words, queryWord{term: term})
		}
		words[places[term]].weight++
	}
	english := func(w queryWord) bool { return fillerTerms()[w.term] }
	telling := slices.DeleteFunc(slices.Clone(words), english)
	if len(telling) > 0 {
		words = telling
	}
	for i, w := range words {
		words[i].weight = 1 + float32(math.Log(float64(w.weight)))/2
		if hasHiragana(w.term) {
			words[i].weight = 0.3
		}
	}
	slices.SortStableFunc(words, func(a, b queryWord) int { return cmp.Compare(b.weight, a.weight) })
	for _, term := range joinedPairs(query) {
		if _, ok := places[term]; !ok {
			places[term] = len(words)
			words = append(words, queryWord{term: term, weight: 0.5})
		}
	}
	return words[:min(len(words), queryTerms)]
}

// joinedPairs returns the identifiers that neighbouring words would make: "rate limit" finds rateLimit.
func joinedPairs(query string) (pairs []string) {
	words := strings.FieldsFunc(query, func(r rune) bool { return r >= utf8.RuneSelf || !inWord(byte(r)) })
	for i := 1; i < min(len(words), queryTerms); i++ {
		pairs = append(pairs, string(stem(appendFolded(nil, words[i-1]+words[i]))))
	}
	return pairs
}

type fileKind int

const (
	codeFile fileKind = iota
	testFile
	otherFile // documents, data and other people's code
)

// share is how much of its score a kind of file keeps. Tests and documents repeat the code's words, and would crowd it out.
func (k fileKind) share() float32 {
	return [...]float32{codeFile: 1, testFile: 0.65, otherFile: 0.65}[k]
}

func kindOf(name string) fileKind {
	switch {
	case paths.IsVendored(name):
		return otherFile
	case paths.IsTest(name), paths.IsFixture(name):
		return testFile
	}
	switch path.Ext(name) {
	case "", ".md", ".mdx", ".rst", ".txt", ".adoc", ".json", ".yaml", ".yml", ".toml", ".xml", ".lock", ".sum", ".csv", ".svg":
		return otherFile
	}
	return codeFile
}
