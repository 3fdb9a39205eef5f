package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// secureSubmodules makes each submodule's .git lead to a git folder of aes's own. To see whether a
// submodule has changed, git starts itself there, and would run what an agent put in its settings.
func (w *Worktree) secureSubmodules(ctx context.Context) (err error) {
	if w.submodules == nil {
		if w.submodules, err = gitlinks(ctx, w.index.git()); err != nil {
			return err
		}
	}
	return w.secureGitLinks(ctx, w.Dir, w.GitDir, w.submodules)
}

// secureGitLinks does that for the submodules of one working tree, and for theirs.
func (w *Worktree) secureGitLinks(ctx context.Context, top, gitDir string, submodules []string) error {
	for _, name := range submodules {
		dir := filepath.Join(top, name)
		if !isPlainFolder(top, name) { // git does not look behind a link
			continue
		}
		own, ok := w.ownGitDir(dir)
		if !ok {
			own = filepath.Join(gitDir, "modules", name)
			if err := w.relink(dir, own); err != nil {
				return err
			}
		}
		if _, err := os.Stat(filepath.Join(own, "index")); err != nil {
			continue // it is not initialised
		}
		inner, err := gitlinks(ctx, command{dir: own, env: []string{"GIT_DIR=" + own, "GIT_WORK_TREE=" + dir}})
		if err != nil {
			return err
		}
		if err := w.secureGitLinks(ctx, dir, own, inner); err != nil {
			return err
		}
	}
	return nil
}

// relink sets aside whatever a folder has as its .git, and links it to gitDir if that exists.
func (w *Worktree) relink(dir, gitDir string) error {
	link := filepath.Join(dir, ".git")
	if err := w.setAside(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.WriteFile(link, []byte("gitdir: "+filepath.ToSlash(gitDir)+"\n"), 0o666)
}

// ownGitDir returns the git folder that a folder's .git file names, if that lies among the worktree's submodules.
func (w *Worktree) ownGitDir(dir string) (string, bool) {
	link := filepath.Join(dir, ".git")
	if info, err := os.Lstat(link); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return "", false
	}
	data, _ := os.ReadFile(link) // one that cannot be read names nothing
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), "gitdir: ")
	if !filepath.IsAbs(target) {
		target = dir + string(filepath.Separator) + target // not cleaned, since ".." may follow a link
	}
	target, targetErr := filepath.EvalSymlinks(target)
	modules, modulesErr := filepath.EvalSymlinks(filepath.Join(w.GitDir, "modules"))
	if !ok || targetErr != nil || modulesErr != nil {
		return "", false
	}
	within, err := filepath.Rel(modules, target)
	return target, err == nil && filepath.IsLocal(within)
}

// gitlinks lists the submodules of an index. The list is never nil.
func gitlinks(ctx context.Context, git command) ([]string, error) {
	entries, err := git.list(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	paths := []string{}
	for _, entry := range entries {
		if strings.HasPrefix(entry, ModeSubmodule) {
			_, name, _ := strings.Cut(entry, "\t")
			paths = append(paths, name)
		}
	}
	return paths, nil
}

// isPlainFolder reports whether a slash-separated path under top is a folder, with no link on the way.
func isPlainFolder(top, name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		top = filepath.Join(top, part)
		if info, err := os.Lstat(top); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// IgnoredInSubmodules is Ignored for the worktree's submodules, and theirs.
func (w *Worktree) IgnoredInSubmodules(ctx context.Context) ([]string, error) {
	return w.untrackedBelow(ctx, w.index.git(), w.GitDir, "")
}

// untrackedBelow lists what is untracked in the submodules of the working tree at prefix. It reads only aes's own git folders.
func (w *Worktree) untrackedBelow(ctx context.Context, git command, gitDir, prefix string) ([]string, error) {
	submodules, err := gitlinks(ctx, git)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, name := range submodules {
		if !isPlainFolder(w.Dir, prefix+name) {
			continue
		}
		dir := filepath.Join(w.Dir, prefix+name)
		within := prefix + name + "/"
		own, ok := w.ownGitDir(dir)
		if !ok {
			own = filepath.Join(gitDir, "modules", name)
		}
		if _, err := os.Stat(filepath.Join(own, "index")); err != nil {
			found = append(found, within) // it is not initialised, so nothing in it is tracked
			continue
		}
		inner := command{dir: dir, env: []string{"GIT_DIR=" + own, "GIT_WORK_TREE=" + dir}}
		others, err := inner.list(ctx, "ls-files", "-z", "--others", "--directory")
		if err != nil {
			return nil, err
		}
		for _, other := range others {
			found = append(found, within+other)
		}
		deeper, err := w.untrackedBelow(ctx, inner, own, within)
		if err != nil {
			return nil, err
		}
		found = append(found, deeper...)
	}
	return found, nil
}
