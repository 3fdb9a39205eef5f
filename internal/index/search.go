package index

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"aes/internal/index/symbol"
)

const (
	// postingBudget bounds the work of a long query in a large tree. Its later words are dropped past it.
	postingBudget = 600_000
	// readFiles is how many of the best files are always read to find their best chunk. For the rest, a symbol's name may do.
	readFiles = 12
	// minTerms is how many of a query's terms a chunk must have to be a strong match.
	minTerms = 2
	// weakMatch is the reason of a hit for which no evidence stands out.
	weakMatch = "a weak match"
)

// Hit is a chunk of a file that answers a query. Scores compare only within one search.
type Hit struct {
	Path   string  `json:"path"`
	Line   int     `json:"line"`
	End    int     `json:"end"`
	Symbol string  `json:"symbol"`
	Score  float64 `json:"score"`
	Why    string  `json:"why"`

	strong bool // it shares enough with the query to be sent to an agent unasked
}

// Search returns up to limit chunks, best first, with the best chunk of each file before any second one.
func (v *View) Search(ctx context.Context, query string, limit int) ([]Hit, error) {
	hits := []Hit{}
	words := queryWords(query)
	if len(words) == 0 || limit <= 0 {
		return hits, nil
	}
	r, scores := v.rankFiles(ctx, words)
	var similar []int
	e := v.Embedder
	if e != nil {
		similar = e.rank(ctx, v, query, scores)
		if len(similar) > 0 {
			scores = fuseRanks(len(scores), bestOf(scores, max(limit, fusedFiles)), similar)
		}
	}
	best := bestOf(scores, limit)
	ranked := make([][]scoredChunk, len(best))
	errs := make([]error, len(best))
	var readers sync.WaitGroup
	for first := range min(len(best), runtime.GOMAXPROCS(0)) {
		readers.Go(func() {
			for place := first; place < len(best) && ctx.Err() == nil; place += runtime.GOMAXPROCS(0) {
				ranked[place], errs[place] = v.bestChunks(best[place], r.words, place < readFiles)
			}
		})
	}
	readers.Wait()
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	var seconds []Hit
	for place, file := range best {
		chunks := ranked[place]
		why := r.why(file, slices.Contains(similar, file))
		for i, c := range chunks {
			hit := Hit{Path: r.paths[file], Line: c.Line, End: c.End, Symbol: c.Symbol, Score: rounded(scores[file]), Why: why}
			hit.strong = why != weakMatch && (c.terms >= min(len(words), minTerms) || c.terms > 0 && r.signals[byWholeName][file] == 1) ||
				slices.Contains(similar[:min(len(similar), 3)], file)
			if i == 0 {
				hits = append(hits, hit)
				continue
			}
			hit.Score = rounded(scores[best[len(best)-1]] * scores[file] / scores[best[0]] * c.score / chunks[0].score)
			seconds = append(seconds, hit)
		}
	}
	slices.SortStableFunc(seconds, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return append(hits, seconds[:min(len(seconds), limit-len(hits))]...), nil
}

func rounded(score float32) float64 { return math.Round(float64(score)*1000) / 1000 }

func (v *View) rankFiles(ctx context.Context, words []queryWord) (*ranking, []float32) {
	paths := make([]string, len(v.files))
	lengths := make([]int, len(v.files))
	kinds := make([]fileKind, len(v.files))
	for i, f := range v.files {
		paths[i] = f.Path
		lengths[i] = f.length
		kinds[i] = f.kind
	}
	r := newRanking(paths, lengths, kinds, words)
	type posting struct {
		file  int
		count int
		names int
	}
	var found []posting
	spent := 0
	for i := 0; i < len(words) && spent < postingBudget; i++ {
		found = found[:0]
		v.postings(words[i].term, func(file, count, names int) { found = append(found, posting{file, count, names}) })
		words[i].rarity = rarity(len(found), len(paths))
		for _, p := range found {
			r.count(words[i], p.file, p.count, p.names)
		}
		spent += len(found)
	}
	past := &history{}
	x := v.index
	if !v.NoHistory {
		// A history that git cannot give, as in a clone without old trees, only makes the ranking poorer.
		past, _ = x.history.get(ctx, x.repo, x.project.DataDir("search"))
	}
	return r, r.rank(past, v.imports)
}

// why names the kinds of evidence that count most for a file.
func (r *ranking) why(file int, similar bool) string {
	var reasons []string
	for _, reason := range []struct {
		signal signal
		words  string
	}{
		{byName, "its name"},
		{byFolder, "its folder"},
		{bySymbols, "its symbols"},
		{byText, "its text"},
		{byMessages, "past commits"},
		{byCoChange, "changes with a match"},
		{byImports, "imported by a match"},
	} {
		value := r.signals[reason.signal][file]
		if value > 0.3 {
			reasons = append(reasons, reason.words)
		}
	}
	if similar {
		reasons = append(reasons, "embeddings")
	}
	return cmp.Or(strings.Join(reasons, ", "), weakMatch)
}

type scoredChunk struct {
	symbol.Chunk
	score float32
	terms int // how many of the query's terms it has
}

// bestChunks returns a file's chunks that have words of the query, best first, or else its first chunk.
func (v *View) bestChunks(file int, words []queryWord, read bool) ([]scoredChunk, error) {
	chunks := v.chunks(file)
	places := make(map[string]int, len(words))
	for i, w := range words {
		places[w.term] = i
	}
	counts := make([]float32, len(words))
	score := func(text string) (sum float32, terms int) {
		length := float32(0)
		eachTerm(text, func(term []byte) {
			length++
			if i, ok := places[string(term)]; ok {
				counts[i]++
			}
		})
		for i, n := range counts {
			sum += words[i].weight * words[i].rarity * n / (n + 0.6 + length/300)
			if n > 0 && !hasHiragana(words[i].term) {
				terms++
			}
		}
		clear(counts)
		return sum, terms
	}
	scored := make([]scoredChunk, len(chunks))
	for i, c := range chunks {
		scored[i].Chunk = c
		scored[i].score, scored[i].terms = score(c.Symbol)
	}
	if read || !slices.ContainsFunc(scored, func(c scoredChunk) bool { return c.score > 0 }) {
		rest, err := v.text(file)
		if err != nil {
			return nil, err
		}
		for i, c := range chunks { // they cover the file in order
			after := rest
			for range c.End - c.Line + 1 {
				_, after, _ = strings.Cut(after, "\n")
			}
			sum, terms := score(rest[:len(rest)-len(after)])
			scored[i].score += sum
			scored[i].terms = terms
			rest = after
		}
	}
	slices.SortStableFunc(scored, func(a, b scoredChunk) int { return cmp.Compare(b.score, a.score) })
	for len(scored) > 1 && scored[len(scored)-1].score == 0 {
		scored = scored[:len(scored)-1]
	}
	return scored, nil
}
