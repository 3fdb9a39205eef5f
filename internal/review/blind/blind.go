// Package blind keeps the copies of a tree that reviewers read. A blind copy has
// no git history and no hidden file, so it tells nothing of how a change was made.
package blind

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/project"
	"aes/internal/text"
)

// BeforeDir is the folder of a copy that holds the changed files as they were before the change.
const BeforeDir = ".aes-before/"

// Shared names the copy of all who hide nothing of their own.
const Shared = ".all"

// failureRecords tell how work was made, which no reviewer is to know.
const failureRecords = ".kiro/memory/failures.md"

// Hidden reports whether reviewers are kept from a path, given the globs to hide.
func Hidden(globs []string, name string) bool {
	return strings.HasPrefix(name, ".aes/evals/") || name == failureRecords || slices.ContainsFunc(globs, func(glob string) bool {
		return paths.MatchFromRoot(glob, name)
	})
}

// Contents says what a copy holds.
type Contents struct {
	Tree string
	// Hidden, if set, says which paths are left out, under BeforeDir too.
	Hidden func(path string) bool
	// Before are the files to put under BeforeDir.
	Before []git.Entry
	// Redacted holds, by the id of a file that has a secret, its text without the secret.
	Redacted map[string]string
}

// files lists the entries of the copy, sorted by path.
func (c Contents) files(repo *git.Repo) ([]git.Entry, error) {
	all, err := repo.Tree(c.Tree).Files()
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(all, c.leavesOut)
	for _, old := range c.Before {
		if !c.leavesOut(old) && old.Mode != git.ModeSymlink {
			old.Path = BeforeDir + old.Path
			files = append(files, old)
		}
	}
	if len(c.Before) > 0 {
		slices.SortFunc(files, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	}
	return files, nil
}

// leavesOut reports whether a file is hidden, or would pass for an earlier version of another.
func (c Contents) leavesOut(file git.Entry) bool {
	return strings.HasPrefix(file.Path+"/", BeforeDir) || c.Hidden != nil && c.Hidden(file.Path)
}

// WriteTree returns a git tree of the contents, for a copy that is made elsewhere.
func (c Contents) WriteTree(ctx context.Context, repo *git.Repo) (string, error) {
	all, err := repo.Tree(c.Tree).Files()
	if err != nil {
		return "", fmt.Errorf("list the files for a blind copy: %w", err)
	}
	files, err := c.files(repo)
	if err != nil {
		return "", fmt.Errorf("list the files for a blind copy: %w", err)
	}
	var edits []git.Entry
	for _, file := range all {
		if c.leavesOut(file) {
			edits = append(edits, git.Entry{Path: file.Path})
		}
	}
	texts := map[string][]byte{}
	for _, file := range files {
		if clean, redacted := c.Redacted[file.ID]; redacted {
			texts[file.Path] = []byte(clean)
		} else if strings.HasPrefix(file.Path, BeforeDir) {
			edits = append(edits, file)
		}
	}
	tree, err := repo.Trees().Overlay(ctx, c.Tree, edits)
	if err == nil {
		tree, err = repo.Trees().OverlayFiles(ctx, tree, texts)
	}
	if err != nil {
		return "", fmt.Errorf("write the tree of a blind copy: %w", err)
	}
	return tree, nil
}

// Copies is a set of blind copies that no other process is using. Hold and Tree may be called
// concurrently, but a copy holds what was last asked of it.
type Copies struct {
	repo *git.Repo
	dir  string
	lock *flock.Flock

	mu         sync.Mutex
	workspaces map[string]*workspace

	stopFilling context.CancelFunc // set by Prefill
}

// Open takes a set of the copies that a project keeps under a name. It writes none of their files yet. Close it after use.
func Open(p *project.Project, name string) (*Copies, error) {
	root, err := p.ScratchDir("reviews", name)
	if err != nil {
		return nil, err
	}
	for slot := 0; ; slot++ {
		dir := filepath.Join(root, strconv.Itoa(slot))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, fmt.Errorf("make the reviewers' copy: %w", err)
		}
		lock := flock.New(filepath.Join(dir, "lock"))
		locked, err := lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("lock the reviewers' copy: %w", err)
		}
		if locked {
			return &Copies{repo: p.Repo, dir: dir, lock: lock, workspaces: map[string]*workspace{}}, nil
		}
	}
}

// Close keeps the copies ready for the next process, with as much as Prefill has written.
func (c *Copies) Close() {
	if c.stopFilling != nil {
		c.stopFilling()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.workspaces {
		w.save()
	}
	_ = c.lock.Unlock() // it ends with the process in any case
}

// Hold makes the copy with a name hold exactly some contents, and returns its folder.
func (c *Copies) Hold(ctx context.Context, name string, contents Contents) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.workspace(name)
	files, err := contents.files(c.repo)
	if err == nil {
		err = w.sync(ctx, c.repo, files, contents.Redacted)
	}
	if err != nil {
		return "", fmt.Errorf("prepare the reviewers' copy: %w", err)
	}
	return w.dir, nil
}

// Tree returns a folder that holds a tree, less what [Hidden] keeps from reviewers with the given globs.
func (c *Copies) Tree(ctx context.Context, tree string, hide []string) (string, error) {
	return c.Hold(ctx, Shared, sharedContents(tree, hide))
}

// Prefill does the work of Tree in the background, and hands the folder to nobody. The next Hold waits for it,
// and then writes only what differs, with no second look at the other files. So from this call
// until that one, nothing may run that can write to the copy.
func (c *Copies) Prefill(ctx context.Context, tree string, hide []string) {
	c.mu.Lock() // here, so that no later Hold comes first and is then undone
	ctx, stop := context.WithCancel(ctx)
	c.stopFilling = stop
	go func() {
		defer c.mu.Unlock()
		defer stop()
		// After a failure, Hold does all the work again, and reports what it meets.
		if files, err := sharedContents(tree, hide).files(c.repo); err == nil {
			c.workspace(Shared).prefill(ctx, c.repo, files)
		}
	}()
}

func (c *Copies) workspace(name string) *workspace {
	if c.workspaces[name] == nil {
		c.workspaces[name] = &workspace{dir: filepath.Join(c.dir, name)}
	}
	return c.workspaces[name]
}

func sharedContents(tree string, hide []string) Contents {
	return Contents{Tree: tree, Hidden: func(name string) bool { return Hidden(hide, name) }}
}

// FileText returns a file as reviewers are shown it, or "" if it cannot be read.
func FileText(tree git.Tree, name string) string {
	data, err := tree.Read(name)
	if err != nil {
		return ""
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return Readable(string(data))
	}
	return Readable(decoded)
}

// Readable makes a file's text fit for a prompt, without changing its line numbers.
func Readable(s string) string { return text.Valid(strings.ReplaceAll(s, "\r", "")) }
