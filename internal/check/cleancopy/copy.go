// Package cleancopy lays files over a tree and runs a command there.
//
// What an agent can write is no place to gather evidence. So checks, hooks and
// trials run in a confined copy that holds the tree, what set-up installs, and
// nothing else. The copy is kept and updated, and set-up is paid for again only
// when its inputs change.
package cleancopy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"aes/internal/check"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/sandbox"
)

// Own names the copy in which a person's own changes are checked, outside any run.
const Own = ".own"

// Options say whose copy it is, and how commands run there.
type Options struct {
	Project *project.Project
	// Name tells a project's copies apart. Each run has its own.
	Name string
	// GitDir is that of the working tree whose submodules the copy gets, if not the project's own.
	GitDir  string
	Planner *Planner
	Sandbox *sandbox.Sandbox
	// Foreign says that the trees are someone else's, so they get no carried file and no registry login.
	Foreign bool
	// Log returns a fresh path for the output of a command.
	Log   func(check string) string
	Watch check.Watch
}

// Subject is what the copy is to hold.
type Subject struct {
	Tree string
	// Files are laid over Tree, by path.
	Files map[string][]byte
	// Parent is the commit that the tree builds on. The copy's HEAD is a commit of the tree on top of it.
	Parent string
	// Branch is the name that the copy's git gives its HEAD.
	Branch string
	// Base is a tree that no agent has changed. Only its set-up may use the user's registry logins.
	Base string
	// FromNothing discards all that was installed and built before.
	FromNothing bool
	// NewCaches, with FromNothing, also leaves the package caches behind, which code that is not in the tree may have written.
	NewCaches bool
	// SetAside names the set-up steps that may fail.
	SetAside []string
	// NameTests asks test runners to name every test, not only those that fail.
	NameTests bool

	anyBuild bool // what set-up built from another tree will do
}

// Copy is one clean copy. It serves one caller at a time. Close it after use.
type Copy struct {
	Options
	files *git.Copy
	dir   string // holds the files, their index and the state
	lock  *flock.Flock
	state state
	env   *Environment

	pristine bool // set-up ran on that very tree, and nothing older was kept
}

// state is what one process tells the next about the copy. Without it, all is made again.
type state struct {
	// Inputs is the digest of what set-up last ran from, or "" if it did not finish.
	Inputs string `json:"inputs"`
	// Tree is the tree that it ran on.
	Tree string `json:"tree"`
	// Installed lists the files and folders that it left.
	Installed []string `json:"installed"`
	// Packages lists those that its steps before the first generator left.
	Packages []string `json:"packages"`
	// Failed holds the steps that failed and were passed over.
	Failed []check.Result `json:"failed"`
	// Caches is the copy's own folder for package caches, or "" while it uses the repository's.
	Caches string `json:"caches"`
	// Lent is set from the time an agent gets the copy until its files are deleted.
	Lent bool `json:"lent"`
}

// Folder returns the folder that holds the copies of the given name.
func Folder(p *project.Project, name string) (string, error) { return p.ScratchDir("copies", name) }

// Open takes a copy that no other process is using. It makes none of its files yet.
func Open(ctx context.Context, opts Options) (*Copy, error) {
	root, err := Folder(opts.Project, opts.Name)
	if err != nil {
		return nil, err
	}
	c := &Copy{Options: opts}
	for slot, locked := 0, false; !locked; slot++ {
		c.dir = filepath.Join(root, strconv.Itoa(slot))
		if err := os.MkdirAll(c.dir, 0o700); err != nil {
			return nil, fmt.Errorf("make the clean copy: %w", err)
		}
		c.lock = flock.New(filepath.Join(c.dir, "lock"))
		if locked, err = c.lock.TryLock(); err != nil {
			return nil, fmt.Errorf("lock the clean copy: %w", err)
		}
	}
	if data, err := os.ReadFile(c.stateFile()); err != nil || json.Unmarshal(data, &c.state) != nil {
		c.state = state{}
	}
	// Some tools take the project's name from its folder.
	work := filepath.Join(c.dir, "files", filepath.Base(opts.Project.Checkout))
	repo := opts.Project.Repo
	if c.files, err = repo.CopyAt(ctx, cmp.Or(opts.GitDir, repo.GitDir), work, filepath.Join(c.dir, "git")); err != nil {
		return nil, errors.Join(err, c.lock.Unlock())
	}
	c.env = NewEnvironment(opts.Project.Checkout)
	return c, nil
}

// Close lets another process use the copy.
func (c *Copy) Close() {
	c.files.Close()
	_ = c.lock.Unlock() // it ends with the process in any case
}

// Dir is where the files are.
func (c *Copy) Dir() string { return c.files.Dir }

func (c *Copy) stateFile() string { return filepath.Join(c.dir, "state.json") }

func (c *Copy) save(s state) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	c.state = s
	return project.Store(c.stateFile(), data, 0o600)
}

// Run lays the subject's files over its tree, and runs a command there once. The checks in before
// run first, whatever comes of them. If set-up fails, the result is that of the step that failed.
func (c *Copy) Run(ctx context.Context, s Subject, command config.Check, base check.BaseResult, before ...config.Check) (check.Result, error) {
	runner, failed, err := c.prepare(ctx, &s)
	if err != nil {
		return check.Result{}, err
	}
	if failed != nil {
		return *failed, nil
	}
	for _, earlier := range before {
		if _, err := runner.Run(ctx, earlier, nil); err != nil {
			return check.Result{}, err
		}
	}
	return runner.Run(ctx, command, base)
}

// prepare makes the copy hold a subject, set up, and returns the runner for it. It lays the
// subject's files into its tree. If a step of set-up fails that may not, that is returned.
func (c *Copy) prepare(ctx context.Context, s *Subject) (check.Runner, *check.Result, error) {
	tree, err := c.Project.Repo.Trees().OverlayFiles(ctx, s.Tree, s.Files)
	if err != nil {
		return check.Runner{}, nil, fmt.Errorf("lay files over the clean copy: %w", err)
	}
	s.Tree = tree
	s.Files = nil
	if err := c.discardLent(); err != nil {
		return check.Runner{}, nil, err
	}
	plan, err := c.Planner.Plan(tree)
	if err != nil {
		return check.Runner{}, nil, err
	}
	newSources := plan.Builds && c.state.Tree != tree && !s.anyBuild
	stillFailing := slices.ContainsFunc(c.state.Failed, func(r check.Result) bool { return !slices.Contains(s.SetAside, r.Name) })
	var failed *check.Result
	switch {
	case s.FromNothing || stillFailing || c.state.Inputs != c.inputs(plan):
		failed, err = c.install(ctx, *s, plan)
	case newSources && len(c.state.Packages) > 0 && len(c.state.Failed) == 0:
		failed, err = c.generate(ctx, *s, plan)
	case newSources:
		failed, err = c.install(ctx, *s, plan)
	default:
		err = c.checkOut(ctx, *s, c.state.Installed, true)
		c.pristine = c.pristine && len(plan.Setup) == 0
	}
	if err != nil {
		return check.Runner{}, nil, err
	}
	runner := c.runner(plan)
	runner.NameTests = s.NameTests
	return runner, failed, nil
}

func (c *Copy) runner(plan Plan) check.Runner {
	env, unset := c.env.For(c.Dir(), plan.Path)
	return check.Runner{
		Access: sandbox.Access{Workspace: c.Dir(), OwnGit: true, Caches: c.state.Caches, Readable: plan.Toolchains()}, Sandbox: c.Sandbox,
		Env: env, Unset: unset, Log: c.Log, Watch: c.Watch,
	}
}

// checkOut makes the copy hold a subject's tree and a new git folder. It deletes every other file, except
// the installed ones and, with keepCaches, the build caches.
func (c *Copy) checkOut(ctx context.Context, s Subject, installed []string, keepCaches bool) error {
	head := git.Head{Branch: s.Branch}
	var committing errgroup.Group
	committing.Go(func() (err error) {
		head.Commit, err = c.commitOf(ctx, s)
		return err
	})
	err := c.checkOutFiles(ctx, s.Tree, installed, keepCaches)
	if err != nil && ctx.Err() == nil { // a command may have left a folder that git cannot write
		c.files.RegainAccess()
		err = c.checkOutFiles(ctx, s.Tree, installed, keepCaches)
	}
	if err := cmp.Or(err, committing.Wait()); err != nil {
		return fmt.Errorf("update the clean copy in %s: %w", c.Dir(), err)
	}
	if err := c.files.WriteGitFolder(ctx, head); err != nil {
		return fmt.Errorf("write the clean copy's git folder: %w", err)
	}
	return nil
}

// commitOf returns a commit of a subject's tree: its parent if that holds the tree, or else a new one on top of it.
func (c *Copy) commitOf(ctx context.Context, s Subject) (string, error) {
	parent, _ := c.Project.Repo.Commit(s.Parent) // a new repository has no commit
	if parent.Tree == s.Tree {
		return s.Parent, nil
	}
	return c.Project.Repo.ScratchCommit(ctx, s.Tree, s.Parent)
}

func (c *Copy) checkOutFiles(ctx context.Context, tree string, installed []string, keepCaches bool) error {
	c.pristine = true
	if err := c.removeLeftovers(ctx, installed, keepCaches); err != nil {
		return err
	}
	if err := c.files.Sync(ctx, tree); err != nil {
		return err
	}
	if _, err := c.Project.Repo.Tree(tree).Find(".gitmodules"); err == nil { // only now is it known where they are
		return c.removeLeftovers(ctx, installed, keepCaches)
	}
	return nil
}

// removeLeftovers deletes what commands have left.
func (c *Copy) removeLeftovers(ctx context.Context, installed []string, keepCaches bool) error {
	names, err := c.files.Untracked(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		switch {
		case covered(installed, name):
		case keepCaches && !covered(c.state.Installed, name) && isBuildCache(c.Dir(), name):
			c.pristine = false
		default:
			err = errors.Join(err, git.RemoveAll(filepath.Join(c.Dir(), name)))
		}
	}
	return err
}

// covered reports whether a path is in a sorted list, or under a folder of it, which ends in a slash.
func covered(list []string, name string) bool {
	_, found := slices.BinarySearch(list, name)
	for end := 0; !found && end < len(name); end++ {
		if name[end] == '/' {
			_, found = slices.BinarySearch(list, name[:end+1])
		}
	}
	return found
}

// isBuildCache reports whether a folder is one whose tool checks it against the sources
// before it uses it, as Cargo does with target/. Keeping those keeps builds warm.
func isBuildCache(top, name string) bool {
	if !strings.HasSuffix(name, "/") {
		return false
	}
	if slices.Contains([]string{".gradle", ".turbo", ".nx"}, path.Base(name)) {
		return true
	}
	_, untagged := os.Lstat(filepath.Join(top, name, "CACHEDIR.TAG"))
	return untagged == nil
}

// Snapshot returns the tree that an agent has made of the copy: its edits, and its new
// files that git does not ignore. What set-up installed or carried is left out.
func (c *Copy) Snapshot(ctx context.Context) (string, error) {
	added, err := c.files.Added(ctx)
	if err != nil {
		return "", fmt.Errorf("list the copy's new files: %w", err)
	}
	return c.edited(ctx, slices.DeleteFunc(added, func(name string) bool { return covered(c.state.Installed, name) })...)
}

// edited returns the tree that the copy holds now, with the given new files and no others.
func (c *Copy) edited(ctx context.Context, added ...string) (string, error) {
	tree, err := c.files.Edited(ctx, added...)
	if err != nil && ctx.Err() == nil { // a command may have left a file that git cannot read
		c.files.RegainAccess()
		return c.files.Edited(ctx, added...)
	}
	return tree, err
}
