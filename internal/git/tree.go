package git

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// The modes of tree entries, other than a plain file's.
const (
	ModeExecutable = "100755"
	ModeSymlink    = "120000"
	ModeSubmodule  = "160000"
	modeTree       = "40000"
)

// MaxFileSize is the largest file that Tree.Read loads into memory.
const MaxFileSize = 32 << 20

// Entry is a file, link or submodule in a tree.
type Entry struct {
	Path string
	Mode string
	ID   string
}

// Tree is a read-only view of the files in a tree object.
type Tree struct {
	ID   string
	repo *Repo
}

// Tree returns the tree with the given object id.
func (r *Repo) Tree(id string) Tree { return Tree{ID: id, repo: r} }

// children lists one level of a tree. The empty id is the empty tree.
func (o *objects) children(id string) ([]Entry, error) {
	if id == "" {
		return nil, nil
	}
	if cached, ok := o.trees.Load(id); ok {
		return cached.([]Entry), nil
	}
	var body bytes.Buffer
	h, err := o.get(id, &body)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for rest, width := body.Bytes(), len(h.id)/2; len(rest) > 0; rest = rest[width:] {
		var label []byte
		label, rest, _ = bytes.Cut(rest, []byte{0})
		mode, name, ok := strings.Cut(string(label), " ")
		if !ok || h.kind != "tree" || len(rest) < width {
			return nil, fmt.Errorf("git object %s is not a tree", id)
		}
		entries = append(entries, Entry{Path: name, Mode: mode, ID: hex.EncodeToString(rest[:width])})
	}
	o.trees.Store(id, entries)
	return entries, nil
}

// Find returns the entry at a slash-separated path, or fs.ErrNotExist.
func (t Tree) Find(name string) (Entry, error) {
	entry := Entry{Mode: modeTree, ID: t.ID}
	for part := range strings.SplitSeq(name, "/") {
		if entry.Mode != modeTree {
			return Entry{}, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
		}
		children, err := t.repo.objects.children(entry.ID)
		if err != nil {
			return Entry{}, err
		}
		i := slices.IndexFunc(children, func(e Entry) bool { return e.Path == part })
		if i < 0 {
			return Entry{}, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
		}
		entry = children[i]
	}
	entry.Path = name
	return entry, nil
}

// Dir returns the names of the files and the folders directly in a folder, "." being the top.
func (t Tree) Dir(name string) (files, folders []string, err error) {
	entry := Entry{Mode: modeTree, ID: t.ID}
	if name != "." {
		if entry, err = t.Find(name); err != nil || entry.Mode != modeTree {
			return nil, nil, err
		}
	}
	children, err := t.repo.objects.children(entry.ID)
	for _, child := range children {
		if child.Mode == modeTree {
			folders = append(folders, child.Path)
		} else {
			files = append(files, child.Path)
		}
	}
	return files, folders, err
}

// Read returns a file's content, following links that stay inside the tree.
func (t Tree) Read(name string) ([]byte, error) {
	const maxLinks = 8
	for range maxLinks {
		entry, err := t.Find(name)
		if err != nil {
			return nil, err
		}
		data, err := t.repo.Blob(entry)
		if err != nil || entry.Mode != ModeSymlink {
			return data, err
		}
		if path.IsAbs(string(data)) {
			break
		}
		name = path.Join(path.Dir(name), string(data))
	}
	return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
}

// Blob returns the content of a file entry, of at most MaxFileSize bytes.
func (r *Repo) Blob(entry Entry) ([]byte, error) {
	if entry.ID == "" || entry.Mode == modeTree || entry.Mode == ModeSubmodule {
		return nil, fmt.Errorf("%s: %w", entry.Path, fs.ErrNotExist)
	}
	size, err := r.Size(entry.ID)
	if err != nil {
		return nil, err
	}
	if size > MaxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MB", entry.Path, MaxFileSize>>20)
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	err = r.Copy(data, entry.ID)
	return data.Bytes(), err
}

// Files lists every entry below the tree, by path.
func (t Tree) Files() ([]Entry, error) {
	objects := t.repo.objects
	return objects.appendFiles(make([]Entry, 0, objects.countFiles(t.ID)), "", t.ID)
}

// countFiles returns how many entries lie below a tree, in the folders that can be read.
func (o *objects) countFiles(id string) int {
	children, _ := o.children(id)
	count := 0
	for _, child := range children {
		if child.Mode == modeTree {
			count += o.countFiles(child.ID)
		} else {
			count++
		}
	}
	return count
}

// appendFiles appends a tree's files in sorted order, which is git's own: it orders a folder as if its
// name ended in a slash.
func (o *objects) appendFiles(files []Entry, dir, id string) ([]Entry, error) {
	children, err := o.children(id)
	for _, child := range children {
		child.Path = dir + child.Path
		if child.Mode != modeTree {
			files = append(files, child)
		} else if files, err = o.appendFiles(files, child.Path+"/", child.ID); err != nil {
			break
		}
	}
	return files, err
}

// Change is a path that differs between two trees. The side on which the path
// does not exist is the zero Entry.
type Change struct {
	Path string
	Old  Entry
	New  Entry
}

// Changes compares two trees, by path. The empty id is the empty tree.
func (r *Repo) Changes(from, to string) ([]Change, error) {
	var changes []Change
	err := r.objects.compare("", from, to, &changes)
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes, err
}

func (o *objects) compare(dir, from, to string, changes *[]Change) error {
	if from == to {
		return nil
	}
	pairs := map[string][2]Entry{}
	for side, id := range [2]string{from, to} {
		children, err := o.children(id)
		if err != nil {
			return err
		}
		for _, child := range children {
			pair := pairs[child.Path]
			pair[side] = child
			pairs[child.Path] = pair
		}
	}
	for name, pair := range pairs {
		if pair[0] == pair[1] {
			continue
		}
		var trees [2]string
		for side, entry := range pair {
			if entry.Mode == modeTree {
				trees[side] = entry.ID
				pair[side] = Entry{}
			} else if entry.ID != "" {
				pair[side].Path = dir + name
			}
		}
		if pair[0] != pair[1] {
			*changes = append(*changes, Change{Path: dir + name, Old: pair[0], New: pair[1]})
		}
		if err := o.compare(dir+name+"/", trees[0], trees[1], changes); err != nil {
			return err
		}
	}
	return nil
}

// Listing is a tree whose paths have been read, for code that scans them.
type Listing struct {
	Tree
	paths []string
}

// List reads the paths of the tree's files.
func (t Tree) List() (Listing, error) {
	files, err := t.Files()
	listing := Listing{Tree: t, paths: make([]string, len(files))}
	for i, file := range files {
		listing.paths[i] = file.Path
	}
	return listing, err
}

// Paths returns every file's path, sorted.
func (l Listing) Paths() []string { return l.paths }
