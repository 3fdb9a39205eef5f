package framework

import (
	"path"
	"slices"
	"strings"
)

// NestMark stands for the slashes in the full name of a nested spec, as in "v2+cancel".
const NestMark = "+"

// maxNesting is how many folders may lie between the root and a spec that is found by its name.
const maxNesting = 3

// Within returns the spec's folder as a path from the folder of all specs.
func (f Framework) Within() string {
	if within, ok := strings.CutPrefix(f.Dir, f.Path(f.Root)+"/"); ok {
		return within
	}
	return path.Base(f.Dir)
}

// nestedFolders returns the specs below the root's own folders that a name may mean.
func (f Framework) nestedFolders(list List, name string) []string {
	dir := path.Join(f.Path(f.Root), strings.ReplaceAll(name, NestMark, "/"))
	if strings.Contains(name, NestMark) && f.isSpec(list(dir)) {
		return []string{dir}
	}
	return slices.DeleteFunc(f.nested(list), func(dir string) bool {
		base := path.Base(dir)
		return base != name && (!f.Numbered || base[len(number().FindString(base)):] != name)
	})
}

// nested returns the specs that are filed in folders below the root, apart from
// those that have been put away: a new spec may reuse their names.
func (f Framework) nested(list List) (specs []string) {
	var walk func(dir string, depth int)
	walk = func(dir string, depth int) {
		names := list(dir)
		if depth > 1 && f.isSpec(names) {
			specs = append(specs, dir)
		}
		for _, name := range names {
			ext := path.Ext(name)
			if depth <= maxNesting && ext != ".md" && ext != ".json" && !isArchive(name) {
				walk(path.Join(dir, name), depth+1)
			}
		}
	}
	walk(f.Path(f.Root), 0)
	return specs
}

func isArchive(name string) bool {
	return slices.Contains([]string{"archive", "archives", "archived", "completed", "done", "old"}, strings.ToLower(strings.TrimLeft(name, "._")))
}

// isSpec reports whether a folder with these files holds one of the framework's documents.
func (f Framework) isSpec(files []string) bool {
	known := slices.Concat(f.Signs, []string{f.Brief})
	for _, doc := range f.Documents {
		known = append(known, doc.Files...)
	}
	return slices.ContainsFunc(files, func(file string) bool { return slices.Contains(known, strings.ToLower(file)) })
}
