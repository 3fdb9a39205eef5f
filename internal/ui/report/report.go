// Package report presents a review: on a terminal, as Markdown, as SARIF and on
// a pull request. Whatever a model or a repository wrote stays plain text.
package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/review"
	"aes/internal/review/reviewers"
	"aes/internal/text"
)

// standing returns the findings that nobody dismissed, in reading order.
func standing(r review.Report) []finding.Finding {
	found := slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return f.Dismissed != "" })
	finding.Sort(found)
	return found
}

// sides says what was reviewed.
func sides(r review.Report) string {
	s := "Review"
	if r.Head != "" {
		s += " of " + r.Head
	}
	if r.Base != "" {
		s += " against " + r.Base
	}
	return s
}

// verdict returns the conclusion in a word or two, and the sentence behind it.
func verdict(r review.Report) (outcome, reason string) {
	found := standing(r)
	blockers := len(finding.Blockers(found))
	var facts []string
	if blockers > 0 {
		facts = append(facts, text.Count(blockers, "blocking finding"))
	}
	if r.BelowThreshold() {
		facts = append(facts, fmt.Sprintf("the score is below the minimum of %g", r.MinScore))
	}
	for _, count := range []struct {
		n          int
		noun, rest string
	}{
		{len(found) - blockers, "remark", ""},
		{len(r.Findings) - len(found), "dismissed finding", ""},
		{len(r.Closed), "closed finding", ""},
		{len(r.NotReviewed), "file", " not reviewed"},
	} {
		if count.n > 0 {
			facts = append(facts, text.Count(count.n, count.noun)+count.rest)
		}
	}
	switch r.Verdict {
	case review.Pass:
		outcome = "Passed"
		facts = slices.Insert(facts, 0, "nothing blocks")
	case review.Block:
		outcome = "Blocked"
	case review.Empty:
		outcome = "Nothing to review"
		facts = slices.Insert(facts, 0, "no reviewer was called")
	default:
		outcome = "Incomplete"
		facts = slices.Insert(facts, 0, silence(r))
	}
	return outcome, strings.Join(facts, "; ") + "."
}

// silence says who left a review incomplete.
func silence(r review.Report) string {
	var names []string
	for _, o := range r.Reviewers {
		if o.Error != "" {
			names = append(names, o.Name)
		}
	}
	for _, s := range r.Scanners {
		if s.Error != "" {
			names = append(names, s.Name)
		}
	}
	if len(names) == 0 {
		return "the review did not finish, so run it again"
	}
	return "no usable answer from " + strings.Join(names, ", ") + ", so run the review again"
}

// reporters names those who reported f, each once.
func reporters(f finding.Finding) string {
	var names []string
	for _, report := range f.Reports {
		if !slices.Contains(names, report.Reviewer) {
			names = append(names, report.Reviewer)
		}
	}
	return strings.Join(names, ", ")
}

// place is where f is. It marks a line that only the base has.
func place(f finding.Finding) string {
	if f.Removed {
		return f.Place() + " (removed)"
	}
	return f.Place()
}

func effect(f finding.Finding) string {
	if f.Blocking {
		return "Blocking"
	}
	return "Advice"
}

// account is what a reviewer said, or why it said nothing.
func account(o review.Outcome) string {
	if o.Error != "" {
		return "FAILED: " + text.Line(o.Error, 600)
	}
	if o.Skipped {
		return "Not called: " + o.Why + "."
	}
	return o.Summary
}

func cost(o review.Outcome) string {
	switch {
	case o.Skipped:
		return "none"
	case o.Calls == 0 && o.Reused > 0:
		return "reused"
	case o.CostUSD == nil:
		return "unknown"
	}
	return text.Cost(*o.CostUSD, o.EstimatedUSD)
}

// totals returns the review's figures as pairs of a label and a value.
func totals(r review.Report) (rows [][2]string) {
	for _, o := range r.Reviewers {
		if o.Why != "" && o.Why != reviewers.Named && !o.Skipped {
			rows = append(rows, [2]string{"Called", o.Name + ": " + o.Why})
		}
	}
	if r.Score != nil {
		score := fmt.Sprintf("%.1f of 10", *r.Score)
		if r.MinScore > 0 {
			score += fmt.Sprintf(", minimum %g", r.MinScore)
		}
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(r.Scores)) {
			parts = append(parts, fmt.Sprintf("%s %.1f", name, r.Scores[name]))
		}
		if len(parts) > 0 {
			score += " (" + strings.Join(parts, ", ") + ")"
		}
		rows = append(rows, [2]string{"Score", score})
	}
	if r.Quality != nil {
		rows = append(rows, [2]string{"Quality", fmt.Sprintf("the evaluator gives this review %.1f of 10", *r.Quality)})
	}
	for _, s := range r.Scanners {
		account := s.Name + ": " + text.Count(s.Findings, "finding")
		if s.Clear > 0 {
			account += ", and " + text.Count(s.Clear, "result") + " with no fault"
		}
		if s.Error != "" {
			account += ". FAILED: " + s.Error
		}
		rows = append(rows, [2]string{"Scanner", account})
	}
	if len(r.Reviewers) > 0 {
		rows = append(rows, [2]string{"Total", text.Count(r.Lines, "line") + ", " + text.Seconds(r.Seconds) + ", " + spend(r.Reviewers)})
	}
	return rows
}

// spend adds up the calls and their cost, never counting an unknown cost as none.
func spend(outcomes []review.Outcome) string {
	var calls, unpriced int
	var usd, estimated float64
	for _, o := range outcomes {
		calls += o.Calls
		if o.CostUSD == nil {
			unpriced += o.Calls
		} else {
			usd += *o.CostUSD
			estimated += o.EstimatedUSD
		}
	}
	count := text.Count(calls, "agent call")
	switch {
	case calls == 0:
		return count
	case unpriced == calls:
		return count + ", cost unknown"
	case unpriced > 0:
		return fmt.Sprintf("%s, %s and %d of unknown cost", count, text.Cost(usd, estimated), unpriced)
	}
	return count + ", " + text.Cost(usd, estimated)
}

// closed lists the findings that scanners no longer report.
func closed(r review.Report, prose func(string) string) (lines []string) {
	for i, f := range r.Closed {
		if i == listedFiles {
			return append(lines, fmt.Sprintf("and %d more, which `--format json` lists", len(r.Closed)-i))
		}
		lines = append(lines, prose(closure(f)))
	}
	return lines
}

func closure(f finding.Finding) string {
	return fmt.Sprintf("%s %s (%s)", f.ID, f.Title, strings.TrimSuffix(reporters(f)+", "+f.Path, ", "))
}

// listedFiles is how many unread files, or closed findings, are named to a person. JSON and SARIF name them all.
const listedFiles = 30

// unread lists the files that nobody reviewed, each with its reason.
func unread(r review.Report, path, prose func(string) string) (lines []string) {
	for i, name := range r.NotReviewed {
		if i == listedFiles {
			return append(lines, fmt.Sprintf("and %d more, which `--format json` lists", len(r.NotReviewed)-i))
		}
		line := path(name)
		reason := r.Reasons[name]
		if reason != "" {
			line += ": " + prose(reason)
		}
		lines = append(lines, line)
	}
	return lines
}
