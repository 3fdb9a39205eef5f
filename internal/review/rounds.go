package review

import (
	"context"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/project"
)

// Round is an earlier review of the same work.
type Round struct {
	Tree     string            `json:"tree"`
	Findings []finding.Finding `json:"findings"` // those that blocked
}

// nearby is how many lines apart two accounts of one fault may point.
const nearby = 10

// converge keeps a later round from starting over. A new finding blocks only if
// it is grave, names an unmet requirement or lies in what the fix changed.
func (e *Engine) converge(ctx context.Context, req Request, found []finding.Finding) error {
	if len(req.Earlier.Findings) == 0 || len(finding.Blockers(found)) == 0 {
		return nil
	}
	fix, err := e.repo.Diff(ctx, req.Earlier.Tree, req.Tree)
	if err != nil {
		return err
	}
	for i := range found {
		f := &found[i]
		grave := f.Kind.Grave() || f.Severity == finding.Critical || req.SpecDir != "" && strings.HasPrefix(f.Path, req.SpecDir+"/")
		known := slices.ContainsFunc(req.Earlier.Findings, func(old finding.Finding) bool {
			// The same fault may come back in other words, quoting a line nearby.
			untouched := !slices.ContainsFunc(fix, func(file git.FileDiff) bool { return file.Path == old.Path })
			near := old.Path == f.Path && (untouched || max(old.Line-f.Line, f.Line-old.Line) <= nearby)
			return near || finding.SameCode(old, *f) || strings.EqualFold(old.Title, f.Title)
		})
		fresh := slices.ContainsFunc(fix, func(file git.FileDiff) bool { return file.Path == f.Path && (f.Removed || covers(file, f.Line)) })
		if !grave && !known && !fresh {
			f.Demote("it is not grave, and an earlier round passed these lines")
		}
	}
	return nil
}

// series is the last two rounds of reviews that a person runs on one piece of work.
type series struct {
	Last    Round `json:"last"`
	Earlier Round `json:"earlier"`
}

// ReviewAgain is Review as the next round of the series with the given name.
func (e *Engine) ReviewAgain(ctx context.Context, name string, req Request) (Report, error) {
	var s series
	key := project.Digest(name, req.Base)
	if !req.Fresh && e.store.load("rounds", key, &s) && s.Last.Tree != req.Tree {
		s.Earlier = s.Last
	}
	if tree, _ := e.repo.Resolve(s.Earlier.Tree); tree != "" { // git may have pruned it
		req.Earlier = s.Earlier
	}
	report, err := e.Review(ctx, req)
	if err != nil {
		return report, err
	}
	theirs := slices.DeleteFunc(finding.Blockers(report.Findings), func(f finding.Finding) bool { return !f.Reviewed() || e.withheld(f) })
	s.Last = Round{Tree: req.Tree, Findings: theirs}
	return report, e.store.save("rounds", key, s)
}
