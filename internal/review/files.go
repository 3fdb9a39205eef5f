package review

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/review/reviewers"
)

// selectFiles reads the change, and keeps the files that a reviewer can read. The
// report gets the reason for each of the others.
func (j *job) selectFiles(ctx context.Context) (err error) {
	from := j.req.Base
	if len(j.req.Whole) > 0 {
		from, err = j.repo.EmptyTree(ctx)
		if err != nil {
			return err
		}
	}
	j.report.Files, err = j.repo.Diff(ctx, from, j.req.Tree, j.req.Whole...)
	if err != nil {
		return err
	}
	files, err := j.splitRenames(ctx, j.req, from, j.report.Files)
	if err != nil {
		return err
	}
	attributes, _ := j.repo.Tree(j.req.Base).Read(".gitattributes") // most projects have none
	for _, file := range files {
		if j.req.Skip != nil && j.req.Skip(file.Path) {
			continue
		}
		reason := j.unreadable(file, string(attributes), j.req.ReviewNewGenerated)
		shown := file
		if reason == "" {
			shown = withoutEmbeddedData(j.repo, file)
		}
		if len(shown.Hunks) == 0 && len(file.Hunks) > 0 && file.Old.Path == file.Path {
			reason = "only its outputs changed"
		}
		if reason != "" {
			j.report.Reasons[file.Path] = reason
		} else {
			j.readable = append(j.readable, shown)
		}
	}
	return nil
}

// splitRenames turns a move into or out of hiding into a deletion and an
// addition, so that the visible side is read and the hidden one is not.
func (e *Engine) splitRenames(ctx context.Context, req Request, from string, files []git.FileDiff) ([]git.FileDiff, error) {
	var split []git.FileDiff
	for _, file := range files {
		old := cmp.Or(file.Old.Path, file.Path)
		if e.hidden(old) == e.hidden(file.Path) && !slices.ContainsFunc(req.Panel, func(r reviewers.Reviewer) bool { return r.Hides(old) != r.Hides(file.Path) }) {
			split = append(split, file)
			continue
		}
		for _, name := range []string{old, file.Path} {
			side, err := e.repo.Diff(ctx, from, req.Tree, name)
			if err != nil {
				return nil, err
			}
			split = append(split, side...)
		}
	}
	return split, nil
}

const (
	hiddenReason = "hidden from reviewers"
	lfsReason    = "stored in Git LFS"
)

// unreadable returns why reviewers are not shown a file, or "".
func (e *Engine) unreadable(file git.FileDiff, attributes string, readGenerated bool) string {
	switch {
	case e.hidden(file.Path):
		return hiddenReason
	case file.Binary:
		return "binary"
	case paths.IsLockFile(file.Path):
		return "lock file"
	case readGenerated && (file.Old.ID == "" || e.machineMade(file.New) != lfsReason):
		return ""
	case paths.MarkedGenerated(attributes, file.Path):
		return "generated"
	}
	// Both sides must say so, or a new header would take a file out of review.
	sides := slices.DeleteFunc([]git.Entry{file.Old, file.New}, func(side git.Entry) bool { return side.ID == "" })
	reason := ""
	for i, side := range sides {
		own := e.machineMade(side)
		if own == "" || i > 0 && own != reason {
			return ""
		}
		reason = own
	}
	return reason
}

// machineMade returns why a version of a file is no person's work, or "".
func (e *Engine) machineMade(file git.Entry) string {
	data, _ := e.repo.Blob(file) // a submodule has no content
	switch {
	case paths.IsGenerated(file.Path, data):
		return "generated"
	case bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/")):
		return lfsReason
	}
	return ""
}
