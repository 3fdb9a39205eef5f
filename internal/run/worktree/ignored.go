package worktree

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"aes/internal/git"
)

// What tools make again on demand: folders by their names or by a file that marks them, and files by their names or endings.
var (
	generatedFolders = strings.Fields(`node_modules bower_components .venv venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox .hypothesis
		_build .build htmlcov .nyc_output .cache .next .nuxt .svelte-kit .turbo .parcel-cache .pnpm-store
		.gradle .dart_tool .terraform Pods DerivedData`)
	// outputFolders usually hold build output, but people and agents also put sources there.
	outputFolders    = strings.Fields("target dist build out obj coverage")
	generatedMarkers = strings.Fields("CACHEDIR.TAG pyvenv.cfg modules.txt autoload.php PKG-INFO CMakeCache.txt")
	generatedFiles   = strings.Fields(".coverage .eslintcache .DS_Store")
	compiledEndings  = strings.Fields(".pyc .o .class .test")
)

// SaveIgnored copies into dir the files that a worktree's last snapshot lacks, and
// returns their names. It leaves out installed packages, build output, and what
// one of the other folders holds with the same content.
func SaveIgnored(ctx context.Context, work *git.Worktree, dir string, others ...string) ([]string, error) {
	tops, err := work.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	inSubmodules, err := work.IgnoredInSubmodules(ctx)
	if err != nil {
		return nil, err
	}
	files := os.DirFS(work.Dir)
	var names []string
	for _, top := range slices.Concat(tops, inSubmodules) {
		found, err := handmadeFiles(files, strings.TrimSuffix(top, "/"))
		if err != nil {
			return nil, fmt.Errorf("look for ignored files in %s: %w", work.Dir, err)
		}
		names = append(names, found...)
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return sameFile(files, os.DirFS(other), name) })
	})
	return names, copyFiles(files, dir, names, true)
}

// handmadeFiles lists the files and links at or under top that no tool would make again.
func handmadeFiles(files fs.FS, top string) ([]string, error) {
	if info, err := fs.Lstat(files, top); err != nil {
		return nil, err
	} else if info.Mode()&fs.ModeSymlink != 0 { // a walk would follow it
		return []string{top}, nil
	}
	var names []string
	err := fs.WalkDir(files, top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		marks := func(marker string) bool {
			_, err := fs.Lstat(files, path.Join(name, marker))
			return err == nil
		}
		switch {
		case entry.IsDir() && (slices.Contains(generatedFolders, entry.Name()) || slices.ContainsFunc(generatedMarkers, marks)):
			return fs.SkipDir
		case entry.IsDir() && slices.Contains(outputFolders, entry.Name()):
			sources, err := smallTextFiles(files, name)
			names = append(names, sources...)
			return cmp.Or(err, fs.SkipDir)
		case entry.Type()&^fs.ModeSymlink == 0 && !isGeneratedFile(files, name):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

// isGeneratedFile reports whether a tool made a file. An ending alone does not tell: .env.test is no test program.
func isGeneratedFile(files fs.FS, name string) bool {
	ending := path.Ext(name)
	if ending == ".tsbuildinfo" || slices.Contains(generatedFiles, path.Base(name)) {
		return true
	}
	if !slices.Contains(compiledEndings, ending) {
		return false
	}
	if info, err := fs.Lstat(files, name); err != nil || !info.Mode().IsRegular() || ending == ".test" && info.Mode()&0o111 == 0 {
		return false
	}
	file, err := files.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 8<<10)) // what cannot be read is not known to be binary
	return bytes.ContainsRune(start, 0)
}

// smallTextFiles lists the files under a folder of build output that someone could have written by hand.
func smallTextFiles(files fs.FS, top string) ([]string, error) {
	const largest = 256 << 10
	var names []string
	err := fs.WalkDir(files, top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil || info.Size() > largest {
			return err
		}
		data, err := fs.ReadFile(files, name)
		if err == nil && !bytes.ContainsRune(data, 0) {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// sameFile reports whether two folders hold the same file or link under a name.
func sameFile(a, b fs.FS, name string) bool {
	theirs := fingerprint(b, name)
	return theirs != nil && bytes.Equal(fingerprint(a, name), theirs)
}

// fingerprint returns a link's target or a hash of a file's content, and nil for anything else.
func fingerprint(files fs.FS, name string) []byte {
	if target, err := fs.ReadLink(files, name); err == nil {
		return []byte(target)
	}
	if info, err := fs.Lstat(files, name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	hash := sha256.New()
	if err := readInto(hash, files, name); err != nil {
		return nil
	}
	return hash.Sum(nil)
}

func readInto(w io.Writer, files fs.FS, name string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// copyFiles copies files and links into dir, and never through a link that leads out of it.
func copyFiles(files fs.FS, dir string, names []string, replace bool) error {
	if len(names) == 0 {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if _, err := root.Lstat(name); !replace && !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := copyFile(files, root, name); err != nil {
			return fmt.Errorf("copy %s to %s: %w", name, dir, err)
		}
	}
	return nil
}

func copyFile(files fs.FS, root *os.Root, name string) error {
	info, err := fs.Lstat(files, name)
	if err != nil {
		return err
	}
	if err := errors.Join(root.MkdirAll(path.Dir(name), 0o777), root.RemoveAll(name)); err != nil {
		return err
	}
	if target, err := fs.ReadLink(files, name); err == nil {
		return root.Symlink(target, name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	return errors.Join(readInto(file, files, name), file.Close())
}

// RestoreIgnored copies what SaveIgnored kept in dir into a worktree, replacing nothing there.
func RestoreIgnored(dir, workDir string) error {
	files := os.DirFS(dir)
	names, err := handmadeFiles(files, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return copyFiles(files, workDir, names, false)
}
