package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"aes/internal/project"
)

// A plan is what one command sees of the files. Its paths hold no links.
type plan struct {
	writable []string
	readOnly []string // even inside a writable folder
	hidden   []string
}

// plan works out a command's view. carve says whether the mechanism can protect
// a path inside a writable folder.
func (s *Sandbox) plan(access Access, temp string, carve bool) plan {
	workspace := resolve(access.Workspace)
	p := plan{readOnly: slices.Clone(s.protected)}
	wanted := slices.Concat(s.cfg.Writable, access.Needs.State, access.Needs.StateFiles)
	missing := slices.Clone(access.Needs.State)
	if access.Write {
		wanted = append(wanted, caches()...)
		missing = append(missing, cachesInUse()...)
	} else {
		p.readOnly = append(p.readOnly, workspace)
		p.hidden = append(p.hidden, resolve(s.records))
	}
	if !carve {
		wanted = append(wanted, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm")
	}
	// A confined command could not make them. One that we cannot make is left out.
	missing, _ = s.grants(slices.DeleteFunc(missing, func(dir string) bool { return isDir(s.absolute(dir)) }), p.readOnly, carve)
	for _, dir := range missing {
		_ = os.MkdirAll(dir, 0o700)
	}
	p.writable, _ = s.grants(wanted, p.readOnly, carve)
	p.writable = append(p.writable, resolve(temp))
	if access.Scratch != "" {
		p.writable = append(p.writable, resolve(access.Scratch))
	}

	if access.Write {
		p.readOnly = slices.DeleteFunc(p.readOnly, func(path string) bool { return path == workspace })
		if carve {
			if !access.OwnGit {
				p.readOnly = append(p.readOnly, resolve(filepath.Join(workspace, ".git")))
			}
			p.writable = append(p.writable, workspace)
		} else {
			p.writable = append(p.writable, around(workspace, p.readOnly)...)
		}
	}

	if carve {
		for _, dir := range access.Needs.Private {
			_ = os.Mkdir(dir, 0o700) // a mount needs a place
			p.hidden = append(p.hidden, resolve(dir))
		}
	}
	shown := slices.Clone(p.writable)
	for _, path := range slices.Concat(access.Needs.Logins, access.Readable, s.cfg.Readable) {
		shown = append(shown, s.expand(path))
	}
	for _, path := range credentialFiles() {
		if _, err := os.Stat(s.absolute(path)); err != nil {
			continue
		}
		path = s.expand(path)
		if !slices.ContainsFunc(shown, func(other string) bool { return within(other, path) }) {
			p.hidden = append(p.hidden, path)
		}
	}
	p.writable, p.readOnly, p.hidden = existing(p.writable), existing(p.readOnly), existing(p.hidden)
	return p
}

// grants returns the wanted paths that may be written, and says why the others may not.
func (s *Sandbox) grants(wanted, protected []string, carve bool) (granted, skipped []string) {
	// Where a confined command may have been, in this call's place or another's. Only a link needs to know.
	open := sync.OnceValue(func() (paths []string) {
		for _, path := range slices.Concat(wanted, caches(), s.cfg.Writable) {
			paths = append(paths, s.expand(path))
		}
		return paths
	})
	plain := map[string]bool{}
	for _, path := range wanted {
		if path = s.absolute(path); !linkless(path, plain) {
			if link := linkInside(path, open, maxLinks); link != "" {
				skipped = append(skipped, fmt.Sprintf("%s is not followed: it is a link in a folder that confined commands write. "+
					"If you made it, name its target in sandbox.writable.", link))
				continue
			}
			path = resolve(path)
		}
		inside := slices.IndexFunc(protected, func(other string) bool { return within(path, other) })
		holds := slices.IndexFunc(protected, func(other string) bool { return within(other, path) })
		switch {
		case inside >= 0:
			skipped = append(skipped, fmt.Sprintf("%s stays read-only, as does all of %s. Use a folder elsewhere.", path, protected[inside]))
		case holds >= 0 && !carve:
			skipped = append(skipped, fmt.Sprintf("%s stays read-only: it holds %s, which Landlock could not protect. "+
				"Name a narrower folder, or use bubblewrap.", path, protected[holds]))
		default:
			granted = append(granted, path)
		}
	}
	slices.Sort(granted)
	slices.Sort(skipped)
	return slices.Compact(granted), slices.Compact(skipped)
}

// linkless reports whether no part of a clean, absolute path is a link. Paths share their parents' answers through known.
func linkless(path string, known map[string]bool) bool {
	answer, asked := known[path]
	if parent := filepath.Dir(path); !asked {
		info, err := os.Lstat(path)
		answer = parent == path || (err != nil || info.Mode()&os.ModeSymlink == 0) && linkless(parent, known)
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
	if link := linkInside(parent, folders, hops); link != "" {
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

// around returns dir or, if it holds a protected path, all that it holds besides.
func around(dir string, protected []string) []string {
	if slices.Contains(protected, dir) {
		return nil
	}
	if !slices.ContainsFunc(protected, func(path string) bool { return within(path, dir) }) {
		return []string{dir}
	}
	var paths []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 { // a link would grant its target
			paths = append(paths, around(filepath.Join(dir, entry.Name()), protected)...)
		}
	}
	return paths
}

// protected lists the user's checkouts, git's own files, and aes's state and settings.
func protected(p *project.Project) []string {
	paths := []string{p.Checkout, p.Repo.GitDir, p.Repo.CommonDir}
	if filepath.Base(p.Repo.CommonDir) == ".git" {
		paths = append(paths, filepath.Dir(p.Repo.CommonDir))
	}
	if own, err := p.ScratchDir("", ""); err == nil {
		paths = append(paths, filepath.Dir(own))
	}
	if home, err := os.UserHomeDir(); err == nil {
		settings := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
		paths = append(paths, filepath.Join(home, ".gitconfig"), filepath.Join(settings, "git"), filepath.Join(settings, "aes"))
	}
	for i, path := range paths {
		paths[i] = resolve(path)
	}
	return paths
}

// expand resolves a path that may start with ~ or be relative to the checkout.
func (s *Sandbox) expand(path string) string { return resolve(s.absolute(path)) }

func (s *Sandbox) absolute(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = home + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.checkout, path)
	}
	return filepath.Clean(path)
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

func existing(paths []string) []string {
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
