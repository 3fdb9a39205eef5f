package specsync

import (
	"context"
	"path"

	"aes/internal/git"
	"aes/internal/run/base"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/workflow"
)

// ShouldOmitSpec reports whether the branch is to be offered without the spec that aes wrote. By default that is so
// for small work in a repository that keeps no specs. A spec that the base has, or that was pushed, always stays.
func (s *Syncer) ShouldOmitSpec() bool {
	h := s.History
	if h.ArchivedTree() != "" || h.Pushed != "" || s.inFork(s.Layout.Dir()) || !h.HasCommit(history.Commit.IsSpecOnly) {
		return false
	}
	if s.Config.Git.Spec == "keep" || s.Config.Git.Spec == "omit" {
		return s.Config.Git.Spec == "omit"
	}
	small := s.WorkflowName == workflow.Quick || s.WorkflowName == workflow.Bugfix
	keepsSpecs := s.inFork(path.Dir(s.Layout.Dir())) || len(h.Imported) > 0
	hasWorkLeft := len(s.Specs.Latest().PlanOrEmpty().Held()) > 0
	return small && !keepsSpecs && !hasWorkLeft && h.Published.Head == ""
}

// LeavesNoFiles reports whether the branch has been, or is to be, offered without its spec.
func (s *Syncer) LeavesNoFiles() bool { return s.History.OmittedSpec != "" || s.ShouldOmitSpec() }

// WithoutSpec copies the branch's commits without the spec's folder, and keeps the originals under a ref. It returns
// the events before and after the branch moves to the copies. A crash in between is undone like an unfinished commit.
func (s *Syncer) WithoutSpec(ctx context.Context, now base.State) (event.CommitStarted, event.HistoryRewritten, error) {
	const title = "Leave the spec out of the branch"
	head := s.History.Head
	docs, err := s.Specs.Committed()
	if err != nil {
		return event.CommitStarted{}, event.HistoryRewritten{}, err
	}
	start := event.CommitStarted{Head: head, Tree: docs.Tree.ID, Edited: docs.Files()}
	start.Content = event.Content{Unit: history.ArchiveUnit, Title: title, Judged: docs.Tree.ID}
	end := event.HistoryRewritten{Title: title, SpecTree: docs.Tree.ID}
	commits, err := s.Repo.History().CommitsNotIn(ctx, []string{head}, append([]string{s.History.BaseCommit}, now.Held...)...)
	if err != nil {
		return start, end, err
	}
	limited, cancel := context.WithTimeout(ctx, s.Config.Limits.CommitTimeout) // a signing program may wait for input
	defer cancel()
	end.Copies, err = s.Repo.Merges().Rewrite(limited, commits, func(c git.Commit) (string, error) { return s.Repo.Trees().Prune(limited, c.Tree, s.Layout.Dir()) })
	if err != nil {
		return start, end, err
	}
	end.Head = end.Copies[head]
	tree, err := s.Repo.TreeAt(end.Head)
	if err != nil {
		return start, end, err
	}
	end.Tree = tree.ID
	_, err = s.Worktree.SaveRef(ctx, head)
	return start, end, err
}
