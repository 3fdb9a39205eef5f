package spec

import (
	"cmp"
	"slices"
	"strings"

	"aes/internal/text"
)

// Section is a heading of a document and the text below it, up to the next heading.
type Section struct {
	Title     string `json:"title"`
	Line, End int    `json:"-"`
	Text      string `json:"text"`
}

// Sections splits a document at its headings. A heading with nothing below it joins the next.
func Sections(data []byte) []Section {
	doc, err := text.Decode(data)
	if err != nil {
		return nil
	}
	lines := scan(doc)
	var sections []Section
	from, title, says := 0, "", false
	closeAt := func(end int) {
		var body strings.Builder
		for _, l := range lines[from:end] {
			body.WriteString(l.raw + "\n")
		}
		sections = append(sections, Section{Title: title, Line: from + 1, End: end, Text: strings.TrimSpace(body.String())})
		from, says = end, false
	}
	for i, l := range lines {
		if l.level == 0 || l.hidden {
			says = says || !l.empty()
			continue
		}
		if says {
			closeAt(i)
		}
		title = strings.Trim(l.body, "*# ")
	}
	if says {
		closeAt(len(lines))
	}
	return sections
}

// A Bearing is a section that bears on a task, and why.
type Bearing struct {
	Section
	Why   string
	score float64
}

// Bearings returns the sections that bear on some tasks, most relevant first:
// those that cite what the tasks cite, and those that share their rarer words.
func Bearings(sections []Section, tasks []Task) []Bearing {
	var query, cited []string
	for _, task := range tasks {
		query, cited = append(query, text.Words(task.Text)...), append(cited, task.Requirements...)
	}
	// Bare numbers are ids, which mean nothing once they are taken apart.
	query = slices.DeleteFunc(query, func(word string) bool { return strings.Trim(word, "0123456789") == "" })
	passages := make([][]string, len(sections))
	for i, section := range sections {
		passages[i] = text.Words(section.Title + "\n" + section.Text)
	}
	scores := text.Relevance(query, passages)
	best := slices.Max(append(scores, 0))
	var found []Bearing
	for i, section := range sections {
		if at := slices.IndexFunc(cited, func(id string) bool { return holdsID(section.Text, id) }); at >= 0 {
			found = append(found, Bearing{section, "it cites requirement " + cited[at], best + scores[i]})
		} else if scores[i] > 0.4*best {
			found = append(found, Bearing{section, "it shares words with the task", scores[i]})
		}
	}
	slices.SortStableFunc(found, func(a, b Bearing) int { return cmp.Compare(b.score, a.score) })
	return found
}

// holdsID reports whether an id that no plain number could be taken for is in a text, whole.
func holdsID(body, id string) bool {
	if strings.Trim(id, "0123456789") == "" {
		return false
	}
	digit := func(i int) bool { return i >= 0 && i < len(body) && '0' <= body[i] && body[i] <= '9' }
	capital := func(i int) bool { return i >= 0 && 'A' <= body[i] && body[i] <= 'Z' }
	for from := 0; ; {
		at := strings.Index(body[from:], id)
		if at < 0 {
			return false
		}
		start, end := from+at, from+at+len(id)
		longer := capital(start) && capital(start-1) // FR-1 is not NFR-1
		if !longer && !digit(start-1) && !digit(end) && (start == 0 || body[start-1] != '.') && (!digit(end+1) || body[end] != '.') {
			return true
		}
		from = end
	}
}
