package run

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"aes/internal/run/journal"
	"aes/internal/spec/framework"
)

// specDir is the spec's folder, from the repository's root.
func (r *Run) specDir() string { return r.framework.Dir }

// locate finds the spec's framework and folder in the checkout.
func (r *Run) locate() error { return r.locateIn(r.project.List) }

// locateIn keeps the folder that the journal recorded, once there is work in it.
func (r *Run) locateIn(list framework.List) (err error) {
	r.templates = sync.OnceValue(r.readTemplates)
	search, was := r.search(list), r.past.Spec
	if was.Dir != "" && (r.past.Head != "" || len(list(was.Dir)) > 0 && (search.Chosen == "" || search.Chosen == was.Framework)) {
		r.framework, err = search.At(was.Framework, was.Package, was.Dir)
		return err
	}
	r.framework, err = search.Find(r.name)
	if err != nil || !hasTwoNames(r.framework) || r.cfg == nil {
		return err
	}
	// A numbered or nested folder goes by two names, and must not get a run under each.
	others := r.otherSpecs()
	if i := slices.IndexFunc(others, func(s journal.Spec) bool { return s.Dir == r.specDir() }); i >= 0 {
		return fmt.Errorf("%s already has a run, called %s: use that name", r.specDir(), others[i].Name)
	}
	return nil
}

func (r *Run) readTemplates() (templates [][]byte) {
	for _, pattern := range r.framework.Templates {
		for _, file := range framework.List(r.project.List).Glob(r.framework.Installation().Path(pattern)) {
			if data, err := r.project.ReadFile(file); err == nil {
				templates = append(templates, data)
			}
		}
	}
	return templates
}

// addStarter adds to edits the file that the framework gives a new spec.
func (r *Run) addStarter(docs *documents, edits map[string][]byte) {
	starter := r.framework.Starter
	if file := path.Join(docs.dir, starter.File); starter.File != "" && !docs.has(file) && !r.committed.started() {
		edits[file] = []byte(strings.ReplaceAll(starter.Text, "{date}", time.Now().Format(time.DateOnly)))
	}
}

func (r *Run) search(list framework.List) framework.Search {
	cfg := r.cfg
	if cfg == nil {
		cfg, _ = r.project.Config() // looking at a spec needs no settings
	}
	return framework.Search{
		List: list, Chosen: deref(cfg).Framework, Packages: deref(cfg).Packages, From: r.project.Within(),
		Taken: func() (dirs []string) {
			for _, other := range r.otherSpecs() {
				dirs = append(dirs, other.Dir)
			}
			return dirs
		},
	}
}

// otherSpecs returns the specs of the other runs, whose folders may be only on their branches.
func (r *Run) otherSpecs() []journal.Spec {
	var specs []journal.Spec
	for _, name := range r.Names() {
		if other, err := r.reader(name); err == nil && name != r.name {
			specs = append(specs, other.past.Spec)
		}
	}
	return specs
}
