package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aes/internal/text"
)

const rangeMark = ` *(?:[-–—~〜]|\.\.+| to | through ) *`

var (
	// citationLabel matches "_Requirements:", "_対応要件:" and "**Validates: Requirements",
	// but not the same word in a sentence.
	citationLabel = text.LazyPattern(`(?:^|[_*(])(?:対応|関連|対象|参照|对应|相关|关联|验证|(?i:related|covers) )?(?:` + requirementWord + `|(?i:reqs?))[_*]* ?:[_* ]*` +
		`|(?i:validates|検証|验证)[_*]* ?:[_* ]*` + requirementWord + ` ?`)
	citation   = text.LazyPattern(`\b` + requirementID + `(?:` + rangeMark + requirementID + `)*\b`)
	citedID    = text.LazyPattern(requirementID)
	aside      = text.LazyPattern(`\([^()]*\)`)
	listJoiner = text.LazyPattern(`[,、;/&・]| and `)
)

// citations returns the requirement ids and ranges that one line of a task cites.
func citations(body string) []string {
	if !strings.ContainsAny(body, ":：") {
		return nil
	}
	body = toHalfWidth(body)
	label := citationLabel().FindStringIndex(body)
	if label == nil {
		return nil
	}
	list := body[label[1]:]
	end := strings.IndexAny(list, "_*")
	if end >= 0 {
		list = list[:end]
	}
	// Numbers in brackets are remarks, as in "2.1 (within 30 days)", unless they are the only ones.
	bare := aside().ReplaceAllString(list, " ")
	if citation().MatchString(bare) {
		list = bare
	}
	var cites []string
	for _, part := range listJoiner().Split(list, -1) {
		for i, cite := range citation().FindAllString(part, -1) {
			if i == 0 || strings.Contains(cite, ".") {
				cites = append(cites, readCitation(cite)...)
			}
		}
	}
	return cites
}

var storyLabel = text.LazyPattern(`\[US-?\d+(?:[,/+&] ?US-?\d+)*\]`)

// stories returns the user stories that a line names in Spec Kit's way: "[US1]" cites "US1".
func stories(body string) []string {
	if !strings.Contains(body, "[US") {
		return nil
	}
	var ids []string
	labels := strings.Join(storyLabel().FindAllString(body, -1), "")
	for _, number := range strings.FieldsFunc(labels, func(r rune) bool { return r < '0' || r > '9' }) {
		ids = append(ids, "US"+plainID(number))
	}
	return ids
}

func readCitation(cite string) []string {
	ids := citedID().FindAllString(cite, -1)
	for i, id := range ids {
		ids[i] = plainID(id)
	}
	if len(ids) != 2 {
		return ids // Three or more, as in "1.1-2.3-4.1", are a list.
	}
	prefix, _ := splitID(ids[0])
	_, last := splitID(ids[1])
	parent := parentID(ids[0])
	if parent != "" && !strings.Contains(last, ".") {
		prefix = parent + "." // "1.1-3" is short for "1.1-1.3".
	}
	return []string{ids[0] + "-" + prefix + last}
}

// bounds returns the first and the last id of a citation, which are the same unless it is a range.
func bounds(cite string) (first, last string) {
	prefix, number := splitID(cite)
	if from, to, ok := strings.Cut(number, "-"); ok {
		return prefix + from, to
	}
	return cite, cite
}

// compareIDs orders ids by number, as far as the shorter goes: "1" equals "1.2".
func compareIDs(a, b string) int {
	prefixA, a := splitID(a)
	prefixB, b := splitID(b)
	order := strings.Compare(prefixA, prefixB)
	for order == 0 && a != "" && b != "" {
		var x, y string
		x, a, _ = strings.Cut(a, ".")
		y, b, _ = strings.Cut(b, ".")
		order = cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
	}
	return order
}

func cites(tasks []Task, r Requirement) bool {
	for _, t := range tasks {
		if mentions(t, r.ID) {
			return true
		}
		for _, cite := range t.Requirements {
			if first, last := bounds(cite); compareIDs(first, r.ID) <= 0 && compareIDs(r.ID, last) <= 0 {
				return true
			}
		}
	}
	return false
}

// Cited returns the requirements that tasks cite, whole or by a criterion, in the order of reqs.
func Cited(reqs []Requirement, tasks []Task) []Requirement {
	return slices.DeleteFunc(slices.Clone(reqs), func(r Requirement) bool { return !cites(tasks, r) })
}

// Uncovered reports the requirements that no required task cites.
// Its lines are those of the requirements document.
func Uncovered(reqs []Requirement, p *Plan) []Problem {
	required := slices.DeleteFunc(slices.Clone(p.Tasks), func(t Task) bool { return t.Optional })
	var problems []Problem
	for _, r := range reqs {
		switch {
		case r.General || cites(required, r):
		case strings.HasPrefix(r.ID, "US"):
			problems = append(problems, Problem{r.Line, fmt.Sprintf("no required task cites the story %s: add a task for it, or add [%[1]s] to the task that meets it", r.ID)})
		default:
			example := r.ID
			if len(r.Criteria) > 0 {
				example = r.Criteria[0].ID
			}
			problems = append(problems, Problem{r.Line, fmt.Sprintf(
				"no required task cites requirement %s: add a task for it, or add \"_Requirements: %s_\" to the task that meets it", r.ID, example)})
		}
	}
	return problems
}

// Dangling reports citations of requirements or criteria that do not exist.
// Its lines are those of the task list.
func Dangling(reqs []Requirement, p *Plan) []Problem {
	known := map[string]bool{}
	for _, r := range reqs {
		for id := r.ID; id != ""; id = parentID(id) {
			known[id] = true
		}
		if functionalItem().MatchString(r.ID + ":") {
			known[plainID(r.ID)] = true
		}
		for _, c := range r.Criteria {
			known[c.ID] = true
		}
	}
	var problems []Problem
	for _, t := range p.Tasks {
		var ids []string
		for _, cite := range t.Requirements {
			first, last := bounds(cite)
			ids = append(ids, first, last)
		}
		for _, id := range distinct(ids) {
			if !known[id] {
				problems = append(problems, Problem{t.Line, fmt.Sprintf(
					"task %s cites requirement %s, which does not exist: correct or remove the citation", cmp.Or(t.ID, t.Ref), id)})
			}
		}
	}
	return problems
}
