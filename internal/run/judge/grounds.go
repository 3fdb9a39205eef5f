package judge

import (
	"context"
	"strings"

	"aes/internal/project"
	"aes/internal/review"
	"aes/internal/review/reviewers"
	"aes/internal/run/event"
	"aes/internal/run/unit"
	"aes/internal/text"
)

// A review rests on three things that a person can change without touching the
// work. Its event holds a digest of each, under these names.
const (
	instructionsGround = "instructions"
	standardsGround    = "standards"
	dismissalsGround   = "dismissals"
)

// CurrentReview returns the review of a unit's tree, or nil if there is none or its
// grounds have changed. A review that names no instructions stands under any.
func (j *Judge) CurrentReview(ctx context.Context, u *unit.Unit) (*event.Reviewed, error) {
	verdict := j.History.ReviewVerdicts[j.ReviewDigest(u)]
	if verdict == nil || j.standardsChanged(ctx, u, verdict) {
		return nil, nil
	}
	instructions := verdict.Grounds[instructionsGround]
	if instructions != "" && instructions != j.instructionsDigest(u) {
		return nil, nil
	}
	if len(verdict.Findings) == 0 {
		return verdict, nil
	}
	resolutions, err := review.Resolutions(j.Project)
	if err != nil || review.DismissalsDigest(resolutions, verdict.Findings) != verdict.Grounds[dismissalsGround] {
		return nil, err
	}
	return verdict, nil
}

// standardsChanged reports whether the base's standards are no longer those that a review was given under. Published work is not judged again for that.
func (j *Judge) standardsChanged(ctx context.Context, u *unit.Unit, verdict *event.Reviewed) bool {
	given := verdict.Grounds[standardsGround]
	if given == "" || j.History.HeadIsPublished() {
		return false
	}
	held, err := j.Standards.Read(ctx)
	if err != nil {
		return false // the next step that needs them reports the error
	}
	now, err := j.standardsDigest(held, u, *verdict)
	return err != nil || now != given
}

// instructionsDigest identifies the prompts and the checkout's reviewers that judge a unit.
func (j *Judge) instructionsDigest(u *unit.Unit) string {
	parts := []string{j.Prompts.Source("review", "evaluate", "debate", u.Judge.Prompt)}
	for _, name := range j.Panel(u) {
		own, _ := j.Project.ReadFile(".aes/reviewers/" + strings.TrimSpace(name) + ".md") // a built-in reviewer has no file
		parts = append(parts, string(text.WithLF(own)))
	}
	return project.Digest(parts...)
}

// standardsDigest identifies the part of the standards that bears on a review, so that other commits of the base leave it standing.
func (j *Judge) standardsDigest(held review.Standards, u *unit.Unit, verdict event.Reviewed) (string, error) {
	changed, err := j.Repo.ChangedPaths(u.Base, verdict.Tree)
	if err != nil {
		return "", err
	}
	held.Panel = reviewers.Select(held.Panel, j.Panel(u))
	return held.Digest(changed, verdict.Findings), nil
}
