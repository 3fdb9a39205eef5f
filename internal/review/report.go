package review

import (
	"aes/internal/agent"
	"aes/internal/finding"
	"aes/internal/git"
)

// Verdict is what aes concludes from a review.
type Verdict string

// The verdicts.
const (
	Pass       Verdict = "pass"
	Block      Verdict = "block"
	Incomplete Verdict = "incomplete" // a reviewer, a scanner or the evaluator gave no usable answer
	Empty      Verdict = "empty"      // there was nothing to read
)

// Report is the outcome of a review. Its lists are never nil.
type Report struct {
	Verdict Verdict `json:"verdict"`
	// Base and Head name the two sides for a person, such as "main (1a2b3c4d)" and "the working tree".
	Base string `json:"base"`
	Head string `json:"head"`
	// Findings come blocking first, then by severity. Dismissed ones are among them.
	Findings []finding.Finding `json:"findings"`
	// NotReviewed lists the changed files that no reviewer read, and Reasons says why, by path.
	NotReviewed []string          `json:"not_reviewed"`
	Reasons     map[string]string `json:"not_reviewed_reasons"`
	// Reviewers has an entry for each reviewer that had something to read, then for the evaluator.
	Reviewers []Outcome `json:"reviewers"`
	// Scanners has an entry for each tool that was imported, and Closed holds what those no longer report.
	Scanners []Scanner         `json:"scanners"`
	Closed   []finding.Finding `json:"closed"`
	// Score is the weighted mean of Scores, from 0 to 10, and nil if nobody scored.
	// Below MinScore, where that is set, the verdict is Block whatever the findings.
	Score    *float64           `json:"score"`
	Scores   map[string]float64 `json:"scores"`
	MinScore float64            `json:"min_score,omitempty"`
	// Quality is the evaluator's score for the review itself, from 0 to 10.
	Quality *float64 `json:"quality,omitempty"`
	// Lines is the size of what was read, and Seconds how long the review took.
	Lines   int     `json:"lines"`
	Seconds float64 `json:"seconds"`

	// Satisfied is a reviewer's word that a task needed no change.
	Satisfied bool `json:"-"`
	// Files is the whole change.
	Files []git.FileDiff `json:"-"`
}

// Outcome is one reviewer's part in a review.
type Outcome struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Error says why it gave no usable answer.
	Error string `json:"error,omitempty"`
	// Calls counts the calls made, and Reused the stored answers that saved one.
	Calls  int `json:"calls"`
	Reused int `json:"reused"`
	agent.Usage
	Seconds float64 `json:"seconds"`
}

// Scanner is one tool's part in a review.
type Scanner struct {
	Name     string `json:"name"`
	Findings int    `json:"findings"`
	// Clear counts its results that report no fault.
	Clear int `json:"clear"`
	// Error says why its findings may be only a part.
	Error string `json:"error,omitempty"`
}

// BelowThreshold reports whether the score alone blocks.
func (r Report) BelowThreshold() bool { return r.Score != nil && *r.Score < r.MinScore }
