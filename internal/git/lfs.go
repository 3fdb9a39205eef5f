package git

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// PushLine returns what a pre-push hook reads of a push that moves a remote's branch from old, which may be "", to commit.
func PushLine(branch, commit, old string) string {
	if old == "" {
		old = strings.Repeat("0", len(commit))
	}
	return strings.Join([]string{BranchRef(branch), commit, BranchRef(branch), old}, " ") + "\n"
}

// uploadLargeFiles does the work of Git LFS's pre-push hook, if the repository keeps any such files.
func (r Remotes) uploadLargeFiles(ctx context.Context, remote, branch, commit, old string) error {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return nil //nolint:nilerr // CheckFilters has refused a repository that needs it
	}
	storage, _ := r.repo.git().text(ctx, "config", "lfs.storage")
	if storage == "" {
		objects, _ := os.ReadDir(filepath.Join(r.repo.CommonDir, "lfs", "objects"))
		if len(objects) == 0 {
			return nil
		}
	}
	url, err := r.repo.git().text(ctx, "remote", "get-url", "--push", "--", remote)
	if err != nil {
		url = remote // git.remote may be an address
	}
	git := r.repo.porcelain()
	git.stdin = strings.NewReader(PushLine(branch, commit, old))
	return git.run(ctx, "lfs", "pre-push", remote, url)
}
