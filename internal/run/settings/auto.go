package settings

import (
	"slices"
	"strings"

	"aes/internal/run/workflow"
)

// AskedWorkflow returns the workflow as a person named it, which a resumed run keeps.
func (s *Settings) AskedWorkflow() string {
	if s.Auto {
		return workflow.Auto
	}
	return s.WorkflowName
}

// SwitchWorkflow switches a run under the workflow auto to the one that was found to fit its work. With "", nothing changes.
func (s *Settings) SwitchWorkflow(chosen string) error {
	if !s.Auto || chosen == "" {
		return nil
	}
	if chosen == s.WorkflowName || s.LightestWorkflow(chosen) == s.WorkflowName {
		return nil
	}
	return s.use(s.LightestWorkflow(chosen))
}

// LightestWorkflow returns the lightest workflow, from the named one up, that has what the user asked for: the
// phase of --until and the documents behind gates. A project's own `full` gives way only to another of its own.
func (s *Settings) LightestWorkflow(lightest string) string {
	_, ownFull, _ := workflow.Load(workflow.Full, s.Project.ReadFile, s.Prompts) // it was read when the settings were
	for _, name := range workflow.BySize[max(0, slices.Index(workflow.BySize, lightest)):] {
		flow, file, err := workflow.Load(name, s.Project.ReadFile, s.Prompts)
		if err != nil || ownFull != "" && file == "" {
			continue
		}
		flow = flow.WithQuestion(s.Workflow.Stage(workflow.Question)).Without(s.Config.Skip)
		_, lacksPhase := flow.Index(s.Request.Until)
		lacksGate := slices.ContainsFunc(s.Config.Gates, func(gate string) bool { return !flow.Writes(strings.ToLower(gate)) })
		if !lacksGate && (s.Request.Until == "" || lacksPhase == nil) {
			return name
		}
	}
	return workflow.Full
}
