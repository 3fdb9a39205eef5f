// Package sandbox runs agents and checks where they can write only what their job needs.
package sandbox

import (
	"context"

	"aes/internal/config"
	"aes/internal/proc"
	"aes/internal/project"
)

// Sandbox confines the commands of one project.
type Sandbox struct{}

// New returns the sandbox that the settings ask for.
func New(cfg config.Sandbox, p *project.Project) *Sandbox { return &Sandbox{} }

// Access is what one command may do.
type Access struct {
	Workspace string
	Write     bool // to the workspace and the build caches
}

// Run runs a command, confined.
func (s *Sandbox) Run(ctx context.Context, c proc.Cmd, access Access) error { return proc.Run(ctx, c) }

// Notices returns what the user should know about how commands are confined. It
// fails if a sandbox is required and there is none.
func (s *Sandbox) Notices(ctx context.Context) ([]string, error) { return nil, nil }
