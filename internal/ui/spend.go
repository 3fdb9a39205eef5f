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

// Shares prints a run's spending by phase, task, role and agent. It prints nothing if no agent reported tokens or a cost.
func Shares(w io.Writer, s status.Shares) {
	hasTokens := slices.ContainsFunc(s.ByPhase, func(share status.Share) bool { return share.InputTokens+share.OutputTokens > 0 })
	hasCost := slices.ContainsFunc(s.ByPhase, func(share status.Share) bool { return share.CostUSD != nil && *share.CostUSD > 0 })
	if !hasTokens && !hasCost {
		return
	}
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
		row := func(name string, calls, in, out any, cost string) {
			if hasTokens {
				cost = fmt.Sprintf("%v\t%v\t%s", in, out, cost)
			}
			fmt.Fprintf(table, "%s\t%v\t%s\n", name, calls, cost)
		}
		row("", "", "", "", "")
		row(part.name, "Calls", "Tokens in", "Tokens out", "Cost")
		for _, share := range shares {
			row(text.Line(share.Name, 40), share.Calls, share.InputTokens, share.OutputTokens, share.Cost())
		}
	}
	_ = table.Flush()
}
