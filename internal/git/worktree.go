package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Worktree is a linked working tree that aes owns, with one branch checked out.
type Worktree struct {
	*Repo
	branch string
	index  *Index

	commitConfig []string // read at the first commit
	submodules   []string // those of the private index, or nil if it may have gained some
}

// Add checks the whole of a branch out in dir, replacing whatever is
// there, and returns the worktree's git directory. No hook runs, since the
// branch may hold an agent's code.
func (w Worktrees) Add(ctx context.Context, dir, branch string) (gitDir string, err error) {
	if err := errors.Join(w.repo.CheckFilters(ctx), w.Remove(ctx, dir)); err != nil {
		return "", err
	}
	add := w.repo.porcelain()
	add.config = []string{"core.sparseCheckout=false"} // or the worktree would get the checkout's patterns
	if err := add.run(ctx, "worktree", "add", "--quiet", "--no-checkout", dir, branch); err != nil {
		return "", err
	}
	added := command{dir: dir, hooks: true, config: []string{parallelCheckout, watchEveryFile}}
	if added.drivers, err = driversFromHere(ctx, w.repo); err != nil {
		return "", err
	}
	if gitDir, err = added.text(ctx, "rev-parse", "--absolute-git-dir"); err != nil {
		return "", err
	}
	if err := errors.Join(dropSparseSettings(ctx, gitDir), w.ShareKeys(gitDir)); err != nil {
		return "", err
	}
	if err := added.run(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules"); err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(dir, ".gitmodules")); err == nil {
		if err := added.run(ctx, "submodule", "update", "--init", "--recursive"); err != nil {
			return "", fmt.Errorf("the worktree needs the project's submodules: %w", err)
		}
	}
	return gitDir, nil
}

// ShareKeys lets git-crypt work in another git directory, where it looks for
// its keys. They are linked, so locking the checkout locks that one too.
func (w Worktrees) ShareKeys(gitDir string) error {
	for _, own := range []string{w.repo.GitDir, w.repo.CommonDir} {
		keys := filepath.Join(own, "git-crypt")
		if _, err := os.Stat(keys); err != nil {
			continue
		}
		link := filepath.Join(gitDir, "git-crypt")
		if err := os.Symlink(keys, link); err == nil || errors.Is(err, fs.ErrExist) {
			return nil
		}
		return os.CopyFS(link, os.DirFS(keys)) // Windows lets few users make links
	}
	return nil
}

// Remove deletes a worktree with all that it holds.
func (w Worktrees) Remove(ctx context.Context, dir string) error {
	if err := RemoveAll(dir); err != nil {
		return err
	}
	if err := w.repo.git().run(ctx, "worktree", "remove", "--force", "--force", dir); !exitedWith(err, 128) {
		return err
	}
	return nil // git had no record of it
}

// OpenNew opens a worktree in which nothing has run since Add, so that its index can be taken as it is. Close it after use.
func (w Worktrees) OpenNew(ctx context.Context, dir, gitDir, branch string) (*Worktree, error) {
	return w.open(ctx, dir, gitDir, branch, nil)
}

func (w Worktrees) open(ctx context.Context, dir, gitDir, branch string, ignored []string) (*Worktree, error) {
	repo, err := w.repo.Linked(ctx, dir, gitDir)
	if err != nil {
		return nil, err
	}
	index, err := repo.NewIndex(ctx, ignored)
	if err != nil {
		return nil, err
	}
	return &Worktree{Repo: repo, branch: branch, index: index}, nil
}

// Open opens a worktree made by Add, with the ignored paths kept
// out of its snapshots. Close it after use.
func (w Worktrees) Open(ctx context.Context, dir, gitDir, branch string, ignored []string) (*Worktree, error) {
	work, err := w.open(ctx, dir, gitDir, branch, ignored)
	if err != nil {
		return nil, err
	}
	index := work.index
	// Whatever an agent staged, or flagged as unchanged, must not hide a file.
	if flags, err := index.git().list(ctx, "ls-files", "-z", "-v"); err != nil || hasHiddenFiles(flags) {
		_ = os.Remove(index.file())
	}
	if err := index.git().run(ctx, "read-tree", "--reset", "HEAD"); err != nil && !exitedWith(err, 128) {
		work.Close()
		return nil, err
	}
	return work, nil
}

// hasHiddenFiles reads `ls-files -v`, where a lower-case tag marks a file that
// git assumes to be unchanged.
func hasHiddenFiles(files []string) bool {
	for _, file := range files {
		if file[0] >= 'a' {
			return true
		}
	}
	return false
}

// Close releases the worktree's private index. The repository stays open.
func (w *Worktree) Close() { w.index.Close() }

// Untracked lists the new files and folders that a snapshot would add.
func (w *Worktree) Untracked(ctx context.Context) ([]string, error) {
	regainAccess(w.Dir) // git would pass over a folder that it cannot read
	return w.index.Untracked(ctx)
}

// Snapshot returns the id of a tree that holds the worktree as it is now.
func (w *Worktree) Snapshot(ctx context.Context) (string, error) {
	if err := w.secureSubmodules(ctx); err != nil {
		return "", err
	}
	said, err := w.index.addAll(ctx)
	if denied(said, err) {
		regainAccess(w.Dir)
		w.submodules = nil
		if err := w.secureSubmodules(ctx); err != nil {
			return "", err
		}
		said, err = w.index.addAll(ctx)
	}
	if err != nil || strings.Contains(said, "embedded git repository") {
		w.submodules = nil
		if err := errors.Join(w.flatten(ctx), w.secureSubmodules(ctx)); err != nil {
			return "", err
		}
		// A name that git refuses is left out, like an ignored file.
		said, err := w.index.git().stream(ctx, nil, "add", "--all", "--sparse", "--ignore-errors")
		refused := strings.Count(said, "error: invalid path")
		if err != nil && (refused == 0 || strings.Count(said, "error: ") > 2*refused) {
			return "", err
		}
	}
	return w.index.writeTree(ctx)
}

// flatten turns repositories that were started inside the worktree, as project
// generators do, into plain folders, since git would commit none of their files.
// Their git directories move into the worktree's own.
func (w *Worktree) flatten(ctx context.Context) error {
	git := w.index.git()
	// Only the links to them leave the index: it also holds the ignored files that Track added.
	added, err := git.list(ctx, "diff-index", "--cached", "-z", "--name-only", "--ignore-submodules=none", "--diff-filter=AT", "HEAD", "--")
	if err != nil {
		return err
	}
	links := w.repositories(added)
	if len(links) > 0 {
		if err := git.run(ctx, append([]string{"update-index", "--force-remove", "--"}, links...)...); err != nil {
			return err
		}
	}
	for { // one repository may hide another
		names, err := git.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		nested := w.repositories(names)
		if err != nil || len(nested) == 0 {
			return err
		}
		for _, name := range nested {
			if err := w.setAside(filepath.Join(w.Dir, name, ".git")); err != nil {
				return err
			}
		}
	}
}

// repositories returns the names that are folders with a git directory of their own.
func (w *Worktree) repositories(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		dir, err := os.Lstat(filepath.Join(w.Dir, name))
		if err != nil || !dir.IsDir() { // a link could lead to someone else's repository
			return true
		}
		_, own := w.ownGitDir(filepath.Join(w.Dir, name))
		_, err = os.Lstat(filepath.Join(w.Dir, name, ".git"))
		return err != nil || own
	})
}

// setAside moves a nested git directory into the worktree's own. A file or a link in its place is removed.
func (w *Worktree) setAside(gitDir string) error {
	info, err := os.Lstat(gitDir)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		grantOwner(filepath.Dir(gitDir))
		return os.Remove(gitDir)
	}
	keep, err := os.MkdirTemp(w.GitDir, "nested-")
	if err != nil {
		return err
	}
	regainAccess(filepath.Dir(gitDir))
	if err := os.CopyFS(keep, os.DirFS(gitDir)); err != nil {
		return err
	}
	return os.RemoveAll(gitDir)
}

// Position is where a worktree's HEAD and its branch are.
type Position struct {
	Head     string // the commit at HEAD, or ""
	Tip      string // the commit at the branch, or ""
	OnBranch bool
	Detached bool // HEAD is on no branch at all
}

// Position reads HEAD and the branch.
func (w *Worktree) Position(ctx context.Context) (Position, error) {
	tip, err := w.Resolve(BranchRef(w.branch))
	if err != nil {
		return Position{}, err
	}
	// The common case needs no process.
	headFile, _ := os.ReadFile(filepath.Join(w.GitDir, "HEAD"))
	if string(headFile) == "ref: "+BranchRef(w.branch)+"\n" {
		return Position{Head: tip, Tip: tip, OnBranch: true}, nil
	}
	branch, err := w.Branch(ctx)
	if err != nil {
		return Position{}, err
	}
	head, _ := w.git().text(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	return Position{Head: head, Tip: tip, OnBranch: branch == w.branch, Detached: branch == ""}, nil
}

// MoveTo puts the branch at commit and HEAD on the branch. Files stay as they are.
func (w *Worktree) MoveTo(ctx context.Context, commit string) error {
	if err := w.SetRef(ctx, BranchRef(w.branch), commit); err != nil {
		return err
	}
	if err := w.git().run(ctx, "symbolic-ref", "HEAD", BranchRef(w.branch)); err != nil {
		return err
	}
	return w.git().run(ctx, "read-tree", "--reset", commit)
}

// LeaveBranch detaches HEAD at the commit that it is on. Files stay as they are.
func (w *Worktree) LeaveBranch(ctx context.Context, commit string) error {
	return w.git().run(ctx, "update-ref", "--no-deref", "HEAD", commit)
}

// Detach makes a worktree that has no branch hold exactly a commit, and what git ignores.
func (w *Worktree) Detach(ctx context.Context, commit string) error {
	if _, err := w.Snapshot(ctx); err != nil {
		return err
	}
	if err := w.Restore(ctx, commit); err != nil {
		return err
	}
	if err := w.git().run(ctx, "update-ref", "--no-deref", "HEAD", commit); err != nil {
		return err
	}
	return w.git().run(ctx, "read-tree", "--reset", commit)
}

// Repair undoes what a killed git or a careless agent leaves behind: lock
// files, a half-made merge, a lost link to the repository. Call it only when
// nothing else is running in the worktree.
func (w *Worktree) Repair() error {
	leftovers := []string{filepath.Join(w.CommonDir, BranchRef(w.branch)+".lock"), w.index.file() + ".lock"}
	for _, name := range []string{"index.lock", "HEAD.lock", "MERGE_HEAD", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"} {
		leftovers = append(leftovers, filepath.Join(w.GitDir, name))
	}
	for _, name := range leftovers {
		if err := os.RemoveAll(name); err != nil {
			return err
		}
	}
	w.openFolders(".git")
	link := filepath.Join(w.Dir, ".git")
	want := "gitdir: " + filepath.ToSlash(w.GitDir) + "\n"
	have, _ := os.ReadFile(link)
	if string(have) == want {
		return nil
	}
	if err := errors.Join(os.RemoveAll(link), os.MkdirAll(w.Dir, 0o777)); err != nil {
		return err
	}
	return os.WriteFile(link, []byte(want), 0o666)
}

// Restore makes the files equal to a tree. Take a snapshot first: only what a
// snapshot holds is removed.
func (w *Worktree) Restore(ctx context.Context, tree string) error {
	regainAccess(w.Dir) // git only warns of a file that it cannot remove
	w.submodules = nil
	return w.index.git().run(ctx, "read-tree", "--reset", "-u", tree)
}

// RestorePaths makes the given paths equal to a tree's, deleting those that it
// lacks. Take a snapshot first.
func (w *Worktree) RestorePaths(ctx context.Context, tree string, paths []string) error {
	w.openFolders(paths...)
	w.submodules = nil
	// Where a file and a folder trade places, git refuses the paths inside, and the outer one covers them.
	named := map[string]bool{}
	for _, name := range paths {
		named[name] = true
	}
	paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		for i, c := range name {
			if c == '/' && named[name[:i]] {
				return true
			}
		}
		return false
	})
	git := w.index.git()
	git.stdin = strings.NewReader(strings.Join(paths, "\x00"))
	return git.run(ctx, "restore", "--source="+tree, "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// TempSuffix ends the name of a file that Write has not finished.
const TempSuffix = ".aes-new"

// Write puts a file in the worktree and in its snapshots, even if git ignores it.
func (w *Worktree) Write(ctx context.Context, name string, data []byte) error {
	w.openFolders(name)
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	local := filepath.FromSlash(name)
	if err := root.MkdirAll(filepath.Dir(local), 0o777); err != nil {
		return err
	}
	// A rename, so that a kill or a full disk never leaves half a file.
	perm := fs.FileMode(0o666)
	if old, err := root.Lstat(local); err == nil && old.Mode().IsRegular() {
		perm = old.Mode().Perm()
	}
	if err := root.WriteFile(local+TempSuffix, data, perm); err != nil {
		return errors.Join(err, root.Remove(local+TempSuffix))
	}
	if err := root.Rename(local+TempSuffix, local); err != nil {
		return err
	}
	return w.Track(ctx, name)
}

// Track makes snapshots cover files, even if git ignores them.
func (w *Worktree) Track(ctx context.Context, names ...string) error {
	return w.index.git().run(ctx, append([]string{"update-index", "--add", "--remove", "--"}, names...)...)
}

// LeftOut lists what the last snapshot does not hold, other than the usual caches and build folders.
func (w *Worktree) LeftOut(ctx context.Context) ([]string, error) {
	args := []string{"ls-files", "-z", "--others", "--directory", "--no-empty-directory"}
	for pattern := range strings.FieldsSeq(cacheIgnores + "target/ dist/ build/ out/ coverage/ .cache/ .next/ .tox/ *.egg-info/ *.log *.pyc *.o *.test") {
		args = append(args, "--exclude="+pattern)
	}
	return w.index.git().list(ctx, args...)
}

// DirtySubmodules lists the submodules with edits, which no snapshot holds. Take a snapshot first.
func (w *Worktree) DirtySubmodules(ctx context.Context) ([]string, error) {
	if _, err := os.Stat(filepath.Join(w.Dir, ".gitmodules")); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return w.index.git().list(ctx, "diff-files", "-z", "--name-only", "--diff-filter=M", "--ignore-submodules=untracked")
}
