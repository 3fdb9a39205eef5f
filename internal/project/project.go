// Package project locates a user's checkout and the folders that aes keeps for it.
package project

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"aes/internal/git"
	"aes/internal/text"
)

// checkoutFile, in the git directory of a run's worktree, names the checkout
// that the run was started from.
const checkoutFile = "aes-checkout"

// maxFile is the most that is read of a file that steers aes. Most kinds allow less.
const maxFile = 4 << 20

// Project is a working tree of a repository. Close it after use.
type Project struct {
	Repo *git.Repo
	// Checkout is the top of the user's checkout, which holds the configuration.
	// It differs from Repo.Dir inside a run's worktree, where an agent may have edited that.
	Checkout string
	// StateDir, if set, stands in for the user's state folder.
	StateDir string

	opened string // the folder that Open was given
	source source
}

// Open opens the working tree that holds dir.
func Open(ctx context.Context, dir string) (*Project, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	checkout, _ := os.ReadFile(filepath.Join(repo.GitDir, checkoutFile)) // only a run's worktree has one
	p := &Project{Repo: repo, Checkout: cmp.Or(string(checkout), repo.Dir), opened: dir}
	if err := p.findOmitted(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Within returns the folder in which the project was opened, as a path from its root.
func (p *Project) Within() string {
	dir, _ := filepath.Abs(p.opened) // git has just been there
	dir, _ = filepath.EvalSymlinks(dir)
	within, _ := filepath.Rel(p.Repo.Dir, dir)
	return filepath.ToSlash(within)
}

// Close releases the repository.
func (p *Project) Close() { p.Repo.Close() }

// Home turns from a run's worktree to the checkout that started the run.
func (p *Project) Home(ctx context.Context) error {
	if p.Checkout == p.Repo.Dir {
		return nil
	}
	repo, err := git.Open(ctx, p.Checkout)
	if err != nil {
		return err
	}
	p.Repo.Close()
	p.Repo = repo
	return p.findOmitted(ctx)
}

// MarkWorktree marks the worktree with the given git directory as one of this checkout's runs.
func (p *Project) MarkWorktree(gitDir string) error {
	return os.WriteFile(filepath.Join(gitDir, checkoutFile), []byte(p.Checkout), 0o600)
}

// DataDir is where aes keeps records for the repository. It moves with the
// repository, and no working tree holds it.
func (p *Project) DataDir(parts ...string) string {
	return filepath.Join(append([]string{p.Repo.CommonDir, "aes"}, parts...)...)
}

// ScratchDir is a place of the given kind in the user's state folder. Copies of
// the code go there, since agents and test runners avoid paths under .git, and
// other tools would pick up a second copy inside the checkout.
func (p *Project) ScratchDir(kind, name string) (string, error) {
	state := cmp.Or(p.StateDir, os.Getenv("XDG_STATE_HOME"))
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("aes needs a place for its copies of the code: set HOME or XDG_STATE_HOME: %w", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	common := p.Repo.CommonDir
	label := strings.TrimSuffix(filepath.Base(strings.TrimSuffix(common, string(filepath.Separator)+".git")), ".git")
	return filepath.Join(state, "aes", kind, fmt.Sprintf("%s-%.4x", label, sha256.Sum256([]byte(common))), name), nil
}

// Digest identifies a list of texts, in a form fit for a file name.
func Digest(parts ...string) string { return text.Digest(12, parts...) }

// Store writes a file whole or not at all, making its folder if need be.
func Store(name string, data []byte, perm fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(name), ".tmp-")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = cmp.Or(err, temp.Chmod(perm), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), name)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}
