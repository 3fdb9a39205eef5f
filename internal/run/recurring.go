package run

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/memory"
	"aes/internal/review/eval"
	"aes/internal/run/journal"
)

// earlierRuns is how many other runs are searched for a finding.
const earlierRuns = 10

// lapse is a reviewer's finding with the work that it blocked.
type lapse struct {
	finding.Finding
	tree   string
	landed *landing
}

func (h *history) lapses() []lapse {
	var all []lapse
	for i, landed := range h.Landed {
		for _, round := range landed.Blocked {
			for _, f := range finding.Blockers(round.Findings) {
				if f.Proved && !slices.Contains(documentNames, round.Unit) {
					all = append(all, lapse{f, round.Tree, &h.Landed[i]})
				}
			}
		}
	}
	return all
}

// recurring returns the findings of this run that also blocked other work, in it or in an earlier run.
func (r *Run) recurring() []finding.Finding {
	own := r.past.lapses()
	if len(own) == 0 {
		return nil
	}
	all := slices.Concat(own, r.earlierLapses())
	var found []finding.Finding
	for _, l := range own {
		alike := func(f finding.Finding) bool { return finding.Alike(l.Finding, f) }
		recurs := slices.ContainsFunc(all, func(other lapse) bool { return other.landed != l.landed && alike(other.Finding) })
		if recurs && len(found) < maxLessons && !slices.ContainsFunc(found, alike) {
			found = append(found, l.Finding)
		}
	}
	return found
}

func (r *Run) earlierLapses() []lapse {
	written := map[string]int64{}
	for _, root := range []string{r.runDir(""), r.project.DataDir("archive")} {
		entries, _ := os.ReadDir(root) // no folder, no runs
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && filepath.Join(root, entry.Name()) != r.dir {
				written[filepath.Join(root, entry.Name())] = info.ModTime().Unix()
			}
		}
	}
	dirs := slices.Sorted(maps.Keys(written))
	slices.SortStableFunc(dirs, func(a, b string) int { return int(written[b] - written[a]) })
	var all []lapse
	for _, dir := range dirs[:min(len(dirs), earlierRuns)] {
		records, _ := journal.Read(dir) // another run's damage is not this one's
		all = append(all, replay(records).lapses()...)
	}
	return all
}

// cases returns the first eval cases of a review rule, by path: the work that
// broke it, the fix, and other work of this run. One that cannot be made is left
// for a person to add, which the rule's eval asks for.
func (r *Run) cases(ctx context.Context, lesson memory.Lesson) map[string][]byte {
	lapses := r.past.lapses()
	at := slices.IndexFunc(lapses, func(l lapse) bool { return l.ID == lesson.Finding })
	if at < 0 || !lesson.Advice {
		return nil
	}
	files := map[string][]byte{}
	pin := func(kind string, landed *landing, tree string, first ...string) bool {
		base := landed.Commit.Head + "^"
		if len(landed.Commit.Tasks) == 0 { // the review was of the whole branch
			base = r.past.BaseCommit
		}
		commit, err := r.repo.Commit(base)
		if err != nil {
			return false
		}
		paths, err := r.strayChanges(commit.Tree, tree, first)
		if err != nil {
			return false
		}
		c := eval.Case{Name: strings.ToLower(lesson.ID) + "-" + kind, Kind: kind, Rule: lesson.ID, Note: "From " + lesson.Origin}
		pinned, err := eval.Pin(ctx, r.repo, c, commit.Tree, tree, append(first, slices.DeleteFunc(paths, r.bookkeeping)...))
		maps.Copy(files, pinned)
		return err == nil
	}
	l := lapses[at]
	pin(eval.Violation, l.landed, l.tree, l.Path)
	pin(eval.Safe, l.landed, l.landed.Commit.Judged, l.Path)
	for i, other := range r.past.Landed {
		if len(other.Commit.Tasks) > 0 && len(other.Blocked) == 0 && pin(eval.Unrelated, &r.past.Landed[i], other.Commit.Judged) {
			break
		}
	}
	return files
}
