package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// RemoveAll deletes a folder, even if programs have left read-only folders in it.
func RemoveAll(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	regainAccess(dir)
	return os.RemoveAll(dir)
}

// denied reports whether a git command met a file or a folder that it may not use.
func denied(stderr string, err error) bool {
	return strings.Contains(stderr, "Permission denied") || errors.Is(err, fs.ErrPermission)
}

// regainAccess lets the owner read every file and write every folder below
// dir. Git records neither permission. What it cannot mend, the next command reports.
func regainAccess(dir string) {
	if os.Geteuid() == 0 {
		return
	}
	_ = filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error {
		grantOwner(name)
		return nil
	})
}

// openFolders lets the owner write the folders that lead to the named files.
func (w *Worktree) openFolders(names ...string) {
	for _, name := range names {
		dir := w.Dir
		for part := range strings.SplitSeq(name, "/") {
			if !grantOwner(dir) {
				break
			}
			dir = filepath.Join(dir, part)
		}
	}
}

// grantOwner makes a file readable or a folder writable, and reports whether
// it is a folder. It follows no link.
func grantOwner(name string) (isDir bool) {
	info, err := os.Lstat(name)
	if err != nil {
		return false
	}
	var needed fs.FileMode
	if info.IsDir() {
		needed = 0o700
	} else if info.Mode().IsRegular() {
		needed = 0o400
	}
	if info.Mode()&needed != needed {
		_ = os.Chmod(name, info.Mode()|needed)
	}
	return info.IsDir()
}
