package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
)

// Pack writes a pack of the given commits and trees, less all that the commit base holds.
func (o Objects) Pack(ctx context.Context, w io.Writer, ids []string, base string) error {
	commit, err := o.repo.Commit(base)
	if err != nil {
		return err
	}
	git := o.repo.git()
	git.stdin = strings.NewReader(strings.Join(ids, "\n") + "\n^" + commit.ID + "\n^" + commit.Tree + "\n")
	_, err = git.stream(ctx, w, "pack-objects", "--quiet", "--revs", "--stdout")
	return err
}

// Unpack stores the objects of a pack.
func (o Objects) Unpack(ctx context.Context, pack []byte) error {
	git := o.repo.git()
	git.stdin = bytes.NewReader(pack)
	return git.run(ctx, "unpack-objects", "-q")
}

// RefTargets returns the objects that the refs in a folder point at.
func (r *Repo) RefTargets(ctx context.Context, folder string) ([]string, error) {
	out, err := r.git().text(ctx, "for-each-ref", "--format=%(objectname)", folder)
	return strings.Fields(out), err
}

// SetRefs points each ref at its object, all or none.
func (r *Repo) SetRefs(ctx context.Context, targets map[string]string) error {
	var script strings.Builder
	for ref, id := range targets {
		fmt.Fprintf(&script, "update %s\x00%s\x00\x00", ref, id)
	}
	git := r.git()
	git.stdin = strings.NewReader(script.String())
	return git.run(ctx, "update-ref", "-m", "aes", "-z", "--stdin")
}
