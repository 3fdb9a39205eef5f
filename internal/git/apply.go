package git

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
)

// Patch returns the change from one tree to another in the form that Apply and
// `git apply` take, binary files included. No setting of the user's shapes it.
func (t Trees) Patch(ctx context.Context, from, to string, paths ...string) ([]byte, error) {
	git := t.repo.git()
	git.config = []string{"core.quotePath=true", "diff.suppressBlankEmpty=false"}
	out := &cappedBuffer{}
	_, err := git.stream(ctx, out, append([]string{
		"diff-tree", "-r", "--patch", "--binary", "--full-index", "--find-renames", "-l1000",
		"--unified=3", "--inter-hunk-context=0", "--diff-algorithm=myers", "--indent-heuristic", "--no-color", "--no-ext-diff",
		"--no-textconv", "--ignore-submodules=none", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/", from, to, "--",
	}, paths...)...)
	if out.full {
		return nil, fmt.Errorf("the change is larger than %d MB: split it", MaxDiffSize>>20)
	}
	return out.data, err
}

// Apply returns the tree that a patch makes of another. The working tree and
// the index stay as they are. A patch that does not fit is an *Error.
func (t Trees) Apply(ctx context.Context, tree string, patch []byte) (string, error) {
	return t.edit(ctx, tree, patch, "apply", "--cached", "--whitespace=nowarn", "--no-ignore-whitespace", "-")
}

// ApplyToFiles applies a patch to the working tree, and leaves the index alone. If any part does not fit, nothing is written.
func (r *Repo) ApplyToFiles(ctx context.Context, patch []byte) error {
	git := r.git()
	git.stdin = bytes.NewReader(patch)
	return git.run(ctx, "apply", "--whitespace=nowarn", "--no-ignore-whitespace", "-")
}

// Revert is Apply backwards: it returns the tree of which the patch makes this one.
func (t Trees) Revert(ctx context.Context, tree string, patch []byte) (string, error) {
	return t.edit(ctx, tree, patch, "apply", "--cached", "--reverse", "--whitespace=nowarn", "--no-ignore-whitespace", "-")
}

// Prune returns a tree without the files or folders at slash-separated paths.
func (t Trees) Prune(ctx context.Context, tree string, names ...string) (string, error) {
	return t.edit(ctx, tree, nil, append([]string{"rm", "-r", "--cached", "--force", "--sparse", "--quiet", "--ignore-unmatch", "--"}, names...)...)
}

// edit runs a git command on a temporary index that holds tree, and returns the result.
func (t Trees) edit(ctx context.Context, tree string, stdin []byte, args ...string) (string, error) {
	dir, cleanup, err := tempFiles(nil)
	if err != nil {
		return "", err
	}
	defer cleanup()
	git := t.repo.git()
	git.env = append(git.env, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
	git.config = []string{"core.splitIndex=false", "core.fsmonitor=false", "core.sparseCheckout=false"}
	if err := git.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	edit := git
	edit.stdin = bytes.NewReader(stdin)
	if err := edit.run(ctx, args...); err != nil {
		return "", err
	}
	return git.text(ctx, "write-tree")
}
