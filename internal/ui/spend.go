package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"aes/internal/run/status"
	"aes/internal/text"
)

// maxShares is how many rows each part of the table shows; the JSON has them all.
const maxShares = 12

// Shares prints a run's spending by phase, task, role and agent.
func Shares(w io.Writer, s status.Shares) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, part := range []struct {
		name   string
		shares []status.Share
	}{{"Phase", s.ByPhase}, {"Task", s.ByTask}, {"Role", s.ByRole}, {"Agent", s.ByAgent}} {
		shares := part.shares
		if len(shares) == 0 {
			continue
		}
		if len(shares) > maxShares {
			part.name += fmt.Sprintf(" (the largest of %d)", len(shares))
			shares = slices.SortedStableFunc(slices.Values(shares), func(a, b status.Share) int {
				return cmp.Or(cmp.Compare(b.InputTokens, a.InputTokens), b.Calls-a.Calls)
			})[:maxShares]
		}
		fmt.Fprintf(table, "\t\t\t\t\n%s\tCalls\tTokens in\tTokens out\tCost\n", part.name)
		for _, share := range shares {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\n", text.Line(share.Name, 40), share.Calls, share.InputTokens, share.OutputTokens, share.Cost())
		}
	}
	_ = table.Flush()
}
