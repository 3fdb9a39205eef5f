package folder

import (
	"maps"
	"path"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/memory"
)

// DocumentOf returns the document that a file is, or is a part of, or else "".
func (f *Folder) DocumentOf(file string) string {
	for _, doc := range Documents {
		if strings.EqualFold(file, f.Path(doc)) || f.Framework.IsPart(doc, file) {
			return doc
		}
	}
	return ""
}

// Owns reports whether the author of a document may change a file.
func (f *Folder) Owns(doc, file string) bool {
	return file == f.Path(doc) || f.Framework.IsPart(doc, file) || f.Framework.IsBeside(doc, file)
}

// IsMainFile reports whether a path is, under any of its names, the main file of a document.
func (f *Folder) IsMainFile(file string) bool {
	for _, doc := range Documents {
		for _, name := range append([]string{doc + ".md"}, f.Framework.Documents[doc].Files...) {
			if strings.EqualFold(file, path.Join(f.Dir(), name)) {
				return true
			}
		}
	}
	return false
}

// IsStandardFile reports whether a file is one of the spec's documents, a note that
// the framework keeps beside one, or the record of their state.
func (f *Folder) IsStandardFile(file string) bool {
	if !f.Has(file) {
		return false
	}
	isNote := path.Ext(file) == ".md" && slices.ContainsFunc(Documents, func(doc string) bool { return f.Framework.IsBeside(doc, file) })
	return isNote || f.DocumentOf(file) != "" || file == f.MetaFile() || file == f.StarterFile()
}

// IsSpecFile reports whether a file is a standard one, or one that a person put beside those.
// Anything else in the folder is work, and is reviewed.
func (f *Folder) IsSpecFile(file string) bool {
	return f.IsStandardFile(file) || f.Has(file) && f.Imported[file] != ""
}

// IsSpecOrMemory reports whether a file is the spec's or aes's memory. Work is judged by those, and they are no part of it.
func (f *Folder) IsSpecOrMemory(file string) bool {
	return f.IsSpecFile(file) || slices.Contains(memory.Files(), file)
}

// IsProtected reports whether a change touches the spec or aes's settings.
func (f *Folder) IsProtected(c git.Change) bool {
	if strings.HasPrefix(c.Path, ".aes/") {
		return true
	}
	return f.Contains(c.Path) && (f.Has(c.Path) || f.DocumentOf(c.Path) != "" || c.Path == f.MetaFile())
}

// StandardPaths returns the paths at which the spec has, or will have, its documents and their notes.
func (f *Folder) StandardPaths() []string {
	names := []string{f.Framework.Approvals, f.Framework.Starter.File}
	var files []string
	for _, doc := range Documents {
		files = append(files, f.Path(doc))
		files = append(files, f.parts(doc)...)
		names = append(names, f.Framework.Documents[doc].Beside...)
	}
	for _, name := range names {
		if name != "" {
			files = append(files, path.Join(f.Dir(), name))
		}
	}
	return files
}

// Attachments returns the files, other than standard ones, that a person's spec has added to the base.
func (f *Folder) Attachments(base git.Tree) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Imported)), func(file string) bool {
		old, _ := base.Find(file) // a new file has no entry there
		return !f.Has(file) || f.IsStandardFile(file) || old.ID == f.entries[file].ID
	})
}
