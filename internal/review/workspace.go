package review

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"aes/internal/git"
)

// workspace is the blind copy that reviewers read: a tree's files less the
// hidden ones, and no git history. It is kept between reviews, and only what
// differs is written again, whether the tree changed or a reviewer meddled.
type workspace struct {
	dir    string
	stamps map[string]stamp
}

// stamp is what a file looked like when it was written.
type stamp struct {
	ID, Mode      string
	Size, ModTime int64
}

func (w *workspace) manifest() string { return w.dir + ".manifest" }

// sync makes the workspace hold exactly those of the files that are not hidden.
func (w *workspace) sync(repo *git.Repo, files []git.Entry, hidden func(string) bool) error {
	missing, folders := map[string]git.Entry{}, map[string]bool{".": true}
	for _, file := range files {
		if file.Mode == git.ModeSubmodule || hidden(file.Path) {
			continue
		}
		missing[file.Path] = file
		for dir := path.Dir(file.Path); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return err
	}
	if w.stamps == nil {
		w.stamps = map[string]stamp{}
		if data, err := os.ReadFile(w.manifest()); err == nil {
			_ = gob.NewDecoder(bytes.NewReader(data)).Decode(&w.stamps) // without stamps, all is written again
		}
	}
	if err := w.prune(missing, folders); err != nil {
		return err
	}
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		if _, ok := missing[file.Path]; ok {
			if err := w.write(root, repo, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// prune deletes what does not belong, and strikes from wanted what is intact.
func (w *workspace) prune(wanted map[string]git.Entry, folders map[string]bool) error {
	return filepath.WalkDir(w.dir, func(full string, entry fs.DirEntry, err error) error {
		if err != nil || full == w.dir {
			return err
		}
		name := filepath.ToSlash(full[len(w.dir)+1:])
		if entry.IsDir() {
			if folders[name] {
				return nil
			}
			if err := os.RemoveAll(full); err != nil {
				return err
			}
			return filepath.SkipDir
		}
		if file, ok := wanted[name]; ok {
			if info, err := entry.Info(); err == nil && w.stamps[name] == stampOf(file, info) {
				delete(wanted, name)
				return nil
			}
		}
		delete(w.stamps, name)
		return os.Remove(full)
	})
}

func stampOf(file git.Entry, info fs.FileInfo) stamp {
	return stamp{ID: file.ID, Mode: file.Mode + info.Mode().String(), Size: info.Size(), ModTime: info.ModTime().UnixNano()}
}

// write copies one file. A link becomes a file that names its target, since a
// real one could lead to the history or to a hidden path.
func (w *workspace) write(root *os.Root, repo *git.Repo, file git.Entry) error {
	if strings.Contains(strings.ToLower("/"+file.Path+"/"), "/.git/") {
		return nil
	}
	name, mode := filepath.FromSlash(file.Path), os.FileMode(0o644)
	if file.Mode == git.ModeExecutable {
		mode = 0o755
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if errors.Is(err, fs.ErrNotExist) {
		if err = root.MkdirAll(filepath.Dir(name), 0o755); err == nil {
			out, err = root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
		}
	}
	if err != nil {
		return err
	}
	copyErr := repo.Copy(out, file.ID)
	info, statErr := out.Stat()
	if err := errors.Join(copyErr, statErr, out.Close()); err != nil {
		return err
	}
	w.stamps[file.Path] = stampOf(file, info)
	return nil
}

// save keeps the stamps for the next process. Losing them only costs time.
func (w *workspace) save() {
	var data bytes.Buffer
	if w.stamps != nil && gob.NewEncoder(&data).Encode(w.stamps) == nil {
		_ = os.WriteFile(w.manifest(), data.Bytes(), 0o600)
	}
}
