package status

import (
	"aes/internal/agent/prompt"
	"aes/internal/run/workflow"
)

// DryRun is what remains of a run.
type DryRun struct {
	Spec     string `json:"spec"`
	Workflow string `json:"workflow"`
	Branch   string `json:"branch"`
	// Base is the branch that the work is for.
	Base string `json:"base"`
	// BaseCommit is where the work starts from.
	BaseCommit string `json:"base_commit"`
	// Next is the action that a run would take first.
	Next string `json:"next"`
	// Calls is how many agent calls remain if everything passes at once and one reviewer reads each change.
	// Until there is a task list, it counts one task group.
	Calls int `json:"calls"`
	// CallsByWorkflow gives Calls for each workflow that auto may still choose.
	CallsByWorkflow map[string]int `json:"calls_by_workflow"`
	Phases          []PlannedPhase `json:"phases"`
	Groups          []PlannedGroup `json:"groups"`
	Setup           []PlannedCheck `json:"setup"`
	Checks          []PlannedCheck `json:"checks"`
	Reviewers       struct {
		Task   []string `json:"task"`
		Branch []string `json:"branch"`
	} `json:"reviewers"`
}

// PlannedPhase is a phase that is still to come, with its agent or its command.
type PlannedPhase struct {
	Name    string        `json:"name"`
	Kind    workflow.Kind `json:"kind"`
	Role    string        `json:"role,omitempty"`
	Agent   string        `json:"agent,omitempty"`
	Command string        `json:"command,omitempty"`
}

// PlannedGroup is a task group with its open tasks.
type PlannedGroup struct {
	Title string   `json:"title"`
	Tasks []string `json:"tasks"`
}

// PlannedCheck is a check or a step of set-up, with the paths that it is limited to.
type PlannedCheck struct {
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Paths   []string `json:"paths"`
}

// Preview is the prompt that a task's implementer would be sent now, with its parts.
type Preview struct {
	Spec   string         `json:"spec"`
	Tasks  []string       `json:"tasks"`
	Tokens int            `json:"tokens"`
	Pieces []prompt.Piece `json:"pieces"`
	// Budgets are in tokens, by layer. A layer with none is never cut.
	Budgets map[prompt.Layer]int `json:"budgets"`
	Prompt  string               `json:"prompt"`
}
