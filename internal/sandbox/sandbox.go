// Package sandbox runs agents and checks where they see of the user's files
// and credentials only what their job needs, and can write less still.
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
	"strconv"
	"strings"
	"sync"

	"aes/internal/config"
	"aes/internal/proc"
	"aes/internal/project"
)

// Sandbox confines the commands of one project. It is safe for concurrent use.
// A nil Sandbox confines nothing, but still withholds credentials.
type Sandbox struct {
	cfg      config.Sandbox
	checkout string
	common   string // git's common folder
	records  string // aes's folder in that
	state    string // aes's state folder
	store    string // this repository's caches and homes in that; empty if there is no state folder
	// private are hidden, and protected are never writable, apart from a workspace inside one.
	private   []string
	protected []string

	// mechanism is empty if the sandbox is off, or with the reason that none works.
	mechanism func() (string, error)
	// gaps are the forbidden acts that the mechanism cannot stop here.
	gaps      func() []string
	nests     func() bool
	variables func() []sensitive
	basis     func() *sharedPlan
	git       *gitReader
}

// New returns the sandbox that the settings ask for.
func New(cfg config.Sandbox, p *project.Project) *Sandbox {
	s := &Sandbox{cfg: cfg, checkout: p.Checkout, common: resolve(p.Repo.CommonDir), records: p.DataDir()}
	s.private = []string{p.Checkout, p.Repo.Dir, p.Repo.CommonDir}
	if filepath.Base(p.Repo.CommonDir) == ".git" {
		s.private = append(s.private, filepath.Dir(p.Repo.CommonDir))
	}
	s.protected = []string{p.Checkout, p.Repo.GitDir, userPath(".gitconfig"), userPath(".config/git")}
	if settings, err := os.UserConfigDir(); err == nil {
		s.protected = append(s.protected, filepath.Join(settings, "aes"))
	}
	if store, err := p.ScratchDir("caches", ""); err == nil {
		s.store = resolve(store)
		s.state = filepath.Dir(filepath.Dir(s.store))
		s.private = append(s.private, filepath.Dir(filepath.Dir(store)))
	}
	s.protected = append(s.protected, s.private[2:]...)
	for i, path := range s.protected {
		s.protected[i] = resolve(path)
	}
	chosen := sync.OnceValue(func() chosenMechanism { return choose(cfg) })
	s.mechanism = func() (string, error) { return chosen().mechanism, chosen().err }
	s.gaps = func() []string { return chosen().gaps }
	s.nests = sync.OnceValue(bubblewrapNests)
	s.variables = sync.OnceValue(func() []sensitive { return sensitiveVariables(cfg.Keys) })
	s.basis = sync.OnceValue(s.newSharedPlan)
	s.git = &gitReader{checkout: p.Checkout, file: filepath.Join(s.common, "config")}
	return s
}

// Access is what one command may do.
type Access struct {
	Workspace string
	Write     bool // to the workspace and the build caches
	// OwnGit says that the workspace's .git is a folder of its own, which the command may write.
	// Such a command has other caches than the authors.
	OwnGit bool
	// Caches, if set, is the folder for its build caches, in place of the repository's.
	Caches string
	// Scratch, if set, is a folder in which the caller and the command exchange files.
	Scratch string
	// Registries says that the command is the base's set-up, which may use the user's logins to package registries.
	// If there are any, it writes caches that no other command can, whatever Caches says.
	Registries bool
	// Readable are more paths that it may read, even inside the checkout or the home folder.
	Readable []string
	// Command is a command line that the user or aes wrote, and no agent. What it names may be read.
	Command []string
	// Repository, if set, is a working tree whose history the command may read, without its files.
	Repository string
	Needs      Needs
}

// Needs is what an agent's program must have to work. A path may start with ~.
type Needs struct {
	// Env names the credentials that it keeps. A * at the end matches any rest.
	Env []string
	// State and StateFiles are the folders and files that it writes. Missing folders are made.
	State      []string
	StateFiles []string
	// Private are folders at fixed paths, of which bubblewrap gives it empty ones of its own.
	Private []string
	// Logins are files and folders of the user's that it reads.
	Logins []string
	// Links are put in its own home folder: for each slash-separated path, where that leads.
	Links map[string]string
	// Keyring says that its login may be in the system's keyring.
	Keyring bool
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

// EnforcesReadOnly reports whether a confined command can change nothing of what it may only
// read. Under Landlock it can still change modes and times.
func (s *Sandbox) EnforcesReadOnly() bool {
	if s == nil {
		return false
	}
	mechanism, _ := s.mechanism()
	return mechanism == bubblewrap
}

// AllowsNesting reports whether a confined command can start a bubblewrap of its own.
func (s *Sandbox) AllowsNesting() bool { return s.EnforcesReadOnly() && s.nests() }

// Writable returns the existing folders, besides the workspace, that an agent's own
// sandbox should open for builds where aes has none. None holds anything protected.
func (s *Sandbox) Writable() []string {
	caches := findUserCaches(runtime.GOOS)
	_ = os.MkdirAll(caches.general, 0o700) // a confined command could not
	paths := caches.forBuilds(runtime.GOOS)
	if s != nil {
		paths, _ = s.grants(append(paths, s.cfg.Writable...), s.protected, false)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !isDir(path) })
}

// Run runs a command, confined. Its errors are those of [proc.Run].
func (s *Sandbox) Run(ctx context.Context, c proc.Cmd, access Access) error {
	if err := s.refusal(); err != nil {
		return err
	}
	if !s.Confines() || len(c.Argv) == 0 {
		return proc.Run(s.delegate(ctx, userID()), s.withEnvironment(c, access, &plan{}))
	}
	if s.store == "" {
		return errors.New("the sandbox needs a place for its caches: set HOME or XDG_STATE_HOME")
	}
	access.Registries = access.Registries && s.hasRegistryLogins()
	program, err := locate(c)
	if err != nil {
		return err
	}
	temp, err := os.MkdirTemp("", "aes-")
	if err != nil {
		return fmt.Errorf("make a temporary folder for %s: %w", c.Argv[0], err)
	}
	defer remove(temp)
	key := project.Digest(access.Workspace, strconv.FormatBool(access.Write))
	home, release, err := claimHome(filepath.Join(s.store, "homes", key[:8]))
	if err != nil {
		return err
	}
	defer release()
	p, err := s.plan(ctx, program, access, home, temp)
	if err != nil {
		return errors.Join(ctx.Err(), err)
	}
	if access.Registries {
		defer remove(home) // it holds copies of logins
		defer s.stampSetupCaches()
	}
	if err := writeHome(home, p.home); err != nil {
		return err
	}

	ctx = s.delegate(ctx, home)
	c.Argv = append([]string{program}, c.Argv[1:]...)
	mechanism, _ := s.mechanism()
	c = confined(s.withEnvironment(c, access, p), mechanism, p.view, access)
	if mechanism != landlock {
		return proc.Run(ctx, c)
	}
	restore := keepGitLink(access)
	err = proc.Run(ctx, c)
	failure := restore()
	if failure != nil {
		return fmt.Errorf("put back the workspace's .git file: %w", failure)
	}
	return err
}

// withEnvironment adds the plan's variables to a command and withholds the sensitive ones. The caller's own come last, and win.
func (s *Sandbox) withEnvironment(c proc.Cmd, access Access, p *plan) proc.Cmd {
	set, unset := s.environment(access)
	gitSet, gitUnset := gitEnvironment(p.git)
	c.Env = slices.Concat(set, gitSet, p.env, c.Env)
	if p.bin != "" {
		path := os.Getenv("PATH")
		for _, entry := range c.Env {
			if value, isPath := strings.CutPrefix(entry, "PATH="); isPath {
				path = value
			}
		}
		c.Env = append(c.Env, "PATH="+p.bin+":"+path)
	}
	c.Unset = slices.Concat(c.Unset, unset, gitUnset, p.unset)
	return c
}

// Notices returns what the user should know about how commands are confined, given the needs of the
// agents in use. It fails if there is no sandbox, unless the user has agreed to do without.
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
	wanted := slices.Clone(s.cfg.Writable)
	for _, needs := range agents {
		wanted = slices.Concat(wanted, needs.State, needs.StateFiles)
	}
	_, skipped := s.grants(wanted, s.protected, mechanism == bubblewrap)
	return append(notices, skipped...), nil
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
			now, _ := os.ReadFile(name)
			if slices.Equal(now, link) {
				return nil
			}
		}
		remove(name)
		return project.Store(name, link, 0o644)
	}
}
