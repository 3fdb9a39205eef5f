package review

import (
	"fmt"
	"strings"

	"aes/internal/agent"
	"aes/internal/agent/prompt"
	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/review/scanner"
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
	// Base names the side before the change for a person, such as "main (1a2b3c4d)".
	Base string `json:"base"`
	// Head names the side after it, such as "the working tree".
	Head string `json:"head"`
	// Findings come blocking first, then by severity. Dismissed ones are among them.
	Findings []finding.Finding `json:"findings"`
	// NotReviewed lists the changed files that no reviewer read, and Reasons says why, by path.
	NotReviewed []string          `json:"not_reviewed"`
	Reasons     map[string]string `json:"not_reviewed_reasons"`
	// Reviewers has an entry for each reviewer that had something to read, then for the evaluator.
	Reviewers []Outcome `json:"reviewers"`
	// Scanners has an entry for each tool that was imported, and Closed holds what those no longer report.
	Scanners []scanner.Tool    `json:"scanners"`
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
	// Outdated lists the ids of the earlier advice that no longer holds.
	Outdated []string `json:"outdated"`
	// Size is how large the work is, if the request asked and a reviewer said.
	Size Size `json:"size,omitempty"`
	// PullRequest is a title and a summary, if the request asked and a reviewer wrote them.
	PullRequest *PullRequest `json:"pull_request,omitempty"`
	// Fixes is set when an implementer was to act on the findings.
	Fixes *Fixes `json:"fix,omitempty"`

	// Satisfied is a reviewer's word that a task needed no change.
	Satisfied bool `json:"-"`
	// Files is the whole change.
	Files []git.FileDiff `json:"-"`
}

// Outcome is one reviewer's part in a review.
type Outcome struct {
	Name string `json:"name"`
	// Why says why it was called, or why it was skipped.
	Why string `json:"why"`
	// Skipped is set when it was not called, since it had read the change already.
	Skipped bool   `json:"skipped,omitempty"`
	Summary string `json:"summary"`
	// Error says why it gave no usable answer.
	Error string `json:"error,omitempty"`
	// Calls counts the calls made, and Reused the stored answers that saved one.
	Calls  int `json:"calls"`
	Reused int `json:"reused"`
	agent.Usage
	Seconds float64 `json:"seconds"`
}

func newReport(minScore float64) Report {
	return Report{
		Findings: []finding.Finding{}, Reasons: map[string]string{}, Reviewers: []Outcome{}, Scanners: []scanner.Tool{},
		Closed: []finding.Finding{}, Scores: map[string]float64{}, MinScore: minScore, Outdated: []string{},
	}
}

// Readers names the reviewers that have read the change, in this review or before it.
func (r Report) Readers() []string {
	var names []string
	for _, outcome := range r.Reviewers {
		if outcome.Name != evaluatorName && outcome.Error == "" {
			names = append(names, outcome.Name)
		}
	}
	return names
}

// BelowThreshold reports whether the score alone blocks.
func (r Report) BelowThreshold() bool { return r.Score != nil && *r.Score < r.MinScore }

// score averages each criterion over the answers that score it, and weighs the criteria.
func (r *Report) score(criteria []prompt.Criterion, answers []answer) error {
	var sum, weight float64
	for _, criterion := range criteria {
		var total, count float64
		for _, reply := range answers {
			for name, value := range reply.Scores {
				name = strings.TrimSpace(name)
				if value >= 0 && (strings.EqualFold(name, criterion.Name) || strings.EqualFold(name, criterion.Text)) {
					total += float64(value)
					count++
				}
			}
		}
		if count > 0 {
			r.Scores[criterion.Name] = total / count
			sum += criterion.Weight * total / count
			weight += criterion.Weight
		}
	}
	if weight > 0 {
		r.Score = new(sum / weight)
	} else if r.MinScore > 0 && len(criteria) > 0 && r.Lines > 0 && len(answers) > 0 {
		return fmt.Errorf("review.min_score is %g, and no reviewer gave a score", r.MinScore)
	}
	return nil
}
