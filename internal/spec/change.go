package spec

import (
	"slices"
	"strings"
)

// Changes is how two versions of the requirements differ, by id.
type Changes struct {
	// Edited holds the old ids: of criteria, or of a whole requirement if the edit is elsewhere in it.
	Edited, Added, Removed []string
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
		gone, come := old.lacking(news[i]), news[i].lacking(old)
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

// Resting returns the done tasks that cite one of the ids, with the tasks that they are part of.
func (p *Plan) Resting(ids []string) []Task {
	rests := make([]bool, len(p.Tasks))
	for _, t := range p.Tasks {
		if t.Done && slices.ContainsFunc(ids, func(id string) bool { return cites([]Task{t}, Requirement{ID: id}) }) {
			for i := t.index; i >= 0; i = p.Tasks[i].up {
				rests[i] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Tasks), func(t Task) bool { return !rests[t.index] })
}
