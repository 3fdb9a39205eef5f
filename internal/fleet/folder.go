package fleet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"aes/internal/git"
	"aes/internal/proc"
	"aes/internal/project"
)

const (
	// keepFor is how long a folder outlives its last use. The remote has all that a run needs.
	keepFor = 3 * 24 * time.Hour
	// mirrorAge is how far a mirror may lag. A clone fetches the rest itself.
	mirrorAge = 10 * time.Minute
	// soundFile is in a folder whose last user left it in order, and says when.
	soundFile = "sound"

	runsDir    = "runs"
	mirrorsDir = "mirrors"
)

// lock waits for sole use of a folder. The lock's file stands beside it, and is never deleted.
func lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(dir + ".lock")
	if _, err := file.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}

// enter readies a locked folder for changes. One that was not left in order is
// emptied, since a killed git leaves locks and half-written files.
func enter(dir string, owners ...string) error {
	if os.Remove(filepath.Join(dir, soundFile)) == nil {
		return nil
	}
	if _, err := os.Stat(dir); err == nil {
		for _, owner := range owners {
			proc.Sweep(owner)
		}
	}
	return errors.Join(remove(dir), os.Mkdir(dir, 0o700))
}

func leave(dir string) error { return os.WriteFile(filepath.Join(dir, soundFile), nil, 0o600) }

// remove deletes a folder, even one in which a build left read-only folders.
func remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what is left
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// olderThan is also true of a file that does not exist.
func olderThan(file string, age time.Duration) bool {
	info, err := os.Stat(file)
	return err != nil || time.Since(info.ModTime()) > age
}

// clone makes dir a clone of url, by way of the worker's mirror of it.
func (w *Worker) clone(ctx context.Context, dir, url string) error {
	folder := filepath.Join(w.Dir, mirrorsDir, project.Digest(url))
	mirror := filepath.Join(folder, "mirror.git")
	unlock, err := lock(ctx, folder)
	if err != nil {
		return err
	}
	defer unlock()
	if olderThan(filepath.Join(folder, soundFile), mirrorAge) {
		if err := enter(folder); err != nil {
			return err
		}
		if err := git.Mirror(ctx, mirror, url); err != nil {
			return err
		}
		if err := leave(folder); err != nil {
			return err
		}
	}
	return git.Clone(ctx, dir, mirror, url)
}

// sweep deletes the folders that no session has used of late.
func (w *Worker) sweep() {
	for _, kind := range []string{runsDir, mirrorsDir} {
		entries, _ := os.ReadDir(filepath.Join(w.Dir, kind)) // a new worker has none
		for _, entry := range entries {
			dir := filepath.Join(w.Dir, kind, entry.Name())
			if !entry.IsDir() || !olderThan(dir, keepFor) {
				continue
			}
			file := flock.New(dir + ".lock")
			free, _ := file.TryLock()
			if free {
				if err := remove(dir); err != nil {
					w.Log.Warn("cannot delete an old folder", "error", err)
				}
			}
			_ = file.Close()
		}
	}
}
