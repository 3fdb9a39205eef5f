package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/spec"
	"aes/internal/spec/framework"
)

// Layout says where a spec's folder is, and how its framework arranges it.
type Layout struct {
	Framework framework.Framework
	templates func() [][]byte // the blank documents that the project has installed
}

// NewLayout returns the layout of a spec that was found in a project.
func NewLayout(p *project.Project, found framework.Framework) Layout {
	read := func() [][]byte {
		var templates [][]byte
		for _, pattern := range found.Templates {
			for _, file := range framework.List(p.List).Glob(found.Installation().Path(pattern)) {
				if data, err := p.ReadFile(file); err == nil {
					templates = append(templates, data)
				}
			}
		}
		return templates
	}
	return Layout{Framework: found, templates: sync.OnceValue(read)}
}

// Dir returns the spec's folder, from the repository's root.
func (l Layout) Dir() string { return l.Framework.Dir }

// Contains reports whether a path lies in the spec's folder.
func (l Layout) Contains(file string) bool { return strings.HasPrefix(file, l.Dir()+"/") }

// MetaFile returns the file that says which documents are accepted, or "" if the framework has none.
func (l Layout) MetaFile() string {
	if l.Framework.Approvals == "" {
		return ""
	}
	return path.Join(l.Dir(), l.Framework.Approvals)
}

// StarterFile returns the file that the framework gives a new spec, or "" if it gives none.
func (l Layout) StarterFile() string {
	if l.Framework.Starter.File == "" {
		return ""
	}
	return path.Join(l.Dir(), l.Framework.Starter.File)
}

// ReadCheckout reads the folder from the user's checkout. That includes files outside its
// sparse patterns, or on the branch that the run started from.
func (l Layout) ReadCheckout(p *project.Project) (*Folder, error) {
	f, err := l.ReadDir(p.Repo.Dir)
	if err != nil || p.Tree().ID == "" {
		return f, err
	}
	committed, err := l.ReadTree(p.Repo, p.Tree().ID)
	if err != nil {
		return f, err
	}
	maps.DeleteFunc(f.files, func(name string, _ []byte) bool { return p.Committed(name) })
	for name, data := range committed.files {
		if p.Committed(name) && !l.isLitter(name) && committed.entries[name].Mode != git.ModeSymlink {
			f.files[name] = data
		}
	}
	return f, nil
}

// isLitter reports whether a file is one that editors and file managers leave behind.
func (l Layout) isLitter(name string) bool {
	base := path.Base(name)
	hidden := base[0] == '.' && base != ".config.kiro" && base != l.Framework.Starter.File
	return hidden || base[0] == '#' || strings.HasSuffix(base, "~") || base == "Thumbs.db"
}

// ReadDir reads the folder from the checkout or worktree at top, without editors' litter.
// With an error, it also returns what it could read.
func (l Layout) ReadDir(top string) (*Folder, error) {
	f := l.empty()
	var quota spec.Quota
	err := fs.WalkDir(os.DirFS(top), l.Dir(), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || l.isLitter(name) {
			return err
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		if info.Size() > MaxFile {
			return fmt.Errorf("%s is larger than %d MB: move it out of the spec's folder", name, MaxFile>>20)
		}
		f.files[name], err = os.ReadFile(filepath.Join(top, name))
		return cmp.Or(err, quota.Take(name, f.files[name]))
	})
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	return f, err
}

// ReadTree reads the folder from a git tree.
func (l Layout) ReadTree(repo *git.Repo, tree string) (*Folder, error) {
	f := l.empty()
	f.Tree = repo.Tree(tree)
	dir, err := f.Tree.Find(l.Dir())
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return nil, fmt.Errorf("read %s: %w", l.Dir(), err)
	}
	entries, err := repo.Tree(dir.ID).Files()
	if err != nil {
		return nil, fmt.Errorf("%s must be a folder: %w", l.Dir(), err)
	}
	var quota spec.Quota
	for _, entry := range entries {
		name := path.Join(l.Dir(), entry.Path)
		f.entries[name] = entry
		data, err := f.Tree.Read(name)
		if errors.Is(err, fs.ErrNotExist) { // a link to nothing
			continue
		}
		if err := cmp.Or(err, quota.Take(name, data)); err != nil {
			return nil, err
		}
		f.files[name] = data
	}
	return f, nil
}
