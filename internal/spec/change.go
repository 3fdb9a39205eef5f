package spec

import (
	"slices"
	"strings"
)

// Changes is how two versions of the requirements differ, by id.
type Changes struct {
	// Edited holds the old ids: of criteria, or of a whole requirement if the edit is elsewhere in it.
	Edited  []string
	Added   []string
	Removed []string
}

// Compare finds what changed in meaning. Layout and renumbering change nothing.
func Compare(before, after []Requirement) Changes {
	var c Changes
	same := func(r Requirement) func(Requirement) bool {
		return func(other Requirement) bool { return r.body() == other.body() }
	}
	// What is left of each side once the unchanged requirements are taken out.
	olds := slices.DeleteFunc(slices.Clone(before), func(r Requirement) bool { return slices.ContainsFunc(after, same(r)) })
	news := slices.DeleteFunc(slices.Clone(after), func(r Requirement) bool { return slices.ContainsFunc(before, same(r)) })
	for _, old := range olds {
		i := slices.IndexFunc(news, func(r Requirement) bool { return r.Title != "" && r.Title == old.Title })
		if i < 0 {
			i = slices.IndexFunc(news, func(r Requirement) bool { return r.ID == old.ID })
		}
		if i < 0 {
			c.Removed = append(c.Removed, old.ID)
			continue
		}
		gone := old.lacking(news[i])
		come := news[i].lacking(old)
		switch {
		case old.Title != news[i].Title || len(gone)+len(come) == 0:
			c.Edited = append(c.Edited, old.ID)
		case len(gone) > 0:
			c.Edited = append(c.Edited, gone...)
		default:
			c.Added = append(c.Added, come...)
		}
		news = slices.Delete(news, i, i+1)
	}
	for _, r := range news {
		c.Added = append(c.Added, r.ID)
	}
	return c
}

func squeezed(s string) string { return strings.Join(strings.Fields(s), "") }

// body is what a requirement says, without its number.
func (r Requirement) body() string {
	_, rest, _ := strings.Cut(r.Text, "\n")
	return squeezed(r.Title + rest)
}

// lacking returns the ids of r's criteria that other does not have.
func (r Requirement) lacking(other Requirement) []string {
	var ids []string
	for _, c := range r.Criteria {
		if !slices.ContainsFunc(other.Criteria, func(o Criterion) bool { return squeezed(o.Text) == squeezed(c.Text) }) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// DoneTasksCiting returns the done tasks that cite one of the ids, with the tasks that
// they are part of. One that only heads subtasks stands for all of them.
func (p *Plan) DoneTasksCiting(ids []string) []Task {
	rests := make([]bool, len(p.Tasks))
	whole := make([]bool, len(p.Tasks))
	for _, t := range slices.Backward(p.Tasks) {
		if t.Done && slices.ContainsFunc(ids, func(id string) bool { return cites([]Task{t}, Requirement{ID: id}) }) {
			whole[t.index] = !rests[t.index]
			for i := t.index; i >= 0; i = p.Tasks[i].up {
				rests[i] = true
			}
		}
	}
	for i, t := range p.Tasks {
		whole[i] = whole[i] || t.up >= 0 && whole[t.up]
	}
	return slices.DeleteFunc(slices.Clone(p.Tasks), func(t Task) bool { return !rests[t.index] && (!whole[t.index] || !t.Done) })
}

// LinesOutsideRequirements returns the lines of a document that belong to none of its requirements.
func LinesOutsideRequirements(doc string, requirements []Requirement) string {
	inside := map[string]bool{}
	for _, r := range requirements {
		for line := range strings.Lines(r.Text) {
			inside[squeezed(line)] = true
		}
	}
	return strings.Join(linesNotIn(doc, inside), "\n")
}

// Difference lists the lines that an edit removed, after "-", and added, after "+".
// It is empty if only the layout changed.
func Difference(before, after string) string {
	if squeezed(before) == squeezed(after) {
		return ""
	}
	var lines []string
	for _, line := range linesNotIn(before, lineSet(after)) {
		lines = append(lines, "- "+line)
	}
	for _, line := range linesNotIn(after, lineSet(before)) {
		lines = append(lines, "+ "+line)
	}
	if len(lines) == 0 {
		return "Lines were moved or repeated."
	}
	return strings.Join(lines, "\n")
}

func lineSet(doc string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(doc) {
		set[squeezed(line)] = true
	}
	return set
}

func linesNotIn(doc string, set map[string]bool) (lines []string) {
	for line := range strings.Lines(doc) {
		key := squeezed(line)
		if key != "" && !set[key] {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}
