// Package sandbox runs agents and checks where they can write only what their
// job needs, and without the user's unrelated credentials.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"aes/internal/config"
	"aes/internal/proc"
	"aes/internal/project"
)

// The mechanisms, as sandbox.with names them.
const (
	bubblewrap = "bubblewrap"
	landlock   = "landlock"
)

// Sandbox confines the commands of one project. It is safe for concurrent use.
// A nil Sandbox confines nothing, but still withholds credentials.
type Sandbox struct {
	cfg       config.Sandbox
	checkout  string
	records   string   // the journals, which hold the makers' replies
	protected []string // never writable, apart from a workspace inside one

	// mechanism is empty if the sandbox is off, or with the reason that none works.
	mechanism func() (string, error)
	nests     func() bool
}

// New returns the sandbox that the settings ask for.
func New(cfg config.Sandbox, p *project.Project) *Sandbox {
	return &Sandbox{
		cfg: cfg, checkout: p.Checkout, records: p.DataDir(), protected: protected(p),
		mechanism: sync.OnceValues(func() (string, error) { return choose(cfg) }),
		nests:     sync.OnceValue(func() bool { return tryBubblewrap(nested()) == nil }),
	}
}

// Access is what one command may do.
type Access struct {
	Workspace string
	Write     bool // to the workspace and the build caches
	// OwnGit says that the workspace's .git is a folder of its own, which the command may write.
	OwnGit bool
	// Scratch, if set, is a folder in which the caller and the command exchange files.
	Scratch string
	// Registries says that the command is the base's set-up, which may use the user's logins to package registries.
	Registries bool
	// Readable are more paths that it may read, even inside the checkout or the home folder.
	Readable []string
	Needs    Needs
}

// Needs is what an agent's program must have to work. A path may start with ~.
type Needs struct {
	// Env names the credentials that it keeps. A * at the end matches any rest.
	Env []string
	// State and StateFiles are the folders and files that it writes. Missing folders are made.
	State, StateFiles []string
	// Private are folders at fixed paths, of which bubblewrap gives it empty ones of its own.
	Private []string
	// Logins are credential files that it reads, and that would be hidden otherwise.
	Logins []string
	// TempVars are its own variables for a temporary folder, if TMPDIR is not enough.
	TempVars []string
}

// Confines reports whether commands run inside a sandbox of aes's.
func (s *Sandbox) Confines() bool {
	if s == nil {
		return false
	}
	mechanism, _ := s.mechanism()
	return mechanism != ""
}

// Seals reports whether a confined command can change nothing of what it may only
// read. Under Landlock it can still change modes and times.
func (s *Sandbox) Seals() bool {
	if s == nil {
		return false
	}
	mechanism, _ := s.mechanism()
	return mechanism == bubblewrap
}

// Nests reports whether a confined command can start a bubblewrap of its own.
func (s *Sandbox) Nests() bool { return s.Seals() && s.nests() }

// Writable returns the existing folders, besides the workspace, that an agent's
// own sandbox should open for builds. None holds anything protected.
func (s *Sandbox) Writable() []string {
	paths := caches()
	if cache, err := os.UserCacheDir(); err == nil {
		_ = os.MkdirAll(cache, 0o700) // a confined command could not
	}
	if s != nil {
		paths, _ = s.grants(append(paths, s.cfg.Writable...), s.protected, false)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !isDir(path) })
}

// Run runs a command, confined. Its errors are those of [proc.Run].
func (s *Sandbox) Run(ctx context.Context, c proc.Cmd, access Access) error {
	ctx = s.delegate(ctx)
	c.Unset = slices.Concat(c.Unset, s.withheld(access.Needs))
	if err := s.refusal(); err != nil {
		return err
	}
	if !s.Confines() || len(c.Argv) == 0 {
		return proc.Run(ctx, c)
	}
	program, err := locate(c)
	if err != nil {
		return err
	}
	temp, err := os.MkdirTemp("", "aes-")
	if err != nil {
		return fmt.Errorf("make a temporary folder for %s: %w", c.Argv[0], err)
	}
	defer remove(temp)
	c.Env = slices.Clone(c.Env)
	for _, name := range append([]string{"TMPDIR", "TMP", "TEMP", "GOTMPDIR"}, access.Needs.TempVars...) {
		c.Env = append(c.Env, name+"="+temp)
	}

	argv := append([]string{program}, c.Argv[1:]...)
	if mechanism, _ := s.mechanism(); mechanism == bubblewrap {
		c.Argv, c.Wrapped = bubblewrapArgv(s.plan(access, temp, true), argv), true
		return proc.Run(ctx, c)
	}
	c.Argv = landlockArgv(s.plan(access, temp, false), argv)
	restore := keepGitLink(access)
	err = proc.Run(ctx, c)
	if failure := restore(); failure != nil {
		return fmt.Errorf("put back the workspace's .git file: %w", failure)
	}
	return err
}

// Notices returns what the user should know about how commands are confined,
// given the needs of the agents in use. It fails if a sandbox is required and there is none.
func (s *Sandbox) Notices(ctx context.Context, agents ...Needs) ([]string, error) {
	if err := errors.Join(ctx.Err(), s.refusal()); err != nil {
		return nil, err
	}
	notices := s.envNotices(agents)
	if s == nil {
		return notices, nil
	}
	mechanism, err := s.mechanism()
	if err != nil {
		notices = append(notices, fmt.Sprintf("No sandbox (%v): checks are not confined, and an agent only by its own sandbox, if it has one.", err))
	}
	if mechanism == "" {
		return notices, nil
	}
	wanted := append(caches(), s.cfg.Writable...)
	for _, needs := range agents {
		wanted = slices.Concat(wanted, needs.State, needs.StateFiles)
	}
	_, skipped := s.grants(wanted, s.protected, mechanism == bubblewrap)
	return append(notices, skipped...), nil
}

func (s *Sandbox) refusal() error {
	if s == nil || s.cfg.Mode != "required" {
		return nil
	}
	if _, err := s.mechanism(); err != nil {
		return fmt.Errorf("sandbox.mode is required, and there is no sandbox (%w): "+
			"run aes on Linux with a working bubblewrap, or set sandbox.mode to auto", err)
	}
	return nil
}

func choose(cfg config.Sandbox) (string, error) {
	if cfg.Mode == "off" {
		return "", nil
	}
	if runtime.GOOS != "linux" {
		return "", errors.New("aes has none for " + runtime.GOOS)
	}
	var reasons []string
	for _, m := range []struct {
		name  string
		probe func() error
	}{{bubblewrap, probeBubblewrap}, {landlock, probeLandlock}} {
		if cfg.With != "" && cfg.With != m.name {
			continue
		}
		err := m.probe()
		if err == nil {
			return m.name, nil
		}
		reasons = append(reasons, err.Error())
	}
	return "", errors.New(strings.Join(reasons, "; "))
}

// locate finds the program first, since a wrapper would report a missing one as an exit code.
func locate(c proc.Cmd) (string, error) {
	program := c.Argv[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program, _ = filepath.Abs(filepath.Join(c.Dir, program))
	}
	program, err := exec.LookPath(program)
	if errors.Is(err, fs.ErrNotExist) {
		err = exec.ErrNotFound
	}
	if err != nil {
		return "", fmt.Errorf("start %s: %w", c.Argv[0], err)
	}
	return program, nil
}

// keepGitLink returns a function that undoes any change to a worktree's .git
// file. Landlock cannot protect it, and aes's own git would follow it to
// settings that the command wrote.
func keepGitLink(access Access) (restore func() error) {
	name := filepath.Join(access.Workspace, ".git")
	link, err := os.ReadFile(name)
	if err != nil || !access.Write {
		return func() error { return nil }
	}
	return func() error {
		if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() && info.Size() == int64(len(link)) {
			if now, _ := os.ReadFile(name); slices.Equal(now, link) {
				return nil
			}
		}
		remove(name)
		return project.Store(name, link, 0o644)
	}
}

// remove deletes a tree, even one with read-only folders, as Go's module cache has.
func remove(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
