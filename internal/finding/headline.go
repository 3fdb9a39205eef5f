package finding

import (
	"fmt"
	"strings"

	"aes/internal/text"
)

// Headline names the first of some findings, and counts the others.
func Headline(findings []Finding) string {
	title := text.Line(findings[0].Title, 200)
	if len(findings) > 1 {
		title += fmt.Sprintf(" (and %d more)", len(findings)-1)
	}
	return title
}

// WithoutRepeats drops the findings that repeat an earlier one word for word.
func WithoutRepeats(findings []Finding) []Finding {
	seen := map[string]bool{}
	var distinct []Finding
	for _, f := range findings {
		if !seen[f.ID+f.Output] {
			distinct = append(distinct, f)
		}
		seen[f.ID+f.Output] = true
	}
	return distinct
}

// RefutedPrefix starts the reason why a finding that the evaluator refuted does not block.
const RefutedPrefix = "the evaluator refuted it: "

// Refuted reports whether the evaluator has refuted the finding.
func (f Finding) Refuted() bool { return strings.HasPrefix(f.Demoted, RefutedPrefix) }
