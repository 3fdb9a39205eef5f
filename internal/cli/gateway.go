package cli

import (
	"context"
	"errors"
	"io/fs"

	"aes/internal/agent/provider"
	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/review"
)

// useGateways has cfg pass on where the project's own agent settings put the model,
// once the user trusts that. rev is as for [App.checkTrust].
func (a *App) useGateways(ctx context.Context, p *project.Project, cfg *config.Config, read func(string) ([]byte, error), rev string) error {
	for _, trusted := range provider.LoadGateways(cfg, read) {
		if err := a.checkTrust(ctx, p, trusted, rev); err != nil {
			return err
		}
	}
	return nil
}

// useBaseGateways is [App.useGateways] for a review, which the work under review must not configure.
func (a reviewCommands) useBaseGateways(ctx context.Context, p *project.Project, s subject, opts reviewOptions) error {
	if opts.scannersOnly() {
		return nil
	}
	base := s.Base
	if s.rev != "" {
		commit, err := p.Repo.Commit(s.rev)
		if err != nil {
			return err
		}
		base = commit.Tree
	} else if len(s.whole) > 0 { // whole files are compared with the branch's own head
		sides, err := review.Change(ctx, p, s.cfg, review.Scope{})
		if err == nil {
			base = sides.Base
		}
	}
	s.cfg.UseProvider(opts.provider)
	return a.useGateways(ctx, p, s.cfg, func(name string) ([]byte, error) {
		data, err := p.Repo.Tree(base).Read(name)
		_, absent := p.Repo.Tree(s.Tree).Find(name)
		if errors.Is(err, fs.ErrNotExist) && absent != nil && s.rev == "" {
			return p.ReadFile(name) // it is no part of the work, as when git ignores it
		}
		return data, err
	}, s.rev)
}
