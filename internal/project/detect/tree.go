package detect

import (
	"path"
	"slices"
	"strings"
)

// maxFile is how much of a project's file is read.
const maxFile = 1 << 20

// tree is an index of the files under judgement. Folders are paths from the root, which is ".".
type tree struct {
	files    Files
	paths    []string            // sorted
	known    map[string][]string // manifests, lock files and tool settings, by stack
	tests    []string            // test files of any language
	texts    map[string]string
	packages map[string]*packageJSON
	recipes  map[string]recipes
}

func newTree(files Files) *tree {
	t := &tree{
		files:    files,
		paths:    files.Paths(),
		known:    map[string][]string{},
		texts:    map[string]string{},
		packages: map[string]*packageJSON{},
		recipes:  map[string]recipes{},
	}
	if !slices.IsSorted(t.paths) {
		t.paths = slices.Sorted(slices.Values(t.paths))
	}
	for _, name := range t.paths {
		slash := strings.LastIndexByte(name, '/') + 1
		dir := name[:slash]
		base := name[slash:]
		ext := path.Ext(base)
		stack := stackOfFile(dir, base, ext)
		switch {
		case stack != "":
			t.known[stack] = append(t.known[stack], name)
		case isTestFile(dir, base, ext) && !inFolder(dir, isIgnoredFolder) && !isSample(firstSegment(dir)):
			t.tests = append(t.tests, name)
		}
	}
	return t
}

// has reports whether a folder holds a file with any of the names.
func (t *tree) has(dir string, names ...string) bool { return t.first(dir, names...) != "" }

// first returns the path of the first of the names that is a file in a folder.
func (t *tree) first(dir string, names ...string) string {
	for _, name := range names {
		name = path.Join(dir, name)
		if _, found := slices.BinarySearch(t.paths, name); found {
			return name
		}
	}
	return ""
}

// under returns the files in a folder, at any depth.
func (t *tree) under(dir string) []string {
	if dir == "." {
		return t.paths
	}
	from, _ := slices.BinarySearch(t.paths, dir+"/")
	to, _ := slices.BinarySearch(t.paths, dir+"0") // the character after the slash
	return t.paths[from:to]
}

// read returns the text of the first of the names that is a file in a folder, or nothing.
func (t *tree) read(dir string, names ...string) string {
	name := t.first(dir, names...)
	text, cached := t.texts[name]
	if cached || name == "" {
		return text
	}
	data, err := t.files.Read(name)
	if err == nil {
		text = strings.TrimPrefix(string(data[:min(len(data), maxFile)]), "\ufeff")
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	t.texts[name] = text
	return text
}

// folders returns the folders that hold one of a stack's files with these names, parents first.
// It leaves out other people's code, fixtures and examples.
func (t *tree) folders(stack string, patterns ...string) []string {
	var dirs []string
	for _, name := range t.known[stack] {
		dir := path.Dir(name)
		if matchesAny(path.Base(name), patterns...) && !inFolder(dir, isIgnoredFolder) && !inFolder(dir, isSample) {
			dirs = append(dirs, dir)
		}
	}
	slices.SortFunc(dirs, compareDirs)
	return slices.Compact(dirs)
}

// neighbours returns what a manifest names by a path that starts with "../", such as a local dependency.
func (t *tree) neighbours(dir, manifest string) []string {
	var found []string
	isBreak := func(r rune) bool { return strings.ContainsRune(" \t\n\"'`,:;=()<>[]{}", r) }
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(manifest, `\`, "/"), isBreak) {
		if word != ".." && !strings.HasPrefix(word, "../") {
			continue
		}
		name := path.Join(dir, word)
		if t.has(".", name) || len(t.under(name)) > 0 {
			found = append(found, name)
		}
	}
	return found
}

// within reports whether name is the folder dir or lies in it.
func within(name, dir string) bool {
	return dir == "." || strings.HasPrefix(name, dir) && (len(name) == len(dir) || name[len(dir)] == '/')
}

// relative returns the path of name from dir, a folder that holds it.
func relative(name, dir string) string {
	if name == dir {
		return "."
	}
	if dir == "." {
		return name
	}
	return strings.TrimPrefix(name, dir+"/")
}

// nearest returns the deepest of the folders that holds name, or nothing.
func nearest(name string, dirs []string) string {
	best := ""
	for _, dir := range dirs {
		if within(name, dir) && (best == "" || within(dir, best)) {
			best = dir
		}
	}
	return best
}

func compareDirs(a, b string) int {
	return strings.Compare(strings.TrimPrefix(a, "."), strings.TrimPrefix(b, "."))
}

func firstSegment(name string) string {
	first, _, _ := strings.Cut(name, "/")
	return first
}

func inFolder(dir string, is func(segment string) bool) bool {
	for segment := range strings.SplitSeq(dir, "/") {
		if is(segment) {
			return true
		}
	}
	return false
}

func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func hasAny(list []string, wanted ...string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return slices.Contains(wanted, item) })
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// hasTestsIn reports whether a folder holds a test file with an extension.
func (t *tree) hasTestsIn(dir, ext string) bool {
	return slices.ContainsFunc(t.tests, func(name string) bool { return within(name, dir) && strings.HasSuffix(name, ext) })
}
