package spec

// Ready returns the open groups that may be started now, in order: the first,
// and after it those that are marked as independent of each other.
func (p *Plan) Ready(optional bool) []Group {
	var ready []Group
	for _, g := range p.Groups {
		if len(g.Open(optional)) == 0 {
			continue
		}
		if len(ready) > 0 && (!g.Tasks[0].Parallel || !ready[0].Tasks[0].Parallel) {
			break
		}
		ready = append(ready, g)
	}
	return ready
}
