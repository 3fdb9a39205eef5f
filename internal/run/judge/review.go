// Package judge gives the verdicts on verified work: the policy's and the blind reviewers'.
// It also has the description judged, and the codebase studied. It returns events, and records nothing.
package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/check"
	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/review/blind"
	"aes/internal/review/reviewers"
	"aes/internal/run/brief"
	"aes/internal/run/convention"
	"aes/internal/run/event"
	"aes/internal/run/installed"
	"aes/internal/run/journal"
	"aes/internal/run/specs"
	"aes/internal/run/standards"
	"aes/internal/run/status"
	"aes/internal/run/unit"
	"aes/internal/run/verify"
	"aes/internal/run/worktree"
	"aes/internal/text"
)

// Judge judges one run's work.
type Judge struct {
	unit.Finder
	Specs     *specs.Reader
	Worktree  *worktree.Worktree
	Verify    *verify.Runner
	Standards *standards.Reader
	Brief     brief.Writer
	Framework installed.Framework
	// Conventions returns how the project words its commits, which a pull request's title follows.
	Conventions func(context.Context) convention.Style
	Tell        status.Tell

	copies *blind.Copies
}

// Close releases the reviewers' copies.
func (j *Judge) Close() {
	if j.copies != nil {
		j.copies.Close()
	}
}

// blindCopies returns the copies in which reviewers and other reading agents work.
func (j *Judge) blindCopies() (*blind.Copies, error) {
	if j.copies != nil {
		return j.copies, nil
	}
	var err error
	j.copies, err = blind.Open(j.Project, j.Name)
	return j.copies, err
}

// PrefillBlindCopy begins to make the reviewers' copy hold the branch's head, so that it is written while set-up or checks run.
// It does nothing unless the sandbox keeps those commands from changing the copy afterwards.
func (j *Judge) PrefillBlindCopy(ctx context.Context) error {
	task, branch := j.Panels()
	if !j.Sandbox.EnforcesReadOnly() || len(task)+len(branch) == 0 {
		return nil
	}
	copies, err := j.blindCopies()
	if err != nil {
		return err
	}
	head, err := j.Repo.TreeAt(j.History.Head) // the work in hand has not been screened for secrets
	if err != nil {
		return err
	}
	copies.Prefill(ctx, head.ID, j.Config.Review.Hide)
	return nil
}

// Review has a unit's change judged, blind.
func (j *Judge) Review(ctx context.Context, reviewer agent.Agent, u *unit.Unit) (event.Reviewed, error) {
	verdict := event.Reviewed{Phase: u.Judge.Name, Unit: u.Key, Tree: u.Tree, Digest: j.ReviewDigest(u)}
	// The grounds are read first, so that an edit made during the review counts as new.
	verdict.Grounds = map[string]string{instructionsGround: j.instructionsDigest(u)}
	held, err := j.Standards.Read(ctx)
	if err != nil {
		return verdict, err
	}
	resolutions, err := review.Resolutions(j.Project)
	if err != nil {
		return verdict, err
	}
	// Whoever reviews, a fix that a person chose is not undone without them.
	verdict.Findings, err = j.reversals(ctx, u)
	if err == nil && len(verdict.Findings) == 0 && len(j.Panel(u)) > 0 {
		err = j.askReviewers(ctx, reviewer, u, held, &verdict)
	}
	if err != nil {
		return verdict, err
	}
	verdict.Grounds[dismissalsGround] = review.DismissalsDigest(resolutions, verdict.Findings)
	verdict.Grounds[standardsGround], err = j.standardsDigest(held, u, verdict)
	return verdict, err
}

func (j *Judge) askReviewers(ctx context.Context, reviewer agent.Agent, u *unit.Unit, held review.Standards, verdict *event.Reviewed) error {
	req, err := j.reviewRequest(ctx, u, held)
	if err != nil {
		return err
	}
	copies, err := j.blindCopies()
	if err != nil {
		return err
	}
	req.Agent = reviewer
	req.Probes, err = j.Verify.Probes(u.Tree)
	if err != nil {
		return err
	}
	defer req.Probes.Runner.Close()
	report, err := review.New(j.Project, j.Config, copies).Review(ctx, req)
	if err := errors.Join(err, j.inspectWorktree(context.WithoutCancel(ctx), u)); err != nil {
		return err
	}
	if u.HasTask() && u.NoCodeChange && !report.Satisfied {
		verdict.Findings = append(verdict.Findings, finding.Fault("aes", "nothing was changed, and no reviewer found the task already done", ""))
	}
	if report.BelowThreshold() {
		title := fmt.Sprintf("the reviewers' score of %.1f is below review.min_score, which is %g", *report.Score, report.MinScore)
		verdict.Findings = append(verdict.Findings, finding.Fault("aes", title, scoreSheet(report)))
	}
	for _, outcome := range report.Reviewers {
		if !slices.Contains(report.Readers(), outcome.Name) {
			continue
		}
		verdict.Reviewers = append(verdict.Reviewers, outcome.Name)
		if u.Kind == unit.Feedback && u.NoCodeChange { // the reply gives it as the reason
			verdict.Summary = cmp.Or(verdict.Summary, text.Line(outcome.Summary, 1000))
		}
	}
	verdict.Findings = append(verdict.Findings, report.Findings...)
	verdict.NotReviewed = report.NotReviewed
	verdict.Lines = report.Lines
	verdict.Outdated = slices.Concat(report.Outdated, j.mendedAdvice(u, report))
	if report.PullRequest != nil {
		verdict.PullText = &journal.PullText{Title: report.PullRequest.Title, Summary: report.PullRequest.Summary, Limits: report.PullRequest.Limits}
	}
	for _, f := range finding.Blockers(verdict.Findings) {
		if slices.Contains(j.Revisable(u), f.Cause) && !slices.Contains(verdict.Reopens, f.Cause) {
			verdict.Reopens = append(verdict.Reopens, f.Cause)
		}
	}
	return nil
}

// inspectWorktree looks for changes to the worktree after a review, since the commit or a rewind would write over them.
// A snapshot is stale only where no reviewer can write, so what that one has missed is a person's, and is judged next.
func (j *Judge) inspectWorktree(ctx context.Context, u *unit.Unit) error {
	if j.Worktree.IsStale() {
		return j.Worktree.Confirm(ctx)
	}
	return j.Worktree.UndoChangesBy(ctx, "something during the review", u.Tree)
}

func scoreSheet(report review.Report) string {
	var lines []string
	for name, score := range report.Scores {
		lines = append(lines, fmt.Sprintf("%s: %.1f", name, score))
	}
	slices.Sort(lines)
	for _, outcome := range report.Reviewers {
		lines = append(lines, outcome.Name+": "+outcome.Summary)
	}
	return strings.Join(lines, "\n")
}

func (j *Judge) reviewRequest(ctx context.Context, u *unit.Unit, held review.Standards) (review.Request, error) {
	req := review.Request{
		Standards:          held,
		Index:              j.Brief.Code.Index(),
		Phase:              u.Judge.Name,
		SpecDir:            j.Layout.Dir(),
		Tasks:              u.TaskRefs(),
		Base:               u.Base,
		Tree:               u.Tree,
		Always:             u.HasTask(),
		ReviewNewGenerated: true,
	}
	j.addEarlierReviews(ctx, u, &req)
	var err error
	req.Brief, err = j.Brief.Shared(ctx, u)
	if err != nil {
		return req, err
	}
	req.Memory, err = j.Standards.MemoryForReview(ctx, u.Spec.Tree)
	if err != nil {
		return req, err
	}
	if u.Kind == unit.Document {
		concern, err := j.Prompts.Render(ctx, u.Judge.Prompt, prompt.Data{Target: u.File, Inputs: req.Brief.Inputs})
		req.Panel = []reviewers.Reviewer{{Name: u.Key, Concern: concern}}
		req.Criteria = nil
		return req, err
	}
	req.Panel = reviewers.Select(req.Panel, j.Panel(u))
	req.Brief.LeftOut = j.History.LeftOut
	req.PullRequest = j.pullRequestQuestion(ctx, u)
	// The spec is what code is judged by, and no part of the work.
	req.Skip = u.Spec.IsSpecOrMemory
	if u.Kind != unit.Branch { // aes commits its memory apart, so an edit of it here is the author's
		req.Skip = u.Spec.IsSpecFile
	}
	req.Brief.TestEdits = j.testEdits(u)
	req.Brief.CheckResults = check.Describe(j.ChecksOn(u.Tree).Checks)
	return req, nil
}
