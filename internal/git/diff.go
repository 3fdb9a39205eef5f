package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// MaxDiffSize is the largest patch that Diff reads.
const MaxDiffSize = 64 << 20

// FileDiff is the change to one file. Old.Path differs from Path after a rename.
type FileDiff struct {
	Change
	Binary bool // or too large to read as text
	Hunks  []*gitdiff.TextFragment
}

// Lines counts the lines that the change adds and deletes.
func (f FileDiff) Lines() (added, deleted int) {
	for _, hunk := range f.Hunks {
		added += int(hunk.LinesAdded)
		deleted += int(hunk.LinesDeleted)
	}
	return added, deleted
}

// Diff returns the change from one tree to another, both given by id, with
// renames found: all of it, or that at the given paths.
func (r *Repo) Diff(ctx context.Context, from, to string, paths ...string) ([]FileDiff, error) {
	if from == to {
		return nil, nil
	}
	last := r.objects.lastDiff.Load()
	if last != nil && last.from == from && last.to == to && len(paths) == 0 {
		return slices.Clone(last.files), nil
	}
	files, err := r.diff(ctx, append([]string{from, to, "--"}, paths...)...)
	if err != nil {
		return nil, err
	}
	// An attribute can declare any file binary, which would hide it from a
	// review. The content decides.
	for i, file := range files {
		// Nor does a stray NUL byte make a text file binary.
		size, _ := r.Size(file.New.ID)
		if !file.Binary || !isText(r, file.Old) || size > maxTextSize || file.Old.ID == "" && !isText(r, file.New) {
			continue
		}
		args := []string{"--text", from, to, "--", file.Path}
		if file.Old.Path != "" {
			args = append(args, file.Old.Path)
		}
		again, err := r.diff(ctx, args...)
		if err != nil {
			return nil, err
		}
		// The path also matches the files of a folder that had, or now has, this name.
		at := slices.IndexFunc(again, func(f FileDiff) bool { return f.Change == file.Change })
		if at >= 0 {
			files[i] = again[at]
		}
	}
	if len(paths) == 0 {
		r.objects.lastDiff.Store(&wholeDiff{from, to, slices.Clone(files)})
	}
	return files, nil
}

// wholeDiff caches the last diff, since the policy and the review read the same change one after the
// other.
type wholeDiff struct {
	from  string
	to    string
	files []FileDiff
}

const maxTextSize = 8 << 20

func isText(r *Repo, entry Entry) bool {
	if entry.ID == "" {
		return true
	}
	if size, err := r.Size(entry.ID); err != nil || size > maxTextSize {
		return false
	}
	data, err := r.Blob(entry)
	return err == nil && !bytes.Contains(data[:min(len(data), 8000)], []byte{0})
}

func (r *Repo) diff(ctx context.Context, args ...string) ([]FileDiff, error) {
	git := r.git()
	git.config = []string{"core.quotePath=true", "diff.suppressBlankEmpty=false", fmt.Sprint("core.bigFileThreshold=", maxTextSize)}
	out := &cappedBuffer{}
	_, err := git.stream(ctx, out, append([]string{
		"diff-tree", "-r", "-z", "--raw", "--patch", "--no-abbrev", "--find-renames", "-l1000", "--unified=3", "--no-color", "--no-ext-diff",
		"--no-textconv", "--ignore-submodules=none", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/",
	}, args...)...)
	if out.full {
		return nil, fmt.Errorf("the change is larger than %d MB of text: split it, or have git ignore its generated files", MaxDiffSize>>20)
	}
	if err != nil {
		return nil, err
	}
	return parseDiff(out.data)
}

type cappedBuffer struct {
	data []byte
	full bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.full = b.full || len(b.data)+len(p) > MaxDiffSize
	if !b.full {
		b.data = append(b.data, p...)
	}
	return len(p), nil
}

// parseDiff reads `--raw --patch -z` output. Names come from the raw list, where
// nothing is quoted, and every listed file must have its patch.
func parseDiff(out []byte) ([]FileDiff, error) {
	var files []FileDiff
	field := func() string {
		var value []byte
		value, out, _ = bytes.Cut(out, []byte{0})
		return string(value)
	}
	for bytes.HasPrefix(out, []byte(":")) {
		info := strings.Fields(field()[1:]) // old mode, new mode, old id, new id, status
		if len(info) != 5 || len(info[0]) != len(ModeSymlink) || len(info[1]) != len(ModeSymlink) {
			return nil, errors.New("git diff-tree printed a file list that aes cannot read")
		}
		oldPath := field()
		file := FileDiff{Change: Change{Path: oldPath}}
		if info[4][0] == 'R' {
			file.Path = field()
		}
		if info[4] != "A" {
			file.Old = Entry{Path: oldPath, Mode: info[0], ID: info[2]}
		}
		if info[4] != "D" {
			file.New = Entry{Path: file.Path, Mode: info[1], ID: info[3]}
		}
		files = append(files, file)
	}
	patches, _, err := gitdiff.Parse(bytes.NewReader(bytes.TrimPrefix(out, []byte{0})))
	if err != nil {
		return nil, fmt.Errorf("read git's diff: %w", err)
	}
	for i := range files {
		file := &files[i]
		count := 1
		if file.Old.ID != "" && file.New.ID != "" && file.Old.Mode[:2] != file.New.Mode[:2] {
			count = 2 // a file that becomes a link is printed as a deletion and an addition
		}
		if len(patches) < count {
			return nil, fmt.Errorf("git's diff has no patch for %s", file.Path)
		}
		for _, patch := range patches[:count] {
			file.Binary = file.Binary || patch.IsBinary
			file.Hunks = append(file.Hunks, patch.TextFragments...)
		}
		patches = patches[count:]
	}
	if len(patches) > 0 {
		return nil, errors.New("git's diff has more patches than files")
	}
	return files, nil
}

// Text joins two edits of one text. It reports false if they conflict.
func (m Merges) Text(ctx context.Context, base, ours, theirs []byte) ([]byte, bool, error) {
	dir, cleanup, err := tempFiles(map[string][]byte{"base": base, "ours": ours, "theirs": theirs})
	if err != nil {
		return nil, false, err
	}
	defer cleanup()
	merged, err := command{dir: dir}.bytes(ctx, "merge-file", "--stdout", "ours", "base", "theirs")
	if _, conflict := errors.AsType[*Error](err); conflict {
		return nil, false, nil
	}
	return merged, err == nil, err
}
