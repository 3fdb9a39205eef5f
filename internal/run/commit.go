package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"aes/internal/check/cleancopy"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/journal"
	"aes/internal/spec"
	"aes/internal/text"
)

const (
	specTrailer = "Aes-Spec: "
	taskTrailer = "Aes-Task: "
	// maxRewrites is how often hooks may change one attempt's files before that counts as a failure.
	maxRewrites = 2
)

// commit commits a unit that has passed, with its ticks or its spec.json.
func (r *Run) commit(ctx context.Context, u *Unit) error {
	if u.Kind != groupUnit && u.Merges == "" && u.Tree == r.committed.tree.ID {
		return r.record(journal.Record{Type: journal.Kept, Phase: u.Maker.Name, Unit: u.Key})
	}
	docs, err := r.readTree(r.specDir(), u.Tree)
	if err != nil {
		return err
	}
	start := journal.Record{Phase: u.Maker.Name, Unit: u.Key, Tasks: u.refs(), Judged: u.Tree}
	edits := map[string][]byte{}
	switch u.Kind {
	case documentUnit:
		w, title := r.wording(docs), "Write the %s for %s"
		if r.committed.written(u.Key) {
			title = "Revise the %s for %s"
			r.ripple(r.committed, docs, &start, edits)
		}
		start.Title = r.subject(ctx, "docs", w.say(title, w.of(u.Key), r.name))
		r.addStarter(docs, edits)
		// A spec that came from Kiro or by hand has no spec.json, and gets none.
		if docs.has(docs.meta()) || docs.meta() != "" && !r.committed.started() {
			err = r.updateMeta(docs, slices.DeleteFunc(slices.Clone(documentNames), func(doc string) bool { return !docs.written(doc) }), edits)
		}
	case groupUnit:
		start.Phase, start.Title = "commit", r.subject(ctx, u.changeType(), u.Title)
		var plan *spec.Plan
		if plan, err = docs.plan(); err == nil { // an approved edit may have reworded the tasks
			tasks := slices.DeleteFunc(slices.Clone(plan.Tasks), func(t spec.Task) bool { return !slices.Contains(start.Tasks, t.Ref) })
			edits[docs.path(tasksDoc)] = spec.Tick(docs.read(tasksDoc), tasks)
		}
	case branchUnit:
		start.Phase, start.Title = "commit", r.subject(ctx, "fix", r.wording(docs).say("Address the review of %s", r.name))
	case feedbackUnit:
		if start.Phase, start.Title, start.BaseCommit = "commit", u.Title, u.Merges; u.Merges == "" {
			start.Title = r.subject(ctx, "fix", u.Title)
		}
	}
	if err != nil {
		return err
	}
	return r.land(ctx, start, edits)
}

// updateMeta adds to edits the spec.json that says which documents are accepted.
func (r *Run) updateMeta(docs *documents, accepted []string, edits map[string][]byte) error {
	meta, err := spec.UpdateMeta(docs.files[docs.meta()], r.name, r.language(docs), accepted, time.Now())
	if err != nil {
		return r.note("%s is left as it is: %v", docs.meta(), err)
	}
	if string(meta) != string(docs.files[docs.meta()]) {
		edits[docs.meta()] = meta
	}
	return nil
}

// land commits start.Judged with aes's own edits on top. A record with no unit
// commits the edits alone. Any start.Paths are removed.
func (r *Run) land(ctx context.Context, start journal.Record, edits map[string][]byte) error {
	start.Type, start.Head, start.Tree, start.Paths = journal.CommitStart, r.past.Head, r.tree, append(start.Paths, slices.Sorted(maps.Keys(edits))...)
	if err := r.record(start); err != nil {
		return err
	}
	err := r.runCommit(ctx, start, edits)
	refusal, refused := errors.AsType[*git.HookError](err)
	if refused {
		err = nil
	}
	if err := errors.Join(err, r.closeCommit(context.WithoutCancel(ctx), refusal)); err != nil {
		return err
	}
	if last := r.past.Last; last.Type != journal.Commit {
		if refused && refusal.Always && len(last.Findings) > 0 && !start.Memory { // no attempt could mend that
			return &Stop{
				State: Blocked, Reason: "the " + refusal.Event + " hook cannot run. " + refusal.Lacks, Findings: last.Findings,
				Next: fmt.Sprintf(`mend that, or have the agent try with: aes answer %s "…"; then: %s`, r.name, r.again()),
			}
		}
		return nil
	}
	if start.Unit != "" && !r.hooks.Any(r.repo.Tree(start.Judged), cleancopy.CommitEvents...) { // no time has passed in which a person could edit the files
		r.tree = r.past.Last.Tree
	}
	return r.afterCommit(ctx)
}

func (r *Run) runCommit(ctx context.Context, start journal.Record, edits map[string][]byte) error {
	r.tree = ""
	for _, name := range start.Paths {
		var err error
		if data, kept := edits[name]; kept {
			err = r.work.Write(ctx, name, data)
		} else if err = os.Remove(filepath.Join(r.work.Dir, name)); err == nil || errors.Is(err, os.ErrNotExist) {
			err = r.work.Track(ctx, name)
		}
		if err != nil {
			return err
		}
	}
	message := strings.Join(append([]string{start.Title + "\n\n" + specTrailer + r.name}, start.Tasks...), "\n"+taskTrailer) + "\n"
	var only []string
	if start.Unit == "" {
		only = start.Paths
	}
	limit := r.cfg.Limits.CommitTimeout
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	hooked, err := r.runCommitHooks(limited, start, message)
	if _, refused := errors.AsType[*git.HookError](err); refused {
		// A formatter that touched only aes's own edits needs no new verdict.
		if r.onlyOwnFilesChanged(ctx, start, edits) {
			hooked, err = r.runCommitHooks(limited, start, message)
		}
	}
	if err == nil && start.BaseCommit != "" {
		err = r.work.BeginMerge(start.BaseCommit)
	}
	if err == nil {
		err = r.work.CommitSnapshot(limited, hooked, only...)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fmt.Errorf("the commit did not finish within %s (limits.commit_timeout): a hook or the signing program may be waiting for input", limit)
	}
	return err
}

// onlyOwnFilesChanged reports whether a hook changed aes's edits and nothing else.
func (r *Run) onlyOwnFilesChanged(ctx context.Context, start journal.Record, edits map[string][]byte) bool {
	now, err := r.resnapshot(ctx)
	if err != nil {
		return false
	}
	others, err := r.strayChanges(start.Tree, now, start.Paths)
	return err == nil && len(others) == 0 && slices.ContainsFunc(start.Paths, func(name string) bool {
		data, err := r.repo.Tree(now).Read(name)
		return err == nil && string(plain(data)) != string(plain(edits[name]))
	})
}

// strayChanges returns the paths that differ between two trees, other than the expected ones.
func (r *Run) strayChanges(from, to string, expected []string) ([]string, error) {
	changes, err := r.repo.Changes(from, to)
	var stray []string
	for _, change := range changes {
		if !slices.Contains(expected, change.Path) {
			stray = append(stray, change.Path)
		}
	}
	return stray, err
}

// closeCommit lets a commit stand only if it holds exactly what was judged.
// Otherwise the commit and aes's edits are taken back, and a hook's edits stay,
// to be checked and reviewed like any other.
func (r *Run) closeCommit(ctx context.Context, refusal *git.HookError) error {
	start := *r.past.Open[journal.CommitStart]
	r.tree = ""
	if err := r.work.Repair(); err != nil {
		return err
	}
	if start.BaseCommit != "" && start.Unit == "" {
		return r.closeMerge(ctx, start)
	}
	tip, err := r.repo.Commit(git.BranchRef(r.branch()))
	if err != nil {
		return err
	}
	if slices.Equal(tip.Parents, strings.Fields(start.Head+" "+start.BaseCommit)) {
		stray, err := r.strayChanges(start.Judged, tip.Tree, start.Paths)
		if err != nil {
			return err
		}
		if len(stray) == 0 && (len(start.Tasks) == 0 || tip.Tree != start.Judged) {
			done := start
			done.Type, done.Time, done.Head, done.Tree, done.Paths = journal.Commit, time.Time{}, tip.ID, tip.Tree, nil
			return r.record(done)
		}
	}
	if _, err := r.reclaim(ctx); err != nil {
		return err
	}
	docs, err := r.committedSpec()
	if err != nil {
		return err
	}
	if err := r.work.Track(ctx, start.Paths...); err != nil {
		return err
	}
	now, err := r.resnapshot(ctx)
	if err != nil {
		return err
	}
	own := func(c git.Change) bool {
		return slices.Contains(start.Paths, c.Path) || strings.HasSuffix(c.Path, git.TempSuffix) || len(start.Tasks) > 0 && docs.protects(c)
	}
	if _, err := r.putBack(ctx, start.Tree, now, own); err != nil {
		return err
	}
	end := journal.Record{Type: journal.Refused, Phase: start.Phase, Unit: start.Unit}
	if end.Tree, err = r.snapshot(ctx); err != nil {
		return err
	}
	if end.Paths, err = r.strayChanges(start.Tree, end.Tree, nil); err != nil {
		return err
	}
	// A hook that changed the commit and left no change in the files would do so for ever.
	stuck := len(end.Paths) == 0 && (refusal != nil || tip.ID != start.Head)
	if stuck || len(end.Paths) > 0 && r.past.unit(start.Unit).Rewrites >= maxRewrites {
		title := "a git hook changes the files each time they are committed"
		if refusal != nil {
			title = "a git hook refused the commit"
		}
		end.Findings = []finding.Finding{finding.Fault("hooks", title, deref(refusal).Output)}
		end.Findings[0].Fix = deref(refusal).Lacks
	}
	return r.record(end)
}

// subject words a commit's first line, with a type in front if that is the project's habit.
func (r *Run) subject(ctx context.Context, kind, title string) string {
	if r.conventional == nil {
		pattern := regexp.MustCompile(`^(feat|fix|docs|chore|refactor|test|build|ci|perf|style|revert)(\([^)]*\))?!?: `)
		recent, _ := r.repo.Log(ctx, r.past.BaseCommit, 20) // without a history there is no habit
		typed := slices.DeleteFunc(slices.Clone(recent), func(c git.Commit) bool { return !pattern.MatchString(c.Message) })
		r.conventional = new(2*len(typed) > len(recent))
	}
	words := []rune(strings.TrimRight(text.Line(strings.ReplaceAll(title, "**", ""), 0), ".。:"))
	if len(words) == 0 {
		words = []rune(r.wording(r.committed).say("Work on %s", r.name))
	}
	if !*r.conventional {
		return text.Line(string(words), 72)
	}
	if len(words) > 1 && unicode.IsLower(words[1]) {
		words[0] = unicode.ToLower(words[0])
	}
	return text.Line(kind+": "+string(words), 72)
}
