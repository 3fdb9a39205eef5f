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
	return cfg, a.checkTrust(ctx, p, cfg.TrustedSettings(withChecks), "")
}

// checkTrust refuses settings that the user has not trusted, or trusts them if --trust is given.
// rev is the revision that they were read from, or "" for the working tree.
func (a *App) checkTrust(ctx context.Context, p *project.Project, trusted []config.TrustedSetting, rev string) error {
	if a.trust {
		return p.Trust(trusted)
	}
	return p.CheckTrust(ctx, trusted, rev)
}
