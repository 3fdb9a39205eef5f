package workflow

import (
	"slices"
	"strings"
	"testing"
)

func TestLoad(t *testing.T) {
	const full = "spec-init human-interaction validate-prerequisites spec-requirements+validate-requirements validate-gap " +
		"spec-design+validate-design spec-tasks+validate-tasks spec-impl+verify+validate-impl+commit review-branch pull-request"
	for _, tc := range []struct{ name, skip, want, wantErr string }{
		{name: "full", want: full},
		{name: "full", skip: "validate-gap", want: strings.Replace(full, " validate-gap", "", 1)},
		{name: "full", skip: "validate-design", want: strings.Replace(full, "+validate-design", "", 1)},
		{name: "full", skip: "validate-impl", wantErr: "choose from validate-gap, validate-design"},
		{name: "full", skip: "typo", wantErr: `"typo" is not an optional phase`},
		{name: "../full", wantErr: `use "full"`},
	} {
		flow, err := Load(tc.name, strings.Fields(tc.skip))
		var stages []string
		for _, stage := range flow {
			for _, step := range stage.Steps {
				stage.Name += "+" + step.Name
			}
			stages = append(stages, stage.Name)
		}
		if got := strings.Join(stages, " "); got != tc.want || err != nil && (tc.wantErr == "" || !strings.Contains(err.Error(), tc.wantErr)) || err == nil && tc.wantErr != "" {
			t.Errorf("%+v: got %q, %v", tc, got, err)
		}
	}
}

func TestFullWorkflow(t *testing.T) {
	flow, err := Load("full", nil)
	if err != nil {
		t.Fatal(err)
	}
	var made []string
	for _, stage := range flow {
		for _, need := range stage.Needs {
			if !slices.Contains(made, need) {
				t.Errorf("%s needs %s before it is made", stage.Name, need)
			}
		}
		made = append(made, stage.Makes)
		if judge, _ := stage.Step(Judge); (stage.Kind == Write || stage.Kind == Implement) && judge.Role != "reviewer" {
			t.Errorf("no reviewer judges %s", stage.Name)
		}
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
}
