package judge

import (
	"cmp"
	"context"
	"slices"

	"aes/internal/agent/prompt"
	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/review/reviewers"
	"aes/internal/run/event"
	"aes/internal/run/history"
	"aes/internal/run/unit"
)

// addEarlierReviews tells a review what earlier ones reported and read, so that nobody reads one diff twice for one concern.
func (j *Judge) addEarlierReviews(ctx context.Context, u *unit.Unit, req *review.Request) {
	req.Advice = j.History.Advice
	for _, round := range slices.Backward(j.History.Unit(u.Key).Rounds) {
		if round.Digest == j.ReviewDigest(u) { // it is being replaced
			continue
		}
		if round.Lines > 0 { // a round that read no change passed no lines
			req.Earlier = review.Round{Tree: round.Tree, Findings: finding.Blockers(round.Findings), Reviewers: j.readersOf(ctx, u, *round)}
		}
		break
	}
	if u.IsOptional() {
		// The advice that the author worked on counts as mended unless a reviewer reports it again.
		worked := j.adviceWorkedOn(u)
		req.Advice = slices.DeleteFunc(slices.Clone(req.Advice), func(f finding.Finding) bool { return hasID(worked, f.ID) })
		req.Earlier.Tree = cmp.Or(req.Earlier.Tree, u.Base)
		req.Earlier.Findings = append(req.Earlier.Findings, worked...)
	}
	replaced := j.History.ReviewVerdicts[j.ReviewDigest(u)] != nil
	if u.Kind == unit.Branch && req.Earlier.Tree == "" && !replaced {
		j.addBranchReading(ctx, u, req)
	}
}

// readersOf returns the reviewers who read an earlier tree of a unit, if that was under today's instructions and standards.
func (j *Judge) readersOf(ctx context.Context, u *unit.Unit, earlier event.Reviewed) []string {
	if earlier.Tree == u.Tree || earlier.Grounds[instructionsGround] != j.instructionsDigest(u) || j.standardsChanged(ctx, u, &earlier) {
		return nil
	}
	return earlier.Reviewers
}

// addBranchReading says who has read the branch before. They read only what is new since. Where aes
// chooses the reviewers, one who has read all of that too, as the review of its commits, is not called.
func (j *Judge) addBranchReading(ctx context.Context, u *unit.Unit, req *review.Request) {
	h := j.History
	last := h.BranchReview
	since := h.Commits
	if last.Tree != "" {
		if last.BaseCommit != h.BaseCommit || last.Answers != len(h.Answers) || last.Commits > len(h.Commits) {
			return
		}
		since = h.Commits[last.Commits:]
	} else { // the spec's first commits come before any code
		since = since[max(0, slices.IndexFunc(since, func(c history.Commit) bool { return len(c.Tasks) > 0 })):]
	}
	// Code is read anew against a spec that has changed.
	if slices.ContainsFunc(since, history.Commit.IsSpecOnly) {
		return
	}
	code := slices.DeleteFunc(slices.Clone(since), func(c history.Commit) bool {
		return c.Kind == history.LessonsCommit || c.Judged == last.Tree && c.Judged != ""
	})
	var readers []string
	switch {
	case last.Tree != "":
		readers = j.readersOf(ctx, u, last.Reviewed)
		req.Earlier = review.Round{Tree: last.Tree, Reviewers: readers}
	case len(code) == 1 && j.isWholeBranch(u, code[0]):
		readers = code[0].Progress.Review.Reviewers
	}
	for _, c := range code {
		readers = slices.DeleteFunc(slices.Clone(readers), func(name string) bool { return !slices.Contains(c.Progress.Review.Reviewers, name) })
	}
	if reviewers.IsAuto(j.Panel(u)) && u.Tree == u.Spec.Tree.ID && len(code) > 0 && j.Config.Review.MinScore == 0 {
		req.AlreadyRead = readers
	}
}

// isWholeBranch reports whether a commit holds all of the branch's code, and was held to all of the spec.
func (j *Judge) isWholeBranch(u *unit.Unit, c history.Commit) bool {
	parent, err := j.Repo.TreeAt(c.Head + "^")
	if err != nil || len(u.Spec.PlanOrEmpty().Groups) != 1 {
		return false
	}
	changed, err := j.Repo.ChangedPaths(u.Base, parent.ID)
	return err == nil && !slices.ContainsFunc(changed, func(name string) bool { return !u.Spec.IsSpecOrMemory(name) })
}

// adviceWorkedOn returns the advice that a unit was given, less what its author says that it left.
func (j *Judge) adviceWorkedOn(u *unit.Unit) []finding.Finding {
	if !u.IsOptional() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(j.History.FeedbackFor(u.Key).Findings), func(f finding.Finding) bool { return j.History.LeftByAuthor(f.ID) })
}

// mendedAdvice returns the ids of the advice that a unit's author worked on, and that no reviewer has reported again.
func (j *Judge) mendedAdvice(u *unit.Unit, report review.Report) []string {
	var ids []string
	for _, given := range j.adviceWorkedOn(u) {
		if !slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.ID == given.ID || finding.Same(given, f) }) {
			ids = append(ids, given.ID)
		}
	}
	return ids
}

func hasID(findings []finding.Finding, id string) bool {
	return slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.ID == id })
}

// pullRequestQuestion asks for the pull request's title and summary: of a reviewer who reads the whole
// branch, and of one who reads a later change to it and can keep them true. For any other it returns nil.
func (j *Judge) pullRequestQuestion(ctx context.Context, u *unit.Unit) *prompt.PullRequest {
	written := j.History.PullText
	onlyTask := u.Kind == unit.Group && len(u.Spec.PlanOrEmpty().Groups) == 1 && !j.History.BuiltTasks()
	laterChange := u.Kind == unit.Feedback && u.Merges == "" && written.Title != ""
	if u.Kind != unit.Branch && !onlyTask && !laterChange {
		return nil
	}
	style := j.Conventions(ctx)
	return &prompt.PullRequest{
		Title: written.Title, Summary: written.Summary, Limits: written.Limits,
		Language: prompt.LanguageName(style.Language), Subjects: style.Samples,
	}
}
