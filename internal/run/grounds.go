package run

import (
	"slices"
	"strings"

	"aes/internal/journal"
	"aes/internal/review"
)

// A review rests on two things that a person can change without touching the
// work. Its record holds a digest of each, under these names.
const (
	instructionsGround = "instructions"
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

// currentReview returns the verdict on a unit's tree, or nil if there is none or
// its grounds have changed. A verdict that names no instructions stands under any.
func (r *Run) currentReview(u *Unit) (*journal.Record, error) {
	verdict := r.past.Verdicts[r.reviewDigest(u)]
	if verdict == nil {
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

// earlierRounds returns the reviews that blocked a unit's earlier trees, without a verdict that is being replaced.
func earlierRounds(rounds []*journal.Record, replaced string) []*journal.Record {
	return slices.DeleteFunc(slices.Clone(rounds), func(round *journal.Record) bool { return round.Digest == replaced })
}
