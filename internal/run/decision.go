package run

import (
	"context"
	"slices"
	"strings"

	"aes/internal/finding"
	"aes/internal/git"
	"aes/internal/run/journal"
	"aes/internal/text"
)

// decisionSource is the reporter of findings about a person's decisions.
const decisionSource = "decisions"

// chosenFix is the attempt that carried out a person's answer.
type chosenFix struct{ Answer, Before, After string }

// choices returns a question for each finding whose fix a person must choose and has not.
func (h *history) choices(findings []finding.Finding) []string {
	var questions []string
	for _, f := range findings {
		decided := slices.ContainsFunc(h.Decided, func(old finding.Finding) bool { return old.ID == f.ID || finding.Same(old, f) })
		if len(f.Options) > 1 && (!decided || isReversal(f)) {
			questions = append(questions, f.Title+": "+strings.Join(f.Options, "; or ")+"?")
		}
	}
	return questions
}

func isReversal(f finding.Finding) bool {
	return len(f.Reports) > 0 && f.Reports[0].Reviewer == decisionSource
}

// choice is the question that a unit's findings put to a person, if any.
func (r *Run) choice(u *Unit) *journal.Record {
	if questions := r.past.choices(u.Findings); len(questions) > 0 && u.Made {
		return &journal.Record{Text: "a person must choose between fixes that differ in behaviour", Questions: questions}
	}
	return nil
}

// reversals reports where a later attempt has undone the fix that a person chose.
func (r *Run) reversals(ctx context.Context, u *Unit) ([]finding.Finding, error) {
	var found []finding.Finding
	for _, fix := range r.past.Chosen {
		files, err := r.repo.Diff(ctx, fix.Before, fix.After)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			now, _ := r.repo.Tree(u.Tree).Read(file.Path) // a deleted file has none of the lines
			if file.Old.ID != "" && reverted(file, string(now)) {
				f := finding.Fault(decisionSource, "the change undoes what was done for the answer \""+text.Line(fix.Answer, 120)+"\"", "")
				f.Path, f.Options = file.Path, []string{"put the chosen fix back", "accept the reversal"}
				f.Identify()
				found = append(found, f)
			}
		}
	}
	return found, nil
}

// reverted reports whether content has lost all that a change added to a file, and has back all that it removed.
func reverted(change git.FileDiff, content string) bool {
	have, net := map[string]bool{}, map[string]int{}
	for line := range strings.Lines(content) {
		have[strings.TrimSpace(line)] = true
	}
	for _, hunk := range change.Hunks {
		for _, line := range hunk.Lines {
			if code := strings.TrimSpace(line.Line); len(code) > 3 { // not a lone brace
				if line.New() {
					net[code]++
				}
				if line.Old() {
					net[code]--
				}
			}
		}
	}
	changed := false
	for code, n := range net {
		if n > 0 && have[code] || n < 0 && !have[code] {
			return false
		}
		changed = changed || n != 0
	}
	return changed
}

// bestRound returns the tree of the round with the fewest blocking findings, the earliest of equals.
func bestRound(rounds []*journal.Record) string {
	return slices.MinFunc(rounds, func(a, b *journal.Record) int {
		return len(finding.Blockers(a.Findings)) - len(finding.Blockers(b.Findings))
	}).Tree
}

// rewind returns a unit whose fixes only made things worse to its best round.
func (r *Run) rewind(ctx context.Context, u *Unit) error {
	if _, err := r.keep(ctx, u.Tree); err != nil {
		return err
	}
	if _, err := r.putBack(ctx, u.Best, u.Tree, func(c git.Change) bool { return u.Kind == documentUnit || !r.committed.protects(c) }); err != nil {
		return err
	}
	return r.record(journal.Record{Type: journal.Rewound, Unit: u.Key, Head: r.past.Head, Tree: u.Best, Document: u.File, Text: r.ref(u.Tree)})
}
