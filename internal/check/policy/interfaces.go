package policy

import (
	"path"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

// declaration is one public name, with what its callers rely on.
type declaration struct {
	name   string // with its owner, as in "Client.Close"
	file   string // set on the new side only
	shape  string // what must stay the same
	params []param
	// alias marks a name that is taken from elsewhere, and so may be anything.
	alias bool
}

type param struct {
	shape    string
	optional bool
	byName   bool // its place does not matter
}

// compatibleWith reports whether every use of old still works with d.
func (d declaration) compatibleWith(old declaration) bool {
	if d.alias || old.alias {
		return true
	}
	rest := slices.Clone(d.params)
	for _, p := range old.params {
		i := 0
		if p.byName {
			i = slices.IndexFunc(rest, func(q param) bool { return q.shape == p.shape })
		}
		if i < 0 || i >= len(rest) || p.optional && !rest[i].optional || rest[i].byName && !p.byName ||
			rest[i].shape != p.shape {
			return false
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return d.shape == old.shape && all(rest, func(p param) bool { return p.optional })
}

// publicInterfaces compares declarations folder by folder, so that moves within a package pass.
func (s *evaluation) publicInterfaces() (m match) {
	wanted := map[string]bool{}
	for _, f := range s.Diff {
		wanted[path.Dir(f.Old.Path)] = wanted[path.Dir(f.Old.Path)] || f.Old.ID != ""
	}
	now := map[[2]string][]declaration{} // by folder and name
	for _, f := range s.Diff {
		dir := path.Dir(f.Path)
		homes := []string{dir}
		stem, _, _ := strings.Cut(path.Base(f.Path), ".")
		if text.OneOf(stem, "index", "__init__", "mod") && dir != "." && (f.Old.ID == "" || f.Old.Path != f.Path) {
			homes = append(homes, path.Dir(dir)) // A module that became a folder is imported as before.
		}
		if !slices.ContainsFunc(homes, func(dir string) bool { return wanted[dir] }) {
			continue
		}
		found, ok := s.public(f.New)
		if !ok {
			wanted[dir] = false // It does not parse, which is for the checks to say.
		}
		for _, d := range found {
			d.file = f.Path
			for _, dir := range homes {
				now[[2]string{dir, d.name}] = append(now[[2]string{dir, d.name}], d)
			}
		}
	}
	for _, f := range s.Diff {
		dir := path.Dir(f.Old.Path)
		if !wanted[dir] {
			continue
		}
		before, _ := s.public(f.Old)
		gone := map[string]bool{}
		for _, old := range before {
			owner, _, member := strings.Cut(old.name, ".")
			same := now[[2]string{dir, old.name}]
			if !member && !stillImportable(same, f.Old.Path) {
				same = nil
			}
			// A caller's import of a name does not vouch for its definition.
			own := slices.DeleteFunc(slices.Clone(same), func(d declaration) bool { return d.alias })
			if len(own) > 0 {
				same = own
			}
			switch {
			case slices.ContainsFunc(same, func(d declaration) bool { return d.compatibleWith(old) }):
			case member && (gone[owner] || slices.ContainsFunc(now[[2]string{dir, owner}], func(d declaration) bool { return d.alias }) && len(now[[2]string{dir, owner}]) == 1):
			case old.alias && strings.HasSuffix(f.Old.Path, ".py") && path.Base(f.Old.Path) != "__init__.py": // a plain import
			case !s.existedAtOrigin(f.Old.Path, old.name):
			case len(same) == 0:
				gone[old.name] = true
				m.add(f.Old.Path, "removes "+old.name+" from "+f.Old.Path, old.name)
			default:
				m.add(f.Old.Path, "changes "+old.name+" in "+f.Old.Path, old.name, describe(same))
			}
		}
	}
	return m
}

func describe(same []declaration) string {
	var parts []string
	for _, d := range same {
		parts = append(parts, d.shape)
		for _, p := range d.params {
			parts = append(parts, p.shape, canonical([]bool{p.optional, p.byName}))
		}
	}
	return digest(parts...)
}

// existedAtOrigin reports whether a name was there before this branch began.
func (s *evaluation) existedAtOrigin(file, name string) bool {
	if s.Origin == "" || s.Origin == s.Base {
		return true
	}
	// The branch may have moved it, so look in every file of the folder that has since changed.
	dir := path.Dir(file)
	files, _, err := s.Repo.Tree(s.Origin).Dir(dir)
	s.fail(err)
	return slices.ContainsFunc(files, func(base string) bool {
		at := path.Join(dir, base)
		e := s.find(s.Origin, at)
		if at != file && e == s.find(s.Base, at) {
			return false
		}
		found, _ := s.public(e)
		return slices.ContainsFunc(found, func(d declaration) bool { return d.name == name })
	})
}

// public returns a file's public declarations, and false if it cannot be parsed.
func (s *evaluation) public(e git.Entry) ([]declaration, bool) {
	if !paths.IsSource(e.Path) || e.Mode == git.ModeSymlink || paths.IsTest(e.Path) || paths.IsVendored(e.Path) ||
		paths.InFolder(e.Path, "internal", "_internal", "testdata", "examples", "example", "docs") {
		return nil, true
	}
	if path.Ext(e.Path) == ".go" {
		return goDeclarations(s.text(e))
	}
	if paths.InFolder(e.Path, "test", "tests", "__tests__", "scripts", "benches") {
		return nil, true
	}
	return symbolDeclarations(e.Path, s.text(e)), true
}
