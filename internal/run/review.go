package run

import (
	"context"
	"errors"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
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
	case len(r.cfg.Review.Task) == 0 && u.Idle: // only a reviewer can say that nothing was needed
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
	if u.Kind == groupUnit && u.Idle && !report.Satisfied {
		unmoved := finding.Fault("aes", "nothing was changed, and no reviewer found the task already done", "")
		report.Findings = slices.Insert(report.Findings, 0, unmoved)
	}
	verdict.Reviewers, verdict.Findings = r.panelNames(u), report.Findings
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
	if u.Kind == branchUnit && u.Idle {
		return req, nil
	}
	// The spec is what code is judged by, and no part of the work.
	req.Skip, req.Brief.LeftOut = r.committed.holds, r.past.LeftOut
	req.Panel, err = review.Panel(names)
	return req, err
}

// changesCode reports whether two trees differ in more than bookkeeping: the
// spec's folder, and what is hidden from reviewers.
func (r *Run) changesCode(from, to string) (bool, error) {
	changes, err := r.repo.Changes(from, to)
	return slices.ContainsFunc(changes, func(c git.Change) bool {
		return !strings.HasPrefix(c.Path, specDir(r.name)+"/") && !review.Hidden(r.cfg.Review.Hide, c.Path)
	}), err
}
