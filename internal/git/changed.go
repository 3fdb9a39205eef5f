package git

import "slices"

// Short abbreviates an object's id for a person.
func Short(id string) string { return id[:min(len(id), 8)] }

// ChangedPaths returns the paths that differ between two trees, other than those in except.
func (r *Repo) ChangedPaths(from, to string, except ...string) ([]string, error) {
	changes, err := r.Changes(from, to)
	var changed []string
	for _, change := range changes {
		if !slices.Contains(except, change.Path) {
			changed = append(changed, change.Path)
		}
	}
	return changed, err
}

// HasCommit reports whether the repository has a commit, which git may have pruned.
func (r *Repo) HasCommit(id string) bool {
	if id == "" {
		return false
	}
	found, _ := r.Resolve(id + "^{commit}")
	return found != ""
}

// TreeAt returns a commit's tree. With an error, it returns the empty tree.
func (r *Repo) TreeAt(rev string) (Tree, error) {
	commit, err := r.Commit(rev)
	return r.Tree(commit.Tree), err
}
