//go:build unix

package sandbox

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// userCanWrite reports whether the user could change or make a file outside the sandbox.
func userCanWrite(path string) bool {
	for !exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path != "/" && unix.Access(path, unix.W_OK) == nil
}
