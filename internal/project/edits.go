package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"aes/internal/git"
)

// settingsDir holds the files that steer a run, and casesDir those in it that do not.
const (
	settingsDir = ".aes"
	casesDir    = ".aes/evals"
)

// Edits is how a checkout's settings differ from its commit. A person may stash
// them to switch branches, so a run keeps a copy.
type Edits struct {
	// Commit is what was checked out.
	Commit string `json:"commit"`
	// Files holds the edits by path.
	Files map[string]Edit `json:"files"`
}

// Edit is the uncommitted state of one file.
type Edit struct {
	// Over is the id of the committed file, or "" if there is none.
	Over    string `json:"over,omitempty"`
	Data    []byte `json:"data,omitempty"`
	Removed bool   `json:"removed,omitempty"`
}

// SaveEdits writes the checkout's uncommitted settings to a file.
func (p *Project) SaveEdits(ctx context.Context, file string) error {
	commit, err := p.Repo.Resolve("HEAD")
	if err != nil {
		return err
	}
	head, err := p.Repo.HeadTree(ctx)
	if err != nil {
		return err
	}
	edits := Edits{Commit: commit, Files: map[string]Edit{}}
	for _, name := range p.settingsIn(head, settingsDir) {
		entry, _ := head.Find(name) // a new file has no id
		committed, _ := head.Read(name)
		data, err := p.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) && entry.ID != "" {
			edits.Files[name] = Edit{Over: entry.ID, Removed: true}
		} else if err == nil && (entry.ID == "" || !bytes.Equal(data, committed)) {
			edits.Files[name] = Edit{Over: entry.ID, Data: data}
		}
	}
	data, err := json.Marshal(edits)
	if err != nil {
		return fmt.Errorf("keep the settings: %w", err)
	}
	return Store(file, data, 0o600)
}

// settingsIn returns the paths in a folder and in its direct subfolders, on the disk or in a tree.
func (p *Project) settingsIn(tree git.Tree, dir string) []string {
	files, folders, _ := tree.Dir(dir) // the commit may lack the folder
	var paths []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.List(dir), files, folders)))) {
		name = path.Join(dir, name)
		if !slices.Contains(folders, path.Base(name)) {
			paths = append(paths, name)
		}
		if dir == settingsDir && name != casesDir {
			paths = append(paths, p.settingsIn(tree, name)...)
		}
	}
	return paths
}

// LoadEdits reads what SaveEdits wrote. Without the file there are no edits.
func LoadEdits(file string) (Edits, error) {
	var edits Edits
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return edits, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &edits)
	}
	if err != nil {
		return edits, fmt.Errorf("read the run's settings in %s: %w; check out the run's own branch, and run it there", file, err)
	}
	return edits, nil
}

// stillApplying returns the saved edits whose files are unchanged in a tree. A later commit of a file
// replaces its edit, so that trust in that commit never extends to the edit.
func (e Edits) stillApplying(tree git.Tree) map[string]Edit {
	files := maps.Clone(e.Files)
	maps.DeleteFunc(files, func(name string, edit Edit) bool {
		entry, _ := tree.Find(name) // a missing file has no id
		return entry.ID != edit.Over
	})
	return files
}
