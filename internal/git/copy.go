package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Copy is a folder that aes fills with the files of a tree, for other programs to run in.
//
// Those programs may write anything there, its .git included. So aes never lets git read that
// .git: it works on the folder through the source repository, with an index that it keeps elsewhere.
type Copy struct {
	Dir string

	source     *Repo
	stateDir   string           // holds the index, out of those programs' reach
	tree       string           // what the last Sync wrote
	submodules map[string]*Copy // by path
	folder     standIn
}

// CopyAt returns the copy in dir, which need not exist yet. Submodules come from those that
// the working tree with the git directory gitDir has initialised.
func (r *Repo) CopyAt(ctx context.Context, gitDir, dir, stateDir string) (*Copy, error) {
	source, err := r.Linked(ctx, r.Dir, gitDir)
	if err != nil {
		return nil, err
	}
	return source.copyAt(dir, stateDir), nil
}

func (r *Repo) copyAt(dir, stateDir string) *Copy {
	return &Copy{Dir: dir, source: r, stateDir: stateDir, submodules: map[string]*Copy{}, folder: standIn{source: r}}
}

// Close ends the processes that read the submodules.
func (c *Copy) Close() {
	for _, submodule := range c.submodules {
		submodule.Close()
		submodule.source.Close()
	}
}

// Remove deletes the folder and its index, so that the next Sync writes every file.
func (c *Copy) Remove() error {
	c.Close()
	clear(c.submodules)
	c.tree = ""
	return errors.Join(RemoveAll(c.Dir), RemoveAll(c.stateDir))
}

func (c *Copy) indexFile() string { return filepath.Join(c.stateDir, "index") }

// git returns a command whose settings are fixed, so that no configuration makes git overlook a file.
func (c *Copy) git() command {
	return command{
		dir: c.Dir, drivers: c.source.drivers,
		env: []string{"GIT_DIR=" + c.source.GitDir, "GIT_WORK_TREE=" + c.Dir, "GIT_INDEX_FILE=" + c.indexFile()},
		config: []string{
			"core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false", "core.fsmonitor=false", "core.untrackedCache=false",
			"core.trustctime=true", "core.checkStat=default", "core.safecrlf=false", "submodule.recurse=false",
			watchEveryFile, parallelCheckout,
		},
	}
}

// Sync makes each file of a tree what the tree says. It leaves alone what Untracked lists.
func (c *Copy) Sync(ctx context.Context, tree string) error {
	if err := errors.Join(os.MkdirAll(c.Dir, 0o777), os.MkdirAll(c.stateDir, 0o700), os.RemoveAll(c.indexFile()+".lock")); err != nil {
		return err
	}
	c.tree = ""
	if err := c.git().run(ctx, "read-tree", "--reset", "-u", tree); err != nil {
		return err
	}
	if err := c.syncSubmodules(ctx, tree); err != nil {
		return err
	}
	c.tree = tree
	return nil
}

func (c *Copy) syncSubmodules(ctx context.Context, tree string) error {
	held := map[string]*Copy{}
	modules, err := c.source.Submodules(ctx, tree)
	if err != nil {
		return err
	}
	for _, module := range modules {
		gitDir := filepath.Join(c.source.GitDir, "modules", module.Name)
		if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); err != nil {
			continue // it is not initialised in the source either
		}
		submodule := c.submodules[module.Path]
		if submodule == nil {
			source := &Repo{Dir: gitDir, GitDir: gitDir, CommonDir: gitDir, objects: newObjects(gitDir), drivers: c.source.drivers}
			submodule = source.copyAt(filepath.Join(c.Dir, module.Path), filepath.Join(c.stateDir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(module.Path)))))
			c.submodules[module.Path] = submodule
		}
		commit, err := submodule.source.Commit(module.Commit)
		if err != nil {
			return fmt.Errorf("the submodule %s lacks the commit %.8s: run `git submodule update` where the work is", module.Path, module.Commit)
		}
		if info, err := os.Lstat(submodule.Dir); err != nil || !info.IsDir() {
			return fmt.Errorf("the submodule %s is not a folder in the copy", module.Path)
		}
		if err := submodule.Sync(ctx, commit.Tree); err != nil {
			return err
		}
		if err := submodule.WriteGitFolder(ctx, Head{Commit: commit.ID}); err != nil {
			return err
		}
		held[module.Path] = submodule
	}
	for name, gone := range c.submodules {
		if held[name] == nil {
			gone.Close()
			gone.source.Close()
		}
	}
	c.submodules = held
	return nil
}

// Submodule is a submodule that a tree holds.
type Submodule struct {
	Name   string
	Path   string
	Commit string
}

// Submodules lists those that a tree holds and its .gitmodules names.
func (r *Repo) Submodules(ctx context.Context, tree string) ([]Submodule, error) {
	list, _ := r.Tree(tree).Find(".gitmodules") // most trees have none
	if list.ID == "" {
		return nil, nil
	}
	entries, err := r.git().list(ctx, "config", "-z", "--blob", list.ID, "--get-regexp", `^submodule\..*\.path$`)
	if _, unreadable := errors.AsType[*Error](err); unreadable {
		return nil, nil
	}
	var modules []Submodule
	for _, entry := range entries {
		key, folder, _ := strings.Cut(entry, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		link, _ := r.Tree(tree).Find(folder)
		if link.Mode == ModeSubmodule && filepath.IsLocal(name) {
			modules = append(modules, Submodule{Name: name, Path: folder, Commit: link.ID})
		}
	}
	return modules, err
}

// Untracked lists all that the folder holds besides the tree's files, whether or
// not git ignores it. A folder with none of the tree's files is listed as "name/".
func (c *Copy) Untracked(ctx context.Context) ([]string, error) {
	if _, err := os.Stat(c.Dir); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	names, err := c.git().list(ctx, "ls-files", "-z", "--others", "--directory")
	if err != nil {
		return nil, err
	}
	for folder, submodule := range c.submodules {
		if info, err := os.Lstat(submodule.Dir); err != nil || !info.IsDir() {
			continue
		}
		inner, err := submodule.Untracked(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range inner {
			names = append(names, folder+"/"+name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Added lists the new files that git would not ignore. A repository inside the folder is left out.
func (c *Copy) Added(ctx context.Context) ([]string, error) {
	dir, cleanup, err := tempFiles(map[string][]byte{"excludes": append(userExcludes(ctx, c.source), "\n"+cacheIgnores...)})
	if err != nil {
		return nil, err
	}
	defer cleanup()
	names, err := c.git().list(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--exclude-from="+filepath.Join(dir, "excludes"))
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "/") }), err
}

// Edited returns the tree of the last Sync with the edits made to its files since, and with the given new files.
func (c *Copy) Edited(ctx context.Context, added ...string) (string, error) {
	changes, err := c.git().list(ctx, "diff-files", "-z", "--name-status", "--no-renames", "--ignore-submodules=all")
	if err != nil || len(changes)+len(added) == 0 {
		return c.tree, err
	}
	var deleted, written []string
	for change := range slices.Chunk(changes, 2) {
		if change[0] == "D" { // it may now lie beyond a link, where git would refuse to look
			deleted = append(deleted, change[1])
		} else {
			written = append(written, change[1])
		}
	}
	git := c.git()
	git.stdin = strings.NewReader(strings.Join(deleted, "\x00"))
	if err := git.run(ctx, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return "", err
	}
	git.stdin = strings.NewReader(strings.Join(append(written, added...), "\x00"))
	if err := git.run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return c.git().text(ctx, "write-tree")
}

// RegainAccess undoes permissions that keep git from reading a file of the copy, or from writing a folder.
func (c *Copy) RegainAccess() { regainAccess(c.Dir) }

// WriteGitFolder gives the copy a new .git, whose index holds the tree of the last Sync.
func (c *Copy) WriteGitFolder(ctx context.Context, head Head) error {
	return c.folder.Write(ctx, filepath.Join(c.Dir, ".git"), head, c.indexFile())
}

// ScratchCommit makes an unsigned commit that no ref holds, on top of parent unless that is "".
func (r *Repo) ScratchCommit(ctx context.Context, tree, parent string) (string, error) {
	return r.KeepingCommit(ctx, "chore: check the work in hand", tree, strings.Fields(parent)...)
}

// KeepingCommit makes an unsigned commit in aes's own name, on no branch, that holds a tree and its parents together.
func (r *Repo) KeepingCommit(ctx context.Context, message, tree string, parents ...string) (string, error) {
	git := r.git()
	git.env = append(git.env, "GIT_AUTHOR_NAME=aes", "GIT_AUTHOR_EMAIL=aes@localhost", "GIT_COMMITTER_NAME=aes", "GIT_COMMITTER_EMAIL=aes@localhost")
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return git.text(ctx, args...)
}

// Ignored lists what the worktree holds besides its last snapshot, as Copy.Untracked does.
func (w *Worktree) Ignored(ctx context.Context) ([]string, error) {
	return w.index.git().list(ctx, "ls-files", "-z", "--others", "--directory")
}
