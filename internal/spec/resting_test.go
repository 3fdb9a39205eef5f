package spec

import "testing"

func TestRestingTasksBecomeWorkWithoutIDs(t *testing.T) {
	for _, parent := range []string{"1. Build", "Build"} {
		list := []byte("- [x] " + parent + "\n  - [x] Part one\n    - _Requirements: 1.1_\n  - [x] Part two\n    - _Requirements: 2.1_\n")
		plan, err := ParseTasks("tasks.md", list)
		if err != nil {
			t.Fatal(err)
		}
		list = Untick(list, plan.DoneTasksCiting([]string{"1.1"}))
		if plan, err = ParseTasks("tasks.md", list); err != nil {
			t.Fatal(err)
		}
		if ready := plan.Ready(false); len(ready) != 1 || len(ready[0].Open(false)) != 2 {
			t.Errorf("want part one and its parent to be open work:\n%s", list)
		}
	}
}
