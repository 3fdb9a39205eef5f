package testguard

import (
	"slices"
	"strings"
)

// comparison is a change's tests, those before it paired with those after it.
type comparison struct {
	before       side
	after        side
	pairs        []pair
	added        []*unit
	lost         map[*unit]bool
	wordSurplus  map[string]int   // uses of each word in test code, less those that were there and stay
	uncalled     map[string]*unit // new functions that nothing runs, by their bodies
	removed      map[string]bool  // names that the code under test no longer declares
	stillTested  map[string]bool  // words of the old tests that stay
	deletedFiles map[string]bool  // by stem

	endedDeprecations int // how many fewer times the code under test speaks of deprecation
}

type pair struct {
	old *unit
	now *unit
}

func compare(edits []edit) *comparison {
	c := &comparison{before: side{}, after: side{}, lost: map[*unit]bool{}}
	var old []*unit
	home := map[*file]*file{}
	for _, e := range edits {
		home[e.old] = e.now
		home[e.now] = e.now
		old = append(old, c.before.index(e.old)...)
		c.added = append(c.added, c.after.index(e.now)...)
	}
	place := func(u *unit) string { return home[u.file].path + "\x00" }
	for _, key := range []func(*unit) string{
		func(u *unit) string { return place(u) + u.scope + "\x00" + u.name + "\x00" + u.body.String() },
		func(u *unit) string { return place(u) + u.scope + "\x00" + u.name },
		func(u *unit) string { return u.name + "\x00" + u.body.String() },
		func(u *unit) string { return u.body.String() },
		func(u *unit) string { return u.name },
	} {
		old = c.pairBy(old, key)
	}
	for _, u := range c.pairAlike(old) {
		c.lost[u] = true
	}
	c.indexTestCode(edits)
	c.findRemovedNames(edits)
	return c
}

// index adds a file's helpers and returns its tests. A test's words weigh more
// the fewer of the file's tests share them, so that boilerplate counts for little.
func (s side) index(f *file) []*unit {
	var tests []*unit
	shared := map[string]int{}
	for _, u := range f.units {
		if !u.test {
			s[u.name] = append(s[u.name], u)
			continue
		}
		tests = append(tests, u)
		u.words = wordsOf(u.body)
		for word := range u.words {
			shared[word]++
		}
	}
	for _, u := range tests {
		for word := range u.words {
			u.words[word] /= float64(shared[word])
		}
	}
	return tests
}

// wordsOf weighs values above names, since a test keeps its values when it is rewritten.
func wordsOf(ts tokens) map[string]float64 {
	words := map[string]float64{}
	for _, t := range ts {
		switch t.kind {
		case name:
			words[t.text] = 1
		case literal:
			words[t.text] = 2
		}
	}
	return words
}

// share returns the part of the words, by weight, that kept accepts.
func share(words map[string]float64, kept func(string) bool) float64 {
	var part, whole int64 // whole numbers, so that the map's order cannot tip a sum
	for word, weight := range words {
		whole += int64(weight * 1e6)
		if kept(word) {
			part += int64(weight * 1e6)
		}
	}
	return float64(part) / float64(max(whole, 1))
}

// mostly is the share of a test's words that must live on for it to count as rewritten.
const mostly = 0.6

// pairBy pairs old and added tests with the same key, and returns the old ones left.
func (c *comparison) pairBy(old []*unit, key func(*unit) string) []*unit {
	waiting := map[string][]*unit{}
	taken := map[*unit]bool{}
	for _, u := range c.added {
		k := key(u)
		waiting[k] = append(waiting[k], u)
	}
	old = slices.DeleteFunc(old, func(u *unit) bool {
		k := key(u)
		if len(waiting[k]) == 0 {
			return false
		}
		c.pairs = append(c.pairs, pair{u, waiting[k][0]})
		taken[waiting[k][0]] = true
		waiting[k] = waiting[k][1:]
		return true
	})
	c.added = slices.DeleteFunc(c.added, func(u *unit) bool { return taken[u] })
	return old
}

// pairAlike pairs tests that were both renamed and edited, and returns the old ones left.
func (c *comparison) pairAlike(old []*unit) []*unit {
	if len(old)*len(c.added) > 250_000 {
		return old // their words are still looked for in all the added code
	}
	return slices.DeleteFunc(old, func(u *unit) bool {
		best := -1
		score := mostly
		for i, now := range c.added {
			s := share(u.words, func(word string) bool { return now.words[word] > 0 })
			// A longer form of the same name, or the same place, suggests a successor.
			if strings.HasPrefix(now.name, u.name) {
				s += 0.3
			} else if now.file.path == u.file.path && now.line == u.line {
				s += 0.15
			}
			if s > score {
				best = i
				score = s
			}
		}
		if best >= 0 {
			c.pairs = append(c.pairs, pair{u, c.added[best]})
			c.added = slices.Delete(c.added, best, best+1)
		}
		return best >= 0
	})
}
