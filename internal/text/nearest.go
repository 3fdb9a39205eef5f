package text

import "slices"

// Nearest returns the candidate that takes the fewest edits to reach from word.
// There must be at least one.
func Nearest(word string, candidates []string) string {
	return slices.MinFunc(candidates, func(a, b string) int { return distance(word, a) - distance(word, b) })
}

// distance is the edit distance, with a change counted as a deletion and an
// insertion, which favours a candidate that contains the word.
func distance(a, b string) int {
	row := make([]int, len(b)+1) // longest common subsequences
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			best := max(row[j], row[j+1])
			if a[i] == b[j] {
				best = diagonal + 1
			}
			diagonal = row[j+1]
			row[j+1] = best
		}
	}
	return len(a) + len(b) - 2*row[len(b)]
}
