package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/handover"
)

// Anybody who reaches Temporal can send a word. An approval therefore counts only if
// its giver has also pushed its digest, which the forge allows only to those who may write.

var errUnvouched = errors.New("the approval did not come from somebody who may push to the repository")

func approvalRef(spec string) string { return "refs/aes-fleet-approvals/" + spec }

func approvalDigest(said userSignal) []byte {
	return []byte(project.Digest(append([]string{said.ID, said.By}, said.Keys...)...))
}

// pushApproval pushes an approval's digest to the repository.
func pushApproval(ctx context.Context, repo *git.Repo, remote, spec string, said userSignal) error {
	if repo == nil {
		return errUnvouched
	}
	commit, err := repo.Objects().BlobCommit(ctx, approvalDigest(said), "", "Approve a change in "+spec)
	if err == nil {
		err = repo.Remotes().SetRef(ctx, remote, approvalRef(spec), commit)
	}
	if err != nil {
		return fmt.Errorf("only those who may push to the repository can approve: %w", err)
	}
	return nil
}

// hasPushedApproval reports whether the repository holds an approval's digest.
func hasPushedApproval(ctx context.Context, repo *git.Repo, spec string, said userSignal) (bool, error) {
	commit, err := repo.Remotes().Ref(ctx, git.Origin, approvalRef(spec))
	if err != nil || commit == "" {
		return false, err
	}
	commit, err = repo.Remotes().Fetch(ctx, git.Origin, approvalRef(spec))
	if err != nil {
		return false, err
	}
	want := approvalDigest(said)
	got, _ := repo.Objects().CommitBlob(commit, int64(len(want))) // any other content vouches for nothing
	return bytes.Equal(got, want), nil
}

// DeleteState deletes what the fleet keeps of a run on its remote.
func DeleteState(ctx context.Context, repo *git.Repo, remote, spec string) error {
	return errors.Join(repo.Remotes().SetRef(ctx, remote, handover.Ref(spec), ""), repo.Remotes().SetRef(ctx, remote, approvalRef(spec), ""))
}
