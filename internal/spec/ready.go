package spec

import (
	"math"
	"path"
	"slices"
	"strings"
)

// Held returns the open tasks that aes must leave, each with its reason in Held.
func (p *Plan) Held() []Task {
	return slices.DeleteFunc(slices.Clone(p.Tasks), func(t Task) bool { return t.Held == "" })
}

// Ready returns the open groups that may start now, in order: the first whose
// dependencies are done, then each that the spec marks as independent of all
// open groups before it and that shares no boundary with them.
func (p *Plan) Ready(optional bool) []Group {
	open := p.candidates(optional)
	first := slices.IndexFunc(open, func(c candidate) bool { return !c.waits })
	if first < 0 {
		return nil
	}
	for i := first + 1; i < len(open); i++ {
		c := open[i]
		if !c.waits && c.firstWave > 0 && c.lastWave < open[first].firstWave {
			first = i
		}
	}
	ready := []Group{open[first].Group}
	before := earlierGroups{scope: open[first].scope, parallel: true, stories: true, wave: math.MaxInt, names: map[string]bool{}}
	before.add(open[first])
	for i, c := range open {
		if i > first && !c.waits && before.allows(c) {
			ready = append(ready, c.Group)
		}
		before.add(c)
	}
	return ready
}

// candidate is an open group with what its open tasks say about their order.
type candidate struct {
	Group
	waits     bool // It depends on an open task of another group.
	declared  bool // It names all that it depends on.
	parallel  bool
	firstWave int // 0 unless the waves list all of its work
	lastWave  int
	boundary  []string
}

func (p *Plan) candidates(optional bool) []candidate {
	// A task is unfinished while it or a subtask is open. Parents come before their subtasks.
	unfinished := make([]bool, len(p.Tasks))
	container := make([]bool, len(p.Tasks))
	for i, t := range slices.Backward(p.Tasks) {
		unfinished[i] = unfinished[i] || t.open(optional)
		if unfinished[i] && t.up >= 0 {
			unfinished[t.up] = true
			container[t.up] = true
		}
	}
	declared := make([]bool, len(p.Tasks))
	parallel := make([]bool, len(p.Tasks))
	var open []candidate
	for _, g := range p.Groups {
		if !slices.ContainsFunc(g.Tasks, func(t Task) bool { return t.open(optional) }) {
			continue
		}
		c := candidate{Group: g, declared: true, firstWave: math.MaxInt}
		outward := false
		eachParallel := true
		for _, t := range g.Tasks {
			i := t.index
			declared[i] = t.standalone || len(t.needs) > 0 || t.up >= 0 && declared[t.up]
			parallel[i] = t.Parallel || t.up >= 0 && parallel[t.up]
			if !unfinished[i] {
				continue
			}
			outward = outward || t.standalone
			for _, need := range t.needs {
				if p.Tasks[need].Group != g.Key {
					outward = true
					c.waits = c.waits || unfinished[need]
				}
			}
			c.boundary = append(c.boundary, t.Boundary...)
			if !container[i] {
				c.declared = c.declared && declared[i]
				eachParallel = eachParallel && parallel[i]
				c.firstWave = min(c.firstWave, t.Wave)
				c.lastWave = max(c.lastWave, t.Wave)
			}
		}
		// Marks on subtasks speak of their siblings, unless boundaries say how far they reach.
		c.parallel = g.marked || eachParallel && len(c.boundary) > 0
		c.declared = c.declared && outward
		open = append(open, c)
	}
	return open
}

// earlierGroups summarises the open groups before a place in the plan, so that each is examined only once.
type earlierGroups struct {
	scope    int
	parallel bool            // All are marked parallel, in the same scope.
	stories  bool            // All are user stories.
	wave     int             // The earliest wave, or 0 if one has none.
	names    map[string]bool // True for a boundary, false for a folder above one.
}

func (e *earlierGroups) add(c candidate) {
	e.parallel = e.parallel && c.parallel && c.scope == e.scope
	e.stories = e.stories && c.story != ""
	e.wave = min(e.wave, c.firstWave)
	for _, name := range c.boundary {
		for i, place := range places(name) {
			e.names[place] = e.names[place] || i == 0
		}
	}
}

func (e *earlierGroups) allows(c candidate) bool {
	for _, name := range c.boundary {
		for i, place := range places(name) {
			if whole, known := e.names[place]; whole || known && i == 0 {
				return false
			}
		}
	}
	if c.firstWave > 0 && e.wave > 0 {
		return c.lastWave <= e.wave
	}
	return c.declared || c.parallel && e.parallel && c.scope == e.scope || c.ownStory && e.stories
}

// places returns a boundary in one spelling, then the folders above it.
func places(name string) []string {
	name = path.Clean(strings.TrimRight(strings.ToLower(name), "/*"))
	all := []string{name}
	for i := strings.LastIndex(name, "/"); i > 0; i = strings.LastIndex(name[:i], "/") {
		all = append(all, name[:i])
	}
	return all
}
