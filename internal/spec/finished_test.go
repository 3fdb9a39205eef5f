package spec_test

import (
	"strings"
	"testing"

	"aes/internal/spec"
)

func TestFinishedParentsAreNoWork(t *testing.T) {
	for list, want := range map[string]string{
		"- [ ] 1. A\n- [x] 1.1 B\n- [x] 1.2 C":                 "1",
		"- [ ] 1. A\n\t- [x] B":                                "1",
		"### [ ] 1. A\n- [x] B":                                "1",
		"- [ ] 1. A\n  - [ ] 1.1 B\n    - [x] 1.1.1 C":         "1 1.1",
		"- [ ] 1. A\n  - [x] 1.1 B\n  - [ ]* 1.2 C":            "1",
		"- [ ] 1. A\n  - [x] 1.1 B\n  - [ ] 1.2 C":             "",
		"- [ ] 1. A\n  - [x] 1.1 B\n    - [ ] 1.1.1 C":         "",
		"- [ ] 1. A\n  - [ ]* 1.1 B":                           "",
		"- [ ] 1. A\n  - _Blocked: no key yet_\n- [x] 1.1 B\n": "",
	} {
		plan, err := spec.ParseTasks("tasks.md", []byte(list))
		if err != nil {
			t.Fatal(err)
		}
		var ids []string
		for _, task := range plan.Finished() {
			ids = append(ids, task.ID)
		}
		if got := strings.Join(ids, " "); got != want || want != "" && len(plan.Ready(false)) > 0 {
			t.Errorf("%q: finished %q, want %q; ready: %d", list, got, want, len(plan.Ready(false)))
		}
	}
}

func TestEditedRequirementReopensTheSubtasksOfWhatCitesIt(t *testing.T) {
	plan, err := spec.ParseTasks("tasks.md", []byte("- [x] 1. A\n  - _Requirements: 1.1_\n  - [x] 1.1 B\n- [x] 2. C\n"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, len(plan.DoneTasksCiting([]string{"1.1"})), 2)
}
