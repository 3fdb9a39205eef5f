//go:build unix

package git

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestSwapExpectsTheOldCommit(t *testing.T) {
	ctx, root := t.Context(), t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const ref = "refs/aes-fleet/f"
	remote, mirror, dir := filepath.Join(root, "remote"), filepath.Join(root, "mirror"), filepath.Join(root, "clone")
	t.Setenv("GIT_AUTHOR_NAME", "test")
	t.Setenv("GIT_COMMITTER_NAME", "test")
	t.Setenv("EMAIL", "test@example.invalid")
	check(os.MkdirAll(filepath.Join(remote, ".git", "hooks"), 0o700))
	check(os.WriteFile(filepath.Join(remote, "a.txt"), nil, 0o600))
	check(Init(ctx, remote, "Start", nil))
	check(Mirror(ctx, mirror, remote))
	check(Clone(ctx, dir, mirror, remote))
	repo, err := Open(ctx, dir)
	check(err)
	defer repo.Close()
	commit := func(data string) string {
		id, err := repo.Objects().BlobCommit(ctx, []byte(data), "", "State")
		check(err)
		return id
	}
	first, second := commit("first"), commit("second")

	check(repo.Remotes().Swap(ctx, Origin, ref, "", first))
	for _, old := range []string{"", commit("other")} {
		if err := repo.Remotes().Swap(ctx, Origin, ref, old, second); !errors.Is(err, ErrMoved) {
			t.Errorf("a push that expects %q gave %v", old, err)
		}
	}
	// The remote's git dies once it has moved the ref, before it replies.
	hook := "#!/bin/sh\ncat >/dev/null\n[ \"$1\" != committed ] || kill -9 $PPID\n"
	check(os.WriteFile(filepath.Join(remote, ".git", "hooks", "reference-transaction"), []byte(hook), 0o700))
	check(repo.Remotes().Swap(ctx, Origin, ref, first, second))
	branch, now, err := repo.Remotes().Advertised(ctx, ref)
	check(err)
	if data, err := repo.Objects().CommitBlob(now, 6); branch != "main" || string(data) != "second" {
		t.Errorf("the remote has the branch %q and the data %q: %v", branch, data, err)
	}
	if _, err := repo.Objects().CommitBlob(now, 5); err == nil {
		t.Error("data past the limit was read")
	}
}
