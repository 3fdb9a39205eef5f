package eval

import (
	"maps"
	"slices"

	"aes/internal/review"
)

// Summary is all that aes eval reports.
type Summary struct {
	Result
	Without *Comparison `json:"without,omitempty"`
	// Objections is why the rule under proof may not block.
	Objections []string    `json:"objections,omitempty"`
	Agreement  []Agreement `json:"agreement"`
}

// Unfinished counts the reviews that reached no verdict, with the rule and without.
func (s Summary) Unfinished() int {
	if s.Without == nil {
		return s.Incomplete
	}
	return s.Incomplete + s.Without.Incomplete
}

// Comparison is a second measurement, made without one rule.
type Comparison struct {
	Rule string `json:"rule"`
	Result
	Changed []Difference `json:"changed"`
}

// Difference is a case that blocks more or less often without the rule. Blocks
// are compared, not passes, since nobody can cite a rule that is not there.
type Difference struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	With    Rate   `json:"blocked_with"`
	Without Rate   `json:"blocked_without"`
	// Clear is set when the two intervals do not overlap.
	Clear bool `json:"clear"`
}

// Compare sets two measurements of the same cases side by side.
func Compare(rule string, with, without Result) *Comparison {
	comparison := &Comparison{Rule: rule, Result: without, Changed: []Difference{}}
	for i, c := range with.Cases {
		a, b := c.Blocked, without.Cases[i].Blocked
		if a.Count*b.Of != b.Count*a.Of {
			comparison.Changed = append(comparison.Changed, Difference{Name: c.Name, Kind: c.Kind, With: a, Without: b, Clear: a.apart(b)})
		}
	}
	return comparison
}

// Agreement is what people made of one reviewer's findings.
type Agreement struct {
	Reviewer string `json:"reviewer"`
	// Accepted counts the findings resolved as fixed or issue, of all that were resolved.
	Accepted Rate `json:"accepted"`
	Wontfix  int  `json:"wontfix"`
	Wrong    int  `json:"wrong"`
}

// Agree sums up resolutions by reviewer. The latest word on a finding counts.
func Agree(resolutions []review.Resolution) []Agreement {
	latest := map[string]review.Resolution{}
	for _, r := range resolutions {
		if earlier, ok := latest[r.Finding.ID]; !ok || !r.Time.Before(earlier.Time) {
			latest[r.Finding.ID] = r
		}
	}
	byName := map[string]Agreement{}
	for _, r := range latest {
		for _, name := range reporters(r.Finding) {
			a := byName[name]
			a.Reviewer = name
			a.Accepted.add(r.As == "fixed" || r.As == "issue")
			switch r.As {
			case "wontfix":
				a.Wontfix++
			case "wrong":
				a.Wrong++
			}
			byName[name] = a
		}
	}
	all := []Agreement{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name])
	}
	return all
}
