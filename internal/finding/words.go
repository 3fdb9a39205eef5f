package finding

import (
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// fillers are English words that say nothing about which fault is meant.
var fillers = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a an the and or but if so as of to in on at by for from with without into
		is are was were be been being has have had do does did doesn isn don can cannot could may might will would should
		it its this that these those their there they which who when where while than then not no any also only
		instead because due cause causes causing caused lead leads leading potential potentially use uses used using`) {
		set[word] = true
	}
	return set
})

// script groups the letters that can form one word.
type script int

const (
	separator script = iota
	spaced           // written with spaces between words
	hiragana
	unspaced // kanji and katakana
)

func scriptOf(r rune) script {
	switch {
	case r > unicode.MaxLatin1 && unicode.Is(unicode.Hiragana, r):
		return hiragana
	case r > unicode.MaxLatin1 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Katakana, unicode.Thai)):
		return unspaced
	case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
		return spaced
	}
	return separator
}

// words splits text into terms. An identifier stays whole, since its parts are
// shared by every fault near it. Japanese yields pairs of characters, and its
// hiragana, being mostly grammar, is left out unless there is nothing else.
func words(text string) []string {
	var terms, grammar []string
	for rest := []rune(norm.NFKC.String(text)); len(rest) > 0; {
		kind, n := scriptOf(rest[0]), 1
		for n < len(rest) && scriptOf(rest[n]) == kind {
			n++
		}
		switch kind {
		case spaced:
			if word := strings.ToLower(string(rest[:n])); !fillers()[word] && (n > 1 || unicode.IsDigit(rest[0])) {
				terms = append(terms, stem(word))
			}
		case unspaced:
			terms = append(terms, bigrams(rest[:n])...)
		case hiragana:
			grammar = append(grammar, bigrams(rest[:n])...)
		}
		rest = rest[n:]
	}
	if len(terms) == 0 {
		return grammar
	}
	return terms
}

func bigrams(run []rune) []string {
	pairs := make([]string, max(len(run)-1, 1))
	for i := range pairs {
		pairs[i] = string(run[i:min(i+2, len(run))])
	}
	return pairs
}

// stem cuts the commonest English endings, so that "deletes" meets "deleted".
func stem(word string) string {
	for _, ending := range []string{"s", "ing", "ed", "ion", "e"} {
		if cut, ok := strings.CutSuffix(word, ending); ok && len(cut) >= 3 && (ending != "s" || !strings.HasSuffix(cut, "s")) {
			word = cut
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && 'a' <= word[n-1] && word[n-1] <= 'z' {
		return word[:n-1]
	}
	return word
}

// A passage is the terms of a text, and those among them that merely name its subject.
type passage struct{ terms, subject []string }

// subjectWeight discounts a term of the subject: all faults of one line share those.
const subjectWeight = 0.4

// cosines returns the TF-IDF cosine of every two passages, in the lower
// triangle: [i][j] with j < i.
func cosines(passages []passage) [][]float32 {
	type use struct {
		passage int
		weight  float64
	}
	var index [][]use // by term, in order of appearance, so that sums are repeatable
	ids := map[string]int{}
	for i, p := range passages {
		for _, term := range p.terms {
			id, known := ids[term]
			if !known {
				id, ids[term] = len(index), len(index)
				index = append(index, nil)
			}
			if n := len(index[id]); n == 0 || index[id][n-1].passage != i {
				weight := 1.0
				if slices.Contains(p.subject, term) {
					weight = subjectWeight
				}
				index[id] = append(index[id], use{i, weight})
			}
		}
	}
	squares := make([]float64, len(passages))
	for _, uses := range index {
		rarity := idf(len(uses), len(passages))
		for k := range uses {
			uses[k].weight *= rarity
			squares[uses[k].passage] += uses[k].weight * uses[k].weight
		}
	}
	rows := make([][]float32, len(passages))
	for i := range rows {
		rows[i] = make([]float32, i)
	}
	for _, uses := range index {
		for k, a := range uses {
			weight := a.weight / math.Sqrt(squares[a.passage])
			uses[k].weight = weight
			for _, b := range uses[:k] {
				rows[a.passage][b.passage] += float32(weight * b.weight)
			}
		}
	}
	return rows
}

// unseen is how many unrelated passages are imagined beside the real ones.
// Without them, the words on which a small panel agrees would look common.
const unseen = 20

func idf(uses, passages int) float64 {
	return 1 + math.Log(float64(passages+unseen+1)/float64(uses+1))
}
