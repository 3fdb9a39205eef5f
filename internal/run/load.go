package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/provider"
	"aes/internal/check/policy"
	"aes/internal/config"
	"aes/internal/run/journal"
	"aes/internal/run/workflow"
	"aes/internal/sandbox"
	"aes/internal/secret"
)

// bare returns a run that knows only where its records are.
func (p *Runs) bare(name string) *Run { return &Run{Runs: p, name: name, dir: p.runDir(name)} }

// reader returns a run with its history, and no settings.
func (p *Runs) reader(name string) (*Run, error) {
	r := p.bare(name)
	r.past = replay(nil)
	return r, journal.Scan(r.dir, r.past.apply)
}

// load returns a run that can be observed. It takes no lock and writes nothing.
func (p *Runs) load(ctx context.Context, name string, cfg *config.Config, opts Options) (*Run, error) {
	r, err := p.reader(name)
	if err == nil {
		err = r.configure(cfg, opts)
	}
	if err == nil {
		secret.AddCarried(r.repo.Dir, r.cfg.Carry)
		r.nameBranch(ctx)
		err = r.locate()
	}
	return r, err
}

// configure reads the workflow and the policy, and holds the settings against them.
func (r *Run) configure(cfg *config.Config, opts Options) error {
	r.cfg, r.opts = cfg, opts
	known, err := r.loadWorkflow()
	if err != nil {
		return err
	}
	if r.until = len(r.flow); opts.Until != "" {
		if r.until, err = r.flow.Index(opts.Until); err != nil {
			return fmt.Errorf("--until: %w", err)
		}
	}
	for _, gate := range cfg.Gates {
		if !slices.ContainsFunc(known, func(s workflow.Stage) bool { return strings.EqualFold(s.Makes, gate) }) {
			return fmt.Errorf("gates: the workflow writes no document %q: choose from %s", gate, strings.Join(documentNames, ", "))
		}
	}
	if r.policy, err = policy.Load(r.project.ReadFile); err != nil {
		return err
	}
	own, _ := r.project.ReadFile(policy.File) // most projects have none
	r.policyDigest, r.sandbox = digest(string(own)), sandbox.New(cfg.Sandbox, r.project)
	r.relay = &provider.Fallback{Router: r.roster(), OnSwitch: func(req agent.Request, news string) {
		// A journal that cannot be written fails the call that follows.
		_ = r.record(journal.Record{Type: journal.Note, Phase: req.Phase, Text: news})
	}}
	for _, phase := range cfg.AgentPhases() {
		if _, err := known.Index(phase); err != nil && phase != "review" {
			return fmt.Errorf("agents.phases: %w", err)
		}
	}
	return nil
}
