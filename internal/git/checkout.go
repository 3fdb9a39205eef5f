package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Checkout is the files of a working tree as they are on disk.
type Checkout struct {
	dir   string
	paths []string
}

// Checkout lists the working tree's files, tracked or not, without those that
// git ignores.
func (r *Repo) Checkout(ctx context.Context) (Checkout, error) {
	paths, err := r.git().list(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return Checkout{}, err
	}
	// The index still lists deleted files, and submodules, which are folders.
	paths = slices.DeleteFunc(paths, func(name string) bool {
		info, err := os.Lstat(filepath.Join(r.Dir, name))
		return err != nil || info.IsDir()
	})
	slices.Sort(paths)
	return Checkout{r.Dir, slices.Compact(paths)}, nil
}

// Paths returns every file's path, sorted.
func (c Checkout) Paths() []string { return c.paths }

// Read returns a file's content, following links that stay inside the checkout.
func (c Checkout) Read(name string) ([]byte, error) {
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("%s is larger than %d MB", name, MaxFileSize>>20)
	}
	return root.ReadFile(name)
}
