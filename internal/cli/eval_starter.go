package cli

import (
	"context"
	"os"
	"path/filepath"

	"aes/internal/cli/demo"
	"aes/internal/config"
	"aes/internal/project"
)

// evalStarter measures the user's agent on a fresh copy of the demo app.
func (a evalCommands) evalStarter(ctx context.Context, names []string, opts evalOptions) error {
	top, err := os.MkdirTemp("", "aes-starter-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(top) }()
	dir := filepath.Join(top, "rooms")
	if err := demo.CreateApp(dir); err != nil {
		return err
	}
	if err := demo.Commit(ctx, dir); err != nil {
		return err
	}
	p, err := project.Open(ctx, dir)
	if err != nil {
		return err
	}
	defer p.Close()
	p.StateDir = top
	cfg, err := a.starterConfig(ctx, p)
	if err != nil {
		return err
	}
	return a.eval(ctx, p, cfg, names, opts)
}

// starterConfig is the user's own settings, with the agents of the checkout that
// they are in, if any. Its reviewers and checks would mean nothing to the demo app.
func (a evalCommands) starterConfig(ctx context.Context, app *project.Project) (*config.Config, error) {
	cfg, err := config.Load(app.Checkout)
	if err != nil {
		return nil, err
	}
	here, err := project.Open(ctx, ".")
	if err != nil {
		return cfg, nil //nolint:nilerr // the starter suite needs no repository
	}
	defer here.Close()
	own, err := a.config(ctx, here, false)
	if err != nil {
		return nil, err
	}
	cfg.Agents = own.Agents
	cfg.Limits = own.Limits
	cfg.Sandbox = own.Sandbox
	app.Checkout = here.Checkout // where a command such as ./my-agent is
	return cfg, nil
}
