package checklist

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/text"
)

// The search for stale docs reads at most this many files and bytes.
const (
	maxDocs     = 2_000
	maxDocBytes = 16 << 20
)

func (f Facts) paths() []string { return each(f.Diff, func(d git.FileDiff) string { return d.Path }) }

func isDoc(name string) bool {
	return slices.Contains([]string{".md", ".mdx", ".markdown"}, strings.ToLower(path.Ext(name)))
}

func (f Facts) goal() (State, string) {
	switch {
	case strings.TrimSpace(f.Goal) == "":
		return Note, "none is stated"
	case len(f.Diff) == 0:
		return Note, "nothing was changed for: " + text.Line(f.Goal, 200)
	}
	return OK, text.Line(f.Goal, 200)
}

func (f Facts) changed() (State, string) {
	if len(f.LeftOut) > 0 {
		return Note, "the tree leaves out " + some(f.LeftOut, ", ") + "\n" + f.size()
	}
	return OK, f.size()
}

func (f Facts) size() string {
	if len(f.Diff) == 0 {
		return "none"
	}
	var added, deleted int
	for _, d := range f.Diff {
		a, r := d.Lines()
		added += a
		deleted += r
	}
	return fmt.Sprintf("%s, +%d -%d: %s", text.Count(len(f.Diff), "file"), added, deleted, some(f.paths(), ", "))
}

func (f Facts) scope() (State, string) {
	names := pathsIn(f.Task)
	var parts []string // what a path in scope may be named after, as a file's test is
	for _, name := range names {
		if stem, _, isFile := strings.Cut(path.Base(name), "."); isFile {
			parts = append(parts, fold(stem))
		}
	}
	for _, m := range patterns().boundary.FindAllStringSubmatch(f.Task, -1) {
		for part := range strings.FieldsFuncSeq(m[1], func(r rune) bool { return strings.ContainsRune(",、，", r) }) {
			parts = append(parts, fold(part))
		}
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	if len(names)+len(parts) == 0 {
		return OK, "no task names files or a boundary"
	}
	var outside []string
	for _, d := range f.Diff {
		within := func(file string) bool {
			return covers(names, file) || slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(fold(file), part) })
		}
		if !within(d.Path) && !within(d.Old.Path) {
			outside = append(outside, d.Path)
		}
	}
	if len(outside) > 0 {
		return Note, "changed outside what the task names: " + some(outside, ", ")
	}
	return OK, "every changed file is within what the task names"
}

// removedPaths returns the paths that the change deleted or renamed.
func (f Facts) removedPaths() (names []string) {
	for _, d := range f.Diff {
		if d.Old.ID != "" && (d.New.ID == "" || d.Old.Path != d.Path) {
			names = append(names, d.Old.Path)
		}
	}
	return names
}

func (f Facts) artifacts() (State, string) {
	const present = "the files that the task names exist, or the change removes them"
	names := slices.DeleteFunc(pathsIn(f.Task), func(name string) bool { return !patterns().file.MatchString(name) })
	if len(names) == 0 {
		return OK, "no task names a file"
	}
	tree := f.Repo.Tree(f.Tree)
	names = slices.DeleteFunc(names, func(name string) bool { _, err := tree.Find(name); return err == nil })
	if len(names) == 0 {
		return OK, present
	}
	listing, err := tree.List()
	if err != nil {
		return Failed, "the tree cannot be read: " + text.Line(err.Error(), 200)
	}
	files := slices.Concat(listing.Paths(), f.removedPaths())
	missing := slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return file == name || strings.HasSuffix(file, "/"+name) })
	})
	if len(missing) > 0 {
		return Note, "named by the task, and not in the tree: " + some(missing, ", ")
	}
	return OK, present
}

// isRecord reports whether a document is a changelog, a spec or someone else's file, any of which may name
// a path that is gone.
func isRecord(name string) bool {
	base := strings.ToLower(path.Base(name))
	return covers([]string{"specs", "openspec", ".aes", "vendor", "node_modules", "testdata"}, name) ||
		strings.HasPrefix(base, "change") || strings.HasPrefix(base, "history") ||
		slices.Contains([]string{"requirements.md", "design.md", "tasks.md"}, base)
}

func (f Facts) docs() (State, string) {
	var stale []string
	for _, name := range pathsIn(f.Task) {
		if isDoc(name) && !isRecord(name) && !slices.ContainsFunc(slices.Concat(f.paths(), f.removedPaths()), func(file string) bool { return covers([]string{name}, file) }) {
			stale = append(stale, "the task names "+name+", which the change leaves alone")
		}
	}
	mentions, err := f.mentions()
	stale = append(stale, mentions...)
	if err != nil {
		stale = append(stale, err.Error())
	}
	if len(stale) > 0 {
		return Note, some(stale, "; ")
	}
	return OK, "no Markdown file names what the change removes"
}

// mentions finds the documents that name a path that is gone, from the root or from their own folder.
func (f Facts) mentions() (stale []string, err error) {
	gone := map[string]bool{}
	for _, name := range f.removedPaths() {
		gone[name] = true
	}
	if len(gone) == 0 {
		return nil, nil
	}
	files, err := f.Repo.Tree(f.Tree).Files()
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		delete(gone, file.Path) // another file took its place
	}
	docs := 0
	size := 0
	for _, file := range files {
		if !isDoc(file.Path) || isRecord(file.Path) || file.Mode == git.ModeSubmodule {
			continue
		}
		docs++
		if docs > maxDocs || size > maxDocBytes {
			return stale, fmt.Errorf("only the first %d Markdown files were searched", docs-1)
		}
		data, err := f.Repo.Blob(file)
		if err != nil {
			return stale, err
		}
		size += len(data)
		content := text.DecodeLenient(data)
		name := firstNamed(content, path.Dir(file.Path), gone)
		if name != "" {
			stale = append(stale, file.Path+" still names "+name)
		}
	}
	return stale, nil
}

func firstNamed(content, dir string, names map[string]bool) string {
	// Japanese puts no space around a path, so a second pass also splits at all that is not ASCII.
	for _, asciiOnly := range []bool{false, true} {
		for word := range strings.FieldsFuncSeq(content, func(r rune) bool {
			return r <= ' ' || strings.ContainsRune("`'\"()[]<>,;:#*|", r) || asciiOnly && r > '~'
		}) {
			word = strings.TrimRight(word, ".")
			if !strings.ContainsAny(word, "./") {
				continue
			}
			for _, name := range []string{strings.TrimLeft(path.Clean(word), "/"), path.Join(dir, word)} {
				if names[name] {
					return name
				}
			}
		}
	}
	return ""
}
