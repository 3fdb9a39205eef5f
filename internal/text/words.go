package text

import (
	"math"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// fillers are English words that say nothing about what is meant.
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
	unspaced // Han characters and katakana, and Hangul, whose words carry their particles
)

func scriptOf(r rune) script {
	switch {
	case r > unicode.MaxLatin1 && unicode.Is(unicode.Hiragana, r):
		return hiragana
	case Unspaced(r):
		return unspaced
	case r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
		return spaced
	}
	return separator
}

// Words splits text into terms. An identifier stays whole, since its parts are
// shared by all that is near it. Chinese, Japanese and Korean yield pairs of characters, and
// hiragana, being mostly grammar, is left out unless there is nothing else.
func Words(text string) []string {
	var terms, grammar []string
	for rest := []rune(norm.NFKC.String(text)); len(rest) > 0; {
		kind := scriptOf(rest[0])
		n := 1
		for n < len(rest) && scriptOf(rest[n]) == kind {
			n++
		}
		switch kind {
		case spaced:
			word := strings.ToLower(string(rest[:n]))
			if !fillers()[word] && (n > 1 || unicode.IsDigit(rest[0])) {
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
	n := len(word)
	if n > 3 && word[n-1] == word[n-2] && 'a' <= word[n-1] && word[n-1] <= 'z' {
		return word[:n-1]
	}
	return word
}

// Relevance scores each passage, given as its [Words], against a query by BM25.
// A term that most passages share counts for next to nothing.
func Relevance(query []string, passages [][]string) []float64 {
	ids := map[string]int{}
	for _, term := range query {
		if _, known := ids[term]; !known {
			ids[term] = len(ids)
		}
	}
	counts := make([][]int, len(passages))
	spread := make([]int, len(ids))
	total := 1.0
	for i, passage := range passages {
		total += float64(len(passage))
		for _, term := range passage {
			if id, asked := ids[term]; asked {
				if counts[i] == nil {
					counts[i] = make([]int, len(ids))
				}
				counts[i][id]++
				if counts[i][id] == 1 {
					spread[id]++
				}
			}
		}
	}
	scores := make([]float64, len(passages))
	n := float64(len(passages))
	for i, passage := range passages {
		length := 1.2 * (0.25 + 0.75*float64(len(passage))*n/total)
		for id, count := range counts[i] {
			scores[i] += Rarity(spread[id], len(passages)) * 2.2 * float64(count) / (float64(count) + length)
		}
	}
	return scores
}

// Rarity is BM25's inverse document frequency: the weight of a term that holders of all documents contain.
func Rarity(holders, all int) float64 {
	return math.Log(1 + (float64(all-holders)+0.5)/(float64(holders)+0.5))
}

// Unspaced reports whether a character belongs to a script whose words spaces do not separate.
func Unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// Tokens estimates what a text costs a model. English takes a token for about
// four bytes, and Japanese one for each character.
func Tokens(s string) int {
	quarters := 0
	for _, r := range s {
		switch {
		case r <= unicode.MaxASCII:
			quarters++
		case r < 0x2e80: // other alphabets
			quarters += 2
		default:
			quarters += 4
		}
	}
	return (quarters + 3) / 4
}
