package run

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"aes/internal/git"
	"aes/internal/run/journal"
	"aes/internal/spec"
)

// isMain reports whether a path is, under any of its names, the main file of a document.
func (d *documents) isMain(file string) bool {
	return slices.ContainsFunc(documentNames, func(doc string) bool {
		return slices.ContainsFunc(append([]string{doc + ".md"}, d.layout.Documents[doc].Files...), func(name string) bool {
			return strings.EqualFold(file, path.Join(d.dir, name))
		})
	})
}

// withdrawn returns the imported files that a person has since taken out of the checkout. The
// run cannot do without its documents. Where those are gone too, or a file was stashed or committed
// to switch branches, it was only put away, unless it has been taken out of the base.
func (r *Run) withdrawn(ctx context.Context, checkout *documents) []string {
	if r.past.archived() != "" {
		return nil
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(r.past.Imported)), checkout.has)
	allGone := slices.ContainsFunc(missing, checkout.isMain)
	return slices.DeleteFunc(missing, func(file string) bool {
		needed := checkout.isMain(file) || file == checkout.meta() || file == path.Join(checkout.dir, checkout.layout.Starter.File)
		putAway := allGone || r.project.OtherBranch() != "" && (r.project.Committed(file) || r.repo.Stashed(ctx, file))
		return needed || putAway && !r.leftBase(file)
	})
}

// newlyIgnored returns the files beside the spec that have joined the run, and that git now ignores in the checkout.
func (r *Run) newlyIgnored(ctx context.Context, docs *documents) ([]string, error) {
	if r.past.archived() != "" {
		return nil, nil
	}
	files := slices.DeleteFunc(r.besideSpec(docs), func(file string) bool {
		tracked, _ := r.baseHas(file)
		return tracked || !r.checkout.has(file)
	})
	files, _ = r.repo.FilterIgnored(ctx, files) // git cannot tell for a path behind a link
	return r.strayIgnored(ctx, files)
}

// leftBase reports whether the base has lost a file that it had, while the run is unfinished.
func (r *Run) leftBase(file string) bool {
	has, known := r.baseHas(file)
	return r.past.FromBase[file] && r.past.Published == nil && known && !has
}

// baseHas reports whether the local base branch has a file now, if there is such a branch.
func (r *Run) baseHas(file string) (has, known bool) {
	tip, err := r.repo.Commit(git.BranchRef(r.past.Branch.Base))
	if err != nil {
		return false, false
	}
	_, err = r.repo.Tree(tip.Tree).Find(file)
	return err == nil, true
}

// besideSpec returns the files, other than documents, that a person's spec has brought into the branch.
func (r *Run) besideSpec(docs *documents) []string {
	base, _ := r.repo.Commit(r.past.BaseCommit) // one that cannot be read has none
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.past.Imported)), func(file string) bool {
		old, _ := r.repo.Tree(base.Tree).Find(file)
		return !docs.has(file) || docs.describes(file) || old.ID == docs.entries[file].ID
	})
}

// scrub rewrites the commits that the remote lacks, so that none holds spec text which a person
// has taken back. The branch's files stay as they are, and so do the verdicts on them.
func (r *Run) scrub(ctx context.Context, base baseState) error {
	docs, err := r.committedSpec()
	if err != nil {
		return err
	}
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(r.past.Revised)), func(file string) bool { return !r.past.Revised[file] || file == docs.meta() })
	if len(files) == 0 {
		return nil
	}
	commits, beneath, err := r.outgoing(ctx, base)
	if err != nil {
		return err
	}
	scrubber, err := newScrubber(r.repo, docs, files, beneath)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, r.cfg.Limits.CommitTimeout) // a signing program may wait for input
	defer cancel()
	copies, err := r.repo.Rewrite(limited, commits, func(commit git.Commit) (string, error) {
		if commit.Tree == docs.tree.ID {
			return commit.Tree, nil
		}
		return scrubber.clean(limited, commit.Tree)
	})
	head := copies[r.past.Head]
	if err != nil || head == "" {
		return err
	}
	if _, err := r.keep(ctx, r.past.Head); err != nil {
		return err
	}
	// After a crash here the branch has moved and has the same files, so the run takes it over.
	if err := r.work.MoveTo(context.WithoutCancel(ctx), head); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Commit, Title: "Leave withdrawn spec text out of the history", Head: head, Tree: docs.tree.ID, Copies: copies})
}

// scrubber replaces the versions of spec files that hold a line which is neither in the last version nor in the base.
type scrubber struct {
	repo  *git.Repo
	last  *documents
	lines map[string]map[string]bool // those that may be pushed, by file
}

func newScrubber(repo *git.Repo, last *documents, files, bases []string) (scrubber, error) {
	s := scrubber{repo, last, map[string]map[string]bool{}}
	trees := []git.Tree{last.tree}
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
		for _, line := range s.linesOf(file, last.files[file]) { // an archived spec is in none of the trees
			s.lines[file][line] = true
		}
	}
	return s, nil
}

func (s scrubber) linesOf(file string, data []byte) (lines []string) {
	if s.last.document(file) == tasksDoc {
		data = spec.Unticked(data)
	}
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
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
		case !stale && (s.last.has(file) || len(allowed) > 0): // an empty file that is gone still gives its name away
		case s.last.has(file) && s.last.document(file) == tasksDoc:
			ticked[file] = spec.KeepTicks(data, spec.Unticked(s.last.files[file]))
		default:
			entries = append(entries, git.Entry{Path: file, Mode: s.last.entries[file].Mode, ID: s.last.entries[file].ID})
		}
	}
	tree, err := s.repo.Overlay(ctx, tree, entries)
	if err != nil {
		return "", err
	}
	return s.repo.OverlayFiles(ctx, tree, ticked)
}
