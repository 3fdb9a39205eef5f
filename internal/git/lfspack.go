package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// maxPointer is the size below which a blob may stand for a Git LFS object.
const maxPointer = 1024

var (
	largeID      = regexp.MustCompile(`^[0-9a-f]{64}$`)
	largePointer = regexp.MustCompile(`(?s)^version https://git-lfs\S+\n.*?oid sha256:([0-9a-f]{64})\n`)
)

// largeFolder is where Git LFS keeps the repository's objects.
func (o Objects) largeFolder(ctx context.Context) string {
	storage, _ := o.repo.git().text(ctx, "config", "lfs.storage") // usually unset
	if storage == "" {
		storage = "lfs"
	}
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(o.repo.CommonDir, storage)
	}
	return filepath.Join(storage, "objects")
}

// LargeFilePath returns the place of the Git LFS object with an id.
func (o Objects) LargeFilePath(ctx context.Context, id string) (string, error) {
	if !largeID.MatchString(id) {
		return "", fmt.Errorf("%q is not the id of a Git LFS object", id)
	}
	return filepath.Join(o.largeFolder(ctx), id[:2], id[2:4], id), nil
}

// LargeFiles returns the places, by id, of the Git LFS objects that are stored here and that a Pack of the same arguments points at.
func (o Objects) LargeFiles(ctx context.Context, ids []string, base string) (map[string]string, error) {
	if _, err := os.Stat(o.largeFolder(ctx)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	git := o.repo.git()
	git.stdin = strings.NewReader(strings.Join(ids, "\n") + "\n^" + base + "\n^" + base + "^{tree}\n")
	small, err := git.text(ctx, "rev-list", "--objects", "--no-object-names", "--filter-provided-objects",
		"--filter=object:type=blob", fmt.Sprintf("--filter=blob:limit=%d", maxPointer), "--stdin")
	if err != nil {
		return nil, err
	}
	places := map[string]string{}
	for blob := range strings.FieldsSeq(small) {
		var content strings.Builder
		if err := o.repo.Copy(&content, blob); err != nil {
			return nil, err
		}
		pointer := largePointer.FindStringSubmatch(content.String())
		if pointer == nil {
			continue
		}
		place, err := o.LargeFilePath(ctx, pointer[1])
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(place); err == nil { // any other is the remote's
			places[pointer[1]] = place
		}
	}
	return places, nil
}
