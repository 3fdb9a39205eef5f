package spec

import (
	"slices"
	"strings"
	"testing"
)

func TestGrammars(t *testing.T) {
	const story = "### User Story 1 - Go (Priority: P1)\n1. **Given** a, **Then** b\n"
	for _, c := range []struct {
		grammar           Grammar
		doc, ids, problem string
	}{
		{Named, "## ADDED Requirements\r\n### Requirement: Go on.\r\nIt SHALL go.\r\n#### Scenario: A\r\n- x\r\n", "Go on.", ""},
		{Named, "## REMOVED Requirements\n### Requirement: Old\n**Reason**: unused\n", "Old", ""},
		{Named, "## RENAMED Requirements\n- FROM: `a`\n- TO: `b`\n", "", ""},
		{Named, "## ADDED Requirements\n### Requirement: Go\nIt goes.\n#### Scenario: A\n- It SHALL\n", "Go", "SHALL or MUST"},
		{Named, "### Requirement: Go\nIt SHALL go.\n#### Scenario: A\n", "Go", "in no delta"},
		{Named, "## ADDED Requirements\n```\n### Requirement: Sample\n```\n", "", "no requirement"},
		{Stories, story + "## Requirements\n- **FR-001**: It MUST go\n- FR-002a: And stop\n", "US1,FR-001,FR-002a", ""},
		{Stories, story, "US1", "no functional requirement"},
		{Stories, "- **FR-001**: It MUST go\n", "FR-001", "no user story"},
	} {
		var ids []string
		for _, r := range c.grammar.Parse([]byte(c.doc)) {
			ids = append(ids, r.ID)
		}
		problems := c.grammar.Check([]byte(c.doc))
		if strings.Join(ids, ",") != c.ids || (c.problem == "") != (len(problems) == 0) || len(problems) > 0 && !strings.Contains(problems[0].Message, c.problem) {
			t.Errorf("%q: got %q and %v", c.doc, ids, problems)
		}
	}
}

func TestStoryIsCitedByItsLabel(t *testing.T) {
	reqs := Stories.Parse([]byte("### User Story 1 - A\n### User Story 10 - B\n## Requirements\n- **FR-001**: C\n"))
	plan, err := ParseTasksBy("tasks.md", []byte("## Phase 1\n- [ ] T001 [P] [US10] Do it\n"), BySection)
	if err != nil {
		t.Fatal(err)
	}
	if problems := Uncovered(reqs, plan); len(problems) != 1 || !strings.Contains(problems[0].Message, "US1:") {
		t.Errorf("got %v", problems)
	}
}

func TestQuestions(t *testing.T) {
	doc := "- By [NEEDS CLARIFICATION: mail or\n  [SSO]?]\n- No [NEEDS CLARIFICATION] remains, nor `[NEEDS CLARIFICATION: x]`\n<!-- [NEEDS CLARIFICATION: y] -->\n"
	if got := Questions([]byte(doc)); !slices.Equal(got, []string{"mail or [SSO]?"}) {
		t.Errorf("got %q", got)
	}
}
