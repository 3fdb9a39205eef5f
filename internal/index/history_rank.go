package index

import (
	"math"
	"slices"
)

// placesIn gives each of the history's paths its place in a sorted list, or -1. A path that a view hides or lacks
// thus counts for nothing.
func (h *history) placesIn(paths []string) []int {
	places := make([]int, len(h.Paths))
	for i, name := range h.Paths {
		at, ok := slices.BinarySearch(paths, name)
		places[i] = at
		if !ok {
			places[i] = -1
		}
	}
	return places
}

// ageWeight returns the weight of a commit that has so many newer ones.
func ageWeight(age, half int) float32 { return float32(half) / float32(half+age) }

// matchHistory scores files by the messages of the commits that touched them, and by how lately and often they changed.
func (r *ranking) matchHistory(h *history, files []int) {
	alike := make([]float32, len(h.Commits))
	said := make([]float32, len(r.paths))
	changes := make([]float32, len(r.paths))
	each := func(age int, do func(file int, share float32)) {
		paths := h.Commits[age].Paths
		share := 1 / float32(math.Sqrt(float64(len(paths))))
		for _, at := range paths {
			if files[at] >= 0 {
				do(files[at], share)
			}
		}
	}
	for age := range h.Commits {
		each(age, func(file int, share float32) {
			changes[file] += share
			r.signals[byActivity][file] += share * ageWeight(age, 100)
			r.signals[byRecency][file] = max(r.signals[byRecency][file], ageWeight(age, 100))
		})
	}
	for file, n := range r.signals[byActivity] {
		if n > 0 {
			r.signals[byActivity][file] = float32(math.Log1p(3 * float64(n)))
		}
	}
	var told []int
	for w, mentions := range h.mentions(r.words) {
		worth := r.words[w].weight * rarity(len(mentions), len(h.Commits))
		for _, m := range mentions {
			alike[m.age] += worth * m.strength
			each(m.age, func(file int, share float32) {
				if said[file] == 0 {
					told = append(told, file)
				}
				said[file] += share * m.strength * ageWeight(m.age, 1000)
			})
		}
		for _, file := range told {
			r.signals[byMessages][file] += worth * said[file] / (said[file] + 0.7 + changes[file]/40)
			said[file] = 0
		}
		told = told[:0]
	}
	for _, age := range bestOf(alike, 30) {
		each(age, func(file int, share float32) {
			r.signals[byLikeCommits][file] += alike[age] * alike[age] * alike[age] * share * ageWeight(age, 500)
		})
	}
	for file, n := range r.signals[byLikeCommits] {
		r.signals[byLikeCommits][file] = float32(math.Sqrt(float64(n)))
	}
}

// mention is a commit whose message has a word.
type mention struct {
	age      int
	strength float32
}

func (h *history) mentions(words []queryWord) [][]mention {
	found := make([][]mention, len(words))
	wanted := make(map[uint32]int, len(words))
	var maybe [1 << 12]bool // spares most lookups
	for w, word := range words {
		hash := termHash([]byte(word.term))
		wanted[hash] = w
		maybe[hash%uint32(len(maybe))] = true
	}
	note := func(hashes []uint32, m mention) {
		for _, hash := range hashes {
			if !maybe[hash%uint32(len(maybe))] {
				continue
			}
			if w, ok := wanted[hash]; ok {
				found[w] = append(found[w], m)
			}
		}
	}
	for age, commit := range h.Commits {
		note(commit.Subject, mention{age, 1})
		note(commit.Body, mention{age, 0.35})
	}
	return found
}

// boostCoChanged raises the score of files that past commits changed together with the best matches.
func (r *ranking) boostCoChanged(h *history, files []int, pull map[int]float32) {
	pulls := make([]float32, len(files))
	changes := make([]float32, len(files))
	for at, file := range files {
		pulls[at] = pull[file]
	}
	for _, commit := range h.Commits {
		for _, at := range commit.Paths {
			changes[at]++
		}
	}
	for _, commit := range h.Commits {
		for _, seed := range commit.Paths {
			if pulls[seed] == 0 {
				continue
			}
			for _, at := range commit.Paths {
				if at != seed && files[at] >= 0 {
					r.signals[byCoChange][files[at]] += pulls[seed] / (changes[seed] + 2) / float32(len(commit.Paths))
				}
			}
		}
	}
}
