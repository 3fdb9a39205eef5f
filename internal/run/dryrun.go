package run

import (
	"cmp"
	"context"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/config"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
)

// Outlook is what remains of a run.
type Outlook struct {
	Spec     string `json:"spec"`
	Workflow string `json:"workflow"`
	Branch   string `json:"branch"`
	// Base is the branch that the work is for, and BaseCommit where the work starts from.
	Base       string `json:"base"`
	BaseCommit string `json:"base_commit"`
	// Next is the action that a run would take first.
	Next      string         `json:"next"`
	Phases    []PlannedPhase `json:"phases"`
	Groups    []PlannedGroup `json:"groups"`
	Setup     []PlannedCheck `json:"setup"`
	Checks    []PlannedCheck `json:"checks"`
	Reviewers struct {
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

// DryRun says what Execute would do. It calls no agent and runs no command.
func (p *Runs) DryRun(ctx context.Context, name string, cfg *config.Config, opts Options) (Outlook, error) {
	r, err := p.load(ctx, name, cfg, opts)
	if err != nil {
		return Outlook{}, err
	}
	defer r.Close()
	r.past.newSession(journal.Record{Spec: &r.past.Spec})
	r.past.Description = cmp.Or(strings.TrimSpace(opts.Description), r.past.Description)
	state, err := r.observe(ctx)
	if err != nil {
		return Outlook{}, err
	}
	action := next(state)
	o := Outlook{
		Spec: name, Workflow: r.flowName, Branch: r.branch(), Next: action.describe(state),
		Phases: []PlannedPhase{}, Groups: []PlannedGroup{}, Setup: []PlannedCheck{}, Checks: []PlannedCheck{},
	}
	if action.Verb == doStop {
		o.Next = "stop, " + string(action.Stop.State) + ": " + action.Stop.Reason
	}
	task, branch := r.flow.Panels(cfg.Review.TaskReviewers(), cfg.Review.BranchReviewers())
	o.Reviewers.Task, o.Reviewers.Branch = append([]string{}, task...), append([]string{}, branch...)
	if err := r.foreseeCommands(ctx, &o); err != nil {
		return o, err
	}
	if state.Done == nil {
		err = r.foresee(&o, state)
	}
	return o, err
}

// foreseeCommands adds the base, and the set-up and checks of the branch or, before there is one, of the base.
func (r *Run) foreseeCommands(ctx context.Context, o *Outlook) (err error) {
	o.Base, o.BaseCommit = r.past.Branch.Base, r.past.BaseCommit
	if r.past.Head == "" {
		if o.Base, o.BaseCommit, err = r.chooseBase(ctx); err != nil {
			return err
		}
	}
	head, _ := r.repo.Commit(cmp.Or(r.past.Head, o.BaseCommit)) // a new repository has no commit, and so the empty tree
	plan, err := r.planner().Plan(head.Tree)
	if err != nil {
		return err
	}
	for _, step := range plan.Setup {
		o.Setup = append(o.Setup, PlannedCheck{step.Name, step.Line(), []string{}})
	}
	checks, err := r.checks(head.Tree)
	for _, check := range checks {
		o.Checks = append(o.Checks, PlannedCheck{check.Name, check.Line(), append([]string{}, check.Paths...)})
	}
	return err
}

// foresee adds the task groups and the phases that remain.
func (r *Run) foresee(o *Outlook, s State) error {
	docs := r.checkout
	if r.past.Head != "" {
		committed, err := r.committedSpec()
		if err != nil {
			return err
		}
		if committed.started() {
			docs = committed
		}
	}
	if docs.written(tasksDoc) {
		plan, err := docs.plan()
		if err != nil {
			return err
		}
		for _, group := range plan.Groups {
			if u := r.unitOf(workflow.Stage{}, group); len(u.Tasks) > 0 {
				o.Groups = append(o.Groups, PlannedGroup{u.Title, u.refs()})
			}
		}
	}
	from := s.At // the first, while the worktree is not ready
	for i := from; i < len(r.flow) && i <= r.until; i++ {
		if (i != from || r.flow[i].Name != s.Stage.Name) && !r.remains(i, docs, s, len(o.Groups) > 0) {
			continue
		}
		for _, phase := range r.flow[i].Phases() {
			if phase.Kind != workflow.Judge || r.flow[i].Kind != workflow.Implement || len(o.Reviewers.Task) > 0 {
				o.Phases = append(o.Phases, PlannedPhase{phase.Name, phase.Kind, phase.Role, r.agentName(phase), phase.Run})
			}
		}
	}
	return nil
}

// remains reports whether a stage that observe has not reached has work to do.
func (r *Run) remains(i int, docs *documents, s State, tasksOpen bool) bool {
	switch stage := r.flow[i]; stage.Kind {
	case workflow.Init, workflow.Describe:
		return s.Scaffold != ""
	case workflow.Question, workflow.Study:
		finished, _ := r.observeStage(&State{}, i, docs, "") // these kinds cannot fail
		return !finished
	case workflow.Write:
		return !docs.written(stage.Makes) || r.past.unit(stage.Makes).Reopened
	case workflow.Reflect:
		return r.reflection(i) != "" || r.remains(r.flow.Subject(i), docs, s, tasksOpen)
	case workflow.Transcribe:
		return !docs.written(tasksDoc)
	case workflow.Implement:
		return tasksOpen || !docs.written(tasksDoc)
	default:
		return true
	}
}

func (r *Run) agentName(phase workflow.Phase) string {
	if phase.Role == "" {
		return ""
	}
	chosen := r.roster().Choose(agent.Request{Role: phase.Role, Phase: phase.Name})
	if _, _, err := provider.New(chosen); err != nil {
		return "unavailable: " + err.Error()
	}
	return provider.Label(chosen)
}
