package memory

import (
	"cmp"
	"slices"
	"strings"

	"aes/internal/paths"
	"aes/internal/text"
)

// Moment is what an agent is about to do.
type Moment int

// The moments.
const (
	Designing Moment = iota
	Implementing
	Debugging
	Reviewing
)

// maxRecall is how many entries are recalled. Up to that many count as few.
const maxRecall = 50

func (moment Moment) files() []string {
	switch moment {
	case Designing:
		return []string{decisions, coding, patterns}
	case Debugging:
		return []string{debugging, failures, coding, patterns}
	case Reviewing:
		return []string{reviewing, coding}
	default:
		return []string{coding, patterns}
	}
}

// hit is an item that was looked for.
type hit struct {
	*item
	score  float64
	covers string // a path that its scope covers
}

// Recall returns what fits the moment, most relevant first. With no paths given,
// no lesson is out of scope. People's sections of the steering files are left
// out, since they are sent as rules.
func (m *Memory) Recall(moment Moment, query string, names []string) []text.Section {
	var hits []hit
	files := moment.files()
	seen := map[string]bool{}
	scopes := map[string]string{}
	for _, it := range m.items() {
		isRule := it.ID == "" && !it.Knowledge && it.File != decisions && it.File != failures
		if isRule || !slices.Contains(files, it.File) || seen[it.ID] {
			continue
		}
		seen[it.ID] = it.ID != "" // a promoted lesson is in both layers
		h := hit{item: it}
		if len(it.Paths) > 0 && len(names) > 0 {
			h.covers = covered(it.Paths, names, scopes)
			if h.covers == "" {
				continue
			}
		}
		hits = append(hits, h)
	}
	few := len(hits) <= maxRecall
	sections := []text.Section{}
	for _, h := range rank(query, hits) {
		why := h.Source
		switch {
		case len(sections) == maxRecall:
			return sections
		case h.covers != "":
			why += ": covers " + h.covers
		case h.score > 0:
			why += ": shares words with the work"
		case h.File == failures, !few && len(h.Paths) > 0:
			continue
		case few:
			why += ": fits this kind of work"
		default:
			continue
		}
		sections = append(sections, h.Section(why))
	}
	return sections
}

// covered returns a path that the globs cover, or "". Many lessons share a scope, so answers are kept.
func covered(globs, names []string, answers map[string]string) string {
	key := strings.Join(globs, "\n")
	if _, known := answers[key]; !known {
		answers[key] = ""
		set := paths.NewSet(globs)
		i := slices.IndexFunc(names, func(p string) bool { return set.Match(p) })
		if i >= 0 {
			answers[key] = names[i]
		}
	}
	return answers[key]
}

// rank sorts hits by relevance. A scope that covers the work doubles it, and later entries win ties.
func rank(query string, hits []hit) []hit {
	passages := make([][]string, len(hits))
	for i, h := range hits {
		passages[i] = h.words()
	}
	for i, score := range text.Relevance(text.Words(query), passages) {
		hits[i].score = score
		if hits[i].covers != "" {
			hits[i].score = 2*score + 1
		}
	}
	slices.SortFunc(hits, func(a, b hit) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(b.start, a.start))
	})
	return hits
}

// Search returns up to limit entries that the query names by id or shares words
// with, most relevant first. A limit of 0 cuts nothing.
func (m *Memory) Search(query string, limit int) []Entry {
	var hits []hit
	found := []Entry{}
	ids := idsIn(query)
	for _, it := range m.items() {
		if ids[it.ID] {
			found = append(found, it.Entry)
		} else {
			hits = append(hits, hit{item: it})
		}
	}
	for _, h := range rank(query, hits) {
		if h.score > 0 {
			found = append(found, h.Entry)
		}
	}
	if limit > 0 && len(found) > limit {
		return found[:limit]
	}
	return found
}
