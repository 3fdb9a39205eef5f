package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"aes/internal/spec"
)

const requirements = `# Requirements Document

### Requirement 1: Cancel
1. A step of the story, not a criterion

#### Acceptance Criteria
1. WHEN the owner cancels
   THEN it is gone
   1. even today
1. IF another cancels THEN it stays

### Requirement 2
1. It is logged

### Requirement 10: Notify
**Acceptance Criteria**
- A mail is sent

## Glossary
1. Not a criterion
`

func outline(doc string) string {
	return join(spec.Numbered.Parse([]byte(doc)), func(r spec.Requirement) string { return fmt.Sprint(r.ID, " ", r.Title, r.Criteria) })
}

func problems(list []spec.Problem) string {
	return join(list, func(p spec.Problem) string {
		cause, _, _ := strings.Cut(p.Message, ":")
		return fmt.Sprint(p.Line, " ", cause)
	})
}

func TestParseRequirements(t *testing.T) {
	for doc, want := range map[string]string{
		requirements: "1 Cancel[{1.1 WHEN the owner cancels THEN it is gone even today} {1.2 IF another cancels THEN it stays}]," +
			"2 [{2.1 It is logged}],10 Notify[{10.1 A mail is sent}]",
		"\ufeff### 要件１：取消\r\n#### 受け入れ基準\r\n１．消える\r\n":                "1 取消[{1.1 消える}]",
		"## **REQUIREMENT 3** - A\n## Acceptance criteria\n- 3.2 a\n": "3 A[{3.2 a}]",
		"## 1. Overview\nWords.\n## 2. Cancel\n1. a\n":                "2 Cancel[{2.1 a}]",
		"### Krav 4: Avbryt\n1. a\n":                                  "4 Avbryt[{4.1 a}]",
		"### FR-001: A\n1. a\n### NFR-1: B\n":                         "FR-1 A[{FR-1.1 a}],NFR-1 B[]",
		"```\n### Requirement 1\n```\n<!--\n### Requirement 2\n-->\n": "",
	} {
		equal(t, outline(doc), want)
	}
	r := spec.Numbered.Parse([]byte(requirements))[1]
	equal(t, r.Text, "### Requirement 2\n1. It is logged")
	equal(t, r.Line, 12)
}

func TestCitations(t *testing.T) {
	for detail, want := range map[string]string{
		"_Requirements: 1.1, 2.3, 1.1_":              "1.1 2.3",
		"_Requirements:_ 1 and 2":                    "1 2",
		"**Validates: Requirements 1.2**":            "1.2",
		"_要件：１．１、２．１〜２．３_":                           "1.1 2.1-2.3",
		"_対応要件: 全要件 (1.1-5.3)_":                      "1.1-5.3",
		"_Requirements: 1.1-3, 2.1-3.1-4.1_":         "1.1-1.3 2.1 3.1 4.1",
		"_Requirements: 2.1 (within 30 days)_":       "2.1",
		"_需求：FR-1-FR-3, REQ-02_":                     "FR-1-FR-3 2",
		"_Requirements: All E2E flows_":              "",
		"_Depends: 1.2_":                             "",
		"Meet the latency requirements: 200 at most": "",
		"性能要件: 3 秒以内":                                "",
	} {
		equal(t, strings.Join(parse(t, "- [ ] 1. a\n  - "+detail).Tasks[0].Requirements, " "), want)
	}
}

func TestTraceability(t *testing.T) {
	reqs := spec.Numbered.Parse([]byte(requirements))
	for _, c := range []struct {
		cites, cited        string
		uncovered, dangling int
	}{
		{"10, 1.2", "1,10", 1, 0},
		{"1.2-2.1", "1,2", 1, 0},
		{"1-10", "1,2,10", 0, 0},
		{"1.3, 7", "1", 2, 2},
		{"2-11", "2,10", 1, 1},
	} {
		t.Run(c.cites, func(t *testing.T) {
			plan := parse(t, "- [ ] 1. a\n  - _Requirements: "+c.cites+"_\n- [ ]* 2. b\n  - _Requirements: 1, 2, 10_")
			equal(t, join(spec.Cited(reqs, plan.Tasks[:1]), func(r spec.Requirement) string { return r.ID }), c.cited)
			equal(t, len(spec.Uncovered(reqs, plan)), c.uncovered)
			equal(t, len(spec.Dangling(reqs, plan)), c.dangling)
		})
	}
}

func TestCheckRequirements(t *testing.T) {
	for doc, want := range map[string]string{
		requirements: "",
		"Words.":     "1 there is no numbered requirement",
		"## Requirement 1\n1. a\n## Requirement 1\n":            "3 requirement 1 is already on line 1,3 requirement 1 has no acceptance criteria",
		"## Requirement 1: {{AREA}}\n1. When [event], stop\n":   `1 the placeholder "{{AREA}}" is left,2 the placeholder "[event]" is left`,
		"## Requirement 1\n1. Fill `{{NAME}}` in a TODO list\n": "",
	} {
		equal(t, problems(spec.Numbered.Check([]byte(doc))), want)
	}
}

func TestBlank(t *testing.T) {
	for doc, want := range map[string]bool{
		"": true,
		"\ufeff# Design\r\n---\r\n<!-- a\r\nb -->\r\n\u3000":               true,
		"## Overview\n{{SUMMARY}}\n- [Describe the parts]\nTo be written.": true,
		"# Design\nOne module.":      false,
		"# Design\n```\na -> b\n```": false,
	} {
		if spec.Blank([]byte(doc)) != want {
			t.Errorf("Blank(%q) is not %v", doc, want)
		}
	}
}

func TestDescription(t *testing.T) {
	scaffold := string(spec.Scaffold("cancel"))
	for _, c := range []struct {
		name, doc, text string
		stub            bool
	}{
		{"untouched", scaffold, "", true},
		{"saved on Windows", "\ufeff" + strings.ReplaceAll(scaffold, "\n", "\r\n"), "", true},
		{"appended", scaffold + "\nCancel it.\n", "Cancel it.", true},
		{"in a comment", strings.Replace(scaffold, "change. -->", "change. Cancel it. -->", 1), "Cancel it.", true},
		{"in the heading", strings.Replace(scaffold, "(Input)", "(Input) 取り消す", 1), "取り消す", true},
		{"own outline", scaffold + "## 1. Flow\n1. Click\n", "## 1. Flow\n1. Click", true},
		{"unfilled cc-sdd", "## Project Description (Input)\n{{PROJECT_DESCRIPTION}}\n## Requirements\n", "", true},
		{"translated cc-sdd", "# 要件定義書\n## プロジェクト概要（入力）\n取り消す\n## 要件\n<!-- /kiro:spec-requirements で生成 -->\n", "取り消す", true},
		{"with requirements", scaffold + "### Requirement 1\n", "### Requirement 1", false},
		{"by hand", "Cancel it.\n", "Cancel it.", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			equal(t, spec.Description([]byte(c.doc)), c.text)
			equal(t, spec.IsStub([]byte(c.doc)), c.stub)
		})
	}
}

func TestLanguage(t *testing.T) {
	for text, want := range map[string]string{
		"":            "en",
		"予約をキャンセルできる": "ja",
		"予約キャンセル":     "ja",
		"用户可以取消自己的预订": "zh",
		"在 BookingService.cancel 中检查 owner，然后释放会议室。": "zh",
		"用户可以在「メルカリ」页面取消自己的预订":                       "zh",
		"使用者應該可以取消自己的會議室預訂":                          "zh-TW",
		"予約検索機能":                                               "ja",
		"目的別の予約一覧表示機能":                                         "ja",
		"BookingService.cancel 에서 예약을 취소한다":                    "ko",
		"Show the labels 취소 and 取消 on the booking page":        "en",
		"BookingService.cancel に owner check を追加する":            "ja",
		"Add a button with the label 取り消す to the booking page": "en",
	} {
		equal(t, spec.Language(text), want)
	}
}
