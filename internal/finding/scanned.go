package finding

import (
	"cmp"
	"slices"
)

// Scanned reports whether a scanner is among those who reported f.
func (f Finding) Scanned() bool {
	return slices.ContainsFunc(f.Reports, func(r Report) bool { return r.Scanner })
}

// Reviewed reports whether anything but a scanner reported f.
func (f Finding) Reviewed() bool {
	return slices.ContainsFunc(f.Reports, func(r Report) bool { return !r.Scanner })
}

// Absorb adds scanners' findings to merged ones. Each joins the likeliest account
// of its fault, if there is one. There may be thousands, so unlike Merge it
// compares only neighbours; and two results of one scanner are two faults.
func Absorb(all, scanned []Finding) []Finding {
	type spot struct {
		path string
		line int
	}
	at := map[spot][]int{}
	for i, f := range all {
		at[spot{f.Path, f.Line}] = append(at[spot{f.Path, f.Line}], i)
	}
	for _, f := range scanned {
		best := -1
		most := 0.0
		for line := f.Line - nearLines; f.Proved && line <= f.lastLine()+nearLines; line++ {
			for _, i := range at[spot{f.Path, line}] {
				other := &all[i]
				// Scanners are exact about lines, and often use the same words for the next one.
				if other.Removed || !other.Reviewed() && other.Line != f.Line || other.Line != f.Line && reportsAt(scanned, f, other) ||
					slices.ContainsFunc(other.Reports, func(r Report) bool { return r.Scanner && r.Reviewer == f.Reports[0].Reviewer }) {
					continue
				}
				affinity := affinityOf(other, &f, float64(likeness([]Finding{*other, f})[1][0]))
				if affinity > most {
					best = i
					most = affinity
				}
			}
		}
		if best >= 0 {
			all[best] = absorb(all[best], f)
			continue
		}
		at[spot{f.Path, f.Line}] = append(at[spot{f.Path, f.Line}], len(all))
		all = append(all, f)
	}
	return all
}

// reportsAt reports whether f's rule also fired on the very line of another finding.
func reportsAt(scanned []Finding, f Finding, other *Finding) bool {
	return slices.ContainsFunc(scanned, func(s Finding) bool { return s.Line == other.Line && s.Path == other.Path && s.Rule == f.Rule })
}

// absorb joins a scanner's finding to another. The first scanner gives the id,
// which unlike a reviewer's does not change with the wording.
func absorb(known, scanned Finding) Finding {
	both := []Finding{known, scanned}
	merged := join(both, []int{0, 1})
	merged.ID = scanned.ID
	if known.Scanned() {
		merged.ID = known.ID
	}
	merged.Trigger = cmp.Or(merged.Trigger, known.Trigger)
	merged.Consequence = cmp.Or(merged.Consequence, known.Consequence)
	merged.Fix = cmp.Or(merged.Fix, known.Fix)
	merged.Dismissed = cmp.Or(known.Dismissed, scanned.Dismissed)
	if merged.Dismissed != "" {
		merged.Demote("a person resolved it as " + merged.Dismissed)
	}
	return merged
}
