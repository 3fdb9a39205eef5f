package spec

import (
	"slices"
	"strconv"
	"strings"

	"aes/internal/text"
)

// Requirement is one requirement or user story. Text is its whole section, heading included.
type Requirement struct {
	ID       string // "1"
	Title    string
	Text     string
	Line     int
	Criteria []Criterion
	// General is set where the format does not have tasks cite it.
	General bool

	delta string // ADDED, MODIFIED, REMOVED or RENAMED
}

// Removed reports whether a change takes the requirement away.
func (r Requirement) Removed() bool { return r.delta == "REMOVED" }

// Criterion is one acceptance criterion of a requirement.
type Criterion struct {
	ID   string // "1.2"
	Text string
}

const (
	// requirementWord is "requirement" in the languages that cc-sdd writes.
	requirementWord = `(?i:requirements?|requisit[oi]s?|anforderung(?:en)?|exigences?|vereisten?|gereksinim(?:ler)?|` +
		`требовани[ея]|απα[ίι]τ[ήη]σ(?:η|εις)|要件|要求|需求|요구 ?사항|(?:ال)?متطلب(?:ات)?|आवश्यकता(?:एँ|एं)?)`
	// requirementID is "1" or "1.2", perhaps with a prefix as in "FR-1".
	requirementID = `(?:(?:N?FR|REQ|R)-?)?\d+(?:\.\d+)*`
	headingTail   = `\b[*_]*[.:)]?[*_]* *(?:[-–—] +)?`
)

var (
	namedHeading = text.LazyPattern(`^[^\pL\d]*(?:\p{Han}{0,3}` + requirementWord + `[ #-]*(` + requirementID + `)|((?:N?FR|REQ)-?\d+(?:\.\d+)*))` + headingTail)
	// numberedHeading also covers languages that requirementWord lacks.
	numberedHeading = text.LazyPattern(`^[*_]*(?:\pL+ ?)?(\d+(?:\.\d+)*)()` + headingTail)
	criteriaLabel   = text.LazyPattern(`(?i)^[*_]*(?:acceptance criteri|受け?入れ?(?:基準|条件)|受入(?:基準|条件)|验收标准|驗收標準|(?:수용|인수) ?기준)`)
	spelledOutID    = text.LazyPattern(`^[*_]*(?:AC[- ]?)?(?:\d+\.)+(\d+)[.:]?[*_]*[.:]? +`)
)

// readRequirements reads numbered requirements. They are the headings that say
// "Requirement 1" in some language or, if there are none, the numbered headings
// that have criteria.
func readRequirements(lines []line) []Requirement {
	reqs := sections(lines, true)
	if len(reqs) > 0 {
		return reqs
	}
	return slices.DeleteFunc(sections(lines, false), func(r Requirement) bool { return len(r.Criteria) == 0 })
}

func sections(lines []line, named bool) []Requirement {
	heading := numberedHeading()
	if named {
		heading = namedHeading()
	}
	var reqs []Requirement
	start := -1
	finish := func(end int) {
		if start < 0 {
			return
		}
		r := &reqs[len(reqs)-1]
		r.Text = rawText(lines[start:end])
		r.Criteria = criteria(r.ID, lines[start+1:end])
		start = -1
	}
	for i, l := range lines {
		if l.level == 0 {
			continue
		}
		m, title := cutPrefix(heading, l.body)
		if m != nil || start >= 0 && l.level <= lines[start].level && !criteriaLabel().MatchString(l.body) {
			finish(i)
		}
		if m != nil {
			start = i
			reqs = append(reqs, Requirement{ID: plainID(m[1] + m[2]), Title: strings.Trim(title, "*# \u3000"), Line: l.number})
		}
	}
	finish(len(lines))
	return reqs
}

// criteria reads the outermost numbered items of a requirement's section.
// Below an "Acceptance Criteria" label, bullets will do if nothing is numbered.
func criteria(id string, lines []line) []Criterion {
	label := slices.IndexFunc(lines, func(l line) bool { return criteriaLabel().MatchString(l.body) })
	lines = lines[label+1:]
	starts := func(l line) bool { return criterionNumber(l) > 0 }
	if label >= 0 && !slices.ContainsFunc(lines, starts) {
		starts = func(l line) bool { return l.marker != "" && !l.rule() }
	}
	var found []Criterion
	var parts [][]string
	last := 0
	indent := 0
	open := false
	for i, l := range lines {
		switch {
		case l.body == "":
		case starts(l) && (found == nil || l.indent < indent+2):
			// Markdown lets every item be "1.", and counts on.
			last = max(last+1, criterionNumber(l))
			indent = l.indent
			open = true
			_, body := cutPrefix(spelledOutID(), l.body)
			found = append(found, Criterion{ID: id + "." + strconv.Itoa(last)})
			parts = append(parts, []string{body})
		case open && l.level == 0 && !l.rule() && (l.indent > indent || !lines[i-1].empty()):
			parts[len(parts)-1] = append(parts[len(parts)-1], l.body)
		default:
			open = false
		}
	}
	for i := range found {
		found[i].Text = strings.Join(parts[i], " ")
	}
	return found
}

// criterionNumber returns the 2 of "2. When…" or "1.2 When…", or 0.
func criterionNumber(l line) int {
	digits := strings.TrimRight(toHalfWidth(l.marker), ".)")
	m, _ := cutPrefix(spelledOutID(), l.body)
	if m != nil && l.level == 0 {
		digits = m[1]
	}
	n, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return 0
	}
	return int(n)
}

// plainID gives one spelling to "REQ-01", "R1" and "1", and another to "FR-001" and "FR1".
func plainID(id string) string {
	prefix, number := splitID(id)
	parts := strings.Split(number, ".")
	for i, p := range parts {
		parts[i] = strings.TrimLeft(p[:len(p)-1], "0") + p[len(p)-1:]
	}
	number = strings.Join(parts, ".")
	prefix = strings.TrimSuffix(prefix, "-")
	if prefix == "" || prefix[0] == 'R' {
		return number
	}
	return prefix + "-" + number
}

func splitID(id string) (prefix, number string) {
	i := max(0, strings.IndexAny(id, "0123456789"))
	return id[:i], id[i:]
}
