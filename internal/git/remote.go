package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Origin is the remote of a repository that Clone made.
const Origin = "origin"

// blobName is the one file of a commit that BlobCommit made.
const blobName = "data"

// ErrMoved says that a remote's ref was not where a push expected it.
var ErrMoved = errors.New("someone else has moved the ref")

// withoutDaemons starts a git that must leave nothing running, since its folder may be deleted next.
func withoutDaemons(c command) command {
	c.config = append(c.config, "gc.autoDetach=false", "maintenance.autoDetach=false")
	return c
}

// Mirror makes dir a bare copy of the branches and tags at url, or brings it up to date.
func Mirror(ctx context.Context, dir, url string) error {
	// HEAD names no branch, so a clone gets no local one that could fall behind.
	if err := (command{}).run(ctx, "init", "--quiet", "--bare", "--template=", "--initial-branch=aes-fleet/none", "--", dir); err != nil {
		return err
	}
	return withoutDaemons(command{dir: dir, env: []string{"GIT_DIR=" + dir}}).
		run(ctx, "fetch", "--quiet", "--prune", "--", url, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
}

// Clone makes dir a repository with a mirror's objects and url as its Origin.
// Nothing is checked out, and it does not depend on the mirror afterwards.
func Clone(ctx context.Context, dir, mirror, url string) error {
	if err := (command{}).run(ctx, "clone", "--quiet", "--no-checkout", "--origin", Origin, "--", mirror, dir); err != nil {
		return err
	}
	return command{dir: dir}.run(ctx, "remote", "set-url", "--", Origin, url)
}

// Advertised asks Origin for its default branch and for a ref's commit. Either is "" if there is none.
func (r Remotes) Advertised(ctx context.Context, ref string) (branch, commit string, err error) {
	out, err := r.repo.git().text(ctx, "ls-remote", "--symref", "--", Origin, "HEAD", ref)
	for line := range strings.SplitSeq(out, "\n") {
		value, name, _ := strings.Cut(line, "\t")
		if target, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && name == "HEAD" {
			branch = target
		} else if name == ref {
			commit = value
		}
	}
	return branch, commit, err
}

// Refresh fetches Origin's branches, and the further refs under their own names.
func (r Remotes) Refresh(ctx context.Context, refs ...string) error {
	args := []string{"fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", Origin, "+refs/heads/*:refs/remotes/" + Origin + "/*"}
	for _, ref := range refs {
		args = append(args, "+"+ref+":"+ref)
	}
	return withoutDaemons(r.repo.git()).run(ctx, args...)
}

// Show makes the working tree exactly Origin's branch as last fetched, and
// reports whether there is such a branch.
func (r Remotes) Show(ctx context.Context, branch string) (bool, error) {
	ref := "refs/remotes/" + Origin + "/" + branch
	if err := r.repo.git().run(ctx, "show-ref", "--verify", "--quiet", ref); exitedWith(err, 1) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if err := r.repo.git().run(ctx, "checkout", "--quiet", "--force", "--detach", ref); err != nil {
		return true, err
	}
	return true, r.repo.git().run(ctx, "clean", "--quiet", "-ffdx")
}

// BlobCommit makes an unsigned commit that holds only data, on top of parent unless that is "".
func (o Objects) BlobCommit(ctx context.Context, data []byte, parent, message string) (string, error) {
	git := o.repo.git()
	git.stdin = bytes.NewReader(data)
	blob, err := git.text(ctx, "hash-object", "-w", "--no-filters", "--stdin")
	if err != nil {
		return "", err
	}
	git.stdin = strings.NewReader("100644 blob " + blob + "\t" + blobName + "\n")
	tree, err := git.text(ctx, "mktree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	return o.repo.git().text(ctx, args...)
}

// CommitBlob returns the data of a commit that BlobCommit made, if it is at most limit bytes.
func (o Objects) CommitBlob(commit string, limit int64) ([]byte, error) {
	blob, err := o.repo.Resolve(commit + ":" + blobName)
	if err != nil {
		return nil, err
	}
	if size, err := o.repo.Size(blob); blob == "" || err != nil || size > limit {
		return nil, fmt.Errorf("the commit %.8s has no file %q of at most %d bytes", commit, blobName, limit)
	}
	var data bytes.Buffer
	err = o.repo.Copy(&data, blob)
	return data.Bytes(), err
}

// Ref asks a remote for a ref's commit. It is "" if there is no such ref.
func (r Remotes) Ref(ctx context.Context, remote, ref string) (string, error) {
	out, err := r.repo.porcelain().text(ctx, "ls-remote", "--", r.address(remote), ref)
	for line := range strings.SplitSeq(out, "\n") {
		id, name, _ := strings.Cut(line, "\t")
		if name == ref {
			return id, err
		}
	}
	return "", err
}

// Swap moves a remote's ref from old to commit, and runs no local hook. An empty old
// expects that there is no such ref, and an empty commit deletes it. The error is
// ErrMoved if the ref is elsewhere, and nil if only the reply was lost.
func (r Remotes) Swap(ctx context.Context, remote, ref, old, commit string) error {
	err := r.repo.porcelain().run(ctx, "push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no",
		"--force-with-lease="+ref+":"+old, "--", remote, commit+":"+ref)
	if err == nil {
		return nil
	}
	now, unknown := r.Ref(ctx, remote, ref)
	switch {
	case unknown != nil || now == old:
		return err
	case now != commit:
		return fmt.Errorf("%s: %w", ref, ErrMoved)
	}
	return nil
}

// SetRef is Swap from wherever the ref is.
func (r Remotes) SetRef(ctx context.Context, remote, ref, commit string) error {
	old, err := r.Ref(ctx, remote, ref)
	if err != nil || old == commit {
		return err
	}
	return r.Swap(ctx, remote, ref, old, commit)
}

// Names lists the repository's remotes.
func (r Remotes) Names(ctx context.Context) ([]string, error) {
	out, err := r.repo.git().text(ctx, "remote")
	return strings.Fields(out), err
}

// ForPush returns the remote that git's settings send a branch's pushes to, or "" if they name none.
func (r Remotes) ForPush(ctx context.Context, branch string) string {
	remotes, _ := r.Names(ctx) // with none, no setting counts
	for _, key := range []string{"branch." + branch + ".pushRemote", "remote.pushDefault"} {
		name, _ := r.repo.git().text(ctx, "config", key) // git fails for a key that is not set
		if slices.Contains(remotes, name) {
			return name
		}
	}
	return ""
}

// Alias lets this process read from an address under a name, as if it were a remote. No setting is written.
func (r Remotes) Alias(name, address string) { r.repo.aliases.Store(name, address) }

// address returns what git is given for a remote or an alias.
func (r Remotes) address(remote string) string {
	if address, ok := r.repo.aliases.Load(remote); ok {
		return address.(string)
	}
	return remote
}
