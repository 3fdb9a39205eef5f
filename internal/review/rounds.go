package review

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/project"
	"aes/internal/review/blind"
	"aes/internal/review/reviewers"
)

// nearby is how many lines apart two accounts of one fault may point.
const nearby = 10

// limitNewBlockers keeps a round that follows a block from starting over. A finding that is new
// blocks only if it is grave, names an unmet requirement or lies in what the fix changed.
func limitNewBlockers(found, earlier []finding.Finding, fix []git.FileDiff, specDir string) {
	if len(finding.Blockers(earlier)) == 0 {
		return
	}
	for i := range found {
		f := &found[i]
		grave := f.Kind.Grave() || f.Severity == finding.Critical || specDir != "" && strings.HasPrefix(f.Path, specDir+"/")
		known := slices.ContainsFunc(earlier, func(old finding.Finding) bool {
			// The same fault may come back in other words, quoting a line nearby.
			untouched := !slices.ContainsFunc(fix, func(file git.FileDiff) bool { return file.Path == old.Path })
			near := old.Path == f.Path && (untouched || max(old.Line-f.Line, f.Line-old.Line) <= nearby)
			return near || finding.SameCode(old, *f) || strings.EqualFold(old.Title, f.Title)
		})
		inFix := slices.ContainsFunc(fix, func(file git.FileDiff) bool { return file.Path == f.Path && (f.Removed || file.Shows(f.Line)) })
		if !grave && !known && !inFix {
			f.Demote("it is not grave, and an earlier round passed these lines")
		}
	}
}

// hasReadAll reports whether a reviewer has read every file of the change that it covers, as it is now, and has no finding to look at again.
func (j *job) hasReadAll(reviewer reviewers.Reviewer) bool {
	if slices.Contains(j.req.AlreadyRead, reviewer.Name) {
		return true
	}
	if !j.readsOnlyNew(reviewer) || j.hasOpenFindings(reviewer.Name) {
		return false
	}
	return !slices.ContainsFunc(j.sinceEarlier, func(file git.FileDiff) bool {
		skipped := j.req.Skip != nil && j.req.Skip(file.Path)
		return reviewer.Covers(file.Path) && !reviewer.Hides(file.Path) && !j.hidden(file.Path) && !skipped
	})
}

// readsOnlyNew reports whether a reviewer may be spared what it read in the earlier
// round. A score that can block, and a first title, need the whole change.
func (j *job) readsOnlyNew(reviewer reviewers.Reviewer) bool {
	needsTitle := j.req.PullRequest != nil && j.req.PullRequest.Title == "" && !reviewer.OnCall
	return slices.Contains(j.req.Earlier.Reviewers, reviewer.Name) && len(j.req.Whole) == 0 && j.cfg.Review.MinScore == 0 && !needsTitle
}

// toShow returns the diff for a reviewer that answers for some files: what is new since
// its earlier round, if that is something and is the shorter, or else all of them.
func (j *job) toShow(reviewer reviewers.Reviewer, own []git.FileDiff) (shown []git.FileDiff, onlyNew bool) {
	if !j.readsOnlyNew(reviewer) {
		return own, false
	}
	fresh := j.newIn(own)
	// A file that comes out of hiding would show its hidden lines as removed.
	unhidden := slices.ContainsFunc(fresh, func(f git.FileDiff) bool {
		return f.Old.Path != "" && (j.hidden(f.Old.Path) || reviewer.Hides(f.Old.Path))
	})
	// A file that is back as it was at the base is in neither diff, though the rest may have relied on it.
	reverted := slices.ContainsFunc(j.sinceEarlier, func(f git.FileDiff) bool {
		return !slices.ContainsFunc(j.report.Files, func(changed git.FileDiff) bool { return changed.Path == f.Path })
	})
	if len(fresh) == 0 || unhidden || reverted || changedLineCount(fresh...) >= changedLineCount(own...) {
		return own, false
	}
	return fresh, true
}

// newIn returns what has changed in some files since the earlier round.
func (j *job) newIn(files []git.FileDiff) []git.FileDiff {
	names := pathsOf(files)
	var fresh []git.FileDiff
	for _, file := range j.sinceEarlier {
		if slices.Contains(names, file.Path) {
			fresh = append(fresh, withoutEmbeddedData(j.repo, file))
		}
	}
	return fresh
}

// carryAdvice adds to the report the open advice that still holds, and lists the rest as outdated.
func (j *job) carryAdvice() {
	var withdrawn []string
	for _, reply := range j.answers() {
		withdrawn = append(withdrawn, reply.Outdated...)
	}
	for _, old := range j.req.Advice {
		repeat := slices.IndexFunc(j.report.Findings, func(f finding.Finding) bool { return f.ID == old.ID || finding.Same(old, f) })
		if repeat >= 0 {
			j.report.Findings[repeat].ID = old.ID
			continue
		}
		quoteIsGone := false
		if old.Proved && !old.Removed {
			old.Line = finding.Locate(j.redactedText(old.Path), old.Quote, old.Line)
			quoteIsGone = old.Line == 0
		}
		if quoteIsGone || slices.ContainsFunc(withdrawn, func(id string) bool { return isID(id, old.ID) }) {
			j.report.Outdated = append(j.report.Outdated, old.ID)
			continue
		}
		old.Blocking = false
		j.report.Findings = append(j.report.Findings, old)
	}
}

// redactedText returns a file of the tree under review as reviewers see it.
func (j *job) redactedText(name string) string {
	tree := j.repo.Tree(j.req.Tree)
	entry, _ := tree.Find(name) // a file that is gone has no text
	if clean, redacted := j.contents.Redacted[entry.ID]; redacted {
		return clean
	}
	return blind.FileText(tree, name)
}

// isID reports whether a model's text names an id.
func isID(said, id string) bool { return strings.EqualFold(strings.Trim(said, "` "), id) }

// series is the last two rounds of the reviews that a person runs on one piece of work.
type series struct {
	Last    storedRound `json:"last"`
	Earlier storedRound `json:"earlier"`
}

// storedRound is a round, with what the next one needs to build on it.
type storedRound struct {
	Round
	Advice []finding.Finding `json:"advice,omitempty"`
	// Grounds is the digest of what it was judged by. Under other grounds, all is read again.
	Grounds string `json:"grounds,omitempty"`
}

// ReviewAgain is Review as the next round of the series with the given name. It sets the request's Earlier and Advice.
func (e *Engine) ReviewAgain(ctx context.Context, name string, req Request) (Report, error) {
	var s series
	key := project.Digest(name, req.Base)
	if !req.Fresh && e.store.load("rounds", key, &s) && s.Last.Tree != req.Tree {
		s.Earlier = s.Last
	}
	grounds, err := e.inputsDigest(req)
	if err != nil {
		return newReport(0), fmt.Errorf("list the changed files: %w", err)
	}
	earlierTree, _ := e.repo.Resolve(s.Earlier.Tree) // git may have pruned it
	if earlierTree != "" {
		req.Earlier = s.Earlier.Round
		req.Advice = s.Earlier.Advice
	}
	if s.Earlier.Grounds != grounds {
		req.Earlier.Reviewers = nil
		req.Advice = nil
	}
	report, err := e.Review(ctx, req)
	if err != nil {
		return report, err
	}
	s.Last = storedRound{Grounds: grounds}
	s.Last.Round, s.Last.Advice = e.RoundOf(req.Tree, report)
	return report, e.store.save("rounds", key, s)
}

// RoundOf returns the review of a tree as the next request's Earlier and Advice.
func (e *Engine) RoundOf(tree string, report Report) (round Round, advice []finding.Finding) {
	round = Round{Tree: tree, Findings: []finding.Finding{}, Reviewers: report.Readers()}
	for _, f := range report.Findings {
		switch {
		case !f.Reviewed() || f.Dismissed != "" || e.withheld(f):
		case f.Blocking || !f.Proved: // with no quote, only a reviewer's new report keeps it
			round.Findings = append(round.Findings, f)
		default:
			f.Reports = slices.DeleteFunc(slices.Clone(f.Reports), func(r finding.Report) bool { return r.Scanner })
			advice = append(advice, f)
		}
	}
	return round, advice
}

// inputsDigest identifies all that a change is judged by.
func (e *Engine) inputsDigest(req Request) (string, error) {
	if req.Prompts == nil { // only scanners judge
		return "", nil
	}
	changes, err := e.repo.Changes(req.Base, req.Tree)
	if err != nil {
		return "", err
	}
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.Path
	}
	settings, _ := json.Marshal([]any{e.cfg.Agents, e.cfg.Review.Hide, e.cfg.Language, req.Brief.Requirements}) // they hold only texts and numbers
	return project.Digest(req.Digest(names, nil), req.Prompts.Source("review"), string(settings)), nil
}
