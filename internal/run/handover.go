package run

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/proc"
	"aes/internal/project"
	"aes/internal/run/journal"
)

// A parcel is a zip file with all that another machine needs to go on with a
// run. Prompts, transcripts and logs stay where they were made.
const (
	parcelJournal = "journal.jsonl"
	parcelObjects = "objects.pack" // what the base commit lacks
	parcelKept    = "kept"         // the objects under refs/aes/, one on each line
	importedDir   = "imported"
	largeDir      = "lfs" // the Git LFS objects that the pack points at
)

// idle reports whether a record only says that a session came and went.
func idle(rec journal.Record) bool {
	return rec.Type == journal.Start || rec.Type == journal.Stop && rec.State == string(Waiting)
}

// Changed reports whether there is anything to hand over since Open or the last Pack.
func (r *Run) Changed() bool { return r.changed }

// Pack returns the run as a parcel, and the commit that its receiver must have.
func (r *Run) Pack(ctx context.Context) (parcel []byte, base string, err error) {
	log, records, err := r.journal.Export()
	if err != nil {
		return nil, "", err
	}
	files := map[string][]byte{parcelJournal: log}
	for _, sum := range r.past.Imported {
		if files[path.Join(importedDir, sum)], err = os.ReadFile(r.importedFile(sum)); err != nil {
			return nil, "", err
		}
	}
	if r.past.Head != "" {
		if base, err = r.sharedBase(ctx); err != nil {
			return nil, "", err
		}
		kept, err := r.repo.RefTargets(ctx, r.refFolder())
		if err != nil {
			return nil, "", err
		}
		var objects bytes.Buffer
		ids := append(r.mentioned(records), kept...)
		if err := r.repo.Pack(ctx, &objects, ids, base); err != nil {
			return nil, "", err
		}
		large, err := r.repo.LargeFiles(ctx, ids, base)
		if err != nil {
			return nil, "", err
		}
		for id, place := range large {
			if files[path.Join(largeDir, id)], err = os.ReadFile(place); err != nil {
				return nil, "", err
			}
		}
		files[parcelObjects], files[parcelKept] = objects.Bytes(), []byte(strings.Join(kept, "\n"))
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, data := range files {
		w, err := archive.Create(name)
		if err == nil {
			_, err = w.Write(data)
		}
		if err != nil {
			return nil, "", err
		}
	}
	r.changed = false
	err = archive.Close()
	return out.Bytes(), base, err
}

// sharedBase returns the commit that a parcel builds on: the run's base or, if that
// has been rewritten, the base as it is now, so that handing over never pushes the old one.
func (r *Run) sharedBase(ctx context.Context) (string, error) {
	base, err := r.readBase(ctx)
	if err != nil || !base.rewritten {
		return r.past.BaseCommit, err
	}
	return base.newest(ctx, r.repo)
}

// mentioned returns the commits and trees that records name, and that git still has.
func (r *Run) mentioned(records []journal.Record) []string {
	var ids []string
	for _, rec := range records {
		ids = append(ids, rec.Head, rec.Tree, rec.Judged)
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool {
		if id == "" {
			return true
		}
		tree, _ := r.repo.Resolve(id + "^{tree}")
		return tree == ""
	})
}

// Unpack makes a run equal to a parcel, or to no run if that is nil. Whatever
// was done here and not handed over is given up, with the worktree.
func (p *Runs) Unpack(ctx context.Context, name string, parcel []byte) error {
	files, err := readParcel(parcel)
	if err != nil {
		return fmt.Errorf("the state of %s is damaged: %w", name, err)
	}
	theirs, err := journal.Parse(files[parcelJournal])
	if err != nil {
		return err
	}
	r := p.bare(name)
	defer r.Close()
	if err := r.lock(); err != nil {
		return err
	}
	log, ours, err := r.journal.Export()
	if err != nil {
		return err
	}
	if bytes.HasPrefix(log, files[parcelJournal]) && !slices.ContainsFunc(ours[len(theirs):], func(rec journal.Record) bool { return !idle(rec) }) {
		return nil
	}
	proc.Sweep(r.dir)
	if err := r.dismantle(ctx); err != nil {
		return err
	}
	// The journal comes last, so that a crash on the way never passes for a finished job.
	if err := r.journal.Replace(nil); err != nil {
		return err
	}
	r.past = replay(theirs)
	if err := r.takeIn(ctx, files); err != nil {
		return err
	}
	return r.journal.Replace(files[parcelJournal])
}

// takeIn stores a parcel's spec files and objects, and sets the run's refs.
func (r *Run) takeIn(ctx context.Context, files map[string][]byte) error {
	for name, data := range files {
		var place string
		var err error
		switch dir, sum := path.Split(name); dir {
		case importedDir + "/":
			place = r.importedFile(sum)
		case largeDir + "/":
			place, err = r.repo.LargeFilePath(ctx, sum)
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
	if r.past.Head == "" {
		return nil
	}
	if err := r.repo.Unpack(ctx, files[parcelObjects]); err != nil {
		return err
	}
	refs := map[string]string{git.BranchRef(r.branch()): r.past.Head}
	for id := range strings.FieldsSeq(string(files[parcelKept])) {
		refs[r.ref(id)] = id
	}
	return r.repo.SetRefs(ctx, refs)
}

func readParcel(parcel []byte) (map[string][]byte, error) {
	files := map[string][]byte{}
	if parcel == nil {
		return files, nil
	}
	archive, err := zip.NewReader(bytes.NewReader(parcel), int64(len(parcel)))
	if err != nil {
		return nil, err
	}
	for _, file := range archive.File {
		if files[file.Name], err = fs.ReadFile(archive, file.Name); err != nil {
			return nil, err
		}
	}
	if len(files[parcelJournal]) == 0 {
		return nil, errors.New("it has no journal")
	}
	return files, nil
}

func (r *Run) importedFile(digest string) string { return filepath.Join(r.dir, importedDir, digest) }
