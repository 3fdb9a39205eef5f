package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/check"
	"aes/internal/check/cleancopy"
	"aes/internal/check/probe"
	"aes/internal/config"
	"aes/internal/index"
	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/review/blind"
	"aes/internal/sandbox"
	"aes/internal/secret"
)

// reviewSession holds what `aes review` and `aes eval` open for their reviews. Close it after use.
type reviewSession struct {
	*review.Engine
	project *project.Project
	cfg     *config.Config
	copies  *blind.Copies
	router  provider.Router
	index   *index.Index
	// logs is the folder for the output of checks and probes, if one was made.
	logs string
}

// openReviewSession keeps its blind copies under the given name.
func openReviewSession(p *project.Project, cfg *config.Config, name string) (*reviewSession, error) {
	copies, err := blind.Open(p, name)
	if err != nil {
		return nil, err
	}
	s := &reviewSession{Engine: review.New(p, cfg, copies), project: p, cfg: cfg, copies: copies}
	s.router = provider.Router{Config: cfg, Root: p.Checkout, Sandbox: sandbox.New(cfg.Sandbox, p)}
	s.index, _ = index.Open(p) // a review can do without
	return s, nil
}

func (s *reviewSession) Close() {
	if s.index != nil {
		s.index.Close()
	}
	if s.logs != "" {
		_ = os.Remove(s.logs) // which succeeds only if nothing was run
	}
	s.copies.Close()
}

// agent returns an agent that serves each role with its provider, within the limits, and waits out rate limits.
func (s *reviewSession) agent() agent.Agent {
	capped := agent.NewCap(s.cfg.Limits, agent.Spending{}).Wrap(s.router)
	fallback := &provider.Fallback{Router: s.router}
	return agent.WithRetry(fallback.Wrap(capped), s.cfg.Limits.Wait, nil)
}

// takeAgentsFrom makes paths such as ./my-agent lead into a tree, and not into
// the checkout, which may hold the very change under review.
func (s *reviewSession) takeAgentsFrom(ctx context.Context, tree string) (err error) {
	hasCommand := func(a config.Agent) bool {
		return slices.ContainsFunc(a.Candidates(), func(link config.Agent) bool { return len(link.Command) > 0 })
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(s.cfg.Agents)), hasCommand) {
		s.router.Root, err = s.copies.Hold(ctx, ".agents", blind.Contents{Tree: tree})
	}
	return err
}

// sandboxNotices says how reviewers are confined, and fails if they must be and cannot.
func (a *App) sandboxNotices(ctx context.Context, s *reviewSession) error {
	if err := a.askWithoutSandbox(ctx, s.router.Sandbox); err != nil {
		return err
	}
	notices, err := s.router.Notices(ctx, "reviewer", "evaluator")
	for _, notice := range notices {
		a.warn(notice)
	}
	return err
}

// cleanCopy returns the options and the subject of the copy in which a change's own
// code is run. Someone else's change gets no carried file, and a copy apart.
func (s *reviewSession) cleanCopy(ctx context.Context, change subject) (cleancopy.Options, cleancopy.Subject, error) {
	logs, err := checkLogDir(s.project)
	if err != nil {
		return cleancopy.Options{}, cleancopy.Subject{}, err
	}
	s.logs = logs
	count := 0
	opts := cleancopy.Options{
		Project: s.project, Name: cleancopy.Own, Planner: cleancopy.NewPlanner(s.project.Repo, s.cfg), Sandbox: s.router.Sandbox,
		Log: func(string) string {
			count++
			return filepath.Join(logs, fmt.Sprint(count, ".log"))
		},
	}
	if !change.foreign {
		secret.AddCarried(s.project.Repo.Dir, s.cfg.Carry)
		return opts, ownSubject(ctx, s.project, change.Tree), nil
	}
	opts.Name = ".foreign"
	opts.Foreign = true
	return opts, cleancopy.Subject{Tree: change.Tree, Parent: cmp.Or(change.rev, change.BaseCommit)}, nil
}

// runChecks runs all of the project's checks on a subject, and describes the results for a reviewer.
func runChecks(ctx context.Context, opts cleancopy.Options, tree cleancopy.Subject) (string, error) {
	plan, err := opts.Planner.Plan(tree.Tree)
	if err != nil || len(plan.Checks) == 0 {
		return check.Describe(nil), err
	}
	// One stranger's change may leave nothing for the next.
	tree.FromNothing = opts.Foreign
	tree.NewCaches = opts.Foreign
	clean, err := cleancopy.Open(ctx, opts)
	if err != nil {
		return "", err
	}
	defer clean.Close()
	results, err := clean.All(ctx, tree, plan.Checks)
	return check.Describe(results), err
}

// probes returns how the evaluator's probes are run on a change. The caller closes the runner.
func (a reviewCommands) probes(ctx context.Context, s *reviewSession, change subject, opts cleancopy.Options, tree cleancopy.Subject) review.Probes {
	refusal := probe.Refusal(s.cfg.Review.Probes, s.router.Sandbox.Confines(), change.foreign)
	if refusal == "" {
		// Set-up is run, which a review that only reads needs no trust for.
		setUp := slices.DeleteFunc(s.cfg.TrustedSettings(true), func(t config.TrustedSetting) bool { return t.Key != "setup" && t.Key != "carry" })
		if err := a.checkTrust(ctx, s.project, setUp, change.rev); err != nil {
			refusal = "someone else wrote the project's set-up, and --trust was not given"
		}
	}
	return review.Probes{Runner: probe.NewRunner(a.announcing(opts)), Subject: tree, Refusal: refusal}
}
