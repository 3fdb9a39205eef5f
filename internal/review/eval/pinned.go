package eval

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/goccy/go-yaml"

	"aes/internal/git"
	"aes/internal/secret"
	"aes/internal/text"
)

// What one pinned case may hold: files, and their bytes before and after.
const (
	maxPinnedFiles = 20
	maxPinnedSize  = 256 << 10
)

// Pin returns the files of a case, by repository path, that carries its own base,
// and so applies whatever becomes of the code. Of the paths, it takes in order
// those that are text, hold no secret and fit. The first must be one of them.
func Pin(ctx context.Context, repo *git.Repo, c Case, baseTree, tree string, paths []string) (map[string][]byte, error) {
	if err := c.clean(); err != nil {
		return nil, err
	}
	if !validName(c.Name) || len(paths) == 0 {
		return nil, fmt.Errorf("the case %q needs a plain name and a change", c.Name)
	}
	var kept []string
	room := int64(maxPinnedSize)
	for i, name := range paths {
		if size, ok := pinnable(repo, name, room, baseTree, tree); ok {
			kept, room = append(kept, name), room-size
		} else if i == 0 {
			return nil, fmt.Errorf("%s is too large for a case, is not text or holds a secret", name)
		}
		if len(kept) == maxPinnedFiles {
			break
		}
	}
	empty, err := repo.EmptyTree(ctx)
	if err != nil {
		return nil, err
	}
	base, baseErr := repo.Trees().Patch(ctx, empty, baseTree, kept...)
	patch, patchErr := repo.Trees().Patch(ctx, baseTree, tree, kept...)
	fields, err := yaml.Marshal(c)
	if err := errors.Join(baseErr, patchErr, err); err != nil {
		return nil, err
	}
	if len(patch) == 0 {
		return nil, fmt.Errorf("the case %s changes nothing", c.Name)
	}
	if len(base) == 0 {
		base = []byte("\n") // the change only adds files
	}
	dir := path.Join(Dir, c.Name)
	return map[string][]byte{path.Join(dir, caseFile): fields, path.Join(dir, baseFile): base, path.Join(dir, patchFile): patch}, nil
}

// pinnable returns the size of a file's versions in the trees, and whether a case may hold them.
func pinnable(repo *git.Repo, name string, room int64, trees ...string) (total int64, ok bool) {
	for _, tree := range trees {
		entry, err := repo.Tree(tree).Find(name)
		if err != nil {
			continue // it is added or deleted
		}
		size, err := repo.Size(entry.ID)
		if total += size; err != nil || total > room || entry.Mode == git.ModeSubmodule {
			return 0, false
		}
		data, err := repo.Blob(entry)
		if err != nil || bytes.IndexByte(data, 0) >= 0 || len(secret.Scan(name, data)) > 0 {
			return 0, false
		}
	}
	return total, true
}

// applyPinned makes the case's two sides from its own copies of the files that it touches.
func (c Case) applyPinned(ctx context.Context, repo *git.Repo, tree string) (Change, error) {
	var first error
	for _, base := range readings(c.base) {
		for _, patch := range readings(c.patch) {
			before, after, err := overlay(ctx, repo, tree, base, patch)
			if err == nil {
				return Change{Case: c, Base: before, Tree: after}, nil
			}
			first = cmp.Or(first, err)
		}
	}
	return Change{}, fmt.Errorf("%s must create the files that %s edits: update them, or delete the case (%s)",
		baseFile, patchFile, text.Line(first.Error(), 300))
}

func overlay(ctx context.Context, repo *git.Repo, tree string, base, patch []byte) (before, after string, err error) {
	files, _, err := gitdiff.Parse(bytes.NewReader(slices.Concat(base, patch)))
	if err != nil {
		return "", "", err
	}
	var names []string
	for _, file := range files {
		names = append(names, cmp.Or(file.NewName, file.OldName))
	}
	if len(names) == 0 {
		return "", "", errors.New("the patches name no file")
	}
	before, err = repo.Trees().Prune(ctx, tree, names...)
	if err == nil && len(bytes.TrimSpace(base)) > 0 {
		before, err = repo.Trees().Apply(ctx, before, base)
	}
	if err != nil {
		return "", "", err
	}
	after, err = repo.Trees().Apply(ctx, before, patch)
	return before, after, err
}
