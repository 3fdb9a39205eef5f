package review

import (
	"context"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
)

// Round is an earlier review of the same work.
type Round struct {
	Tree     string
	Findings []finding.Finding // those that blocked
}

// converge keeps a later round from starting over. A new finding blocks only if
// it is grave, names an unmet requirement or lies in what the fix changed.
func (e *Engine) converge(ctx context.Context, req Request, found []finding.Finding) error {
	if len(req.Earlier.Findings) == 0 || len(finding.Blockers(found)) == 0 {
		return nil
	}
	fix, err := e.Repo.Diff(ctx, req.Earlier.Tree, req.Tree)
	if err != nil {
		return err
	}
	for i := range found {
		f := &found[i]
		grave := f.Kind.Grave() || f.Severity == finding.Critical || req.SpecDir != "" && strings.HasPrefix(f.Path, req.SpecDir+"/")
		known := slices.ContainsFunc(req.Earlier.Findings, func(old finding.Finding) bool {
			return finding.SameCode(old, *f) || strings.EqualFold(old.Title, f.Title)
		})
		fresh := slices.ContainsFunc(fix, func(file git.FileDiff) bool { return file.Path == f.Path && (f.Removed || covers(file, f.Line)) })
		if !grave && !known && !fresh {
			f.Demote("it is not grave, and an earlier round passed these lines")
		}
	}
	return nil
}
