package cli

import (
	"cmp"
	"context"
	"errors"

	"aes/internal/config"
	"aes/internal/forge"
	"aes/internal/project"
	"aes/internal/run/route"
)

// openForge returns the checkout's forge and its remote.
func (a *App) openForge(ctx context.Context, p *project.Project) (forge.Forge, string, error) {
	cfg, err := p.Config()
	if err != nil {
		return nil, "", err
	}
	remote := cfg.Git.Remote
	if remote == "" {
		remote, err = p.Repo.Remotes().ForBranch(ctx, "")
		if err != nil || remote == "" {
			return nil, "", cmp.Or(err, errors.New("the repository has no remote: add the forge's with `git remote add origin URL`"))
		}
	}
	url, err := p.Repo.Remotes().URL(ctx, remote)
	if err != nil {
		return nil, "", err
	}
	if err := route.CheckAddress(ctx, p, cfg); err != nil {
		return nil, "", err
	}
	host, err := forge.Open(ctx, url, cfg.Forge.Kind, cfg.Forge.URL)
	return host, remote, err
}

func remoteOf(ctx context.Context, p *project.Project, cfg *config.Config) (string, error) {
	if cfg.Git.Remote != "" {
		return cfg.Git.Remote, nil
	}
	return p.Repo.Remotes().ForBranch(ctx, cfg.Git.Base)
}

// forgeKind says what is known of the forge without the network.
func forgeKind(ctx context.Context, p *project.Project, cfg *config.Config) string {
	remote, err := remoteOf(ctx, p, cfg)
	if err != nil || remote == "" {
		return ""
	}
	url, _ := p.Repo.Remotes().URL(ctx, remote) // no address names no forge
	return cmp.Or(cfg.Forge.Kind, forge.Guess(url))
}

// issuesForge returns the forge that a new run's pull request would go to, and whose issues it can name.
func issuesForge(ctx context.Context, p *project.Project) (forge.Forge, error) {
	cfg, err := p.Config()
	if err != nil {
		return nil, err
	}
	if err := route.CheckAddress(ctx, p, cfg); err != nil {
		return nil, err
	}
	_, host, err := route.ForCheckout(ctx, p.Repo, cfg)
	return host, err
}
