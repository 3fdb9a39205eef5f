package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/run/workflow"
	"aes/internal/spec/folder"
)

// loadWorkflow reads the prompts and the named workflow. If that is auto, chosen is the one that was found to fit, or "".
func (s *Settings) loadWorkflow(name, chosen string) error {
	var err error
	s.Prompts, err = prompt.Load(s.Project.ReadFile)
	if err != nil {
		return err
	}
	s.Auto = workflow.IsAuto(name, s.Project.ReadFile)
	if !s.Auto {
		return s.use(name)
	}
	if err := s.use(workflow.Full); err != nil {
		return err
	}
	return s.SwitchWorkflow(chosen)
}

// use makes the named workflow the run's, and checks the settings that name its phases.
func (s *Settings) use(name string) error {
	whole, file, err := workflow.Load(name, s.Project.ReadFile, s.Prompts)
	if err != nil {
		return err
	}
	if s.Auto { // the phase that sized the work stays, so that a new description is sized again
		whole = whole.WithQuestion(s.Workflow.Stage(workflow.Question))
	}
	s.Workflow = whole.Without(s.Config.Skip)
	s.WorkflowName = name
	s.WorkflowFile = file
	task, branch := s.Panels()
	if len(task)+len(branch) == 0 && len(s.Config.Review.TaskReviewers())+len(s.Config.Review.BranchReviewers()) > 0 {
		return fmt.Errorf("under the workflow %s nobody would review the code: name reviewers in it, or in review.task and review.branch", name)
	}
	if err := s.checkPhaseNames(whole); err != nil {
		return err
	}
	s.LastStage = len(s.Workflow)
	if s.Request.Until != "" {
		s.LastStage, err = s.Workflow.Index(s.Request.Until)
	}
	if err != nil {
		return fmt.Errorf("--until: %w", err)
	}
	return nil
}

// checkPhaseNames refuses settings that name no phase. They may name those of the
// configured workflow and of `full` too, since they outlast one run's choice of a lighter one.
func (s *Settings) checkPhaseNames(known workflow.Workflow) error {
	for _, name := range slices.Compact([]string{s.Config.Workflow, workflow.Full}) {
		if name != s.WorkflowName {
			other, _, _ := workflow.Load(name, s.Project.ReadFile, s.Prompts) // its mistakes are for the run that follows it
			known = slices.Concat(known, other)
		}
	}
	if err := known.CheckSkip(s.Config.Skip); err != nil {
		return err
	}
	for _, gate := range s.Config.Gates {
		if !slices.ContainsFunc(known, func(stage workflow.Stage) bool { return strings.EqualFold(stage.Makes, gate) }) {
			return fmt.Errorf("gates: the workflow writes no document %q: choose from %s", gate, strings.Join(folder.Documents, ", "))
		}
	}
	for _, phase := range s.Config.AgentPhases() {
		if _, err := known.Index(phase); err != nil && phase != "review" {
			return fmt.Errorf("agents.phases: %w", err)
		}
	}
	return nil
}

// Panels returns the reviewers of each task group and of the branch.
func (s *Settings) Panels() (task, branch []string) {
	return s.Workflow.Panels(s.Config.Review.TaskReviewers(), s.Config.Review.BranchReviewers())
}

// ReachesCode reports whether this session may get as far as the tasks.
func (s *Settings) ReachesCode() bool { return s.Workflow.Position(workflow.Implement) <= s.LastStage }

// WorkflowCommands returns the commands of the named workflow, or of the configured one, for the user to trust.
// For auto, they are those of each workflow that it may follow.
func WorkflowCommands(p *project.Project, cfg *config.Config, name string) ([]config.TrustedSetting, error) {
	names := []string{cmp.Or(name, cfg.Workflow)}
	if workflow.IsAuto(names[0], p.ReadFile) {
		names = workflow.BySize
	}
	var commands []config.TrustedSetting
	for _, name := range names {
		s := Settings{Project: p, Config: cfg}
		if err := s.loadWorkflow(name, ""); err != nil {
			return nil, err
		}
		for _, stage := range s.Workflow {
			if stage.Run != "" {
				commands = append(commands, config.TrustedSetting{Key: "phases.run", Value: []string{stage.Run}, File: s.WorkflowFile})
			}
		}
	}
	return commands, nil
}
