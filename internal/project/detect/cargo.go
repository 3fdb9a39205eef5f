package detect

import (
	"slices"
	"strings"
)

// cargoWorkspaces finds the Cargo workspaces. They need no set-up, since cargo fetches crates by itself.
func (f finder) cargoWorkspaces() projects {
	var found projects
	for _, dir := range f.folders(cargo, "Cargo.toml") {
		manifest := f.read(dir, "Cargo.toml")
		workspace := strings.Contains(manifest, "[workspace")
		parent := found.owner(cargo, dir)
		if parent != nil && parent.workspace && !workspace {
			parent.uses = append(parent.uses, f.neighbours(dir, manifest)...)
			continue
		}
		p := &project{stack: cargo, dir: dir, workspace: workspace, uses: f.neighbours(dir, manifest)}
		f.add(p, test, line(slices.Concat([]string{"cargo", "test", "--workspace"}, f.ci.shared(dir, "cargo test", "--all-features", "--features="))...))
		found = append(found, p)
	}
	return found
}
