// Package framework knows where each spec framework keeps a spec, and what its
// documents are called. A framework is a file in data/.
package framework

import (
	"cmp"
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"

	"aes/internal/text"
)

//go:embed data
var data embed.FS

// Framework is one framework's conventions, as they apply to one spec.
type Framework struct {
	Name string `yaml:"-"`
	// Dir is the spec's folder, from the repository's root.
	Dir string `yaml:"-"`
	// Package is the folder at which the data file's paths start, or "" for the root.
	Package string `yaml:"-"`

	// Home is the framework's own folder. Root, Marks and Templates lie in it,
	// unless they start with a slash.
	Home string `yaml:"home"`
	// Anchor is a file by which a Home that was installed elsewhere is found.
	Anchor string `yaml:"anchor"`
	// Root holds one folder for each spec.
	Root string `yaml:"root"`
	// Marks are globs, any of which shows that a project uses the framework.
	Marks []string `yaml:"marks"`
	// Signs are files that show whose a spec is, where frameworks share a Root.
	Signs []string `yaml:"signs"`
	// Templates are globs of the blank documents that an installer leaves.
	Templates []string `yaml:"templates"`
	// Numbered folders are called 001-name.
	Numbered bool `yaml:"numbered"`

	// Approvals is the file, in cc-sdd's format, that says which documents are accepted.
	Approvals string `yaml:"approvals"`
	// Brief is a file that describes a spec which has no requirements yet.
	Brief string `yaml:"brief"`
	// Starter is a file that a new spec gets. {date} in its text is the day.
	Starter struct {
		File string `yaml:"file"`
		Text string `yaml:"text"`
	} `yaml:"starter"`

	// Grammar says how requirements are written: numbered, named or stories.
	Grammar string `yaml:"grammar"`
	// Sections is set where a section of the task list is a group.
	Sections bool `yaml:"sections"`
	// Documents holds the requirements, the design and the tasks.
	Documents map[string]Document `yaml:"documents"`

	Commands Commands `yaml:"commands"`

	borrowed *Framework // the root's, for a package with no installation of its own
}

// Installation returns the installation whose templates, rules and scripts a spec uses.
func (f Framework) Installation() Framework { return *cmp.Or(f.borrowed, &f) }

// Document says which files of a spec's folder play one role.
type Document struct {
	// Files are the names that it goes by. A new one gets the first.
	Files []string `yaml:"files"`
	// Parts is a folder whose Markdown files are the rest of the document.
	Parts string `yaml:"parts"`
	// NoParts is the key in the starter file that waives them.
	NoParts string `yaml:"no_parts"`
	// Beside are the files and folders that its writer also looks after.
	Beside []string `yaml:"beside"`
	// Optional is set if a spec that has tasks can do without it.
	Optional bool `yaml:"optional"`
	// Unfilled are placeholders that, all together, show an untouched template.
	Unfilled []string `yaml:"unfilled"`
	// Format is the outline that a planner is given. Empty is Kiro's.
	// {home} in it is the framework's folder.
	Format string `yaml:"format"`
}

// builtin is in order of name. The first is the default.
var builtin = sync.OnceValues(func() ([]Framework, error) {
	files, err := data.ReadDir("data")
	if err != nil {
		return nil, err
	}
	var all []Framework
	for _, file := range files {
		source, err := data.ReadFile("data/" + file.Name())
		if err != nil {
			return nil, err
		}
		f := Framework{Name: strings.TrimSuffix(file.Name(), ".yaml")}
		if err := yaml.UnmarshalWithOptions(source, &f, yaml.Strict()); err != nil {
			return nil, fmt.Errorf("the framework %s: %w", f.Name, err)
		}
		all = append(all, f)
	}
	return all, nil
})

// Path turns a path of the data file into one from the repository's root.
func (f Framework) Path(name string) string {
	if rooted, ok := strings.CutPrefix(name, "/"); ok {
		return path.Join(f.Package, rooted)
	}
	return path.Join(f.Package, f.Home, name)
}

// Outline returns the format of a document.
func (f Framework) Outline(doc string) string {
	return strings.ReplaceAll(strings.TrimSpace(f.Documents[doc].Format), "{home}", f.Path("."))
}

// IsPart reports whether a file is part of a document, beyond its main file.
func (f Framework) IsPart(doc, file string) bool {
	parts := f.Documents[doc].Parts
	return parts != "" && f.within(parts, file) && strings.EqualFold(path.Ext(file), ".md")
}

// NeedsParts reports whether a document must have parts, given the spec's files by path.
func (f Framework) NeedsParts(doc string, files map[string][]byte) bool {
	d := f.Documents[doc]
	if d.Parts == "" {
		return false
	}
	var waived bool
	key, err := yaml.PathString("$." + d.NoParts)
	source, _ := text.Decode(files[path.Join(f.Dir, f.Starter.File)]) // what cannot be read waives nothing
	return err != nil || source == "" || key.Read(strings.NewReader(source), &waived) != nil || !waived
}

// IsBeside reports whether a file is one of the notes that go with a document.
func (f Framework) IsBeside(doc, file string) bool {
	return slices.ContainsFunc(f.Documents[doc].Beside, func(name string) bool { return f.within(name, file) })
}

func (f Framework) within(name, file string) bool {
	return strings.HasPrefix(strings.ToLower(file)+"/", strings.ToLower(path.Join(f.Dir, name))+"/")
}
