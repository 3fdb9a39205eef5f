package framework

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// List returns the names in a folder of a project, and none if it is no folder.
type List func(dir string) []string

// ListFS lists the folders of a file system.
func ListFS(fsys fs.FS) List {
	return func(dir string) []string {
		entries, _ := fs.ReadDir(fsys, dir) // what cannot be read holds no spec
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = entry.Name()
		}
		return names
	}
}

// ListPaths lists the folders that hold some files.
func ListPaths(files []string) List {
	folders := map[string][]string{}
	seen := map[string]bool{".": true}
	for _, file := range files {
		for ; !seen[file]; file = path.Dir(file) {
			seen[file] = true
			folders[path.Dir(file)] = append(folders[path.Dir(file)], path.Base(file))
		}
	}
	return func(dir string) []string { return folders[dir] }
}

// Glob returns the paths that match a pattern whose only wildcard is *, within a name.
func (list List) Glob(pattern string) []string {
	found := []string{"."}
	for part := range strings.SplitSeq(pattern, "/") {
		var deeper []string
		for _, dir := range found {
			for _, name := range list(dir) {
				ok, _ := path.Match(part, name)
				if ok || name == part {
					deeper = append(deeper, path.Join(dir, name))
				}
			}
		}
		found = deeper
	}
	return found
}

// within lists a package as if it were the root, less what other packages in it hold.
func (list List) within(pkg string, packages []string) List {
	return func(dir string) []string {
		dir = path.Join(pkg, dir)
		if len(enclosing(packages, dir)) > len(pkg) {
			return nil
		}
		return list(dir)
	}
}

// Search says where to look for specs.
type Search struct {
	List List
	// Chosen names the only framework to consider, if any.
	Chosen string
	// Packages are globs of the folders that keep specs of their own.
	Packages []string
	// From is the folder whose package gets a new spec.
	From string
	// Taken, if set, returns folders that List lacks, whose numbers are in use too.
	Taken func() []string
}

// Find returns the framework and the folder of a spec: where it already lives,
// or else where the project's framework would put it.
func (s Search) Find(name string) (Framework, error) {
	packages := s.packages()
	here := enclosing(packages, s.From)
	candidates, err := s.installed(packages...)
	if err != nil {
		return Framework{}, err
	}
	var homes []Framework
	for _, f := range candidates {
		for _, f.Dir = range f.folders(s.List, name) {
			// specs/ is a common name, so there it takes more than a folder.
			if s.Chosen != "" || !strings.HasPrefix(f.Root, "/") || f.marked(s.List) || f.holdsSpec(s.List) {
				homes = append(homes, f)
			}
		}
	}
	dirs := distinct(homes, func(f Framework) string { return f.Dir })
	if len(dirs) > 1 {
		return Framework{}, fmt.Errorf("the spec %s is in both %s and %s: give the folder's path or full name, set `framework` in .aes/config.yaml, or rename one", name, dirs[0], dirs[1])
	} else if len(dirs) == 1 {
		f := owner(s.List, homes)
		if here != "" && f.Package != "" && f.Package != here {
			return Framework{}, fmt.Errorf("the spec %s is another package's, in %s: start aes there or at the root, or choose another name", name, f.Dir)
		}
		return s.withRootFallback(f)
	}
	return s.place(name, here, candidates)
}

// enclosing returns the deepest of the packages that holds a folder.
func enclosing(packages []string, dir string) (deepest string) {
	for _, pkg := range packages {
		if strings.HasPrefix(dir+"/", pkg+"/") && len(pkg) > len(deepest) {
			deepest = pkg
		}
	}
	return deepest
}

// place chooses the framework and the folder of a new spec. A package that uses
// no framework yet follows the root.
func (s Search) place(name, here string, candidates []Framework) (Framework, error) {
	inUse := func(pkg string) []Framework {
		return slices.DeleteFunc(slices.Clone(candidates), func(f Framework) bool { return f.Package != pkg || !f.marked(s.List) })
	}
	marked := inUse(here)
	if len(marked) == 0 {
		marked = inUse("")
	}
	roots := distinct(marked, func(f Framework) string { return f.Root + f.Grammar })
	if len(roots) > 1 {
		names := distinct(marked, func(f Framework) string { return f.Name })
		return Framework{}, fmt.Errorf("the new spec %s could belong to %s: set `framework` in .aes/config.yaml to one of them", name, strings.Join(names, " or "))
	}
	f, err := s.At(slices.Concat(marked, candidates)[0].Name, here, "")
	if f.Numbered && number().FindString(name) == "" {
		name = fmt.Sprintf("%03d-%s", s.lastNumber(f.Path(f.Root))+1, name)
	}
	f.Dir = path.Join(f.Path(f.Root), name)
	return f, err
}

// Specs names the specs in the frameworks' folders.
func (s Search) Specs() []string {
	candidates, _ := s.installed(s.packages()...) // Find reports the error
	var names []string
	for _, f := range candidates {
		root := f.Path(f.Root)
		for _, name := range s.List(root) {
			if slices.ContainsFunc(s.List(path.Join(root, name)), func(file string) bool { return path.Ext(file) == ".md" }) {
				names = append(names, name)
			}
		}
		for _, dir := range f.nested(s.List) {
			names = append(names, path.Base(dir))
		}
	}
	return names
}

// At returns the named framework, or else the default, for a spec whose package and folder are known.
func (s Search) At(name, pkg, dir string) (Framework, error) {
	s.Chosen = name
	candidates, err := s.installed(pkg)
	if err != nil {
		return Framework{}, err
	}
	f := candidates[0]
	f.Dir = dir
	return s.withRootFallback(f)
}

// withRootFallback gives a package that has none of the framework's files those of the root.
func (s Search) withRootFallback(f Framework) (Framework, error) {
	if f.Package == "" || f.has(s.List, f.Commands.Files) {
		return f, nil
	}
	root, err := s.At(f.Name, "", "")
	f.borrowed = &root
	return f, err
}

// packages returns the root, as "", and then the folders that keep specs of their own.
func (s Search) packages() []string {
	all, _ := builtin() // installed reports the error
	found := []string{""}
	for _, pattern := range s.Packages {
		found = append(found, slices.DeleteFunc(s.List.Glob(path.Clean(pattern)), func(dir string) bool {
			name := path.Base(dir)
			return strings.HasPrefix(name, ".") || name == "node_modules" || slices.ContainsFunc(all, func(f Framework) bool { return f.Home == name })
		})...)
	}
	return found
}

// installed returns the frameworks to consider in each package, each with its home there.
func (s Search) installed(packages ...string) ([]Framework, error) {
	all, err := builtin()
	if err != nil {
		return nil, err
	}
	var found []Framework
	every := s.packages()
	for _, pkg := range packages {
		for _, f := range all {
			if s.Chosen == "" || s.Chosen == f.Name {
				f.Home = f.home(s.List.within(pkg, every))
				f.Package = pkg
				found = append(found, f)
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no framework %q: choose from %s", s.Chosen, strings.Join(distinct(all, func(f Framework) string { return f.Name }), ", "))
	}
	return found, nil
}

// home looks for the anchor up to two folders deep. A folder with the usual
// name down there is a sub-project's.
func (f Framework) home(list List) string {
	anchored := func(dir string) bool {
		return slices.Contains(list(path.Join(dir, path.Dir(f.Anchor))), path.Base(f.Anchor))
	}
	if f.Anchor == "" || anchored(f.Home) {
		return f.Home
	}
	for _, top := range list(".") {
		if top == ".git" || top == "node_modules" {
			continue
		}
		for _, name := range append([]string{"."}, list(top)...) {
			dir := path.Join(top, name)
			if name != f.Home && anchored(dir) {
				return dir
			}
		}
	}
	return f.Home
}

func (f Framework) marked(list List) bool { return f.has(list, f.Marks) }

func (f Framework) has(list List, globs []string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return len(list.Glob(f.Path(glob))) > 0 })
}

// number matches a folder's time stamp or its sequence number.
var number = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\d{8}-\d{6}|(\d{3,}))-`) })

// folders returns the folders that a name may mean. An exact name means only itself.
func (f Framework) folders(list List, name string) []string {
	root := f.Path(f.Root)
	var dirs []string
	for _, entry := range list(root) {
		if entry == name {
			return []string{path.Join(root, entry)}
		}
		if f.Numbered && entry[len(number().FindString(entry)):] == name {
			dirs = append(dirs, path.Join(root, entry))
		}
	}
	if len(dirs) == 0 {
		return f.nestedFolders(list, name)
	}
	return dirs
}

func (f Framework) holdsSpec(list List) bool {
	return slices.ContainsFunc(list(f.Dir), func(name string) bool { return slices.Contains(f.Signs, strings.ToLower(name)) })
}

// owner chooses among frameworks that share a spec's folder.
func owner(list List, sharing []Framework) Framework {
	for _, shows := range []func(Framework, List) bool{Framework.holdsSpec, Framework.marked} {
		i := slices.IndexFunc(sharing, func(f Framework) bool { return shows(f, list) })
		if i >= 0 {
			return sharing[i]
		}
	}
	return sharing[0]
}

// lastNumber returns the highest number in use under root, so that packages share no counter.
func (s Search) lastNumber(root string) (last int) {
	dirs := s.List(root)
	if s.Taken != nil {
		dirs = slices.Concat(dirs, slices.DeleteFunc(s.Taken(), func(dir string) bool { return path.Dir(dir) != root }))
	}
	for _, dir := range dirs {
		m := number().FindStringSubmatch(path.Base(dir))
		if m != nil {
			n, _ := strconv.Atoi(m[1]) // a time stamp counts as 0
			last = max(last, n)
		}
	}
	return last
}

func distinct(all []Framework, key func(Framework) string) []string {
	var keys []string
	for _, f := range all {
		if !slices.Contains(keys, key(f)) {
			keys = append(keys, key(f))
		}
	}
	return keys
}
