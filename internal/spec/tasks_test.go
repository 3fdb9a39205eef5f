package spec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"aes/internal/spec"
)

func parse(t interface{ Fatal(...any) }, doc string) *spec.Plan {
	plan, err := spec.ParseTasks("tasks.md", []byte(doc))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func join[T any](values []T, show func(T) string) string {
	var parts []string
	for _, v := range values {
		parts = append(parts, show(v))
	}
	return strings.Join(parts, ",")
}

func titles(tasks []spec.Task) string {
	return join(tasks, func(t spec.Task) string { return t.Title })
}

func TestTaskLine(t *testing.T) {
	for _, c := range []struct{ line, id, title, flags string }{
		{"- [ ] 1. Add it", "1", "Add it", ""},
		{"* [X] 2.1 (P) Add it", "2.1", "Add it", "done parallel"},
		{"+ [-] 2.1. Add it (P)", "2.1", "Add it", "parallel"},
		{"1. [~] Add it", "", "Add it", ""},
		{"- [ ]* 3.2 Test", "3.2", "Test", "optional"},
		{`- [ ]\* 3.2 Test`, "3.2", "Test", "optional"},
		{"- [ ]*14. Test", "14", "Test", "optional"},
		{"- [ ] 3.2* Test", "3.2", "Test", "optional"},
		{"- [ ]**1.2** Bold", "1.2", "Bold", ""},
		{"- [ ] **T1: Bold** rest", "T1", "Bold rest", ""},
		{"- [ ] **4.** Bold", "4", "Bold", ""},
		{"- [x] ~~3. Dropped~~", "3", "~~Dropped~~", "done"},
		{"- [ ] T003a [P] [US1] Model", "T003a", "[US1] Model", "parallel"},
		{"- [ ] 1.2.3: Deep", "1.2.3", "Deep", ""},
		{"- [ ] Task 7: Named", "7", "Named", ""},
		{"- [ ] 6 retries at most", "", "6 retries at most", ""},
		{"- [ ] 1.5GB uploads", "", "1.5GB uploads", ""},
		{"- [ ] 3箇所を直す", "", "3箇所を直す", ""},
		{"- [ ] 1.実装", "1", "実装", ""},
		{"-\u3000［\u3000］\u3000１．２\u3000予約（取消）", "1.2", "予約（取消）", ""},
		{"> - [ｘ] 1. Quoted <!-- note -->", "1", "Quoted", "done"},
		{"- [ ] 1. Read `<!--` marks", "1", "Read `<!--` marks", ""},
	} {
		t.Run(c.line, func(t *testing.T) {
			task := parse(t, c.line).Tasks[0]
			equal(t, task.ID, c.id)
			equal(t, task.Title, c.title)
			equal(t, task.Done, strings.Contains(c.flags, "done"))
			equal(t, task.Optional, strings.Contains(c.flags, "optional"))
			equal(t, task.Parallel, strings.Contains(c.flags, "parallel"))
		})
	}
}

func TestWhatCountsAsATask(t *testing.T) {
	for name, between := range map[string]string{
		"prose":                  "Tick each [ ] when done.\n[ ] no list marker",
		"legend and link":        "- [P] tasks = different files\n- [x](https://example.com)",
		"heading":                "### 2. no\n### [x](url)",
		"fence":                  "```md\n- [ ] no\n```",
		"fence in a fence":       "````\n```\n- [ ] no\n```\n````",
		"tildes":                 "~~~\n```\n- [ ] no\n~~~",
		"fence under the title":  "      ```\n      - [ ] no\n      ```",
		"fence with no indent":   "  ```\n- [ ] no\n  ```",
		"unclosed in an item":    "  ```sh\n  make",
		"inline code, not fence": "```a``` b",
		"comment":                "<!--\n- [ ] no\n\n```\n-->",
		"comment in a fence":     "```\n<!--\n```",
		"comment mark in prose":  "  Handle <!-- in input",
		"HTML with no gap":       "\n<details><summary>More</summary>",
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, titles(parse(t, "- [ ] a\n"+between+"\n- [ ] b\n").Tasks), "a,b")
		})
	}
}

func TestGroups(t *testing.T) {
	for _, c := range []struct{ name, doc, want string }{
		{"by id", "- [ ] 1. a\n- [ ] 1.1 b\n- [ ] 10. c\n- [ ] 1.2.1 d", "a(a,b,d),c(c)"},
		{"by indent", "- [ ] 1. a\n\t- [ ] b\n\u3000- [ ] 7. c\n - [ ] 2. d", "a(a,b,c),d(d)"},
		{"no ids", "# Plan\n- [ ] a\n  - [ ] b\n- [ ] c", "a(a,b),c(c)"},
		{"heading as parent", "## Task 1: A\n- [ ] 1.1 a\n- [ ] 1.2 b\n## Task 2: B\n- [ ] 2.1 c", "Task 1: A(a,b),Task 2: B(c)"},
		{"numbered headings", "## 1. A\n- [ ] a\n- [ ] b", "1. A(a,b)"},
		{"closing checklist", "- [ ] 1. a\n## Exit criteria\n- [ ] b\n- [ ] c", "a(a),Exit criteria(b,c)"},
		{"numbering restarts", "## A\n- [ ] 1. a\n## B\n- [ ] 1. b\n- [ ] 1.1 c", "a(a),b(b,c)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			equal(t, join(parse(t, c.doc).Groups, func(g spec.Group) string { return g.Title + "(" + titles(g.Tasks) + ")" }), c.want)
		})
	}
}

func TestOpen(t *testing.T) {
	g := parse(t, `- [x] 1. done
  - [ ] leftover
- [ ] 1.1 open
  - [ ] step
- [ ]* 1.2 extra
- [ ] 1.2.1 part
- [-] 1.3 started`).Groups[0]
	equal(t, titles(g.Open(false)), "open,step,started")
	equal(t, titles(g.Open(true)), "open,step,extra,part,started")
	equal(t, len(parse(t, "- [ ] {{NUMBER}}. {{TASK_DESCRIPTION}}").Groups[0].Open(true)), 0)
}

func TestTextAndLine(t *testing.T) {
	tasks := parse(t, "# Plan\r\n\r\n- [x] 1. a\r\n  - detail\r\n  - [x] 1.1 b\r\n    more\r\n  - _Requirements: 2_\r\n\r\nClosing words.\r\n").Tasks
	equal(t, tasks[0].Text, "- [ ] 1. a\n  - detail\n  - _Requirements: 2_")
	equal(t, tasks[1].Text, "  - [ ] 1.1 b\n    more")
	equal(t, fmt.Sprint(tasks[0].Line, tasks[1].Line, tasks[0].Requirements, tasks[1].Requirements), "3 5 [2] []")
}

func TestNamesSurviveNewTasks(t *testing.T) {
	const doc = "- [ ] 1. a\n- [ ] 1. b\n- [ ] c\n## Checks\n- [ ] d\n"
	before, after := parse(t, doc), parse(t, "- [ ] new\n- [ ] 2. newer\n"+doc)
	ref, key := func(t spec.Task) string { return t.Ref }, func(g spec.Group) string { return g.Key }
	equal(t, before.Tasks[0].Ref, "1")
	equal(t, join(after.Tasks[2:], ref), join(before.Tasks, ref))
	equal(t, join(after.Groups[2:], key), join(before.Groups, key))
}

func TestParseTasksErrors(t *testing.T) {
	for want, doc := range map[string]string{
		"has no tasks: write":           "# Plan\n\nTo be written.\n",
		"line 2 is inside a code fence": "```text\n- [ ] 1. a\n```\n",
		"line 2 is not UTF-8":           "- [ ] 1. a\n- [ ] 2. \x97\x5c\x96\xf1\n",
		"larger than 2 MiB":             strings.Repeat("a", spec.MaxTasksBytes+1),
		"more than 50000 lines":         strings.Repeat("\n", spec.MaxTasksLines+1),
		"more than 5000 tasks":          strings.Repeat("- [ ] a\n", spec.MaxTasks+1),
	} {
		_, err := spec.ParseTasks("plan.md", []byte(doc))
		if err == nil || !strings.HasPrefix(err.Error(), "plan.md") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestTickFindsMovedTasks(t *testing.T) {
	tasks := parse(t, "- [ ] 1. a\n- [ ] 2. b\n- [ ] 3. c\n").Tasks
	got := spec.Tick([]byte("- [ ] 0. new\n- [\u3000] 1. a\n- [X] 2. b\n- [ ] 3. reworded\n"), tasks)
	equal(t, string(got), "- [ ] 0. new\n- [x] 1. a\n- [X] 2. b\n- [ ] 3. reworded\n")
}

func TestKeepTicks(t *testing.T) {
	for _, c := range []struct{ name, old, edited, done string }{
		{"same", "- [x] 1. a\n- [ ] 2. b", "- [ ] 1. a\n- [ ] 2. b", "1"},
		{"renumbered", "- [x] 1. a", "- [ ] 1. new\n- [ ] 2. a", "2"},
		{"reworded", "- [x] 1. a", "- [ ] 1. b", ""},
		{"ticked by the editor", "- [ ] 1. a", "- [x] 1. a", "1"},
		{"title used again", "- [x] 2. Checkpoint", "- [ ] 1. Checkpoint\n- [ ] 2. Checkpoint", "2"},
		{"recurring subtask", "- [x] 1. a\n- [x] 1.1 Test", "- [ ] 1. new\n- [ ] 1.1 Test\n- [ ] 2. a\n- [ ] 2.1 Test", "2,2.1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tasks := parse(t, string(spec.KeepTicks([]byte(c.old), []byte(c.edited)))).Tasks
			done := slices.DeleteFunc(tasks, func(t spec.Task) bool { return !t.Done })
			equal(t, join(done, func(t spec.Task) string { return t.ID }), c.done)
		})
	}
}
