package ui

import (
	"fmt"

	"aes/internal/check/probe"
	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/text"
)

// tried words a record of probes or scenarios.
func tried(r journal.Record) string {
	blockers := finding.Blockers(r.Findings)
	switch {
	case r.Type == journal.Probed && len(blockers) > 0:
		return "its probe does not pass: " + headlines(blockers)
	case r.Type == journal.Probed:
		return r.Text
	case r.Type == journal.Tested && len(r.Scenarios) == 0:
		return "the requirements were not tried: " + r.Text
	case r.Type == journal.Tested:
		return "the tester wrote " + text.Count(len(r.Scenarios), "scenario")
	case r.Type == journal.Ruled:
		return fmt.Sprintf("the evaluator upheld %d of %s", len(blockers), text.Count(len(r.Findings), "failed scenario"))
	}
	count := map[probe.Outcome]int{}
	for _, run := range r.Runs {
		count[run.Outcome]++
	}
	words := fmt.Sprintf("passed %d of %s", count[probe.Passes], text.Count(len(r.Runs), "scenario"))
	if count[probe.Broken] > 0 {
		words += fmt.Sprintf(", %d broken", count[probe.Broken])
	}
	if len(blockers) > 0 {
		words += "; " + headlines(blockers)
	}
	return words
}
