// Package bundle packs all that another machine needs to go on with a run into a zip
// file, and unpacks it there. Prompts, transcripts and logs stay where they were made.
package bundle

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/run/history"
	"aes/internal/run/journal"
	"aes/internal/run/status"
	"aes/internal/run/store"
	"aes/internal/run/worktree"
)

// The files of a bundle.
const (
	journalFile = "journal.jsonl"
	objectsFile = "objects.pack" // what the base commit lacks
	refsFile    = "kept"         // the objects under refs/aes/, one on each line
	importedDir = "imported/"    // the versions of a person's spec files, by digest
	largeDir    = "lfs/"         // the Git LFS objects that the pack points at
)

// Bundle is a bundle's files, by name.
type Bundle map[string][]byte

// Pack returns the zip file for a run with an exported journal. Its receiver must have the commit baseCommit.
func Pack(ctx context.Context, refs worktree.Refs, dir store.Dir, exported []byte, baseCommit string) ([]byte, error) {
	records, err := journal.Parse(exported)
	if err != nil {
		return nil, err
	}
	h := history.Fold(records)
	files := Bundle{journalFile: exported}
	for _, digest := range h.Imported {
		files[importedDir+digest], err = os.ReadFile(dir.ImportedFile(digest))
		if err != nil {
			return nil, err
		}
	}
	if h.Head != "" {
		if err := files.addObjects(ctx, refs, records, baseCommit); err != nil {
			return nil, err
		}
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, data := range files {
		w, err := archive.Create(name)
		if err == nil {
			_, err = w.Write(data)
		}
		if err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return out.Bytes(), err
}

func (b Bundle) addObjects(ctx context.Context, refs worktree.Refs, records []journal.Record, baseCommit string) error {
	repo := refs.Repo
	saved, err := repo.RefTargets(ctx, refs.RefFolder())
	if err != nil {
		return err
	}
	ids := append(mentioned(repo, records), saved...)
	var objects bytes.Buffer
	if err := repo.Objects().Pack(ctx, &objects, ids, baseCommit); err != nil {
		return err
	}
	b[objectsFile] = objects.Bytes()
	b[refsFile] = []byte(strings.Join(saved, "\n"))
	large, err := repo.Objects().LargeFiles(ctx, ids, baseCommit)
	if err != nil {
		return err
	}
	for id, place := range large {
		b[largeDir+id], err = os.ReadFile(place)
		if err != nil {
			return err
		}
	}
	return nil
}

// mentioned returns the commits and trees that records name, and that git still has.
func mentioned(repo *git.Repo, records []journal.Record) []string {
	var ids []string
	for _, record := range records {
		ids = append(ids, record.Head, record.Tree, record.Judged)
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool {
		if id == "" {
			return true
		}
		tree, _ := repo.Resolve(id + "^{tree}")
		return tree == ""
	})
}

// Read opens a zip file. Nil gives the bundle of no run.
func Read(data []byte) (Bundle, error) {
	files := Bundle{}
	if data == nil {
		return files, nil
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	for _, file := range archive.File {
		files[file.Name], err = fs.ReadFile(archive, file.Name)
		if err != nil {
			return nil, err
		}
	}
	if len(files[journalFile]) == 0 {
		return nil, errors.New("it has no journal")
	}
	return files, nil
}

// Journal returns the bundle's exported journal.
func (b Bundle) Journal() []byte { return b[journalFile] }

// Covers reports whether an exported journal holds the bundle's, and after that only sessions that did nothing.
func (b Bundle) Covers(exported []byte) bool {
	rest, extends := bytes.CutPrefix(exported, b.Journal())
	if !extends {
		return false
	}
	records, err := journal.Parse(rest)
	return err == nil && !slices.ContainsFunc(records, IsChange)
}

// IsChange reports whether a record says more than that a session came and went.
func IsChange(record journal.Record) bool {
	return record.Type != journal.Start && (record.Type != journal.Stop || record.State != string(status.Waiting))
}

// Restore stores the bundle's spec files and objects, and sets the refs of the run whose history it holds.
func (b Bundle) Restore(ctx context.Context, refs worktree.Refs, dir store.Dir, h *history.History) error {
	for name, data := range b {
		parent, digest := path.Split(name)
		var place string
		var err error
		switch parent {
		case importedDir:
			place = dir.ImportedFile(digest)
		case largeDir:
			place, err = refs.Repo.Objects().LargeFilePath(ctx, digest)
		default:
			continue
		}
		if err == nil {
			err = project.Store(place, data, 0o600)
		}
		if err != nil {
			return err
		}
	}
	if h.Head == "" {
		return nil
	}
	if err := refs.Repo.Objects().Unpack(ctx, b[objectsFile]); err != nil {
		return err
	}
	targets := map[string]string{git.BranchRef(h.Branch.Name): h.Head}
	for id := range strings.FieldsSeq(string(b[refsFile])) {
		targets[refs.Ref(id)] = id
	}
	return refs.Repo.SetRefs(ctx, targets)
}
