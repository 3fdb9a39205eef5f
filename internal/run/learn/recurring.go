package learn

import (
	"context"
	"maps"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/memory"
	"aes/internal/review/eval"
	"aes/internal/run/history"
	"aes/internal/run/store"
	"aes/internal/spec/folder"
)

// earlierRuns is how many other runs are searched for a finding.
const earlierRuns = 10

// pastBlocker is a reviewer's finding, with the tree that it blocked and the commit that this work became.
type pastBlocker struct {
	finding.Finding
	tree   string
	commit *history.Commit
}

func pastBlockers(h *history.History) []pastBlocker {
	var all []pastBlocker
	for i, c := range h.Commits {
		for _, round := range c.Progress.Blocks {
			for _, f := range finding.Blockers(round.Findings) {
				if f.Proved && !slices.Contains(folder.Documents, round.Unit) {
					all = append(all, pastBlocker{Finding: f, tree: round.Tree, commit: &h.Commits[i]})
				}
			}
		}
	}
	return all
}

// recurring returns the findings of this run that also blocked other work, in it or in an earlier run.
func (l Learner) recurring() []finding.Finding {
	own := pastBlockers(l.History)
	if len(own) == 0 {
		return nil
	}
	all := slices.Clone(own)
	for _, earlier := range store.In(l.Project).RecentHistories(l.Name, earlierRuns) {
		all = append(all, pastBlockers(earlier)...)
	}
	var found []finding.Finding
	for _, blocker := range own {
		alike := func(f finding.Finding) bool { return finding.Alike(blocker.Finding, f) }
		recurs := slices.ContainsFunc(all, func(other pastBlocker) bool { return other.commit != blocker.commit && alike(other.Finding) })
		if recurs && len(found) < maxLessons && !slices.ContainsFunc(found, alike) {
			found = append(found, blocker.Finding)
		}
	}
	return found
}

// evalCases returns the first eval cases of a review rule, by path: the work that broke it, the fix,
// and other work of this run. One that cannot be made is left for a person to add, which the rule's eval asks for.
func (l Learner) evalCases(ctx context.Context, docs *folder.Folder, lesson memory.Lesson) map[string][]byte {
	blockers := pastBlockers(l.History)
	at := slices.IndexFunc(blockers, func(b pastBlocker) bool { return b.ID == lesson.Finding })
	if at < 0 || !lesson.Advice {
		return nil
	}
	files := map[string][]byte{}
	pin := func(kind string, c history.Commit, tree string, first ...string) bool {
		since := c.Head + "^"
		if len(c.Tasks) == 0 { // the review was of the whole branch
			since = l.History.BaseCommit
		}
		before, err := l.Repo.TreeAt(since)
		if err != nil {
			return false
		}
		others, err := l.Repo.ChangedPaths(before.ID, tree, first...)
		if err != nil {
			return false
		}
		evalCase := eval.Case{Name: strings.ToLower(lesson.ID) + "-" + kind, Kind: kind, Rule: lesson.ID, Note: "From " + lesson.Origin}
		pinned, err := eval.Pin(ctx, l.Repo, evalCase, before.ID, tree, append(first, slices.DeleteFunc(others, docs.IsSpecOrMemory)...))
		maps.Copy(files, pinned)
		return err == nil
	}
	blocker := blockers[at]
	pin(eval.Violation, *blocker.commit, blocker.tree, blocker.Path)
	pin(eval.Safe, *blocker.commit, blocker.commit.Judged, blocker.Path)
	for _, other := range l.History.Commits {
		if len(other.Tasks) > 0 && len(other.Progress.Blocks) == 0 && pin(eval.Unrelated, other, other.Judged) {
			break
		}
	}
	return files
}
