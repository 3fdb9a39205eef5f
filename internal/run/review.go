package run

import (
	"context"
	"errors"
	"slices"

	"aes/internal/finding"
	"aes/internal/journal"
	"aes/internal/prompt"
	"aes/internal/review"
)

// engine returns the review engine, with its calls booked to a unit.
func (r *Run) engine(unit string) (*review.Engine, error) {
	if r.reviewer == nil {
		dir, err := r.scratchDir("reviews", r.name)
		if err != nil {
			return nil, err
		}
		r.reviewer = &review.Engine{Repo: r.repo, Prompts: r.prompts, Hide: r.cfg.Review.Hide, Dir: dir}
	}
	r.reviewer.Agent = r.agent(unit)
	return r.reviewer, nil
}

// panelNames returns who reviews a unit.
func (r *Run) panelNames(u *Unit) []string {
	switch {
	case u.Kind == documentUnit && u.Judge.Name == "":
		return nil
	case u.Kind == documentUnit:
		return []string{u.Key}
	case u.Kind == branchUnit:
		return r.cfg.Review.Branch
	case len(r.cfg.Review.Task) == 0 && u.Tree == u.Base: // only a reviewer can say that nothing was needed
		return []string{"rules"}
	}
	return r.cfg.Review.Task
}

// review has a unit's change judged, blind.
func (r *Run) review(ctx context.Context, u *Unit) error {
	verdict := journal.Record{Type: journal.Reviewed, Phase: u.Judge.Name, Unit: u.Key, Tree: u.Tree, Digest: r.reviewDigest(u)}
	req, err := r.reviewRequest(u)
	if err != nil {
		return err
	}
	if len(req.Panel) == 0 {
		return r.record(verdict)
	}
	engine, err := r.engine(u.Key)
	if err != nil {
		return err
	}
	report, err := engine.Review(ctx, req)
	if err := errors.Join(err, r.restore(context.WithoutCancel(ctx), u.Tree, "something during the review")); err != nil {
		return err
	}
	if u.Kind == groupUnit && u.Tree == u.Base && !report.Satisfied {
		unmoved := finding.Fault("aes", "nothing was changed, and no reviewer found the task already done", "")
		report.Findings = slices.Insert(report.Findings, 0, unmoved)
	}
	verdict.Reviewers, verdict.Findings, verdict.Text = r.panelNames(u), report.Findings, report.Summary
	verdict.Paths, verdict.Lines = report.NotReviewed, report.Lines
	return r.record(verdict)
}

func (r *Run) reviewRequest(u *Unit) (req review.Request, err error) {
	req = review.Request{Phase: u.Judge.Name, SpecDir: specDir(r.name), Tasks: u.refs(), Base: u.Base, Tree: u.Tree}
	if req.Brief, err = r.brief(u); err != nil {
		return req, err
	}
	if req.Rules, err = r.projectRules(); err != nil {
		return req, err
	}
	if rounds := r.past.unit(u.Key).Rounds; len(rounds) > 0 {
		// A round that saw no change passed no lines.
		if last := rounds[len(rounds)-1]; last.Lines > 0 {
			req.Earlier = review.Round{Tree: last.Tree, Findings: finding.Blockers(last.Findings)}
		}
	}
	names := r.panelNames(u)
	if u.Kind == documentUnit && len(names) > 0 {
		concern, err := r.prompts.Render(u.Judge.Prompt, prompt.Data{Target: u.File, Inputs: req.Brief.Inputs})
		req.Panel = []review.Reviewer{{Name: u.Key, Concern: concern}}
		return req, err
	}
	if u.Kind == branchUnit {
		// The spec is what the branch is judged by, and no part of the work.
		req.Skip = r.committed.holds
		if code, err := r.changesCode(u); err != nil || !code {
			return req, err
		}
	}
	req.Panel, err = review.Panel(names)
	return req, err
}

func (r *Run) changesCode(u *Unit) (bool, error) {
	changes, err := r.repo.Changes(u.Base, u.Tree)
	for _, change := range changes {
		if !r.committed.holds(change.Path) {
			return true, nil
		}
	}
	return false, err
}
