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

// survey reads the change, and returns the files that a reviewer can read. The
// report gets the reason for each of the others.
func (e *Engine) survey(ctx context.Context, req Request, report *Report) (readable []git.FileDiff, err error) {
	report.Reasons = map[string]string{}
	from := req.Base
	if len(req.Whole) > 0 {
		if from, err = e.repo.EmptyTree(ctx); err != nil {
			return nil, err
		}
	}
	if report.Files, err = e.repo.Diff(ctx, from, req.Tree, req.Whole...); err != nil {
		return nil, err
	}
	files, err := e.splitRenames(ctx, req, from, report.Files)
	if err != nil {
		return nil, err
	}
	attributes, _ := e.repo.Tree(req.Base).Read(".gitattributes") // most projects have none
	for _, file := range files {
		if req.Skip != nil && req.Skip(file.Path) {
			continue
		}
		if reason := e.unreadable(file, string(attributes), req.Wary); reason != "" {
			report.Reasons[file.Path] = reason
		} else {
			readable = append(readable, file)
		}
	}
	return readable, nil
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

func (e *Engine) unreadable(file git.FileDiff, attributes string, wary bool) string {
	switch {
	case e.hidden(file.Path):
		return hiddenReason
	case file.Binary:
		return "binary"
	case paths.IsLockFile(file.Path):
		return "lock file"
	case wary && (file.Old.ID == "" || e.machineMade(file.New) != lfsReason):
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
