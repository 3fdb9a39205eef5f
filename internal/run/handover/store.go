package handover

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"aes/internal/git"
)

const (
	// RemoteTime bounds a fetch or a push.
	RemoteTime = 30 * time.Minute
	// GraceTime is how long a machine that must let go of a run may still take to push its state.
	GraceTime = time.Minute
)

// UnusableError is a state that no further try could read or write.
type UnusableError struct{ Err error }

func (e UnusableError) Error() string { return e.Err.Error() }
func (e UnusableError) Unwrap() error { return e.Err }

// Store is one run's state on a remote, as this machine last saw it.
type Store struct {
	Repo   *git.Repo
	Remote string
	Key    Key
	Spec   string

	State
	// Commit holds State on the remote, or is "" if there is none.
	Commit string
}

// Fetch reads the state from the remote.
func (s *Store) Fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, RemoteTime)
	defer cancel()
	commit, err := s.Repo.Remotes().Ref(ctx, s.Remote, Ref(s.Spec))
	if err != nil || commit == "" {
		return err
	}
	commit, err = s.Repo.Remotes().Fetch(ctx, s.Remote, Ref(s.Spec))
	if err != nil {
		return err
	}
	sealed, err := s.Repo.Objects().CommitBlob(commit, maxSealed)
	if err != nil {
		return UnusableError{fmt.Errorf("%s on the remote holds no run: delete it to start again: %w", Ref(s.Spec), err)}
	}
	s.State, err = s.Key.Open(s.Spec, sealed)
	if err != nil {
		return UnusableError{err}
	}
	s.Commit = commit
	return nil
}

// Push stores what pack returns: the run, and the commit of the branch base that it builds on. The
// error is [git.ErrMoved] if another machine has pushed since this one fetched. Push outlasts
// ctx for a while, since a push that is cut short leaves the remote's state unknown.
func (s *Store) Push(ctx context.Context, base string, pack func(context.Context) ([]byte, string, error)) error {
	push, cancel := context.WithTimeout(context.WithoutCancel(ctx), RemoteTime)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(GraceTime, cancel) })()

	parcel, parent, err := pack(push)
	if err != nil {
		return err
	}
	next := State{Serial: s.Serial + 1, Word: s.Word, Parcel: parcel}
	if parent != "" {
		next.Base = base
	}
	sealed, err := s.Key.seal(s.Spec, next)
	if err != nil {
		return UnusableError{err}
	}
	commit, err := s.Repo.Objects().BlobCommit(push, sealed, parent, "Hand over the run of "+s.Spec)
	if err != nil {
		return err
	}
	if err := s.Repo.Remotes().Swap(push, s.Remote, Ref(s.Spec), s.Commit, commit); err != nil {
		return err
	}
	s.State = next
	s.Commit = commit
	return nil
}

// HideKey keeps the key from every program that this process starts.
func HideKey() error {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.EqualFold(name, KeyVariable) {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	return hideMemory()
}
