package index

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"aes/internal/text"
)

// signal is one kind of evidence that a file answers a query. Each is scaled to at most 1.
type signal int

const (
	byText signal = iota
	byCover
	bySymbols
	byName
	byWholeName
	byFolder
	byMessages
	byLikeCommits
	byActivity
	byRecency
	bySize
	byCoChange
	byImports
	signalCount
)

// weights were fitted on past commits of several repositories; docs/context.md gives the method.
var weights = [signalCount]float32{
	byText: 3, byCover: 1, bySymbols: 0.8, byName: 1.1, byWholeName: 0.3, byFolder: 1.7, byMessages: 1.5, byLikeCommits: 1.3,
	byActivity: 0.1, byRecency: 0.1, bySize: 0.8, byCoChange: 0.3, byImports: 0.4,
}

// seeds is how many of the best files pass some of their score on to related ones.
const seeds = 8

// ranking gathers the evidence for one query. Files are known by their place in paths, which is sorted.
type ranking struct {
	paths   []string
	lengths []int // in terms
	kinds   []fileKind
	words   []queryWord
	signals [signalCount][]float32
	mean    float32
}

// queryWord is a term of the query. Its weight rises with its rarity once its postings are counted.
type queryWord struct {
	term   string
	weight float32
	rarity float32
}

func newRanking(paths []string, lengths []int, kinds []fileKind, words []queryWord) *ranking {
	r := &ranking{paths: paths, lengths: lengths, kinds: kinds, words: words}
	all := make([]float32, int(signalCount)*len(paths))
	for s := range r.signals {
		r.signals[s] = all[s*len(paths):][:len(paths)]
	}
	total := 1
	for _, n := range lengths {
		total += n
	}
	r.mean = float32(total) / float32(max(1, len(paths)))
	return r
}

func rarity(holders, all int) float32 {
	return float32(text.Rarity(holders, all))
}

// count adds BM25's score for a word that a file holds n times, inNames of them in the names of its symbols.
func (r *ranking) count(word queryWord, file, n, inNames int) {
	w := word.weight * word.rarity
	r.signals[byText][file] += w * float32(n) / (float32(n) + 2*(0.3+0.7*float32(r.lengths[file])/r.mean))
	r.signals[byCover][file] += w
	r.signals[bySymbols][file] += w * float32(inNames) / (float32(inNames) + 1)
}

// matchPaths scores the words of each file's name and folder.
func (r *ranking) matchPaths() {
	worth := make(map[string]float32, len(r.words))
	for _, w := range r.words {
		worth[w.term] = w.weight * (1 + min(w.rarity, 4)/2)
	}
	var sum, found, all float32
	add := func(term []byte) {
		all++
		if w, ok := worth[string(term)]; ok {
			sum += w
			found++
		}
	}
	lastDir := ""
	dirScore := float32(0)
	for i, name := range r.paths {
		dir, base := path.Split(name)
		if dir != lastDir {
			sum = 0
			eachTerm(dir, add)
			lastDir = dir
			dirScore = sum
		}
		base = strings.TrimSuffix(base, path.Ext(base))
		switch base {
		case "index", "mod", "__init__": // known by its folder
			base = path.Base(dir)
		}
		sum = 0
		found = 0
		all = 0
		eachTerm(base, add)
		r.signals[byFolder][i] = dirScore
		r.signals[byName][i] = sum
		r.signals[byWholeName][i] = sum * found * found / max(1, all*all)
	}
}

// matches reports whether anything but a file's size and activity speaks for it.
func (r *ranking) matches(file int) bool {
	for _, s := range [...]signal{byText, byName, byFolder, byMessages, byCoChange, byImports} {
		if r.signals[s][file] > 0 {
			return true
		}
	}
	return false
}

// scores scales the signals and sums them. A file that does not match gets 0.
func (r *ranking) scores() []float32 {
	scores := make([]float32, len(r.paths))
	for s, values := range r.signals {
		top := float32(0)
		for _, value := range values {
			if value > top {
				top = value
			}
		}
		if top == 0 {
			continue
		}
		for i := range values {
			values[i] /= top
			scores[i] += weights[s] * values[i]
		}
	}
	for i := range scores {
		if r.matches(i) {
			scores[i] = max(0.01, scores[i]*r.kinds[i].share())
		} else {
			scores[i] = 0
		}
	}
	return scores
}

// rank returns each file's score. related gives the files that one imports.
func (r *ranking) rank(h *history, related func(file int) []int) []float32 {
	for i, n := range r.lengths {
		r.signals[bySize][i] = float32(math.Log1p(float64(min(n, 20000)) / 100))
	}
	r.matchPaths()
	files := h.placesIn(r.paths)
	r.matchHistory(h, files)
	first := r.scores()
	pull := map[int]float32{}
	for place, file := range bestOf(first, seeds) {
		pull[file] = 1 / float32(place+2)
		others := related(file)
		for _, other := range others {
			r.signals[byImports][other] += pull[file] / float32(math.Sqrt(float64(len(others))))
		}
	}
	r.boostCoChanged(h, files, pull)
	return r.scores()
}

// bestOf returns the places of up to n scores above 0, the highest first and equal ones in order.
func bestOf(scores []float32, n int) []int {
	var best []int
	floor := float32(0)
	trim := func() {
		slices.SortFunc(best, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
		best = best[:min(n, len(best))]
	}
	for i, score := range scores {
		if score > floor {
			best = append(best, i)
			if n > 0 && len(best)/2 >= n {
				trim()
				floor = scores[best[n-1]]
			}
		}
	}
	trim()
	return best
}
