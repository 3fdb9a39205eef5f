package run

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"aes/internal/git"
	"aes/internal/spec"
	"aes/internal/spec/framework"
)

// The documents of a spec, as workflows name them.
const (
	requirementsDoc = "requirements"
	designDoc       = "design"
	tasksDoc        = "tasks"
)

// maxSpecFile is the largest file that a spec's folder may hold.
const maxSpecFile = 10 << 20

var documentNames = []string{requirementsDoc, designDoc, tasksDoc}

// documents is a spec's folder as it stands in the checkout or in a tree.
type documents struct {
	dir       string
	layout    framework.Framework
	templates func() [][]byte // the blank documents that the project has installed
	tree      git.Tree
	files     map[string][]byte    // by path from the repository's root
	entries   map[string]git.Entry // those that were read from a tree

	// scaffolded is set where aes asked for a description, so that prose in place of its scaffold is one.
	scaffolded bool

	// ignored caches the checkout's own files that git ignores.
	ignored *[]string

	parsed       *parsed
	plan         func() (*spec.Plan, error)
	requirements func() []spec.Requirement
	says         map[string]bool // by file
}

func (r *Run) newDocuments(dir string) *documents {
	d := &documents{dir: dir, layout: r.framework, templates: r.templates, parsed: &r.parsed, files: map[string][]byte{}, entries: map[string]git.Entry{}, says: map[string]bool{}}
	d.plan = sync.OnceValues(func() (*spec.Plan, error) {
		by := spec.ByTask
		if d.layout.Sections {
			by = spec.BySection
		}
		file, data := d.path(tasksDoc), d.read(tasksDoc)
		read := d.parsed.plan.of(file+"\x00"+string(data), func() (p planOrError) {
			p.plan, p.err = spec.ParseTasksBy(file, data, by)
			return p
		})
		return read.plan, read.err
	})
	d.requirements = sync.OnceValue(func() (all []spec.Requirement) {
		for _, file := range d.requirementFiles() {
			data := d.files[file]
			all = append(all, d.parsed.requirements.of(string(data), func() []spec.Requirement { return d.grammar().Parse(data) })...)
		}
		return all
	})
	return d
}

func (d *documents) grammar() spec.Grammar { return spec.Grammar(d.layout.Grammar) }

// requirementFiles returns the files that are written in the grammar.
func (d *documents) requirementFiles() []string {
	if d.layout.Documents[requirementsDoc].Parts != "" {
		return d.parts(requirementsDoc)
	}
	return []string{d.path(requirementsDoc)}
}

// parts returns a document's files other than its main one.
func (d *documents) parts(doc string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.files)), func(file string) bool { return !d.layout.IsPart(doc, file) })
}

// path returns a document's file: the one that exists, in whatever letter case,
// or else the one to write.
func (d *documents) path(doc string) string {
	names := d.layout.Documents[doc].Files
	if len(names) == 0 {
		names = []string{doc + ".md"}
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
			paths = append(append(paths, d.path(doc)), d.parts(doc)...)
		}
	}
	return paths
}

func (d *documents) has(file string) bool {
	_, ok := d.files[file]
	return ok
}

// read returns a document, with its parts after its main file.
func (d *documents) read(doc string) []byte {
	parts := d.parts(doc)
	if len(parts) == 0 {
		return d.files[d.path(doc)]
	}
	whole := []byte(excerpt(d.files[d.path(doc)], maxSpecFile))
	for _, file := range parts {
		whole = append(whole, "\n\n<!-- "+file+" -->\n"+excerpt(d.files[file], maxSpecFile)...)
	}
	return whole
}

// written reports whether a document exists, with its parts, and is more than a template.
func (d *documents) written(doc string) bool {
	return d.filled(d.path(doc)) && (!d.layout.NeedsParts(doc, d.files) || slices.ContainsFunc(d.parts(doc), d.filled) || d.filled(d.path(tasksDoc)))
}

// settled reports whether a document is written, or the spec does without it.
func (d *documents) settled(doc string) bool {
	return d.written(doc) || d.layout.Documents[doc].Optional && d.written(tasksDoc)
}

// filled reports whether a file exists and is more than a template or a scaffold.
func (d *documents) filled(file string) bool {
	says, known := d.says[file]
	if !known {
		says = d.has(file) && !spec.Blank(d.files[file]) && !d.template(file, d.files[file])
		if says && file == d.path(requirementsDoc) && (len(d.requirements()) == 0 || d.grammar() == spec.Numbered) {
			stub := d.parsed.stub.of(string(d.files[file]), func() bool {
				_, stub := spec.Description(d.files[file])
				return stub
			})
			says = !stub && (!d.scaffolded || len(d.requirements()) > 0)
		}
		d.says[file] = says
	}
	return says
}

// template reports whether a version of a file is a template with prose of its own, still unfilled.
func (d *documents) template(file string, data []byte) bool {
	return spec.HasPlaceholders(data, d.layout.Documents[d.document(file)].Unfilled) || len(d.templates()) > 0 && spec.ProseBeyondTemplates(data, d.templates()) == ""
}

// linked returns the requirements that the tasks answer for by citing them. Where
// tasks are grouped by section, a list may well cite nothing.
func (d *documents) linked(plan *spec.Plan) []spec.Requirement {
	cited := spec.Cited(d.requirements(), plan.Tasks)
	if d.layout.Sections && len(cited) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.requirements()), func(r spec.Requirement) bool {
		return r.General && !slices.ContainsFunc(cited, func(c spec.Requirement) bool { return c.ID == r.ID })
	})
}

// cited returns what some tasks cite, if anything, and with it the requirements that hold for all.
func (d *documents) cited(tasks []spec.Task) []spec.Requirement {
	cited := spec.Cited(d.requirements(), tasks)
	if len(cited) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.requirements()), func(r spec.Requirement) bool {
		return !r.General && !slices.ContainsFunc(cited, func(c spec.Requirement) bool { return c.ID == r.ID })
	})
}

// owns reports whether the writer of a document may change a file.
func (d *documents) owns(doc, file string) bool {
	return file == d.path(doc) || d.layout.IsPart(doc, file) || d.layout.IsBeside(doc, file)
}

// started reports whether any document has been written.
func (d *documents) started() bool { return slices.ContainsFunc(documentNames, d.written) }

// document returns which document a file is, or "".
func (d *documents) document(file string) string {
	for _, doc := range documentNames {
		if strings.EqualFold(file, d.path(doc)) || d.layout.IsPart(doc, file) {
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

// meta returns the file that says which documents are accepted, or "" if the framework has none.
func (d *documents) meta() string {
	if d.layout.Approvals == "" {
		return ""
	}
	return path.Join(d.dir, d.layout.Approvals)
}

func (d *documents) holds(file string) bool { return strings.HasPrefix(file, d.dir+"/") }

// describes reports whether a file is one of the spec's accepted documents, a
// note beside one, or the record of their state. Anything else in the folder is work.
func (d *documents) describes(file string) bool {
	if !d.has(file) {
		return false
	}
	isNote := path.Ext(file) == ".md" && slices.ContainsFunc(documentNames, func(doc string) bool { return d.layout.IsBeside(doc, file) })
	return isNote || d.document(file) != "" || file == d.meta() || file == path.Join(d.dir, d.layout.Starter.File)
}
