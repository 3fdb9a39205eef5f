package ui

import (
	"strings"
	"testing"

	"aes/internal/finding"
	"aes/internal/run/journal"
	"aes/internal/run/status"
)

func TestCommitShowsNoTextForAgents(t *testing.T) {
	edit := finding.Fault("spec", "requirements.md has changed", "")
	edit.Fix = "Revise it in place."
	record := journal.Record{Type: journal.Commit, Title: "Update the spec", Reopens: []string{"design", "tasks"}, Findings: []finding.Finding{edit}}
	var log strings.Builder
	Log(&log, record)
	if len(Faults(record)) > 0 || !strings.HasSuffix(log.String(), "Update the spec; the design and the tasks will be revised to follow it\n") {
		t.Errorf("got %q", log.String())
	}
}

func TestSharesShowOnlyWhatWasMetered(t *testing.T) {
	for want, spent := range map[string]status.Spending{
		"":                               {Calls: 2, UnpricedCalls: 2},
		"Phase Calls Cost build 2 $1.50": {Calls: 2, CostUSD: new(1.5)},
		"Phase Calls Tokens in Tokens out Cost build 2 7 0 cost unknown": {Calls: 2, InputTokens: 7},
	} {
		var table strings.Builder
		Shares(&table, status.Shares{ByPhase: []status.Share{{Name: "build", Spending: spent}}})
		got := strings.Join(strings.Fields(table.String()), " ")
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
