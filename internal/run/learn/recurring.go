package learn

import (
	"cmp"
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
	// requested marks what was asked for on the pull request. Its tree is then the one before its commit.
	requested bool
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
	for _, item := range requests(h) {
		i := slices.IndexFunc(h.Commits, func(c history.Commit) bool { return c.Head == item.Commit.Head })
		if i >= 0 {
			all = append(all, pastBlocker{Finding: requestOf(item), commit: &h.Commits[i], requested: true})
		}
	}
	return all
}

// requests returns what reviewers on the forge asked for, and a commit did.
func requests(h *history.History) []*history.Feedback {
	return slices.DeleteFunc(slices.Clone(h.Feedback), func(item *history.Feedback) bool {
		return item.Remark == nil || item.Outcome != history.FeedbackFixed || len(item.Findings) == 0
	})
}

// requestOf words a request without its author, so that two people's are seen to be alike.
func requestOf(item *history.Feedback) finding.Finding {
	f := item.Findings[0]
	f.Title = strings.TrimPrefix(f.Title, item.Remark.Author+" commented: ")
	return f
}

// hasRepeatedRequest reports whether a request on the pull request, of which no reflection has heard, was made before.
func (l Learner) hasRepeatedRequest() bool {
	return slices.ContainsFunc(requests(l.History), func(item *history.Feedback) bool {
		return !item.Reflected && slices.ContainsFunc(l.recurring(), func(f finding.Finding) bool { return finding.Alike(f, requestOf(item)) })
	})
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
	if blocker.requested {
		before, err := l.Repo.TreeAt(blocker.commit.Head + "^")
		changed, diffErr := l.Repo.ChangedPaths(before.ID, blocker.commit.Judged)
		if err != nil || diffErr != nil || len(changed) == 0 {
			return nil
		}
		blocker.tree = before.ID
		blocker.Path = cmp.Or(blocker.Path, changed[0])
	}
	pin(eval.Violation, *blocker.commit, blocker.tree, blocker.Path)
	pin(eval.Safe, *blocker.commit, blocker.commit.Judged, blocker.Path)
	for _, other := range l.History.Commits {
		if len(other.Tasks) > 0 && len(other.Progress.Blocks) == 0 && pin(eval.Unrelated, other, other.Judged) {
			break
		}
	}
	return files
}
