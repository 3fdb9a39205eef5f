// Package folder reads a spec's folder from a checkout or a git tree, and answers
// questions about it: which documents are written, what the tasks are, which file
// belongs to which document, and how two versions differ.
package folder

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/text"
)

// The documents of a spec, as workflows name them.
const (
	Requirements = "requirements"
	Design       = "design"
	Tasks        = "tasks"
)

// Documents lists the documents in the order in which they are written.
var Documents = []string{Requirements, Design, Tasks}

// Limits on how much of a spec is read, in bytes.
const (
	// MaxFile is the largest file that a spec's folder may hold.
	MaxFile = 10 << 20
	// MaxInPrompt is how much of one document a prompt is given.
	MaxInPrompt = 100 << 10
	// MaxSample is how much of a document is read to tell its language and its subject.
	MaxSample = 16 << 10
)

// Folder is one version of a spec's folder.
type Folder struct {
	Layout
	// Tree is the git tree that the folder was read from. It is empty for a checkout.
	Tree git.Tree
	// Scaffolded is set where aes asked for a description, so that prose in place of the scaffold counts as one.
	Scaffolded bool
	// Imported holds a digest of each file that a person brought into the run.
	Imported map[string]string

	files   map[string][]byte    // by path from the repository's root
	entries map[string]git.Entry // of the files that were read from a tree

	// What has been parsed from files so far.
	plan         func() (*spec.Plan, error)
	requirements func() []spec.Requirement
	filled       map[string]bool
}

func (l Layout) empty() *Folder {
	f := &Folder{Layout: l, files: map[string][]byte{}, entries: map[string]git.Entry{}}
	f.forgetParsed()
	return f
}

func (f *Folder) forgetParsed() {
	f.filled = map[string]bool{}
	f.plan = sync.OnceValues(func() (*spec.Plan, error) {
		grouping := spec.ByTask
		if f.Framework.Sections {
			grouping = spec.BySection
		}
		return spec.ParseTasksBy(f.Path(Tasks), f.Read(Tasks), grouping)
	})
	f.requirements = sync.OnceValue(func() []spec.Requirement {
		var all []spec.Requirement
		for _, file := range f.requirementFiles() {
			all = append(all, f.grammar().Parse(f.files[file])...)
		}
		return all
	})
}

// Files returns the paths of the folder's files, in order.
func (f *Folder) Files() []string { return slices.Sorted(maps.Keys(f.files)) }

// File returns a file's content, or nil if the folder lacks it.
func (f *Folder) File(name string) []byte { return f.files[name] }

// Entry returns git's entry for a file that was read from a tree.
func (f *Folder) Entry(name string) git.Entry { return f.entries[name] }

// Has reports whether the folder has a file.
func (f *Folder) Has(name string) bool {
	_, ok := f.files[name]
	return ok
}

// Set adds or replaces a file in this value. Nothing is written to disk.
func (f *Folder) Set(name string, data []byte) {
	f.files[name] = data
	f.forgetParsed()
}

// Remove takes a file out of this value. Nothing is removed from disk.
func (f *Folder) Remove(name string) {
	delete(f.files, name)
	f.forgetParsed()
}

// Path returns a document's file: the one that exists, in whatever letter case, or else the one to write.
func (f *Folder) Path(doc string) string {
	names := f.Framework.Documents[doc].Files
	if len(names) == 0 {
		names = []string{doc + ".md"}
	}
	for _, name := range names {
		for _, file := range slices.Backward(f.Files()) {
			if strings.EqualFold(file, path.Join(f.Dir(), name)) {
				return file
			}
		}
	}
	return path.Join(f.Dir(), names[0])
}

// Paths returns the files of those of the documents that are written.
func (f *Folder) Paths(docs []string) []string {
	var files []string
	for _, doc := range docs {
		if f.Written(doc) {
			files = append(files, f.Path(doc))
			files = append(files, f.parts(doc)...)
		}
	}
	return files
}

// parts returns a document's files other than its main one.
func (f *Folder) parts(doc string) []string {
	return slices.DeleteFunc(f.Files(), func(file string) bool { return !f.Framework.IsPart(doc, file) })
}

// Read returns a document, with its parts after its main file.
func (f *Folder) Read(doc string) []byte {
	parts := f.parts(doc)
	if len(parts) == 0 {
		return f.files[f.Path(doc)]
	}
	whole := []byte(text.Excerpt(f.files[f.Path(doc)], MaxFile))
	for _, file := range parts {
		whole = append(whole, "\n\n<!-- "+file+" -->\n"+text.Excerpt(f.files[file], MaxFile)...)
	}
	return whole
}

// Text returns the start of a document as text, up to limit bytes.
func (f *Folder) Text(doc string, limit int) string { return text.Excerpt(f.Read(doc), limit) }

// Digest identifies what a document says, apart from its ticks. Approvals are stored under it.
func (f *Folder) Digest(doc string) string {
	return project.Digest("gate", doc, string(text.WithLF(spec.Unticked(f.Read(doc)))))
}

// Written reports whether a document exists, with its parts, and is more than a template.
func (f *Folder) Written(doc string) bool {
	if !f.Filled(f.Path(doc)) {
		return false
	}
	return !f.Framework.NeedsParts(doc, f.files) || slices.ContainsFunc(f.parts(doc), f.Filled) || f.Filled(f.Path(Tasks))
}

// WrittenOrOptional reports whether a document is written, or the spec does without it.
func (f *Folder) WrittenOrOptional(doc string) bool {
	return f.Written(doc) || f.Framework.Documents[doc].Optional && f.Written(Tasks)
}

// Started reports whether any document is written.
func (f *Folder) Started() bool { return slices.ContainsFunc(Documents, f.Written) }

// Filled reports whether a file exists and is more than a template or a scaffold.
func (f *Folder) Filled(file string) bool {
	filled, known := f.filled[file]
	if known {
		return filled
	}
	filled = f.Has(file) && !spec.Blank(f.files[file]) && !f.IsTemplate(file, f.files[file])
	if filled && file == f.Path(Requirements) && (len(f.Requirements()) == 0 || f.grammar() == spec.Numbered) {
		filled = !spec.IsStub(f.files[file]) && (!f.Scaffolded || len(f.Requirements()) > 0)
	}
	f.filled[file] = filled
	return filled
}

// IsTemplate reports whether a version of a file is a template that nobody has filled in.
func (f *Folder) IsTemplate(file string, data []byte) bool {
	if spec.HasPlaceholders(data, f.Framework.Documents[f.DocumentOf(file)].Unfilled) {
		return true
	}
	return len(f.templates()) > 0 && spec.ProseBeyondTemplates(data, f.templates()) == ""
}

// IsBugfix reports whether the spec describes a bug, as Kiro's bugfix.md does.
func (f *Folder) IsBugfix() bool {
	return strings.EqualFold(path.Base(f.Path(Requirements)), "bugfix.md")
}

// AcceptanceDoc returns the document that code is judged by: the requirements or,
// where a workflow writes none, the task list with what stands above it.
func (f *Folder) AcceptanceDoc() string {
	if !f.Written(Requirements) && f.Written(Tasks) {
		return Tasks
	}
	return Requirements
}

// Description returns what a person wrote into the scaffold and into the spec's brief, without secrets.
func (f *Folder) Description() string {
	if f.Written(Requirements) {
		return ""
	}
	file := f.Path(Requirements)
	data := f.files[file]
	written := ""
	switch {
	case spec.Blank(data):
	case !f.IsTemplate(file, data):
		written = spec.Description(data)
	case len(f.templates()) > 0:
		written = spec.ProseBeyondTemplates(data, f.templates())
	}
	if f.Framework.Brief != "" {
		brief := text.Excerpt(f.files[path.Join(f.Dir(), f.Framework.Brief)], MaxInPrompt)
		written += "\n\n" + spec.Brief([]byte(brief))
	}
	return secret.Redact(strings.TrimSpace(written))
}
