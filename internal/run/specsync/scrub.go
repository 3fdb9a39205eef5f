package specsync

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"aes/internal/git"
	"aes/internal/run/base"
	"aes/internal/run/event"
	"aes/internal/spec"
	"aes/internal/spec/folder"
)

// Scrub rewrites the commits that the remote lacks, so that none holds spec text which a person has
// taken back. The branch's files stay as they are, and so do the verdicts on them. It returns nil if no commit holds any.
func (s *Syncer) Scrub(ctx context.Context, now base.State) (event.Event, error) {
	docs, err := s.Specs.Committed()
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(s.History.Revised)), func(file string) bool { return file == docs.MetaFile() })
	if len(files) == 0 {
		return nil, nil
	}
	commits, beneath, err := s.Base.Outgoing(ctx, now)
	if err != nil {
		return nil, err
	}
	scrubber, err := newScrubber(s.Repo, docs, files, beneath)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, s.Config.Limits.CommitTimeout) // a signing program may wait for input
	defer cancel()
	copies, err := s.Repo.Merges().Rewrite(limited, commits, func(c git.Commit) (string, error) {
		if c.Tree == docs.Tree.ID {
			return c.Tree, nil
		}
		return scrubber.clean(limited, c.Tree)
	})
	head := copies[s.History.Head]
	if err != nil || head == "" {
		return nil, err
	}
	if _, err := s.Worktree.SaveRef(ctx, s.History.Head); err != nil {
		return nil, err
	}
	// After a crash here the branch has moved and has the same files, so the run takes it over.
	err = s.Worktree.Edit(ctx, func(work *git.Worktree) error { return work.MoveTo(context.WithoutCancel(ctx), head) })
	return event.HistoryRewritten{Title: "Leave withdrawn spec text out of the history", Head: head, Tree: docs.Tree.ID, Copies: copies}, err
}

// scrubber replaces the versions of spec files that hold a line which is neither in the last version nor in the base.
type scrubber struct {
	repo  *git.Repo
	last  *folder.Folder
	lines map[string]map[string]bool // those that may be pushed, by file
}

func newScrubber(repo *git.Repo, last *folder.Folder, files, bases []string) (scrubber, error) {
	s := scrubber{repo, last, map[string]map[string]bool{}}
	trees := []git.Tree{last.Tree}
	for _, id := range bases {
		commit, err := repo.Commit(id)
		if err != nil {
			return s, err
		}
		trees = append(trees, repo.Tree(commit.Tree))
	}
	for _, file := range files {
		s.lines[file] = map[string]bool{}
		for _, tree := range trees {
			data, _ := tree.Read(file) // a tree that lacks the file allows no line
			for _, line := range s.linesOf(file, data) {
				s.lines[file][line] = true
			}
		}
		for _, line := range s.linesOf(file, last.File(file)) { // an archived spec is in none of the trees
			s.lines[file][line] = true
		}
	}
	return s, nil
}

func (s scrubber) linesOf(file string, data []byte) (lines []string) {
	if s.last.DocumentOf(file) == folder.Tasks {
		data = spec.Unticked(data)
	}
	for line := range bytes.Lines(data) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 {
			lines = append(lines, string(line))
		}
	}
	return lines
}

// clean returns a tree in which each file with withdrawn text is as it was last, with the tree's own ticks.
func (s scrubber) clean(ctx context.Context, tree string) (string, error) {
	var entries []git.Entry
	ticked := map[string][]byte{}
	for file, allowed := range s.lines {
		entry, err := s.repo.Tree(tree).Find(file)
		if err != nil {
			continue
		}
		data, err := s.repo.Blob(entry)
		stale := slices.ContainsFunc(s.linesOf(file, data), func(line string) bool { return !allowed[line] })
		switch {
		case err != nil:
			return "", err
		case !stale && (s.last.Has(file) || len(allowed) > 0): // an empty file that is gone still gives its name away
		case s.last.Has(file) && s.last.DocumentOf(file) == folder.Tasks:
			ticked[file] = spec.KeepTicks(data, spec.Unticked(s.last.File(file)))
		default:
			entries = append(entries, git.Entry{Path: file, Mode: s.last.Entry(file).Mode, ID: s.last.Entry(file).ID})
		}
	}
	tree, err := s.repo.Trees().Overlay(ctx, tree, entries)
	if err != nil {
		return "", err
	}
	return s.repo.Trees().OverlayFiles(ctx, tree, ticked)
}
