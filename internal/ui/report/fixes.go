package report

import (
	"strings"

	"aes/internal/review"
	"aes/internal/text"
)

// fixRows returns what `aes review --fix` did, as labels and plain sentences. It is empty for any other review.
func fixRows(r review.Report) (rows [][2]string) {
	fixes := r.Fixes
	if fixes == nil {
		return nil
	}
	labels := map[string]string{review.Mended: "Mended", review.FollowUp: "Follow-up", review.Declined: "Declined", review.Open: "Open"}
	for _, f := range fixes.Findings {
		account := f.ID + " " + text.Line(f.Title, 200)
		if f.Reason != "" {
			account += " (" + f.Reason + ")"
		}
		rows = append(rows, [2]string{labels[f.Outcome], account})
	}
	for _, note := range fixes.Notes {
		rows = append(rows, [2]string{"Note", note})
	}
	switch {
	case fixes.Applied:
		rows = append(rows, [2]string{"Changed", strings.Join(fixes.Files, ", ") + " in the working tree. Nothing was staged or committed."})
	case len(fixes.Findings) == 0:
		return append(rows, [2]string{"Changed", "nothing, since there was nothing to fix."})
	default:
		rows = append(rows, [2]string{"Changed", "nothing in the working tree."})
	}
	calls := []review.Outcome{{Calls: fixes.Calls - fixes.Unpriced, Usage: fixes.Usage}, {Calls: fixes.Unpriced}}
	return append(rows, [2]string{"In all", spend(calls)})
}
