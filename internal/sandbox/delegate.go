package sandbox

import (
	"context"
	"errors"
	"os"

	"aes/internal/proc"
	"aes/internal/project"
)

// ErrNotAPerson refuses a command that only a person may give.
var ErrNotAPerson = errors.New("only a person may do that, and this command comes from an agent, a check or a hook that aes started; " +
	"stop and report what you need")

// anyone is the id that every command works for.
const anyone = ""

// delegate marks a command as working for the project and for its user, whether or not it is confined.
// home is what the command knows as its user's.
func (s *Sandbox) delegate(ctx context.Context, home string) context.Context {
	if s == nil {
		return ctx
	}
	return proc.AsDelegate(ctx, anyone, resolve(s.records), userID(), home)
}

func userID() string {
	home, _ := os.UserHomeDir()
	return resolve(home)
}

// RequirePersonIn fails if this process comes from a command that aes ran for the
// repository that holds dir. A project's own tests may still run aes in other repositories.
func RequirePersonIn(ctx context.Context, dir string) error {
	if !proc.IsDelegate(anyone) { // which spares a person the start of git
		return nil
	}
	p, err := project.Open(ctx, dir)
	if err != nil {
		return nil //nolint:nilerr // A command that needs a repository reports this itself.
	}
	defer p.Close()
	if proc.IsDelegate(resolve(p.DataDir())) {
		return ErrNotAPerson
	}
	return nil
}

// RequireUser fails if this process comes from a command that aes ran for any of the
// user's projects. It guards what they share. Tests with a home of their own pass.
func RequireUser() error {
	if proc.IsDelegate(userID()) {
		return ErrNotAPerson
	}
	return nil
}
