package sandbox

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
)

// A level is what a command may do with a path.
type level int

const (
	hidden level = iota
	readable
	writable
)

// A rule sets the level of a path and of all that is under it, as far as no deeper rule does.
type rule struct {
	path  string // holds no link
	level level
	// private makes a hidden folder an empty one that the command may write. Only bubblewrap can.
	private bool
	// from names a file that is shown in the place of a hidden one. Only bubblewrap can.
	from string
}

// A view is what a command sees of the files. What no rule covers is readable.
type view struct {
	rules map[string]rule
	// links lead to what is shown. Bubblewrap makes those again that lie in a hidden folder.
	links map[string]string
}

func newView() view { return view{map[string]rule{}, map[string]string{}} }

func (v view) clone() view { return view{maps.Clone(v.rules), maps.Clone(v.links)} }

func (v view) set(path string, l level) { v.rules[path] = rule{path: path, level: l} }

// ruleFor returns the deepest rule that covers path.
func (v view) ruleFor(path string) rule {
	for {
		if r, found := v.rules[path]; found {
			return r
		}
		parent := filepath.Dir(path)
		if parent == path {
			return rule{path: path, level: readable}
		}
		path = parent
	}
}

func (v view) hides(path string) bool { return v.ruleFor(path).level == hidden }

// show makes an existing path readable, with the links that lead there, and reports whether it did.
// It follows no link that a confined command could have made.
func (v view) show(path string) bool {
	resolved, links := follow(path)
	forged := slices.ContainsFunc(links, func(l link) bool { return v.ruleFor(l.path).level == writable })
	if resolved == "" || forged {
		return false
	}
	v.keep(links)
	if v.hides(resolved) {
		v.set(resolved, readable)
	}
	return true
}

func (v view) keep(links []link) {
	for _, l := range links {
		v.links[l.path] = l.target
	}
}

// ordered returns the rules that change anything, each before those inside it.
func (v view) ordered() []rule {
	var rules []rule
	for path, r := range v.rules {
		outer := v.ruleFor(filepath.Dir(path))
		if outer.level != r.level || outer.private != r.private || r.private || r.from != "" {
			rules = append(rules, r)
		}
	}
	slices.SortFunc(rules, func(a, b rule) int { return cmp.Or(len(a.path)-len(b.path), cmp.Compare(a.path, b.path)) })
	return rules
}
