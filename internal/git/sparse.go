package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Omitted is the set of files and folders that a sparse checkout keeps off the disk.
type Omitted map[string]bool

// Has reports whether a file is omitted, itself or with a folder above it.
func (o Omitted) Has(name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if o[name] {
			return true
		}
	}
	return false
}

// Omitted returns what the working tree leaves out, which is nothing unless it is sparse.
func (r *Repo) Omitted(ctx context.Context) (Omitted, error) {
	omitted := Omitted{}
	patterns, _ := os.ReadFile(filepath.Join(r.GitDir, "info", "sparse-checkout"))
	if patterns == nil {
		return omitted, nil
	}
	entries, err := r.git().list(ctx, "ls-files", "-z", "-t", "--sparse")
	for _, entry := range entries {
		if name, skipped := strings.CutPrefix(entry, "S "); skipped {
			omitted[strings.TrimSuffix(name, "/")] = true
		}
	}
	return omitted, err
}

// dropSparseSettings removes the sparse settings that git copies to a new worktree's own config.
func dropSparseSettings(ctx context.Context, gitDir string) error {
	file := filepath.Join(gitDir, "config.worktree")
	settings, _ := os.ReadFile(file)
	if !strings.Contains(strings.ToLower(string(settings)), "sparse") {
		return nil
	}
	for _, key := range []string{"core.sparseCheckout", "core.sparseCheckoutCone", "index.sparse"} {
		if err := (command{dir: gitDir}).run(ctx, "config", "--file", file, key, "false"); err != nil {
			return err
		}
	}
	return nil
}

// HeadTree returns the tree of this working tree's head, which is empty before the first commit.
func (r *Repo) HeadTree(ctx context.Context) (Tree, error) {
	id, err := r.git().text(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{tree}")
	if exitedWith(err, 1) {
		err = nil
	}
	return r.Tree(id), err
}
