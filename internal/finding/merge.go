package finding

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"aes/internal/text"
)

// How alike, from 0 to 1, two texts must be to describe one fault.
const (
	// alikeAnywhere is for findings with no place to compare.
	alikeAnywhere = 0.18
	// alikeInPlace is higher, because any two faults of one piece of code share words.
	alikeInPlace = 0.28
	// alikeToHide is for when a mistake would hide a fault: between two
	// blockers on different lines, or behind an earlier review's finding.
	alikeToHide = 0.36
	// alikeFromAnotherAngle is the least for two blockers on the same lines, of which one may name a fault's
	// cause and the other its effect. They are merged only if all the reports on average are alikeInPlace.
	alikeFromAnotherAngle = 0.18
	// alikeRepeated is for one reviewer, who seldom says a thing twice.
	alikeRepeated = 0.6
)

// nearLines is how far apart two reviewers may point at one fault.
const nearLines = 10

// Merge joins the reports of one fault. It takes findings that have been
// decided and identified, and keeps their order and every report. A merged
// finding is its best member, so it blocks if any member does, with the gravest
// severity among them.
func Merge(all []Finding) []Finding {
	affinity := likeness(all)
	for i, row := range affinity {
		for j, alike := range row {
			row[j] = float32(affinityOf(&all[i], &all[j], float64(alike)))
		}
	}
	merged := make([]Finding, 0, len(all))
	for _, members := range cluster(affinity) {
		merged = append(merged, join(all, members))
	}
	return merged
}

// Same reports whether two findings from different reviews are one fault,
// reworded or moved. Findings that quote nothing need nearly the same words.
func Same(a, b Finding) bool {
	need := alikeToHide
	if a.Path == b.Path && squeeze(a.Quote) == "" && squeeze(b.Quote) == "" {
		need = alikeRepeated
	} else if !SameCode(a, b) {
		return false
	}
	return sameTitle(&a, &b) || float64(likeness([]Finding{a, b})[1][0]) > need
}

// Alike reports whether two findings are one sort of mistake, wherever each was made.
func Alike(a, b Finding) bool {
	return sameTitle(&a, &b) || float64(likeness([]Finding{a, b})[1][0]) > alikeToHide
}

func sameTitle(a, b *Finding) bool { return a.Title != "" && strings.EqualFold(a.Title, b.Title) }

// likeness compares the text of every two findings, as cosines does. The title
// names the fault. The trigger and consequence can strengthen a likeness of
// titles, but not create one: different faults often end the same way.
func likeness(all []Finding) [][]float32 {
	titles := make([]passage, len(all))
	accounts := make([]passage, len(all))
	for i, f := range all {
		subject := text.Words(f.Path + " " + f.Quote)
		titles[i] = passage{text.Words(f.Title), subject}
		accounts[i] = passage{text.Words(f.Title + "\n" + f.Trigger + "\n" + f.Consequence + "\n" + f.Fix), subject}
	}
	rows := cosines(titles)
	for i, row := range cosines(accounts) {
		for j, whole := range row {
			title := rows[i][j]
			rows[i][j] = max(title, min(whole, title+accountBonus))
		}
	}
	return rows
}

// accountBonus is the most that the rest of the text adds to the titles' likeness.
const accountBonus = 0.2

// affinityOf is positive when two findings look like one fault, and minus
// infinity when no third finding may bring them together.
func affinityOf(a, b *Finding, alike float64) float64 {
	never := math.Inf(-1)
	if a.Path != b.Path && a.Path != "" && b.Path != "" {
		return never
	}
	if sameTitle(a, b) {
		alike = 1
	}
	repeated := len(a.Reports) > 0 && len(b.Reports) > 0 && a.Reports[0].Reviewer == b.Reports[0].Reviewer
	blockers := a.Blocking && b.Blocking
	need := alikeAnywhere
	if a.Path != "" && b.Path != "" {
		need = alikeInPlace
	}
	sameLines := false
	// The lines of removed code count in another version of the file.
	if a.Proved && b.Proved && a.Removed == b.Removed {
		gap := max(a.Line-b.lastLine(), b.Line-a.lastLine())
		sameLines = gap <= 0
		switch {
		case gap > nearLines, gap > 0 && repeated:
			return never
		case gap > 0 && blockers:
			need = alikeToHide
		}
	}
	if repeated && a.Path != "" {
		need = alikeRepeated
	}
	// A wrong merge of two blockers would hide a fault.
	least := need
	if sameLines && !repeated {
		least = alikeFromAnotherAngle
	}
	if blockers && alike <= least {
		return never
	}
	return alike - need
}

func (f *Finding) lastLine() int { return f.Line + strings.Count(strings.TrimSpace(f.Quote), "\n") }

// Join makes one finding of several that are known to be one fault.
func Join(members ...Finding) Finding {
	indices := make([]int, len(members))
	for i := range indices {
		indices[i] = i
	}
	return join(members, indices)
}

// join makes one finding of the members of all.
func join(all []Finding, members []int) Finding {
	merged := all[slices.MinFunc(members, func(i, j int) int {
		return cmp.Or(cmp.Compare(all[j].standing(), all[i].standing()), cmp.Compare(all[i].Severity.order(), all[j].Severity.order()))
	})]
	merged.Reports = nil
	for _, i := range members {
		f := &all[i]
		merged.Reports = append(merged.Reports, f.Reports...)
		merged.Rule = cmp.Or(merged.Rule, f.Rule)
		merged.Demoted = cmp.Or(merged.Demoted, f.Demoted)
		if f.Blocking && f.Kind.Grave() && !merged.Kind.Grave() {
			merged.Kind = f.Kind
		}
		if f.Severity.order() < merged.Severity.order() {
			merged.Severity = f.Severity
		}
	}
	if merged.Blocking {
		merged.Demoted = ""
	}
	return merged
}

// standing is higher for a finding that is fitter to speak for its duplicates.
func (f *Finding) standing() int {
	standing := 0
	for _, has := range []bool{f.Blocking, f.Reproduced, f.Proved, strings.TrimSpace(f.Trigger) != "" && strings.TrimSpace(f.Consequence) != "", f.Path != ""} {
		standing *= 2
		if has {
			standing++
		}
	}
	return standing
}

// order is lower for a graver severity, and highest for an unknown one.
func (s Severity) order() int {
	if i := slices.Index(Severities, s); i >= 0 {
		return i
	}
	return len(Severities)
}
