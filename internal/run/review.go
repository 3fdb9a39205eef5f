package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"aes/internal/agent/prompt"
	verify "aes/internal/check"
	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/index"
	"aes/internal/review"
	"aes/internal/review/blind"
	"aes/internal/review/reviewers"
	"aes/internal/run/journal"
	"aes/internal/text"
)

// blindCopies returns the copies that reviewers and other reading agents work in.
func (r *Run) blindCopies() (_ *blind.Copies, err error) {
	if r.copies == nil {
		r.copies, err = blind.Open(r.project, r.name)
	}
	return r.copies, err
}

// blindCopy returns a folder that holds a tree as reviewers see it.
func (r *Run) blindCopy(tree string) (string, error) {
	copies, err := r.blindCopies()
	if err != nil {
		return "", err
	}
	return copies.Tree(tree, r.cfg.Review.Hide)
}

// codeIndex returns the repository's code index, or nil if it cannot be opened.
func (r *Run) codeIndex() *index.Index {
	if r.index == nil {
		r.index, _ = index.Open(r.project) // a prompt can do without
	}
	return r.index
}

// probesFor returns how the evaluator's probes are run on a tree. The caller closes the runner.
func (r *Run) probesFor(tree string) (review.Probes, error) {
	subject, err := r.subjectFor(tree)
	refusal := probe.Refusal(r.cfg.Review.Probes, r.sandbox.Confines(), false)
	return review.Probes{Runner: probe.NewRunner(r.copyOptions()), Subject: subject, Refusal: refusal}, err
}

// panelNames returns who reviews a unit.
func (r *Run) panelNames(u *Unit) []string {
	switch {
	case u.Kind == documentUnit && u.Judge.Name == "", u.Kind == branchUnit && u.Idle:
		return nil
	case u.Kind == documentUnit:
		return []string{u.Key}
	case u.Kind == branchUnit:
		return u.Judge.Panel(r.cfg.Review.BranchReviewers())
	case len(u.Judge.Panel(r.cfg.Review.TaskReviewers())) == 0 && u.Idle: // only a reviewer can say that nothing was needed
		return []string{"rules"}
	}
	return u.Judge.Panel(r.cfg.Review.TaskReviewers())
}

// review has a unit's change judged, blind.
func (r *Run) review(ctx context.Context, u *Unit) error {
	verdict := journal.Record{Type: journal.Reviewed, Phase: u.Judge.Name, Unit: u.Key, Tree: u.Tree, Digest: r.reviewDigest(u)}
	verdict.Grounds = map[string]string{instructionsGround: r.instructionsDigest(u)}
	standards, err := r.standards(ctx) // first, so that an edit made during the review counts as new
	if err != nil {
		return err
	}
	req, err := r.reviewRequest(ctx, u)
	if err != nil {
		return err
	}
	resolutions, err := review.Resolutions(r.project) // first, so that one made during the review counts as new
	if err != nil {
		return err
	}
	record := func() (err error) {
		if verdict.Grounds[standardsGround], err = r.standardsDigest(standards, u, &verdict); err != nil {
			return err
		}
		verdict.Grounds[dismissalsGround] = review.DismissalsDigest(resolutions, verdict.Findings)
		return r.record(verdict)
	}
	// Whoever reviews, a fix that a person chose is not undone without them.
	if verdict.Findings, err = r.reversals(ctx, u); err != nil {
		return err
	}
	if len(req.Panel) == 0 || len(verdict.Findings) > 0 {
		return record()
	}
	copies, err := r.blindCopies()
	if err != nil {
		return err
	}
	req.Agent = r.agent(u.Key)
	req.Index = r.codeIndex()
	req.Probes, err = r.probesFor(u.Tree)
	if err != nil {
		return err
	}
	defer req.Probes.Runner.Close()
	report, err := review.New(r.project, r.cfg, copies).Review(ctx, req)
	// Also in a sandbox: a person may have edited a file that the commit or a rewind would write over.
	if err := errors.Join(err, r.restore(context.WithoutCancel(ctx), u.Tree, "something during the review")); err != nil {
		return err
	}
	if u.assigned() && u.Idle && !report.Satisfied {
		verdict.Findings = append(verdict.Findings, finding.Fault("aes", "nothing was changed, and no reviewer found the task already done", ""))
	}
	if report.BelowThreshold() {
		title := fmt.Sprintf("the reviewers' score of %.1f is below review.min_score, which is %g", *report.Score, report.MinScore)
		verdict.Findings = append(verdict.Findings, finding.Fault("aes", title, scoreSheet(report)))
	}
	for _, outcome := range report.Reviewers {
		if slices.ContainsFunc(req.Panel, func(p reviewers.Reviewer) bool { return p.Name == outcome.Name }) {
			verdict.Reviewers = append(verdict.Reviewers, outcome.Name)
			if u.Kind == feedbackUnit && u.Idle { // the reply gives it as the reason
				verdict.Text = cmp.Or(verdict.Text, text.Line(outcome.Summary, 1000))
			}
		}
	}
	verdict.Findings, verdict.Paths, verdict.Lines = append(verdict.Findings, report.Findings...), report.NotReviewed, report.Lines
	verdict.Reopens = r.causes(u.Key, verdict.Findings)
	return record()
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

func (r *Run) reviewRequest(ctx context.Context, u *Unit) (req review.Request, err error) {
	req = review.Request{Phase: u.Judge.Name, SpecDir: r.specDir(), Tasks: u.refs(), Base: u.Base, Tree: u.Tree, Always: u.assigned(), ReviewNewGenerated: true}
	if req.Brief, err = r.brief(ctx, u); err != nil {
		return req, err
	}
	if req.Standards, err = r.standards(ctx); err != nil {
		return req, err
	}
	if req.Memory, err = r.reviewMemory(ctx); err != nil {
		return req, err
	}
	if rounds := earlierRounds(r.past.unit(u.Key).Rounds, r.reviewDigest(u)); len(rounds) > 0 {
		// A round that read no change passed no lines.
		if last := rounds[len(rounds)-1]; last.Lines > 0 {
			req.Earlier = review.Round{Tree: last.Tree, Findings: finding.Blockers(last.Findings)}
		}
	}
	names := r.panelNames(u)
	if u.Kind == documentUnit && len(names) > 0 {
		concern, err := r.prompts.Render(ctx, u.Judge.Prompt, prompt.Data{Target: u.File, Inputs: req.Brief.Inputs})
		req.Panel, req.Criteria = []reviewers.Reviewer{{Name: u.Key, Concern: concern}}, nil
		return req, err
	}
	req.Panel = reviewers.Select(req.Panel, names)
	// The spec is what code is judged by, and no part of the work.
	req.Skip, req.Brief.LeftOut = r.bookkeeping, r.past.LeftOut
	if u.assigned() { // aes commits its memory apart, so an edit of it here is the maker's
		req.Skip = r.isSpecFile
	}
	if checked, ok := r.past.Verdicts[r.checkDigest(baseUnit, u.Tree)]; ok {
		req.Brief.CheckResults = verify.Describe(checked.Checks)
	}
	return req, nil
}

// changesCode reports whether two trees differ in more than bookkeeping: the
// spec's documents, and what is hidden from reviewers.
func (r *Run) changesCode(from, to string) (bool, error) {
	changes, err := r.repo.Changes(from, to)
	return slices.ContainsFunc(changes, func(c git.Change) bool {
		return !r.isSpecFile(c.Path) && !blind.Hidden(r.cfg.Review.Hide, c.Path)
	}), err
}
