package run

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

	"aes/internal/agent/prompt"
	"aes/internal/git"
	"aes/internal/spec"
	"aes/internal/spec/framework"
)

// Plan returns a spec's task list: the one on the run's branch
// if it has one, else the checkout's.
func (p *Runs) Plan(name string) (*spec.Plan, error) {
	r, err := p.reader(name)
	if err == nil {
		err = r.locate()
	}
	if err != nil {
		return nil, err
	}
	docs, err := r.readCheckout()
	if err != nil {
		return nil, err
	}
	if head, err := p.repo.Commit(git.BranchRef(r.branch())); err == nil {
		ours, err := r.readTree(docs.dir, cmp.Or(r.past.archived(), head.Tree))
		if err != nil {
			return nil, err
		}
		if ours.written(tasksDoc) {
			docs = ours
		}
	}
	file := docs.path(tasksDoc)
	if !docs.has(file) {
		return nil, fmt.Errorf("%s is neither a file nor a spec with a task list: there is no %s", name, file)
	}
	return docs.plan()
}

// readCheckout reads the spec's folder from the user's checkout, with the files
// that lie outside its sparse patterns, or on the branch that the run started from.
func (r *Run) readCheckout() (*documents, error) {
	docs, err := r.readFolder(r.repo.Dir)
	if err != nil || r.project.Tree().ID == "" {
		return docs, err
	}
	committed, err := r.readTree(docs.dir, r.project.Tree().ID)
	if err != nil {
		return docs, err
	}
	maps.DeleteFunc(docs.files, func(name string, _ []byte) bool { return r.project.Committed(name) })
	for name, data := range committed.files {
		if r.project.Committed(name) && !docs.isLitter(name) && committed.entries[name].Mode != git.ModeSymlink {
			docs.files[name] = data
		}
	}
	return docs, nil
}

// isLitter reports whether a file is one that editors and file managers leave behind.
func (d *documents) isLitter(name string) bool {
	base := path.Base(name)
	return base[0] == '.' && base != ".config.kiro" && base != d.layout.Starter.File || base[0] == '#' || strings.HasSuffix(base, "~") || base == "Thumbs.db"
}

// readFolder reads the spec's folder from a checkout or a worktree, less its litter.
func (r *Run) readFolder(top string) (*documents, error) {
	docs := r.newDocuments(r.specDir())
	var quota spec.Quota
	err := fs.WalkDir(os.DirFS(top), docs.dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if docs.isLitter(name) {
			return nil
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		if info.Size() > maxSpecFile {
			return fmt.Errorf("%s is larger than %d MB: move it out of the spec's folder", name, maxSpecFile>>20)
		}
		docs.files[name], err = os.ReadFile(filepath.Join(top, name))
		return cmp.Or(err, quota.Take(name, docs.files[name]))
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return docs, err
}

// readTree reads a spec's folder from a tree.
func (r *Run) readTree(dir, tree string) (*documents, error) {
	docs := r.newDocuments(dir)
	docs.tree = r.repo.Tree(tree)
	folder, err := docs.tree.Find(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return docs, nil
	} else if err != nil {
		return nil, err
	}
	files, err := r.repo.Tree(folder.ID).Files()
	if err != nil {
		return nil, fmt.Errorf("%s must be a folder: %w", dir, err)
	}
	var quota spec.Quota
	for _, file := range files {
		name := path.Join(dir, file.Path)
		data, known := r.committed.blob(name, file)
		if err = nil; !known {
			data, err = docs.tree.Read(name)
		}
		docs.entries[name] = file
		if err == nil {
			docs.files[name], err = data, quota.Take(name, data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return docs, nil
}

// blob returns a file's content if it was read from the same entry of a tree.
func (d *documents) blob(name string, entry git.Entry) ([]byte, bool) {
	if d == nil || d.entries[name] != entry || entry.Mode == git.ModeSymlink {
		return nil, false
	}
	data, known := d.files[name]
	return data, known
}

// checkoutSpec returns the spec as the checkout had it when this process first looked.
func (r *Run) checkoutSpec() (docs *documents, err error) {
	if r.checkout == nil {
		r.checkout, err = r.readCheckout()
		r.checkout.scaffolded = r.past.Scaffolded && !r.checkout.has(r.checkout.path(tasksDoc))
	}
	return r.checkout, err
}

// committedSpec returns the spec at the head of the branch, which is what says
// which documents and tasks are done.
func (r *Run) committedSpec() (*documents, error) {
	head, err := r.repo.Commit(r.past.Head)
	if err == nil && (r.committed == nil || r.committed.tree.ID != head.Tree) {
		if r.committed, err = r.readTree(r.specDir(), cmp.Or(r.past.archived(), head.Tree)); err == nil {
			r.committed.tree = r.repo.Tree(head.Tree)
			r.committed.scaffolded = r.past.Scaffolded && !r.committed.has(r.committed.path(tasksDoc))
		}
	}
	return r.committed, err
}

// Requirements returns a spec's requirements as a tree has them, for a review outside any run.
func (p *Runs) Requirements(name, tree string) (prompt.Section, error) {
	r, err := p.reader(name)
	if err != nil {
		return prompt.Section{}, err
	}
	files, err := p.repo.Tree(tree).Files()
	if err != nil {
		return prompt.Section{}, err
	}
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	if err := r.locateIn(framework.ListPaths(paths)); err != nil {
		return prompt.Section{}, err
	}
	docs, err := r.readTree(r.specDir(), tree)
	if err != nil {
		return prompt.Section{}, err
	}
	if !docs.written(requirementsDoc) {
		return prompt.Section{}, fmt.Errorf("the spec %s has no requirements: write %s", name, docs.path(requirementsDoc))
	}
	return prompt.Section{Name: docs.path(requirementsDoc), Text: excerpt(docs.read(requirementsDoc), maxRequirements)}, nil
}
