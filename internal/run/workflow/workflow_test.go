package workflow

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"aes/internal/agent/prompt"
)

func load(t *testing.T, name, own string) (Workflow, error) {
	t.Helper()
	files := fstest.MapFS{
		Dir + "/own.yaml": {Data: []byte(own)}, prompt.Dir + "/mine.md": {Data: []byte("Do it.")}, prompt.Dir + "/torn.md": {Data: []byte("{{if")},
	}
	read := func(name string) ([]byte, error) { return fs.ReadFile(files, name) }
	prompts, err := prompt.Load(read)
	if err != nil {
		t.Fatal(err)
	}
	flow, _, err := Load(name, read, prompts)
	return flow, err
}

const own = `phases:
  - {name: plan, kind: write, prompt: mine, makes: tasks}
  - {name: build, kind: implement, prompt: implement}
  - {name: verify, kind: verify}
  - {name: judge, kind: judge}
  - {name: commit, kind: commit}
  - name: e2e
    kind: command
    run: make e2e
    optional: true
  - {name: pr, kind: publish}
`

func TestLoad(t *testing.T) {
	const start, end = "spec-init human-interaction ", " spec-impl+verify+validate-impl+commit+heal review-branch reflect pull-request"
	const mine = start + "plan build+verify+judge+commit e2e review-branch pr"
	for _, tc := range []struct{ name, file, skip, want string }{
		{"full", "", "validate-gap validate-design acceptance", start + "validate-prerequisites spec-requirements+validate-requirements reflect spec-design reflect spec-tasks+validate-tasks" + end},
		{"quick", "", "validate-tasks", start + "spec-tasks+validate-tasks" + end},
		{"Bugfix", "", "", start + "bug-report" + end},
		{"own", own, "", mine},
		{"own", strings.Replace(own, "  - {name: pr,", "  - {name: try, kind: acceptance, prompt: acceptance}\n  - {name: pr,", 1), "", strings.Replace(mine, "review-branch", "review-branch try", 1)},
		{"own", own, "e2e", strings.Replace(mine, " e2e", "", 1)},
		{"own", "\ufeff" + strings.NewReplacer("\n", "\r\n", "kind: write", "Kind: Write").Replace(own), "", mine},
	} {
		flow, err := load(t, tc.name, tc.file)
		var stages []string
		for _, stage := range flow.Without(strings.Fields(tc.skip)) {
			for _, step := range stage.Steps {
				stage.Name += "+" + step.Name
			}
			stages = append(stages, stage.Name)
		}
		if got := strings.Join(stages, " "); got != tc.want || err != nil {
			t.Errorf("%+v: got %q, %v", tc, got, err)
		}
	}
	for name, want := range map[string]string{"../full": "not a workflow's name", "typo": "write .aes/workflows/typo.yaml"} {
		if _, err := load(t, name, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestMistakesHaveTheirLine(t *testing.T) {
	for _, tc := range []struct{ old, with, want string }{
		{"kind: command", "kind: comand", `7: unknown kind "comand"`},
		{"optional:", "optionl:", `10: unknown key "phases.optionl"`},
		{"run: make e2e", "makes: tasks", `7: a phase of kind command takes no "makes"`},
		{"run: make e2e", "timeout: 1m", "7: e2e has no command"},
		{"prompt: mine", "prompt: mine, role: poet", `2: the role "poet"`},
		{"kind: judge", "kind: judge, role: implementer", `5: the role "implementer"`},
		{"prompt: mine", "prompt: nope", `2: unknown prompt "nope"`},
		{"prompt: mine", "prompt: torn", "2: .aes/prompts/torn.md: "},
		{"prompt: mine", "prompt: ../../x", `2: "../../x" is not a prompt's name`},
		{"name: e2e", "name: plan", `7: two phases are named "plan"`},
		{"makes: tasks", "makes: tasks, needs: [design]", `2: plan needs the document "design"`},
		{"makes: tasks", "makes: design", `3: build needs the document "tasks"`},
		{"phases:", "phases:\n  - {name: j, kind: judge}", "2: j belongs to no stage"},
		{"phases:", "phases:\n  - {name: a, kind: approval}", "2: a has nothing to approve"},
		{"phases:", "phases:\n  - {name: c, kind: command, run: x, on_failure: fix}", "2: on_failure: fix needs"},
		{"- {name: verify, kind: verify}", "", "3: build needs a phase of kind verify"},
		{"kind: verify", "kind: verify, optional: true", `4: a phase of kind verify takes no "optional"`},
		{"- {name: commit, kind: commit}", "", "3: build needs a phase of kind commit"},
		{"- {name: judge, kind: judge}", "", "3: nobody reviews"},
		{"kind: judge", "kind: judge, reviewers: []", "3: nobody reviews"},
		{"kind: publish}", "kind: publish}\n  - {name: late, kind: approval}", "12: late must come before pr"},
		{own, "", "1: the workflow has no phase of kind implement"},
	} {
		if _, err := load(t, "own", strings.Replace(own, tc.old, tc.with, 1)); err == nil || !strings.Contains(err.Error(), "own.yaml:"+tc.want) {
			t.Errorf("%q: got %v, want %s", tc.with, err, tc.want)
		}
	}
}

func TestLookups(t *testing.T) {
	flow, err := load(t, "full", "")
	if err != nil {
		t.Fatal(err)
	}
	at, err := flow.Index("validate-design")
	if err != nil || flow[at].Name != "spec-design" {
		t.Errorf("a step is in stage %q, %v", flow[at].Name, err)
	}
	if stage, _ := flow.Next(at+1, Write); stage.Name != "spec-tasks" {
		t.Errorf("after the design comes %q", stage.Name)
	}
	if _, err := flow.Index("typo"); err == nil || !strings.Contains(err.Error(), "spec-tasks") {
		t.Errorf("an unknown phase does not list the known ones: %v", err)
	}
	if err := flow.CheckSkip([]string{"validate-impl"}); err == nil || !strings.Contains(err.Error(), "choose from reflect, validate-gap, validate-design, heal") {
		t.Errorf("a required phase can be skipped: %v", err)
	}
}
