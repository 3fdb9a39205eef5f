package spec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// maxLinks bounds the dependencies of a list once its ranges are spelled out.
const maxLinks = 200000

// resolve finds the tasks that each item depends on, and reports the ids that name none.
func resolve(name string, items []*item) (unknown []Problem, err error) {
	byID := map[string]*item{}
	family := map[string][]*item{}
	for _, it := range slices.Backward(items) {
		byID[it.ID] = it
		family[parentID(it.ID)] = append(family[parentID(it.ID)], it)
	}
	links := 0
	for _, it := range items {
		byID[it.ID] = it // Of a repeated id, the nearest above is meant.
		for _, id := range it.Depends {
			from, to, isRange := strings.Cut(strings.TrimSuffix(id, ".x"), "-")
			parent := parentID(from)
			if isRange && parent != "" && !strings.Contains(to, ".") {
				to = parent + "." + to
			}
			var targets []*item
			first := byID[from]
			last := byID[cmp.Or(to, from)]
			switch {
			case first == it && id == it.ID:
				return nil, cycleError(name, []*item{it})
			case first != nil && last != nil && first.index <= last.index:
				targets = items[first.index : last.index+1]
			case !isRange && from == parentID(it.ID):
			case !isRange && family[from] != nil: // Their parent is a heading.
				targets = family[from]
			default:
				unknown = append(unknown, Problem{it.Line, fmt.Sprintf("task %s depends on %s, which does not exist: correct or remove the dependency", it.name(), id)})
			}
			links += len(targets)
			if links > maxLinks {
				return nil, fmt.Errorf("%s has more than %d dependencies: split the work into several specs", name, maxLinks)
			}
			for _, target := range targets {
				if !it.within(target) && !target.within(it) {
					it.needs = append(it.needs, target.index)
				}
			}
		}
	}
	return unknown, findCycle(name, items)
}

// Needs returns the places in Plan.Tasks of the tasks that t depends on.
func (t Task) Needs() []int { return t.needs }

func (it *item) within(other *item) bool {
	for it != nil && it.index > other.index {
		it = it.parent
	}
	return it == other
}

func (t Task) name() string { return cmp.Or(t.ID, t.Ref) }

// findCycle works on two nodes for each task, its start and its end, since a
// subtask starts after its parent does and ends before it.
func findCycle(name string, items []*item) error {
	after := make([][]int, 2*len(items))
	for i, it := range items {
		start := 2 * i
		end := 2*i + 1
		after[end] = append(after[end], start)
		for _, need := range it.needs {
			after[start] = append(after[start], 2*need+1)
		}
		p := it.parent
		if p != nil {
			after[start] = append(after[start], 2*p.index)
			after[2*p.index+1] = append(after[2*p.index+1], end)
		}
	}
	component := components(after)
	for node, c := range component {
		if c == node {
			continue
		}
		var cycle []*item
		for i, it := range items {
			if component[2*i] == c && slices.ContainsFunc(it.needs, func(need int) bool { return component[2*need+1] == c }) {
				cycle = append(cycle, it)
			}
		}
		return cycleError(name, cycle)
	}
	return nil
}

func cycleError(name string, cycle []*item) error {
	var names []string
	for _, it := range cycle[:min(len(cycle), 10)] {
		names = append(names, fmt.Sprintf("%s (line %d)", it.name(), it.Line))
	}
	return fmt.Errorf("%s: line %d: there is a dependency cycle through %s: remove one of these dependencies", name, cycle[0].Line, strings.Join(names, ", "))
}

// components names each node's strongly connected component by one of its nodes (Tarjan).
func components(edges [][]int) []int {
	const unset = -1
	component := slices.Repeat([]int{unset}, len(edges))
	depth := make([]int, len(edges))
	var stack []int
	var visit func(node int)
	visit = func(node int) {
		stack = append(stack, node)
		own := len(stack)
		depth[node] = own
		for _, next := range edges[node] {
			if depth[next] == 0 {
				visit(next)
			}
			if component[next] == unset {
				depth[node] = min(depth[node], depth[next])
			}
		}
		if depth[node] == own {
			for _, member := range stack[own-1:] {
				component[member] = node
			}
			stack = stack[:own-1]
		}
	}
	for node := range edges {
		if depth[node] == 0 {
			visit(node)
		}
	}
	return component
}

// markHeld sets Held on each open task that aes must not build: one that is blocked or manual, or depends
// on such a task.
func markHeld(items []*item) {
	waiters := make([][]*item, len(items))
	parts := make([][]*item, len(items))
	for _, it := range items {
		for _, need := range it.needs {
			waiters[need] = append(waiters[need], it)
		}
		if it.fix != nil {
			waiters[it.fix.index] = append(waiters[it.fix.index], it)
		}
		if it.parent != nil {
			parts[it.parent.index] = append(parts[it.parent.index], it)
		}
	}
	var queue []*item
	stopped := make([]bool, len(items))
	var stop func(it *item, reason string)
	stop = func(it *item, reason string) {
		if it.Done || stopped[it.index] {
			return
		}
		queue = append(queue, it)
		it.Held = reason
		stopped[it.index] = true
		for _, part := range parts[it.index] {
			stop(part, "it is part of task "+it.name())
		}
	}
	for _, it := range slices.Backward(items) { // A subtask's own reason comes before its parent's.
		if it.Blocked != "" {
			stop(it, "it is blocked: "+it.Blocked)
		} else if it.Manual {
			stop(it, "only a person can do it")
		}
	}
	for i := 0; i < len(queue); i++ {
		it := queue[i]
		for _, waiter := range waiters[it.index] {
			stop(waiter, "it waits for task "+it.name())
		}
		// The parent of a numbered subtask stays open, and its other subtasks go on.
		p := it.parent
		if p != nil && !p.Done && p.Held == "" && it.ID != "" && it.Optional == p.Optional {
			queue = append(queue, p)
			p.Held = "its subtask " + it.name() + " is open"
		}
	}
}

// readWaves reads Kiro's dependency graph: a JSON fence that lists the tasks of each wave.
func readWaves(lines []line, items []*item) (problems []Problem) {
	waves := map[string]int{}
	for i, l := range lines {
		if !l.opens {
			continue
		}
		var body strings.Builder
		for j := i + 1; j < len(lines) && lines[j].hidden && !lines[j].opens; j++ {
			body.WriteString(lines[j].raw + "\n")
		}
		if !strings.HasPrefix(strings.TrimLeft(body.String(), "{ \t\n"), `"waves"`) {
			continue
		}
		var graph struct {
			Waves []struct{ Tasks []json.RawMessage } // Ids come as strings and as numbers.
		}
		if err := json.NewDecoder(strings.NewReader(body.String())).Decode(&graph); err != nil {
			problems = append(problems, Problem{l.number, `the waves cannot be read, so the tasks go in file order: write {"waves": [{"tasks": ["1.1"]}]}`})
			continue
		}
		for n, wave := range graph.Waves {
			for _, id := range wave.Tasks {
				waves[strings.Trim(string(id), `".`)] = n + 1
			}
		}
	}
	delete(waves, "")
	for _, it := range items {
		it.Wave = waves[it.ID]
		if it.Wave == 0 && it.parent != nil {
			it.Wave = it.parent.Wave
		}
	}
	return problems
}
