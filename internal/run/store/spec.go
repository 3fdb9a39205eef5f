package store

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"aes/internal/agent/prompt"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/spec"
	"aes/internal/spec/folder"
	"aes/internal/spec/framework"
	"aes/internal/text"
)

// Layout finds a spec's framework and folder in the checkout. If cfg is nil, the checkout's settings are used where they can be read.
func (s Store) Layout(name string, h *history.History, cfg *config.Config) (folder.Layout, error) {
	return s.layoutIn(s.Project.List, name, h, cfg)
}

// layoutIn keeps to the folder that the journal recorded, once there is work in it.
func (s Store) layoutIn(list framework.List, name string, h *history.History, cfg *config.Config) (folder.Layout, error) {
	search := s.search(list, name, cfg)
	was := h.Spec
	if was.Dir != "" && (h.Head != "" || len(list(was.Dir)) > 0 && (search.Chosen == "" || search.Chosen == was.Framework)) {
		found, err := search.At(was.Framework, was.Package, was.Dir)
		return folder.NewLayout(s.Project, found), err
	}
	found, err := search.Find(name)
	if err != nil {
		return folder.Layout{}, err
	}
	// A numbered or nested folder goes by two names, and must not get a run under each.
	if cfg != nil && (found.Numbered || strings.Contains(found.Within(), "/")) {
		for _, other := range s.otherSpecs(name) {
			if other.Dir == found.Dir {
				return folder.Layout{}, fmt.Errorf("%s already has a run, called %s: use that name", found.Dir, other.Name)
			}
		}
	}
	return folder.NewLayout(s.Project, found), nil
}

func (s Store) search(list framework.List, name string, cfg *config.Config) framework.Search {
	search := framework.Search{List: list, From: s.Project.Within()}
	search.Taken = func() []string {
		var dirs []string
		for _, other := range s.otherSpecs(name) {
			dirs = append(dirs, other.Dir)
		}
		return dirs
	}
	if cfg == nil {
		cfg, _ = s.Project.Config() // looking at a spec needs no settings
	}
	if cfg != nil {
		search.Chosen = cfg.Framework
		search.Packages = cfg.Packages
	}
	return search
}

// otherSpecs returns the specs of the other runs, whose folders may be only on their branches.
func (s Store) otherSpecs(except string) []journal.Spec {
	var specs []journal.Spec
	for _, name := range s.Names() {
		if h, err := s.History(name); err == nil && name != except {
			specs = append(specs, h.Spec)
		}
	}
	return specs
}

// Locate returns a run's history and the layout of its spec, for a command that only looks.
func (s Store) Locate(name string) (*history.History, folder.Layout, error) {
	h, err := s.History(name)
	if err != nil {
		return nil, folder.Layout{}, err
	}
	layout, err := s.Layout(name, h, nil)
	return h, layout, err
}

// Plan returns a spec's task list: the one on the run's branch if it has one, else the checkout's.
func (s Store) Plan(name string) (*spec.Plan, error) {
	h, layout, err := s.Locate(name)
	if err != nil {
		return nil, err
	}
	docs, err := layout.ReadCheckout(s.Project)
	if err != nil {
		return nil, err
	}
	if head, err := s.Project.Repo.Commit(git.BranchRef(cmp.Or(h.Branch.Name, "aes/"+name))); err == nil {
		onBranch, err := layout.ReadTree(s.Project.Repo, cmp.Or(h.ArchivedTree(), head.Tree))
		if err != nil {
			return nil, err
		}
		if onBranch.Written(folder.Tasks) {
			docs = onBranch
		}
	}
	file := docs.Path(folder.Tasks)
	if !docs.Has(file) {
		return nil, fmt.Errorf("%s is neither a file nor a spec with a task list: there is no %s", name, file)
	}
	return docs.Plan()
}

// Requirements returns a spec's requirements as a tree has them, for a review outside any run.
func (s Store) Requirements(name, tree string) (prompt.Section, error) {
	h, err := s.History(name)
	if err != nil {
		return prompt.Section{}, err
	}
	files, err := s.Project.Repo.Tree(tree).Files()
	if err != nil {
		return prompt.Section{}, err
	}
	var names []string
	for _, file := range files {
		names = append(names, file.Path)
	}
	layout, err := s.layoutIn(framework.ListPaths(names), name, h, nil)
	if err != nil {
		return prompt.Section{}, err
	}
	docs, err := layout.ReadTree(s.Project.Repo, tree)
	if err != nil {
		return prompt.Section{}, err
	}
	file := docs.Path(folder.Requirements)
	if !docs.Written(folder.Requirements) {
		return prompt.Section{}, fmt.Errorf("the spec %s has no requirements: write %s", name, file)
	}
	return prompt.Section{Name: file, Text: docs.Text(folder.Requirements, folder.MaxInPrompt)}, nil
}

// Name returns the name of the run for the spec that an argument means. A spec in a nested
// folder goes by its last part where that is unambiguous, and otherwise by its whole path.
func (s Store) Name(arg string) (string, error) {
	full, err := spec.Name(arg)
	dir := spec.Folder(arg)
	if err != nil { // it may be a path from the folder of all specs
		dir = spec.Folder("specs/" + arg)
	}
	if !strings.Contains(dir, "/") {
		if err != nil || dir == "" {
			return full, err
		}
		return full, s.checkNotNested(full)
	}
	full, _ = spec.Name("specs/" + dir) // a folder always gives a name
	for _, name := range []string{full, path.Base(dir)} {
		if s.MustExist(name) == nil && s.isIn(name, dir) {
			return name, nil
		}
	}
	for _, name := range []string{path.Base(dir), full} {
		valid, _ := spec.Name(name)
		if valid == name && s.isIn(name, dir) {
			return name, nil
		}
	}
	if err != nil {
		return "", err
	}
	return "", fmt.Errorf("there is no spec in %s: put its documents there, or give a plain name such as %s", text.Line(arg, 200), path.Base(dir))
}

// checkNotNested refuses a top-level folder's name if that name means a nested spec.
func (s Store) checkNotNested(name string) error {
	_, layout, err := s.Locate(name)
	if err == nil && strings.Contains(layout.Framework.Within(), "/") {
		return fmt.Errorf("the name %s belongs to the spec in %s: give that path, or another name for this spec", name, layout.Dir())
	}
	return nil // the command reports any other fault
}

// isIn reports whether the spec with a name lies at a path from the folder of all specs.
func (s Store) isIn(name, dir string) bool {
	_, layout, err := s.Locate(name)
	return err == nil && layout.Framework.Within() == dir
}
