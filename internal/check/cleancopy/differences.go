package cleancopy

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// harmless names what tools leave everywhere, and no result depends on.
var harmless = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache", ".vite", ".vite-temp", ".DS_Store", "coverage", ".coverage"}

// Differences says how another folder with the same tree differs from the copy, in the paths that
// the tree does not hold. In what both have, only files that were written there after since count.
func (c *Copy) Differences(dir string, untracked []string, since time.Time) []string {
	const most = 10
	var lines []string
	for _, name := range untracked {
		if len(lines) >= most {
			break
		}
		if slices.Contains(harmless, path.Base(name)) {
			continue
		}
		_, missing := os.Lstat(filepath.Join(c.Dir(), name))
		switch {
		case missing == nil && covered(c.state.Installed, name):
			for _, file := range c.rewritten(dir, name, since) {
				lines = append(lines, file+" was changed after set-up, and the copy has it as set-up leaves it")
			}
		case isBuildCache(dir, name):
		case isEmptyFolder(filepath.Join(dir, name)):
			lines = append(lines, name+" is an empty folder, which git cannot hold")
		case missing != nil && hasNewFile(filepath.Join(dir, name), since):
			lines = append(lines, name+" is ignored by git, so the copy lacks it")
		}
	}
	return lines
}

// rewritten returns the first few files under name that were written in dir after since, and differ in the copy.
func (c *Copy) rewritten(dir, name string, since time.Time) []string {
	const most = 3
	var files []string
	walkNewFiles(filepath.Join(dir, name), since, func(file string) bool {
		within, _ := filepath.Rel(dir, file) // the walk began there
		theirs, _ := os.ReadFile(file)
		ours, missing := os.ReadFile(filepath.Join(c.Dir(), within))
		// Installers write their own folder's path into scripts.
		if missing != nil || !bytes.Equal(bytes.ReplaceAll(theirs, []byte(dir), []byte(c.Dir())), ours) {
			files = append(files, filepath.ToSlash(within))
		}
		return len(files) < most
	})
	return files
}

func hasNewFile(top string, since time.Time) (found bool) {
	walkNewFiles(top, since, func(string) bool {
		found = true
		return false
	})
	return found
}

// walkNewFiles calls visit for each plain file under top that was written after since, while it returns true.
func walkNewFiles(top string, since time.Time, visit func(file string) bool) {
	since = since.Add(-10 * time.Millisecond) // file times come from a coarser clock
	_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir // what cannot be read is passed over
		}
		switch {
		case entry.IsDir() && slices.Contains(harmless, entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && !strings.HasSuffix(file, ".pyc"):
			if info, err := entry.Info(); err == nil && info.ModTime().After(since) && !visit(file) {
				return fs.SkipAll
			}
		}
		return nil
	})
}

// isEmptyFolder reports whether a path is a folder that holds, at any depth, only folders.
func isEmptyFolder(top string) bool {
	empty := true
	_ = filepath.WalkDir(top, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			empty = false
			return fs.SkipAll
		}
		return nil
	})
	return empty
}
