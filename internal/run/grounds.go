package run

import (
	"context"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/review/reviewers"
	"aes/internal/run/journal"
)

// A review rests on three things that a person can change without touching the
// work. Its record holds a digest of each, under these names.
const (
	instructionsGround = "instructions"
	standardsGround    = "standards"
	dismissalsGround   = "dismissals"
)

// instructionsDigest identifies the prompts and the checkout's reviewers that judge a unit.
func (r *Run) instructionsDigest(u *Unit) string {
	parts := []string{r.prompts.Source("review", "evaluate", "debate", u.Judge.Prompt)}
	for _, name := range r.panelNames(u) {
		own, _ := r.project.ReadFile(".aes/reviewers/" + strings.TrimSpace(name) + ".md") // a built-in reviewer has no file
		parts = append(parts, string(plain(own)))
	}
	return digest(parts...)
}

// standardsDigest identifies the part of the standards that bears on a verdict,
// so that other commits of the base leave the verdict standing.
func (r *Run) standardsDigest(standards review.Standards, u *Unit, verdict *journal.Record) (string, error) {
	changes, err := r.repo.Changes(u.Base, verdict.Tree)
	if err != nil {
		return "", err
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	standards.Panel = reviewers.Select(standards.Panel, r.panelNames(u))
	return standards.Digest(paths, verdict.Findings), nil
}

// refreshStandards reads the standards that verdicts are held against, if there are any verdicts.
func (r *Run) refreshStandards(ctx context.Context) {
	if len(r.past.Verdicts) > 0 {
		_, _ = r.standards(ctx) // the next step that needs them reports the error
	}
}

// standsBy reports whether a verdict was given under the standards as they were last read.
func (r *Run) standsBy(u *Unit, verdict *journal.Record) bool {
	given := verdict.Grounds[standardsGround]
	if given == "" || r.judge.at == "" {
		return true
	}
	now, err := r.standardsDigest(r.judge.Standards, u, verdict)
	return err == nil && now == given
}

// currentReview returns the verdict on a unit's tree, or nil if there is none or
// its grounds have changed. A verdict that names no instructions stands under any.
func (r *Run) currentReview(u *Unit) (*journal.Record, error) {
	verdict := r.past.Verdicts[r.reviewDigest(u)]
	if verdict == nil || !r.standsBy(u, verdict) {
		return nil, nil
	}
	if given := verdict.Grounds[instructionsGround]; given != "" && given != r.instructionsDigest(u) {
		return nil, nil
	}
	if len(verdict.Findings) == 0 {
		return verdict, nil
	}
	resolutions, err := review.Resolutions(r.project)
	if err != nil || review.DismissalsDigest(resolutions, verdict.Findings) != verdict.Grounds[dismissalsGround] {
		return nil, err
	}
	return verdict, nil
}

// dismissal words the way past a reviewer's finding that is wrong, or is "" if no reviewer's is among them.
func dismissal(findings []finding.Finding) string {
	i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Proved })
	if i < 0 {
		return ""
	}
	return ", or dismiss a wrong finding with: aes review resolve " + findings[i].ID + " wrong"
}

// earlierRounds returns the reviews that blocked a unit's earlier trees, without a verdict that is being replaced.
func earlierRounds(rounds []*journal.Record, replaced string) []*journal.Record {
	return slices.DeleteFunc(slices.Clone(rounds), func(round *journal.Record) bool { return round.Digest == replaced })
}
