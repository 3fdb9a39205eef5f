package cli

import (
	"context"

	"github.com/spf13/cobra"

	"aes/internal/config"
	"aes/internal/project"
	"aes/internal/secret"
)

// trusts gives a command the --trust flag.
func (a *App) trusts(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.trust, "trust", false, "allow the commands in a .aes/config.yaml that someone else wrote, now and later")
	return cmd
}

// config loads the settings for a command that will run what they name.
func (a *App) config(ctx context.Context, p *project.Project, withChecks bool) (*config.Config, error) {
	cfg, err := p.Config()
	if err != nil {
		return nil, err
	}
	secret.AddCarried(p.Repo.Dir, cfg.Carry)
	return cfg, a.vet(ctx, p, cfg.TrustedSettings(withChecks), "")
}

func (a *App) vet(ctx context.Context, p *project.Project, powers []config.TrustedSetting, rev string) error {
	if a.trust {
		return p.Trust(powers)
	}
	return p.CheckTrust(ctx, powers, rev)
}
