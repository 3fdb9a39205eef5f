package finding

import (
	"math"
	"slices"
)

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
				id = len(index)
				ids[term] = id
				index = append(index, nil)
			}
			n := len(index[id])
			if n == 0 || index[id][n-1].passage != i {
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
