package detect

import (
	"path"
	"slices"
	"strings"
)

// goModules finds the Go modules. They need no set-up, since go fetches modules by itself.
func (f finder) goModules() projects {
	var found projects
	dirs := f.folders(golang, "go.mod")
	byModule := map[string]string{}
	for _, dir := range dirs {
		fields := strings.Fields(f.read(dir, "go.mod"))
		i := slices.Index(fields, "module")
		if i >= 0 && i+1 < len(fields) {
			byModule[fields[i+1]] = dir
		}
	}
	for _, dir := range dirs {
		if dir != "." && !slices.ContainsFunc(f.under(dir), func(name string) bool { return strings.HasSuffix(name, ".go") }) {
			continue
		}
		manifest := f.read(dir, "go.mod")
		p := &project{stack: golang, dir: dir, uses: f.neighbours(dir, manifest)}
		prefix := ""
		work := nearest(dir, f.folders(golang, "go.work"))
		if work != "" {
			listed := slices.ContainsFunc(strings.Fields(f.read(work, "go.work")), func(word string) bool { return path.Join(work, word) == dir })
			if !listed {
				prefix = "GOWORK=off "
			}
			p.uses = append(p.uses, path.Join(work, "go.work"))
			for word := range strings.FieldsSeq(manifest) {
				sibling := byModule[word]
				if sibling != "" && listed {
					p.uses = append(p.uses, sibling)
				}
			}
		}
		f.add(p, lint, prefix+"go vet ./...")
		f.add(p, test, prefix+line(slices.Concat([]string{"go", "test"}, f.ci.shared(dir, "go test", "-short", "-tags="), []string{"./..."})...))
		found = append(found, p)
	}
	return found
}
