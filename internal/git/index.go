package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"aes/internal/proc"
)

// cacheIgnores is never part of a change, even in a project that forgot to ignore it.
const cacheIgnores = "__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\nnode_modules/\n.venv/\n.DS_Store\n"

// Index is a private index over a working tree. It hashes all that is there,
// untracked files included, and leaves the real index alone. Its record of
// file times makes every snapshot after the first one cheap.
type Index struct {
	repo *Repo
	dir  string
	// tree is what the index held when its file ended in the checksum sum.
	tree string
	sum  string
}

// NewIndex starts a private index from the real one. Untracked files at the
// ignored paths stay out of its snapshots. Close it after use.
func (r *Repo) NewIndex(ctx context.Context, ignored []string) (*Index, error) {
	excludes := append(userExcludes(ctx, r), "\n"+cacheIgnores...)
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)
	for _, name := range ignored {
		excludes = append(excludes, "/"+escape.Replace(name)+"\n"...)
	}
	dir, _, err := tempFiles(map[string][]byte{"excludes": excludes})
	if err != nil {
		return nil, err
	}
	index := &Index{repo: r, dir: dir}
	if err := copyIndex(r.realIndex(), index.file()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		index.Close()
		return nil, err
	}
	return index, nil
}

// Close deletes the private index.
func (x *Index) Close() { _ = os.RemoveAll(x.dir) }

func (r *Repo) realIndex() string { return filepath.Join(r.GitDir, "index") }

func (x *Index) file() string { return filepath.Join(x.dir, "index") }

func (x *Index) git() command {
	git := x.repo.git()
	git.env = append(git.env, "GIT_INDEX_FILE="+x.file())
	git.config = []string{"core.excludesFile=" + filepath.Join(x.dir, "excludes"), "core.splitIndex=false", "core.safecrlf=false", watchEveryFile}
	return git
}

// Snapshot returns the id of a tree that holds the working tree as it is now.
func (x *Index) Snapshot(ctx context.Context) (string, error) {
	if _, err := x.addAll(ctx); err != nil {
		return "", err
	}
	return x.writeTree(ctx)
}

// addAll brings the index up to date, and returns git's warnings.
func (x *Index) addAll(ctx context.Context) (string, error) {
	known := x.sum != "" && x.checksum() == x.sum
	added := proc.NewClip(0, 0)
	said, err := x.git().stream(ctx, added, "add", "--all", "--sparse", "--verbose")
	if known && err == nil && !added.Cut() { // only file times were renewed
		x.sum = x.checksum()
	}
	return said, err
}

// writeTree returns the tree that the index holds, with no process if its file has not changed.
func (x *Index) writeTree(ctx context.Context) (tree string, err error) {
	sum := x.checksum()
	if sum != "" && sum == x.sum {
		return x.tree, nil
	}
	if tree, err = x.git().text(ctx, "write-tree"); err == nil {
		x.sum = x.checksum()
		x.tree = tree
	}
	return tree, err
}

// checksum returns the hash that git ends an index with, or "" if there is none.
func (x *Index) checksum() string {
	file, err := os.Open(x.file())
	if err != nil {
		return ""
	}
	defer file.Close()
	var sum [20]byte
	if _, err := file.Seek(-int64(len(sum)), io.SeekEnd); err != nil {
		return ""
	}
	if _, err := io.ReadFull(file, sum[:]); err != nil || sum == [20]byte{} { // index.skipHash leaves zeros
		return ""
	}
	return string(sum[:])
}

// Untracked lists the files that a snapshot would add or, if they are very
// many, their folders as "name/".
func (x *Index) Untracked(ctx context.Context) ([]string, error) {
	const many = 500
	args := []string{"ls-files", "-z", "--others", "--exclude-standard"}
	files, err := x.git().list(ctx, args...)
	if err != nil || len(files) < many {
		return files, err
	}
	return x.git().list(ctx, append(args, "--directory", "--no-empty-directory")...)
}

// copyIndex replaces an index atomically. Git compares the index's time with
// each file's to notice edits made within one tick, so the time is kept.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	temp := to + ".aes"
	if err := os.WriteFile(temp, data, 0o666); err != nil {
		return err
	}
	if err := os.Chtimes(temp, info.ModTime(), info.ModTime()); err != nil {
		return err
	}
	return os.Rename(temp, to)
}

// tempFiles writes files into a new temporary folder.
func tempFiles(files map[string][]byte) (dir string, cleanup func(), err error) {
	if dir, err = os.MkdirTemp("", "aes-git-"); err != nil {
		return "", nil, err
	}
	cleanup = func() { _ = os.RemoveAll(dir) }
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			cleanup()
			return "", nil, err
		}
	}
	return dir, cleanup, nil
}

// WorkingTree returns the id of a tree that holds the working tree as it is now,
// untracked files included.
func (r *Repo) WorkingTree(ctx context.Context) (string, error) {
	if err := r.CheckFilters(ctx); err != nil {
		return "", err
	}
	index, err := r.NewIndex(ctx, nil)
	if err != nil {
		return "", err
	}
	defer index.Close()
	return index.Snapshot(ctx)
}

// StagedTree returns the id of the tree that a commit would hold now.
func (r *Repo) StagedTree(ctx context.Context) (string, error) {
	index, err := r.NewIndex(ctx, nil)
	if err != nil {
		return "", err
	}
	defer index.Close()
	// In a hook of `git commit -a`, what is about to be committed is in another index.
	other := os.Getenv("GIT_INDEX_FILE")
	if other != "" {
		if err := copyIndex(other, index.file()); err != nil {
			return "", err
		}
	}
	return index.git().text(ctx, "write-tree")
}
