package blind

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"aes/internal/git"
	"aes/internal/project"
)

// workspace is the folder of one blind copy. It is kept between reviews, and only
// what differs is written again, whether the tree changed or a reviewer edited a file.
type workspace struct {
	dir    string
	stamps map[string]stamp // by path
	// prefilled is what the folder holds, from a prefill until the next sync. Otherwise it is nil.
	prefilled []git.Entry
}

// stamp is what a file looked like when it was written.
type stamp struct {
	ID      string
	Mode    string
	Perm    fs.FileMode
	Size    int64
	ModTime int64
}

func (w *workspace) manifest() string { return w.dir + ".manifest" }

// sync makes the workspace hold exactly some files, which are sorted by path.
// A file whose id is in redacted gets that text in place of git's.
func (w *workspace) sync(ctx context.Context, repo *git.Repo, files []git.Entry, redacted map[string]string) error {
	held := w.prefilled
	w.prefilled = nil
	files = writable(files)
	texts := map[string]string{}
	for i, file := range files {
		if clean, found := redacted[file.ID]; found {
			// An id of its own tells the file from the original.
			files[i].ID = "redacted:" + project.Digest(clean)
			texts[files[i].ID] = clean
		}
	}
	if held != nil {
		if err := w.remove(without(held, files)); err != nil {
			return err
		}
		return w.write(ctx, repo, without(files, held), texts)
	}
	missing, err := w.scan(files)
	if err != nil {
		return err
	}
	return w.write(ctx, repo, missing, texts)
}

// prefill is a sync that looks at every file. Nobody uses the folder after it, so the next sync knows what that holds.
func (w *workspace) prefill(ctx context.Context, repo *git.Repo, files []git.Entry) {
	w.prefilled = nil
	if w.sync(ctx, repo, files, nil) == nil {
		w.prefilled = writable(files)
	}
}

// writable returns a new list of the files, without submodules and without any that would make a git folder.
func writable(files []git.Entry) []git.Entry {
	return slices.DeleteFunc(slices.Clone(files), func(file git.Entry) bool {
		return file.Mode == git.ModeSubmodule || inGitFolder(file.Path)
	})
}

func inGitFolder(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.EqualFold(part, ".git") {
			return true
		}
	}
	return false
}

// without returns the files that others do not have with the same content and mode. Both lists are sorted by path.
func without(files, others []git.Entry) []git.Entry {
	var rest []git.Entry
	for _, file := range files {
		for len(others) > 0 && others[0].Path < file.Path {
			others = others[1:]
		}
		if len(others) == 0 || others[0] != file {
			rest = append(rest, file)
		}
	}
	return rest
}

// remove deletes files, and the folders that this leaves empty.
func (w *workspace) remove(files []git.Entry) error {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		name := filepath.FromSlash(file.Path)
		if err := root.RemoveAll(name); err != nil {
			return err
		}
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			if root.Remove(dir) != nil { // it holds other files
				break
			}
		}
	}
	return nil
}

// scan deletes all that is not among the files or not as it was written, and returns the files to write.
func (w *workspace) scan(files []git.Entry) (missing []git.Entry, err error) {
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return nil, err
	}
	if w.stamps == nil {
		w.stamps = map[string]stamp{}
		if data, err := os.ReadFile(w.manifest()); err == nil {
			_ = gob.NewDecoder(bytes.NewReader(data)).Decode(&w.stamps) // without stamps, all is written again
		}
	}
	p := pruning{workspace: w, wanted: files, intact: make([]bool, len(files))}
	p.group.SetLimit(runtime.GOMAXPROCS(0))
	if err := errors.Join(p.prune(""), p.group.Wait()); err != nil {
		return nil, err
	}
	for i, file := range files {
		if !p.intact[i] {
			missing = append(missing, file)
		}
	}
	if len(w.stamps) > 2*len(files) { // those of files that are long gone
		maps.DeleteFunc(w.stamps, func(name string, _ stamp) bool { _, found := find(files, name); return !found })
	}
	return missing, nil
}

// pruning deletes from a workspace what does not belong, several folders at a time.
type pruning struct {
	*workspace
	wanted []git.Entry // by path
	intact []bool      // for each that is wanted
	group  errgroup.Group
}

// prune goes through the folder whose paths start with prefix.
func (p *pruning) prune(prefix string) error {
	folder, err := os.OpenRoot(filepath.Join(p.dir, prefix)) // a name costs less to look up than a path
	if err != nil {
		return err
	}
	defer folder.Close()
	entries, err := fs.ReadDir(folder.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := prefix + entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		i, found := find(p.wanted, name)
		if found {
			info, err := entry.Info()
			p.intact[i] = err == nil && p.stamps[name] == stampOf(p.wanted[i], info)
		}
		switch {
		case found && p.intact[i]:
		case !entry.IsDir() || i == len(p.wanted) || !strings.HasPrefix(p.wanted[i].Path, name):
			err = os.RemoveAll(filepath.Join(p.dir, name))
		case !p.group.TryGo(func() error { return p.prune(name) }):
			err = p.prune(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func find(files []git.Entry, name string) (int, bool) {
	return slices.BinarySearchFunc(files, name, func(file git.Entry, name string) int { return strings.Compare(file.Path, name) })
}

func stampOf(file git.Entry, info fs.FileInfo) stamp {
	return stamp{ID: file.ID, Mode: file.Mode, Perm: info.Mode(), Size: info.Size(), ModTime: info.ModTime().UnixNano()}
}

// write copies files, from texts where that has their id. A link becomes a file that names its target, since a
// real one could lead to the history or to a hidden path.
func (w *workspace) write(ctx context.Context, repo *git.Repo, files []git.Entry, texts map[string]string) error {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	folder := root
	at := "."
	leave := func() {
		if folder != root {
			_ = folder.Close() // it was only a way to its files
		}
	}
	defer leave()
	buffer := make([]byte, 32<<10)
	one := func(file git.Entry, content io.Reader) error {
		dir := filepath.Dir(filepath.FromSlash(file.Path))
		if dir != at {
			if err := root.MkdirAll(dir, 0o755); err != nil {
				return err
			}
			next, err := root.OpenRoot(dir)
			if err != nil {
				return err
			}
			leave()
			folder = next
			at = dir
		}
		mode := os.FileMode(0o644)
		if file.Mode == git.ModeExecutable {
			mode = 0o755
		}
		out, err := folder.OpenFile(path.Base(file.Path), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
		if err != nil {
			return err
		}
		_, copyErr := io.CopyBuffer(struct{ io.Writer }{out}, content, buffer) // a File would bring a buffer of its own each time
		info, statErr := out.Stat()
		if err := errors.Join(copyErr, statErr, out.Close()); err != nil {
			return err
		}
		w.stamps[file.Path] = stampOf(file, info)
		return nil
	}
	var stored []git.Entry
	for _, file := range files {
		if content, own := texts[file.ID]; !own {
			stored = append(stored, file)
		} else if err := one(file, strings.NewReader(content)); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(stored, 64) { // others read the repository in between
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := repo.Objects().CopyEach(batch, one); err != nil {
			return err
		}
	}
	return nil
}

// save keeps the stamps for the next process. Losing them only costs time.
func (w *workspace) save() {
	var data bytes.Buffer
	if w.stamps != nil && gob.NewEncoder(&data).Encode(w.stamps) == nil {
		_ = os.WriteFile(w.manifest(), data.Bytes(), 0o600)
	}
}
