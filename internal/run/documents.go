package run

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"aes/internal/git"
	"aes/internal/prompt"
	"aes/internal/spec"
)

// The documents of a spec, as workflows name them.
const (
	requirementsDoc = "requirements"
	designDoc       = "design"
	tasksDoc        = "tasks"
)

const (
	metaFile = "spec.json"
	// maxSpecFile is the largest file that a spec's folder may hold.
	maxSpecFile = 10 << 20
)

var documentNames = []string{requirementsDoc, designDoc, tasksDoc}

// documents is a spec's folder as it stands in the checkout or in a tree.
type documents struct {
	dir   string
	tree  git.Tree
	files map[string][]byte // by path from the repository's root

	// scaffolded is set where aes asked for a description, so that prose in place of its scaffold is one.
	scaffolded bool

	plan         func() (*spec.Plan, error)
	requirements func() []spec.Requirement
	says         map[string]bool
}

func newDocuments(dir string) *documents {
	d := &documents{dir: dir, files: map[string][]byte{}, says: map[string]bool{}}
	d.plan = sync.OnceValues(func() (*spec.Plan, error) { return spec.ParseTasks(d.path(tasksDoc), d.read(tasksDoc)) })
	d.requirements = sync.OnceValue(func() []spec.Requirement { return spec.ParseRequirements(d.read(requirementsDoc)) })
	return d
}

// path returns a document's file: the one that exists, in whatever letter case,
// or else the one to write.
func (d *documents) path(doc string) string {
	names := []string{doc + ".md"}
	if doc == requirementsDoc {
		names = append(names, "bugfix.md")
	}
	for _, name := range names {
		for _, file := range slices.Backward(slices.Sorted(maps.Keys(d.files))) {
			if strings.EqualFold(file, path.Join(d.dir, name)) {
				return file
			}
		}
	}
	return path.Join(d.dir, names[0])
}

func (d *documents) paths(docs []string) []string {
	var paths []string
	for _, doc := range docs {
		if d.written(doc) {
			paths = append(paths, d.path(doc))
		}
	}
	return paths
}

func (d *documents) has(file string) bool {
	_, ok := d.files[file]
	return ok
}

func (d *documents) read(doc string) []byte { return d.files[d.path(doc)] }

// written reports whether a document exists and is more than a template.
func (d *documents) written(doc string) bool {
	says, known := d.says[doc]
	if !known {
		says = d.has(d.path(doc)) && !spec.Blank(d.read(doc))
		if says && doc == requirementsDoc {
			_, stub := spec.Description(d.read(doc))
			says = !stub && (!d.scaffolded || len(d.requirements()) > 0)
		}
		d.says[doc] = says
	}
	return says
}

// started reports whether any document has been written.
func (d *documents) started() bool { return slices.ContainsFunc(documentNames, d.written) }

// document returns which document a file is, or "".
func (d *documents) document(file string) string {
	for _, doc := range documentNames {
		if strings.EqualFold(file, d.path(doc)) {
			return doc
		}
	}
	return ""
}

// bugfix reports whether the spec describes a bug, as Kiro's bugfix.md does.
func (d *documents) bugfix() bool {
	return strings.EqualFold(path.Base(d.path(requirementsDoc)), "bugfix.md")
}

// ownTick returns the position of a task that is ticked in a new plan and not in this spec's, or -1.
func (d *documents) ownTick(plan *spec.Plan) int {
	old, _ := d.plan() // there may be none yet
	return slices.IndexFunc(plan.Tasks, func(t spec.Task) bool {
		return t.Done && !slices.ContainsFunc(deref(old).Tasks, func(was spec.Task) bool { return was.Done && was.Title == t.Title })
	})
}

func (d *documents) meta() string { return path.Join(d.dir, metaFile) }

func (d *documents) holds(file string) bool { return strings.HasPrefix(file, d.dir+"/") }

// TasksFile returns a spec's task list and its path: the one on the run's branch
// if it has one, else the checkout's.
func (p *Runs) TasksFile(name string) (string, []byte, error) {
	r, err := p.reader(name)
	if err == nil {
		err = r.locate()
	}
	if err != nil {
		return "", nil, err
	}
	docs, err := p.readCheckout(r.specDir())
	if err != nil {
		return "", nil, err
	}
	if head, err := p.repo.Commit(git.BranchRef(branchPrefix + name)); err == nil {
		ours, err := p.readTree(docs.dir, head.Tree)
		if err != nil {
			return "", nil, err
		}
		if ours.written(tasksDoc) {
			docs = ours
		}
	}
	file := docs.path(tasksDoc)
	if !docs.has(file) {
		return "", nil, fmt.Errorf("%s is neither a file nor a spec with a task list: there is no %s", name, file)
	}
	return file, docs.files[file], nil
}

// readCheckout reads a spec's folder from the user's checkout, less what
// editors and file managers leave there.
func (p *Runs) readCheckout(dir string) (*documents, error) {
	docs := newDocuments(dir)
	err := fs.WalkDir(os.DirFS(p.repo.Dir), dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if base := entry.Name(); base[0] == '.' && base != ".config.kiro" || base[0] == '#' || strings.HasSuffix(base, "~") || base == "Thumbs.db" {
			return nil
		}
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		if info.Size() > maxSpecFile {
			return fmt.Errorf("%s is larger than %d MB: move it out of the spec's folder", name, maxSpecFile>>20)
		}
		docs.files[name], err = os.ReadFile(filepath.Join(p.repo.Dir, name))
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return docs, err
}

// readTree reads a spec's folder from a tree.
func (p *Runs) readTree(dir, tree string) (*documents, error) {
	docs := newDocuments(dir)
	docs.tree = p.repo.Tree(tree)
	folder, err := docs.tree.Find(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return docs, nil
	} else if err != nil {
		return nil, err
	}
	files, err := p.repo.Tree(folder.ID).Files()
	if err != nil {
		return nil, fmt.Errorf("%s must be a folder: %w", dir, err)
	}
	for _, file := range files {
		name := path.Join(dir, file.Path)
		if data, err := docs.tree.Read(name); err == nil {
			docs.files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return docs, nil
}

// checkoutSpec returns the spec as the checkout had it when this process first looked.
func (r *Run) checkoutSpec() (docs *documents, err error) {
	if r.checkout == nil {
		r.checkout, err = r.readCheckout(r.specDir())
		r.checkout.scaffolded = r.past.Scaffolded && !r.checkout.has(r.checkout.path(tasksDoc))
	}
	return r.checkout, err
}

// committedSpec returns the spec at the head of the branch, which is what says
// which documents and tasks are done.
func (r *Run) committedSpec() (*documents, error) {
	head, err := r.repo.Commit(r.past.Head)
	if err == nil && (r.committed == nil || r.committed.tree.ID != head.Tree) {
		if r.committed, err = r.readTree(r.specDir(), head.Tree); err == nil {
			r.committed.scaffolded = r.past.Scaffolded && !r.committed.has(r.committed.path(tasksDoc))
		}
	}
	return r.committed, err
}

// Requirements returns a spec's requirements as a tree has them, for a review outside any run.
func (p *Runs) Requirements(name, tree string) (prompt.Section, error) {
	r, err := p.reader(name)
	if err == nil {
		err = r.locate()
	}
	if err != nil {
		return prompt.Section{}, err
	}
	docs, err := p.readTree(r.specDir(), tree)
	if err != nil {
		return prompt.Section{}, err
	}
	if !docs.written(requirementsDoc) {
		return prompt.Section{}, fmt.Errorf("the spec %s has no requirements: write %s", name, docs.path(requirementsDoc))
	}
	return prompt.Section{Name: docs.path(requirementsDoc), Text: excerpt(docs.read(requirementsDoc), maxRequirements)}, nil
}
