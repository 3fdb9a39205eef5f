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
// once the user trusts that. rev is as for [App.vet].
func (a *App) useGateways(ctx context.Context, p *project.Project, cfg *config.Config, read func(string) ([]byte, error), rev string) error {
	for _, powers := range provider.LoadGateways(cfg, read) {
		if err := a.vet(ctx, p, powers, rev); err != nil {
			return err
		}
	}
	return nil
}

// beforeChange reads files as they were before the work under review. A file that
// is no part of that work, as git ignores it, comes from the checkout.
func (s subject) beforeChange(ctx context.Context, p *project.Project) func(string) ([]byte, error) {
	base := s.Base
	if len(s.whole) > 0 { // whole files are reviewed against the branch's own head
		if sides, err := review.Change(ctx, p, s.cfg, review.Scope{}); err == nil {
			base = sides.Base
		}
	}
	return func(name string) ([]byte, error) {
		data, err := p.Repo.Tree(base).Read(name)
		if _, absent := p.Repo.Tree(s.Tree).Find(name); errors.Is(err, fs.ErrNotExist) && absent != nil && s.rev == "" {
			return p.ReadFile(name)
		}
		return data, err
	}
}
