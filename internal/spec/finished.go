package spec

import "slices"

// markFinished marks each open task that has a done subtask and no required one left.
func markFinished(items []*item) {
	someDone := make([]bool, len(items))
	someOpen := make([]bool, len(items))
	for i, it := range slices.Backward(items) { // subtasks come after their parents
		it.finished = !it.Done && !it.idle && it.Held == "" && someDone[i] && !someOpen[i]
		if it.up < 0 {
			continue
		}
		done := it.Done || it.finished
		required := !it.idle && (!it.Optional || it.parent.Optional)
		someDone[it.up] = someDone[it.up] || done
		someOpen[it.up] = someOpen[it.up] || someOpen[i] || !done && required
	}
}

// Finished returns the open tasks whose subtasks are all done. They are to be ticked, not built.
func (p *Plan) Finished() []Task {
	return slices.DeleteFunc(slices.Clone(p.Tasks), func(t Task) bool { return !t.finished })
}

// TickFinished returns a task list with its finished tasks ticked. One that cannot be read stays as it is.
func TickFinished(data []byte) []byte {
	plan, err := ParseTasks("", data)
	if err != nil {
		return data
	}
	return Tick(data, plan.Finished())
}
