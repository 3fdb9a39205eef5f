package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// hasNoLinks reports whether no part of a clean, absolute path is a link. Paths share their parents' answers through known.
func hasNoLinks(path string, known map[string]bool) bool {
	answer, asked := known[path]
	parent := filepath.Dir(path)
	if !asked {
		info, err := os.Lstat(path)
		answer = parent == path || (err != nil || info.Mode()&os.ModeSymlink == 0) && hasNoLinks(parent, known)
		known[path] = answer
	}
	return answer
}

// maxLinks is the longest chain of links that Linux follows.
const maxLinks = 40

// linkInside returns a link on the way to path that lies inside one of the folders, if there is one.
func linkInside(path string, folders func() []string, hops int) string {
	// Not filepath.Dir, whose cleaning would pass over a link that stands before "..".
	parent, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	if parent == "" || name == "" {
		return ""
	}
	link := linkInside(parent, folders, hops)
	if link != "" {
		return link
	}
	target, err := os.Readlink(parent + name)
	if err != nil {
		return ""
	}
	parent, _ = filepath.EvalSymlinks(parent)
	if hops == 0 || slices.ContainsFunc(folders(), func(folder string) bool { return within(parent, folder) }) {
		return filepath.Join(parent, name)
	}
	if !filepath.IsAbs(target) {
		target = parent + string(filepath.Separator) + target
	}
	return linkInside(target, folders, hops-1)
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	if _, err := os.Lstat(path); err == nil {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
	}
	return filepath.Join(resolve(parent), filepath.Base(path))
}

// within reports whether path is dir or lies under it. Both are clean.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// withinAny reports whether path is one of the folders or lies under one.
func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

// A link is a symbolic link and its text.
type link struct {
	path   string
	target string
}

// follow resolves an absolute path and returns the links on the way. The result is empty if there is no such file.
func follow(path string) (resolved string, links []link) {
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		return "", nil
	}
	resolved = "/"
	for rest := path; rest != "" && len(links) <= maxLinks; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		links = append(links, link{next, target})
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, links
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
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
