package symbol

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Resolver returns a function that gives the files among paths that an import
// names, or none if it comes from outside. Paths are slash-separated and
// relative to the repository's root. Only go.mod files are read, and at once,
// so the function is safe for concurrent use.
func Resolver(paths []string, read func(string) ([]byte, error)) func(from, imported string) []string {
	r := resolver{files: make(map[string]bool, len(paths)), named: map[string][]string{}}
	goFiles := map[string][]string{}
	modules := map[string]string{}
	if !slices.IsSorted(paths) {
		paths = slices.Sorted(slices.Values(paths))
	}
	var python []string
	for _, file := range paths {
		r.files[file] = true
		dir, base := path.Split(file)
		dir = cmp.Or(strings.TrimSuffix(dir, "/"), ".")
		language := Language(file)
		switch {
		case base == "go.mod":
			// The imports of a module that cannot be read count as outside ones.
			if content, err := read(file); err == nil {
				modules[dir] = modulePath(string(content))
			}
		case language == "go" && !strings.HasSuffix(base, "_test.go"):
			goFiles[dir] = append(goFiles[dir], file)
		case language == "python":
			python = append(python, file)
		case language == "java":
			r.nameTails("java:", dir, file)
			r.nameTails("java:", strings.TrimSuffix(file, ".java"), file)
		case base == "lib.rs" && path.Base(dir) == "src":
			crate := "rust:" + strings.ReplaceAll(path.Base(path.Dir(dir)), "-", "_")
			r.named[crate] = append(r.named[crate], file)
		}
	}
	r.nameGo(goFiles, modules)
	r.namePython(python)
	return r.resolve
}

type resolver struct {
	files map[string]bool
	named map[string][]string // by language and absolute import
}

func (r resolver) resolve(from, imported string) []string {
	var found []string
	switch Language(from) {
	case "go":
		found = r.named["go:"+imported]
	case "typescript", "javascript":
		found = r.script(from, imported)
	case "python":
		found = r.python(from, imported)
	case "rust":
		found = r.rust(from, imported)
	case "java":
		found = r.longest("java:", strings.TrimSuffix(imported, ".*"), ".java")
	}
	return slices.DeleteFunc(slices.Clone(found), func(file string) bool { return file == from })
}

func modulePath(gomod string) string {
	for line := range strings.Lines(strings.TrimPrefix(gomod, "\ufeff")) {
		words := strings.Fields(line)
		if len(words) > 1 && words[0] == "module" {
			return strings.Trim(words[1], `"`)
		}
	}
	return ""
}

func (r resolver) nameGo(files map[string][]string, modules map[string]string) {
	for dir, list := range files {
		root := dir
		for modules[root] == "" && root != path.Dir(root) {
			root = path.Dir(root)
		}
		module := modules[root]
		rest := dir
		if root != "." {
			rest = dir[len(root):]
		}
		if module == "std" { // the standard library's imports leave its name out
			module = ""
		}
		name := "go:" + strings.TrimPrefix(path.Join(module, rest), "/")
		r.named[name] = append(r.named[name], list...)
		slices.Sort(r.named[name])
	}
}

// nameTails files a/b/c under b.c and a.b.c, since any folder may be a source root.
func (r resolver) nameTails(prefix, name, file string) {
	for name = strings.ReplaceAll(name, "/", "."); strings.Contains(name, "."); {
		r.named[prefix+name] = append(r.named[prefix+name], file)
		_, name, _ = strings.Cut(name, ".")
	}
}

// namePython names each module from the root, from a src folder and from its outermost package.
func (r resolver) namePython(paths []string) {
	packages := map[string]bool{}
	for _, file := range paths {
		if dir, ok := strings.CutSuffix(file, "/__init__.py"); ok {
			packages[dir] = true
		}
	}
	for _, file := range paths {
		module := strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/__init__")
		start := 0
		above := ""
		for part := range strings.SplitSeq(module, "/") {
			here := module[:start+len(part)]
			if start == 0 || path.Base(above) == "src" || packages[here] && !packages[above] {
				name := "python:" + strings.ReplaceAll(module[start:], "/", ".")
				r.named[name] = append(r.named[name], file)
			}
			start = len(here) + 1
			above = here
		}
	}
}

// longest looks up a dotted name, dropping the members at its end. A shortened
// name must not stand for a whole Java package, so its file must bear it.
func (r resolver) longest(prefix, name, ext string) []string {
	found := r.named[prefix+name]
	if found != nil {
		return found
	}
	for strings.Contains(name, ".") {
		name = name[:strings.LastIndex(name, ".")]
		found := r.named[prefix+name]
		if found != nil && (ext == "" || strings.HasSuffix(found[0], strings.ReplaceAll(name, ".", "/")+ext)) {
			return found
		}
	}
	return nil
}

// first returns the first file that exists, of stem with each ending.
func (r resolver) first(stem string, endings ...string) []string {
	for _, ending := range endings {
		file := path.Clean(stem + ending)
		if r.files[file] {
			return []string{file}
		}
	}
	return nil
}

func (r resolver) script(from, imported string) []string {
	if !strings.HasPrefix(imported, ".") {
		return nil
	}
	target := path.Join(path.Dir(from), imported)
	// TypeScript imports a file by the name that it will have once compiled.
	ext := path.Ext(target)
	if Language(target) == "javascript" {
		typed := strings.Replace(ext, "j", "t", 1)
		return r.first(strings.TrimSuffix(target, ext), typed, typed+"x", ext, ".d"+typed)
	}
	return r.first(target, "", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".json",
		"/index.ts", "/index.tsx", "/index.js", "/index.jsx", "/index.mjs", "/index.d.ts")
}

func (r resolver) python(from, imported string) []string {
	name := strings.TrimLeft(imported, ".")
	dots := len(imported) - len(name)
	dir := path.Join(path.Dir(from), strings.Repeat("../", max(dots-1, 0)))
	if dots == 0 {
		// Only a script, outside any package, sees its neighbours by their bare names.
		found := r.longest("python:", name, "")
		if found != nil || r.first(dir, "/__init__.py") != nil {
			return found
		}
	}
	for parts := strings.Split(name, "."); len(parts) > 0 && name != ""; parts = parts[:len(parts)-1] {
		found := r.first(path.Join(dir, path.Join(parts...)), ".py", "/__init__.py", ".pyi")
		if found != nil {
			return found
		}
	}
	return r.first(dir, "/__init__.py")
}

func (r resolver) rust(from, imported string) []string {
	dir := strings.TrimSuffix(from, ".rs") // where the module's children are
	base := path.Base(dir)
	if base == "mod" || base == "lib" || base == "main" {
		dir = path.Dir(dir)
	}
	module := func(dir string) []string { return r.first(dir, ".rs", "/mod.rs", "/lib.rs", "/main.rs") }
	parts := strings.Split(strings.TrimPrefix(imported, "::"), "::")
	crate := r.named["rust:"+parts[0]]
	switch {
	case parts[0] == "crate":
		dir = path.Dir(from)
		parts = parts[1:]
		for r.first(dir, "/lib.rs", "/main.rs") == nil && dir != path.Dir(dir) {
			dir = path.Dir(dir)
		}
	case parts[0] == "self":
		parts = parts[1:]
	case parts[0] == "super", module(path.Join(dir, parts[0])) != nil:
	case crate != nil:
		dir = path.Dir(crate[0])
		parts = parts[1:]
	default:
		return nil
	}
	for _, part := range parts {
		if part == "super" {
			part = ".."
		}
		if module(path.Join(dir, part)) == nil {
			break
		}
		dir = path.Join(dir, part)
	}
	return module(dir)
}
