package inspect

import (
	"cmp"
	"context"
	"slices"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/review/reviewers"
	"aes/internal/run/event"
	"aes/internal/run/next"
	"aes/internal/run/observe"
	"aes/internal/run/settings"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/run/wiring"
	"aes/internal/run/workflow"
	"aes/internal/spec/folder"
)

// load returns a run's parts, for looking. The caller closes them.
func load(ctx context.Context, p *project.Project, name string, cfg *config.Config, req settings.Request) (*wiring.Parts, error) {
	h, err := store.In(p).History(name)
	if err != nil {
		return nil, err
	}
	s, err := settings.Load(ctx, p, name, h, cfg, req)
	if err != nil {
		return nil, err
	}
	return wiring.NewReadOnly(s, h), nil
}

// DryRun says what `aes run` would do. It calls no agent and runs no command.
func DryRun(ctx context.Context, p *project.Project, name string, cfg *config.Config, req settings.Request) (status.DryRun, error) {
	run, err := load(ctx, p, name, cfg, req)
	if err != nil {
		return status.DryRun{}, err
	}
	defer run.Close()
	// The history takes in what a session would record first. The journal does not.
	opening, err := run.OpeningEvents()
	if err != nil {
		return status.DryRun{}, err
	}
	for _, e := range opening {
		run.History.Apply(event.Encode(e))
	}
	action, err := run.Observer.Next(ctx, observe.Chores{ImportSpec: true})
	if err != nil {
		return status.DryRun{}, err
	}
	plan := status.DryRun{
		Spec:            name,
		Workflow:        run.WorkflowName,
		Branch:          run.Branch,
		Next:            action.String(),
		CallsByWorkflow: map[string]int{},
		Phases:          []status.PlannedPhase{},
		Groups:          []status.PlannedGroup{},
		Setup:           []status.PlannedCheck{},
		Checks:          []status.PlannedCheck{},
	}
	if action.Verb == next.Stop {
		plan.Next = "stop, " + string(action.Stop.State) + ": " + action.Stop.Reason
	}
	task, branch := run.Panels()
	plan.Reviewers.Task = append([]string{}, task...)
	plan.Reviewers.Branch = append([]string{}, branch...)
	if err := addCommands(ctx, run, &plan); err != nil || action.Verb == next.Stop && action.Stage.Kind == workflow.Publish && action.Unit == nil {
		return plan, err
	}
	if err := addRemainingWork(run, action, &plan); err != nil {
		return plan, err
	}
	return plan, addOtherWorkflows(run, action, &plan)
}

// addCommands adds the base, and the set-up and checks of the branch or, before there is one, of the base.
func addCommands(ctx context.Context, run *wiring.Parts, plan *status.DryRun) error {
	h := run.History
	plan.Base = h.Branch.Base
	plan.BaseCommit = h.BaseCommit
	if h.Head == "" {
		var err error
		plan.Base, plan.BaseCommit, err = run.Base.Choose(ctx)
		if err != nil {
			return err
		}
	}
	head, _ := run.Repo.TreeAt(cmp.Or(h.Head, plan.BaseCommit)) // a new repository has no commit, and so the empty tree
	commands, err := run.Verify.Planner.Plan(head.ID)
	if err != nil {
		return err
	}
	for _, step := range commands.Setup {
		plan.Setup = append(plan.Setup, status.PlannedCheck{Name: step.Name, Command: step.Line(), Paths: []string{}})
	}
	checks, err := run.Verify.Checks(head.ID)
	for _, c := range checks {
		plan.Checks = append(plan.Checks, status.PlannedCheck{Name: c.Name, Command: c.Line(), Paths: append([]string{}, c.Paths...)})
	}
	return err
}

// addRemainingWork adds the task groups and the phases that remain.
func addRemainingWork(run *wiring.Parts, action next.Action, plan *status.DryRun) error {
	docs := run.Specs.Latest()
	if !docs.Started() {
		docs, _ = run.Specs.Checkout() // the observation has read it
	}
	if docs.Written(folder.Tasks) {
		list, err := docs.Plan()
		if err != nil {
			return err
		}
		for _, group := range list.Groups {
			u := run.Observer.Group(docs, group)
			if len(u.Tasks) > 0 {
				plan.Groups = append(plan.Groups, status.PlannedGroup{Title: u.Title, Tasks: u.TaskRefs()})
			}
		}
	}
	var remains func(i int) bool
	remains = func(i int) bool {
		switch run.Workflow[i].Kind {
		case workflow.Describe:
			return action.Verb == next.Scaffold
		case workflow.Implement:
			return len(plan.Groups) > 0 || !docs.Written(folder.Tasks)
		case workflow.Reflect:
			return !run.Observer.DoneBySpec(i, docs) || remains(run.Workflow.Subject(i))
		default:
			return !run.Observer.DoneBySpec(i, docs)
		}
	}
	for i := action.Position; i < len(run.Workflow) && i <= run.LastStage; i++ {
		stage := run.Workflow[i]
		inHand := i == action.Position && stage.Name == action.Stage.Name
		if !inHand && !remains(i) {
			continue
		}
		plan.Calls += callsOf(run, stage, max(1, len(plan.Groups)))
		for _, phase := range stage.Phases() {
			if phase.Kind != workflow.Judge || stage.Kind != workflow.Implement || len(plan.Reviewers.Task) > 0 {
				plan.Phases = append(plan.Phases, status.PlannedPhase{Name: phase.Name, Kind: phase.Kind, Role: phase.Role, Agent: agentName(run, phase), Command: phase.Run})
			}
		}
	}
	return nil
}

// callsOf returns how many calls a stage takes if everything passes at once. A reflection then takes none.
func callsOf(run *wiring.Parts, stage workflow.Stage, groups int) int {
	task, branch := run.Panels()
	switch stage.Kind {
	case workflow.Implement:
		return groups * (1 + len(task))
	case workflow.Review:
		if reviewers.IsAuto(branch) && len(task) > 0 && groups == 1 && !run.History.BuiltTasks() { // the task's review reads the whole branch
			return 0
		}
		return len(branch)
	case workflow.Reflect:
		return 0
	default:
		return len(slices.DeleteFunc(stage.Phases(), func(phase workflow.Phase) bool { return phase.Role == "" }))
	}
}

// addOtherWorkflows adds the calls of each workflow that auto may still choose.
func addOtherWorkflows(run *wiring.Parts, action next.Action, plan *status.DryRun) error {
	if !run.Auto || !slices.ContainsFunc(plan.Phases, func(phase status.PlannedPhase) bool { return phase.Kind == workflow.Question }) {
		return nil
	}
	plan.Workflow = workflow.Auto
	var candidates []string
	for _, name := range workflow.BySize {
		candidates = append(candidates, run.LightestWorkflow(name))
	}
	for _, name := range candidates {
		if err := run.SwitchWorkflow(name); err != nil {
			return err
		}
		var other status.DryRun
		if err := addRemainingWork(run, action, &other); err != nil {
			return err
		}
		plan.CallsByWorkflow[name] = other.Calls
	}
	return nil
}

func agentName(run *wiring.Parts, phase workflow.Phase) string {
	if phase.Role == "" {
		return ""
	}
	chosen := run.Router().Choose(agent.Request{Role: phase.Role, Phase: phase.Name})
	if _, _, err := provider.New(chosen); err != nil {
		return "unavailable: " + err.Error()
	}
	return provider.Label(chosen)
}
