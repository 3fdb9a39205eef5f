package cleancopy

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"aes/internal/paths"
)

// CopyLocalFiles copies what the globs name from the user's checkout to a folder, leaving alone what that already has.
func CopyLocalFiles(checkout, dir string, globs []string) error {
	var names []string
	for _, glob := range globs {
		matched, err := matches(checkout, glob)
		if err != nil {
			return fmt.Errorf("carry: %s: %w", glob, err)
		}
		names = append(names, matched...)
	}
	return CarryPaths(checkout, dir, names)
}

// CarryPaths is Carry for files and folders that are given by name.
func CarryPaths(checkout, dir string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	// A link that the tree holds must not lead a carried file out of the folder.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("carry: %w", err)
	}
	defer root.Close()
	for _, name := range names {
		if err := carryAll(checkout, root, name); err != nil {
			return fmt.Errorf("carry %s: %w", name, err)
		}
	}
	return nil
}

func matches(checkout, glob string) ([]string, error) {
	return paths.Expand(os.DirFS(checkout), glob)
}

// fileStamps returns the size and time of each file and folder that the globs name.
func fileStamps(checkout string, globs []string) []string {
	var stamps []string
	for _, glob := range globs {
		names, _ := matches(checkout, glob) // Carry reports a bad glob
		for _, name := range names {
			if info, err := os.Stat(filepath.Join(checkout, name)); err == nil {
				stamps = append(stamps, fmt.Sprint(name, info.Size(), info.ModTime().UnixNano()))
			}
		}
	}
	return stamps
}

// carryAll copies a file, or a folder with all in it.
func carryAll(checkout string, to *os.Root, name string) error {
	return filepath.WalkDir(filepath.Join(checkout, name), func(source string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return filepath.SkipDir
		}
		target, err := filepath.Rel(checkout, source)
		if err != nil {
			return err
		}
		if _, err := to.Lstat(target); entry.IsDir() || !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err := to.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		switch {
		case entry.Type()&fs.ModeSymlink != 0:
			link, err := os.Readlink(source)
			if err != nil {
				return err
			}
			return to.Symlink(moved(link, checkout, to.Name()), target)
		case entry.Type().IsRegular():
			return carryFile(source, to, target)
		}
		return nil
	})
}

// carryFile writes under another name first, since a later Carry would leave half a file alone.
func carryFile(source string, to *os.Root, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	partial := target + ".aes-carried"
	out, err := to.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, to.Remove(partial))
	}
	return to.Rename(partial, target)
}
