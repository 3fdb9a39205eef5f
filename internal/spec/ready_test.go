package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"aes/internal/spec"
)

func ids(tasks []spec.Task) string { return join(tasks, func(t spec.Task) string { return t.ID }) }

func layout(groups []spec.Group) string {
	return join(groups, func(g spec.Group) string { return strings.ReplaceAll(ids(g.Tasks), ",", "+") })
}

func parseSections(t *testing.T, doc string) *spec.Plan {
	t.Helper()
	plan, err := spec.ParseTasksBy("tasks.md", []byte(doc), spec.BySection)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestMarks(t *testing.T) {
	for line, want := range map[string]string{
		"_Depends: 1.2, 3_":                        "[1.2 3] [] ",
		"_Depends:_ Task 1 (types) and 2.x":        "[1 2.x] [] ",
		"**依存タスク**：１．２、３":                          "[1.2 3] [] ",
		"(depends on T010-T012, T014)":             "[T010-T012 T014] [] ",
		"（タスク2に依存）":                                "[2] [] ",
		"Depends on Task 1 for the 2 types":        "[1] [] ",
		"Depends on 2 services":                    "[] [] ",
		"Dependencies: react 18.2":                 "[] [] ",
		"Parse `_Depends: 1.2_`":                   "[] [] ",
		"_Boundary: Auth / `src/db` (new), 予約_":    "[] [Auth src/db 予約] ",
		"_Boundary: Auth_ _Depends: 1_":            "[1] [Auth] ",
		"_Blocked: 鍵がない（申請中）_":                     "[] [] 鍵がない（申請中）",
		"_Blocked: none_":                          "[] [] ",
		"Blocked: answer with 403 and log the try": "[] [] ",
	} {
		task := parse(t, "- [ ] 9. a\n  - "+line).Tasks[0]
		equal(t, fmt.Sprint(task.Depends, task.Boundary, " ", task.Blocked), want)
	}
}

func TestHeadingsAndWrappers(t *testing.T) {
	for doc, want := range map[string]string{
		"### [ ] 1. a\ntext\n- [ ] 7. b\n#### - [x] 8. c\n### Task 2: [ ] d":      "1+7+8,2",
		"```markdown\n- [ ] 1. a\n```sh\n- [ ] 9. no\n```\n- [ ] 2. b\n```\n":     "1,2",
		"```markdown\n- [ ] 9. no\n```\n- [ ] 1. a\n```sh\nmake\n```\n":           "1",
		"```\n- [ ] 9. no\n```\n- [ ] 1. a\n```\nmake\n```\n":                     "1",
		"One\n---\n- [ ] 1.1 a\n\nTwo\n---\n- [ ] 1.2 b\n":                        "1.1,1.2",
		"- [ ] 1. a\n- [ ] 2. b _Depends: 3.1_\n- [ ] 3. c\n- [ ] 3.1 d\n":        "1,2,3+3.1",
		"- [ ] 1.1 a\n- [ ] 1.2 b _Depends: 2.1_\n- [ ] 2.1 c _Depends: 1.1_\n\n": "1.1+1.2+2.1",
	} {
		plan := parse(t, doc)
		equal(t, layout(plan.Groups), want)
		ticked := spec.Tick([]byte(doc), plan.Tasks)
		equal(t, len(parse(t, string(ticked)).Ready(true)), 0)
		equal(t, string(spec.Unticked(ticked)), strings.ReplaceAll(doc, "[x]", "[ ]"))
	}
}

func TestUnworkableLists(t *testing.T) {
	for want, doc := range map[string]string{
		"line 2: there is a dependency cycle through 2 (line 2), 3 (line 3)": "- [ ] 1. a\n- [ ] 2. b _Depends: 3_\n- [ ] 3. c _Depends: 1, 2_",
		"cycle through 1.1 (line 2), 2 (line 3)":                             "- [ ] 1. a\n- [ ] 1.1 b _Depends: 2_\n- [ ] 2. c _Depends: 1_",
		"cycle through 1 (line 1)":                                           "- [ ] 1. a _Depends: 1_",
		"line 2 looks like one but has no box":                               "# Plan\n### Task 1.1: a\n",
		"iconv -f CP932":                                                     "- [ ] \x97\x5c",
		"iconv -f ISO-2022-JP":                                               "- [ ] \x1b$BM=\x1b(B",
		"carriage return alone":                                              "- [ ] a\r- [ ] b",
	} {
		if _, err := spec.ParseTasks("plan.md", []byte(doc)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestReady(t *testing.T) {
	const waves = "\n```json\n{\"waves\": [{\"id\": 0, \"tasks\": [%s]}, {\"id\": 1, \"tasks\": [%s]}]}\n```"
	for _, c := range []struct{ name, doc, want string }{
		{"unmarked", "- [x] 1. a\n- [ ] 2. b\n- [ ] 3. c", "2"},
		{"parallel", "- [ ] 1. (P) a\n- [ ] 2. (P) b\n- [ ] 3. c\n- [ ] 4. (P) d", "1,2"},
		{"foundation first", "- [ ] 1. a\n- [ ] 2. (P) b", "1"},
		{"next phase", "## A\n- [ ] 1. (P) a\n## B\n- [ ] 2. (P) b", "1"},
		{"parallel but dependent", "- [ ] 1. (P) a\n- [ ] 2. (P) b _Depends: 1_", "1"},
		{"subtasks", "- [ ] 1.1 (P) a\n- [ ] 2.1 (P) b", "1.1"},
		{"bounded subtasks", "- [ ] 1.1 (P) a _Boundary: A_\n- [ ] 2.1 (P) b _Boundary: B_", "1.1,2.1"},
		{"overlap", "- [ ] 1. (P) a _Boundary: src/a/x_\n- [ ] 2. (P) b _Boundary: src/A/_\n- [ ] 3. (P) c _Boundary: src/b_", "1,3"},
		{"dependencies done", "- [x] 1. a\n- [ ] 2. b\n- [ ] 3. c _Depends: 1_\n- [ ] 4. d _Depends: none_", "2,3,4"},
		{"inner dependency", "- [ ] 1. a\n- [x] 2.1 b\n- [ ] 2.2 c _Depends: 2.1_", "1"},
		{"forward", "- [ ] 1. a _Depends: 2_\n- [ ] 2. b", "2"},
		{"unknown id", "- [ ] 1. a _Depends: 9_\n- [ ] 2. b _Depends: 8_", "1"},
		{"skipped optional", "- [ ]* 1. a\n- [ ] 2. b _Depends: 1_", "2"},
		{"waves", "- [ ] 1. a\n- [ ] 2. b\n- [ ] 3. c" + fmt.Sprintf(waves, `"1", 3`, `"2"`), "1,3"},
		{"earlier wave", "- [ ] 1. a\n- [ ] 2. b" + fmt.Sprintf(waves, `"2"`, `"1"`), "2"},
	} {
		t.Run(c.name, func(t *testing.T) { equal(t, layout(parse(t, c.doc).Ready(false)), c.want) })
	}
}

func TestStories(t *testing.T) {
	const doc = "## Foundation\n- [ ] T1 a\n## User Story 1\n### Models\n- [ ] T2 [P] [US1] b\n### Pages\n- [ ] T3 [US1] c\n## User Story 2\n- [ ] T4 [P] [US2] d\n"
	const says = "## Order\n- **User Story 2 (P2)**: Can start after Foundational - No dependencies on other stories\n"
	founded := strings.Replace(doc, "[ ]", "[x]", 1)
	equal(t, layout(parseSections(t, doc+says).Ready(false)), "T1")
	equal(t, layout(parseSections(t, founded).Ready(false)), "T2+T3")
	equal(t, layout(parseSections(t, founded+says).Ready(false)), "T2+T3,T4")
	equal(t, fmt.Sprint(parseSections(t, doc).Tasks[3].Requirements), "[US2]")
}

func TestFailingTestsJoinTheirFix(t *testing.T) {
	for doc, want := range map[string]string{
		"- [ ] 1. Write bug condition exploration test\n- [ ] 2. Write preservation property tests (BEFORE implementing fix)\n- [ ] 3. Fix it\n" +
			"- [ ] 3.1 Verify bug condition exploration test now passes\n- [ ] 4. Document it": "1+2+3+3.1,4",
		"- [ ] 1. 再現テストを書く\n  - 未修正のコードで失敗することを確かめる\n- [ ] 2. 保全テストを書く\n- [ ] 3. 不具合を修正する\n- [ ] 4. 文書": "1+2+3,4",
		"- [ ] 1. Test that a wrong password must fail\n- [ ] 2. Add logout":    "1,2",
		"- [ ] 1. Write a failing test, then implement it\n- [ ] 2. Add logout": "1,2",
	} {
		equal(t, layout(parse(t, doc).Groups), want)
	}
	plan := parseSections(t, "## Setup\n- [ ] T1 a\n## Tests First (TDD)\n- [ ] T2 Contract test\n## Core\n- [ ] T3 b\n## Polish\n- [ ] T4 c")
	equal(t, layout(plan.Groups), "T1,T2+T3,T4")
	equal(t, plan.Groups[1].Title, "Core")
}

func TestManual(t *testing.T) {
	for want, titles := range map[bool][]string{
		true: {
			"Check the layout (manual)", "（手動）表示を見る", "Manual QA on iOS", "Get sign-off from stakeholders", "Deploy to production",
			"Obtain Stripe credentials from the finance team", "本番環境へデプロイする", "画面を手動で確認する",
		},
		false: {
			"Checkpoint - ensure all tests pass, ask the user if questions arise", "Write the user manual", "Create manual test procedure",
			"Add a script to deploy to production", "Get credentials from the environment", "手動同期ボタンを追加する", "Manual testing guide",
		},
	} {
		for _, title := range titles {
			if got := parse(t, "- [ ] 1. "+title).Tasks[0].Manual; got != want {
				t.Errorf("%q: manual is %v", title, got)
			}
		}
	}
}

func TestHeld(t *testing.T) {
	plan := parse(t, `- [ ] 1. a
- [ ] 1.1 b (manual)
- [ ] 1.2 c
- [ ] 2. d _Depends: 1_
- [ ] 2.1 e
- [ ] 3. Write a failing test
- [ ] 4. f _Blocked: no key_
- [x] 5. g (manual)
- [ ] 6. h _Depends: 1.2, 5_`)
	equal(t, join(plan.Held(), func(t spec.Task) string { return t.ID + ": " + t.Held }),
		"1: its subtask 1.1 is open,1.1: only a person can do it,2: it waits for task 1,2.1: it is part of task 2,3: it waits for task 4,4: it is blocked: no key")
	equal(t, join(plan.Groups, func(g spec.Group) string { return ids(g.Open(true)) }), "1.2,,,,6")
}

func BenchmarkReady(b *testing.B) {
	var doc strings.Builder
	for i := 1; i <= spec.MaxTasks; i++ {
		fmt.Fprintf(&doc, "- [ ] %d. (P) Build and test part %[1]d\n  - _Depends: %d_\n  - _Boundary: src/p%[1]d_\n", i, i/2)
	}
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			parse(b, doc.String())
		}
	})
	plan := parse(b, doc.String())
	b.Run("ready", func(b *testing.B) {
		for b.Loop() {
			plan.Ready(false)
		}
	})
}
