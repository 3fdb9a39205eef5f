package finding

import "slices"

// cluster groups items by average linkage, for as long as the mean affinity
// between two groups is positive; an affinity of minus infinity therefore keeps
// two items apart for good. It overwrites the lower triangle that it is given.
// Groups and their members are in the items' order.
func cluster(affinity [][]float32) [][]int {
	at := func(i, j int) *float32 { return &affinity[max(i, j)][min(i, j)] }
	groups := make([][]int, len(affinity))
	open := make([]int, len(affinity)) // the groups that may still grow
	for i := range groups {
		groups[i] = []int{i}
		open[i] = i
	}
	// Following nearest neighbours until two choose each other gives the same
	// groups as always joining the closest pair, in quadratic time.
	var chain []int
	for len(open) > 0 {
		if len(chain) == 0 {
			chain = append(chain, open[0])
		}
		last := len(chain) - 1
		tip := chain[last]
		previous := -1
		best := float32(0)
		if last > 0 {
			previous = chain[last-1]
			best = *at(tip, previous)
		}
		nearest := previous
		for _, other := range open {
			if other != tip && *at(tip, other) > best {
				nearest = other
				best = *at(tip, other)
			}
		}
		if nearest != previous {
			chain = append(chain, nearest)
			continue
		}
		closed := max(tip, nearest)
		open = slices.DeleteFunc(open, func(i int) bool { return i == closed })
		chain = chain[:max(last-1, 0)]
		if nearest < 0 {
			continue
		}
		kept := min(tip, nearest)
		m := float64(len(groups[kept]))
		n := float64(len(groups[closed]))
		for _, other := range open {
			if other != kept {
				*at(kept, other) = float32((m*float64(*at(kept, other)) + n*float64(*at(closed, other))) / (m + n))
			}
		}
		groups[kept] = append(groups[kept], groups[closed]...)
		groups[closed] = nil
		slices.Sort(groups[kept])
	}
	return slices.DeleteFunc(groups, func(g []int) bool { return g == nil })
}
