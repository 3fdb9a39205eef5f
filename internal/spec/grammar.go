package spec

import (
	"fmt"
	"slices"
	"strings"

	"aes/internal/text"
)

// Grammar is a way of writing requirements.
type Grammar string

// The grammars.
const (
	Numbered Grammar = "numbered" // "Requirement 1" with numbered criteria, as in Kiro and cc-sdd.
	Named    Grammar = "named"    // "Requirement: Name" with scenarios, as in OpenSpec.
	Stories  Grammar = "stories"  // "User Story 1" and "FR-001", as in Spec Kit.
)

var (
	deltaHeading    = text.LazyPattern(`(?i)^(ADDED|MODIFIED|REMOVED|RENAMED) +Requirements`)
	namedTitle      = text.LazyPattern(`(?i)^Requirement ?: *`)
	scenarioHeading = text.LazyPattern(`(?i)^(?:Scenario|シナリオ) ?: *`)
	normative       = text.LazyPattern(`\b(?:SHALL|MUST)\b`)
	storyHeading    = text.LazyPattern(`(?i)^[^\pL\d]*(?:User Story|US|ユーザー?ストーリー|用户故事)[ -]?(\d+)` + headingTail)
	functionalItem  = text.LazyPattern(`^[*_]*(N?FR-\d+[a-z]?)[*_]*[:. ][*_]* *`)
	label           = text.LazyPattern(`\b(?:US|N?FR)-?\d+[a-z]?\b`)
)

// Parse reads the requirements of one file.
func (g Grammar) Parse(data []byte) []Requirement { return g.read(scanLoosely(data)) }

func (g Grammar) read(lines []line) []Requirement {
	switch g {
	case Named:
		return readNamed(lines)
	case Stories:
		return readStories(lines)
	default:
		return readRequirements(lines)
	}
}

// section returns a heading's line and all that is under it.
func section(lines []line, at int) []line {
	rest := lines[at+1:]
	end := slices.IndexFunc(rest, func(l line) bool { return l.level > 0 && l.level <= lines[at].level })
	if end >= 0 {
		return lines[at : at+1+end]
	}
	return lines[at:]
}

func rawText(lines []line) string {
	raw := make([]string, len(lines))
	for i, l := range lines {
		raw[i] = l.raw
	}
	return strings.TrimSpace(strings.Join(raw, "\n"))
}

// readNamed gives each requirement its name for an id, and its scenarios for criteria.
func readNamed(lines []line) []Requirement {
	var reqs []Requirement
	delta := ""
	for i := 0; i < len(lines); i++ {
		l := lines[i]
		if l.level == 0 {
			continue
		}
		m, name := cutPrefix(namedTitle(), l.body)
		if m == nil {
			m, _ := cutPrefix(deltaHeading(), l.body)
			if m != nil {
				delta = strings.ToUpper(m[1])
			} else if l.level <= 2 {
				delta = ""
			}
			continue
		}
		own := section(lines, i)
		r := Requirement{ID: strings.TrimSpace(name), Text: rawText(own), Line: l.number, General: true, delta: delta}
		for j := 1; j < len(own); j++ {
			if m, title := cutPrefix(scenarioHeading(), own[j].body); m != nil && own[j].level > 0 {
				scenario := section(own, j)
				r.Criteria = append(r.Criteria, Criterion{ID: r.ID + ": " + title, Text: rawText(scenario)})
				j = j + len(scenario) - 1
			}
		}
		reqs = append(reqs, r)
		i = i + len(own) - 1
	}
	return reqs
}

func readStories(lines []line) []Requirement {
	var reqs []Requirement
	for i, l := range lines {
		if m, title := cutPrefix(storyHeading(), l.body); m != nil && l.level > 0 {
			own := section(lines, i)
			next := slices.IndexFunc(own[1:], func(l line) bool { return l.level > 0 && storyHeading().MatchString(toHalfWidth(l.body)) })
			if next >= 0 {
				own = own[:next+1]
			}
			id := "US" + m[1]
			reqs = append(reqs, Requirement{ID: id, Title: strings.Trim(title, "*# \u3000"), Text: rawText(own), Line: l.number, Criteria: criteria(id, own[1:])})
		} else if m, title := cutPrefix(functionalItem(), l.body); m != nil && (l.marker != "" || l.level > 0) {
			end := i + 1
			for end < len(lines) && lines[end].indent > l.indent && !lines[end].empty() && !functionalItem().MatchString(lines[end].body) {
				end++
			}
			reqs = append(reqs, Requirement{ID: m[1], Title: title, Text: rawText(lines[i:end]), Line: l.number, General: true})
		}
	}
	return reqs
}

// mentions reports whether a task names a story or a functional requirement, as in "[US1]".
func mentions(t Task, id string) bool {
	if !strings.HasPrefix(id, "US") && !strings.Contains(id, "FR") {
		return false
	}
	whole, _, _ := strings.Cut(id, ".")
	return label().FindString(whole) == whole &&
		slices.ContainsFunc(label().FindAllString(toHalfWidth(t.Text), -1), func(found string) bool { return plainID(found) == plainID(whole) })
}

// missingInRequirement says what a requirement must have in this grammar and does not.
func (g Grammar) missingInRequirement(r Requirement) string {
	switch {
	case g == Named && r.delta == "":
		return fmt.Sprintf(`requirement %q is in no delta: put it under "## ADDED Requirements", or MODIFIED or REMOVED`, r.ID)
	case r.delta == "REMOVED", r.delta == "RENAMED", g == Stories && r.General:
		return ""
	case g == Named && len(r.Criteria) == 0:
		return fmt.Sprintf(`requirement %q has no scenario: add "#### Scenario: Name" with WHEN and THEN`, r.ID)
	case g == Named && !normative().MatchString(r.statement()):
		return fmt.Sprintf("requirement %q states nothing: add a sentence with SHALL or MUST before its scenarios", r.ID)
	case len(r.Criteria) == 0:
		return fmt.Sprintf("requirement %s has no acceptance criteria: add a numbered list of testable statements", r.ID)
	}
	return ""
}

// statement returns what a named requirement says before its first scenario.
func (r Requirement) statement() string {
	before, _, _ := strings.Cut(r.Text, r.Criteria[0].Text)
	return before
}

// missingInFile says what a whole file must have in this grammar and does not.
func (g Grammar) missingInFile(lines []line, reqs []Requirement) string {
	has := func(general bool) bool {
		return slices.ContainsFunc(reqs, func(r Requirement) bool { return r.General == general })
	}
	renames := func(l line) bool { return l.level > 0 && strings.HasPrefix(strings.ToUpper(l.body), "RENAMED ") }
	switch {
	case g == Named && len(reqs) == 0 && !slices.ContainsFunc(lines, renames):
		return `there is no requirement: give each a heading such as "### Requirement: Name", under "## ADDED Requirements"`
	case g == Stories && !has(false):
		return `there is no user story: give each a heading such as "### User Story 1 - Title (Priority: P1)"`
	case g == Stories && !has(true):
		return `there is no functional requirement: list them as "- **FR-001**: System MUST ..."`
	case g == Numbered && len(reqs) == 0:
		return `there is no numbered requirement: give each a heading such as "### Requirement 1: Title"`
	}
	return ""
}
