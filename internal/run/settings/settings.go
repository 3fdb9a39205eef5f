// Package settings reads, once for each session, what a run is told from outside: the
// command line, the project's config, workflow, prompts and policy, and where its spec is.
package settings

import (
	"cmp"
	"context"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/agent/provider"
	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/history"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/run/workflow"
	"aes/internal/sandbox"
	"aes/internal/secret"
	"aes/internal/spec/folder"
)

// Request is what a person asks of one `aes run`.
type Request struct {
	Description string
	// Issue is the number of the forge's issue that Description came from, or 0.
	Issue int
	// ClosesIssue has the pull request close it.
	ClosesIssue bool
	// Workflow takes the place of the one that the run has followed, or of the configured one.
	Workflow string
	// Until names the phase after whose stage the run pauses.
	Until string
	// AcceptHead takes over commits that someone else put on the branch.
	AcceptHead bool
	// Follow drives the pull request to green.
	Follow bool
	// Merge follows the pull request, and then merges it.
	Merge bool
	// OnWorker is set where the run's state is pushed as it goes, for another machine to go on with.
	OnWorker bool
}

// Settings is what a run works under.
type Settings struct {
	Request Request
	Project *project.Project
	Repo    *git.Repo
	Config  *config.Config
	Sandbox *sandbox.Sandbox

	// Name is the spec's name, which is the run's.
	Name   string
	Dir    store.Dir
	Branch string
	Layout folder.Layout
	Hints  status.Hints

	Workflow workflow.Workflow
	// Auto is set if aes chooses the workflow to fit the work.
	Auto bool
	// WorkflowName is the name of the workflow that the run follows now.
	WorkflowName string
	// WorkflowFile is the project's file that holds it, or "" for a built-in one.
	WorkflowFile string
	// LastStage is the position of the stage after which the session pauses.
	LastStage int
	Prompts   *prompt.Set

	Policy *policy.Policy
	// PolicyDigest identifies the project's policy file.
	PolicyDigest string
}

// Load reads a run's settings, and holds the config against the workflow. It writes nothing.
func Load(ctx context.Context, p *project.Project, name string, h *history.History, cfg *config.Config, req Request) (*Settings, error) {
	req.Follow = req.Follow || req.Merge
	runs := store.In(p)
	s := &Settings{
		Request: req,
		Project: p,
		Repo:    p.Repo,
		Config:  cfg,
		Sandbox: sandbox.New(cfg.Sandbox, p),
		Name:    name,
		Dir:     runs.Dir(name),
		Branch:  runs.Branch(ctx, name, h, cfg),
		Hints:   status.NewHints(name, req.Follow, req.Merge),
	}
	if err := s.loadWorkflow(cmp.Or(req.Workflow, h.Spec.Workflow, cfg.Workflow), h.ChosenWorkflow); err != nil {
		return nil, err
	}
	var err error
	s.Policy, err = policy.Load(p.ReadFile)
	if err != nil {
		return nil, err
	}
	own, _ := p.ReadFile(policy.File) // most projects have none
	s.PolicyDigest = project.Digest(string(own))
	secret.AddCarried(p.Repo.Dir, cfg.Carry)
	s.Layout, err = runs.Layout(name, h, cfg)
	return s, err
}

// Router returns what chooses the provider for each call.
func (s *Settings) Router() provider.Router {
	return provider.Router{Config: s.Config, Root: s.Repo.Dir, Sandbox: s.Sandbox}
}

// CheckAgents fails if a stage's agent cannot be had.
func (s *Settings) CheckAgents() error {
	for _, stage := range s.Workflow {
		if stage.Role == "" {
			continue
		}
		if _, _, err := provider.New(s.Router().Choose(agent.Request{Role: stage.Role, Phase: stage.Name})); err != nil {
			return err
		}
	}
	return nil
}

// SpecTrailer starts the line of a commit's message that names its spec.
const SpecTrailer = "Aes-Spec: "

// Trailer returns the line by which a commit says that this run made it.
func (s *Settings) Trailer() string { return SpecTrailer + s.Name }
