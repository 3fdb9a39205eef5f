package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/text"
)

// source says which of the checkout's files are read from a commit in place of
// the disk. The zero source reads all of them from the disk.
type source struct {
	// tree holds the files that are not read from the disk.
	tree git.Tree
	// omitted is what a sparse checkout keeps off the disk.
	omitted git.Omitted
	// branch and commit are where tree comes from, if that is not what is checked out.
	branch string
	commit string
	// checkedOut is the tree of the checkout's head, if branch is set.
	checkedOut git.Tree
	// edits are the uncommitted settings that were last read on branch.
	edits map[string]Edit
}

// findOmitted makes the files outside a sparse checkout's patterns readable.
func (p *Project) findOmitted(ctx context.Context) error {
	checkout := p.Repo
	if p.Checkout != p.Repo.Dir {
		// A sandbox may hide the checkout, and then nothing is read from it.
		checkout, _ = git.Open(ctx, p.Checkout)
		if checkout == nil {
			return nil
		}
		defer checkout.Close()
	}
	omitted, err := checkout.Omitted(ctx)
	if err != nil || len(omitted) == 0 {
		return err
	}
	head, err := checkout.HeadTree(ctx)
	p.source = source{tree: p.Repo.Tree(head.ID), omitted: omitted}
	return err
}

// At returns the project as if the branch, whose tip is commit, were checked
// out with the edits on top. As with git's own switch, any other file that both sides
// have alike, or both lack, stays as it is on the disk. The result shares p's repository.
func (p *Project) At(ctx context.Context, branch, commit string, edits Edits) (*Project, error) {
	tip, err := p.Repo.Commit(commit)
	if err != nil {
		return nil, fmt.Errorf("read the branch %s: %w", branch, err)
	}
	head, err := p.Repo.HeadTree(ctx)
	if err != nil {
		return nil, err
	}
	at := *p
	at.source = source{tree: p.Repo.Tree(tip.Tree), omitted: p.source.omitted, branch: branch, commit: tip.ID, checkedOut: head}
	at.source.edits = edits.stillApplying(at.source.tree)
	return &at, nil
}

// OtherBranch returns the branch that At was given, or "".
func (p *Project) OtherBranch() string { return p.source.branch }

// Committed reports whether a file is read from a commit, whatever the disk has in its place.
func (p *Project) Committed(name string) bool {
	if p.source.branch != "" {
		// A file that a tree lacks has no id.
		wanted, _ := p.source.tree.Find(name)
		present, _ := p.source.checkedOut.Find(name)
		if wanted.ID != present.ID {
			return true
		}
	}
	if !p.source.omitted.Has(name) {
		return false
	}
	_, err := os.Lstat(filepath.Join(p.Checkout, name))
	return err != nil
}

// Tree returns the tree from which Committed files are read.
func (p *Project) Tree() git.Tree { return p.source.tree }

// ReadFile reads a slash-separated path of the checkout.
func (p *Project) ReadFile(name string) ([]byte, error) {
	if edit, edited := p.source.edits[name]; edited && !p.editedOnDisk(name) {
		if edit.Removed {
			return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
		return edit.Data, nil
	}
	if p.Committed(name) {
		return p.source.tree.Read(name)
	}
	return text.ReadFile(filepath.Join(p.Checkout, name), maxFile)
}

// editedOnDisk reports whether the disk has an edit of a file that both branches have alike, or both lack.
// Switching has left that edit alone, so it is at least as new as a saved one.
func (p *Project) editedOnDisk(name string) bool {
	if p.Committed(name) {
		return false
	}
	onDisk, diskErr := text.ReadFile(filepath.Join(p.Checkout, name), maxFile)
	committed, err := p.source.tree.Read(name)
	if err != nil {
		return !errors.Is(diskErr, fs.ErrNotExist)
	}
	plain := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) } // git may convert line ends
	return diskErr != nil || !bytes.Equal(plain(onDisk), plain(committed))
}

// List returns the names in a folder of the checkout, and none if it is no folder.
func (p *Project) List(dir string) []string {
	var names []string
	entries, _ := fs.ReadDir(os.DirFS(p.Checkout), dir) // what cannot be read holds nothing
	for _, entry := range entries {
		if entry.IsDir() || !p.Committed(path.Join(dir, entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	if p.source.tree.ID == "" {
		return names
	}
	files, folders, _ := p.source.tree.Dir(dir) // the commit may lack the folder
	files = slices.DeleteFunc(files, func(name string) bool { return !p.Committed(path.Join(dir, name)) })
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, files, folders))))
}

// Config loads the checkout's settings.
func (p *Project) Config() (*config.Config, error) {
	if p.source.tree.ID == "" {
		return config.Load(p.Checkout)
	}
	return config.LoadFrom("", func(name string) ([]byte, error) { return p.ReadFile(filepath.ToSlash(name)) })
}
