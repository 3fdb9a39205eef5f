package spec

import (
	"cmp"
	"slices"
	"strings"

	"aes/internal/text"
)

// Section is a heading of a document and the text below it, up to the next heading.
type Section struct {
	Title string `json:"title"`
	Line  int    `json:"-"`
	End   int    `json:"-"`
	Text  string `json:"text"`
}

// Sections splits a document at its headings. A heading with nothing below it joins the next.
func Sections(data []byte) []Section {
	doc, err := text.Decode(data)
	if err != nil {
		return nil
	}
	lines := scan(doc)
	var sections []Section
	from := 0
	title := ""
	says := false
	closeAt := func(end int) {
		var body strings.Builder
		for _, l := range lines[from:end] {
			body.WriteString(l.raw + "\n")
		}
		sections = append(sections, Section{Title: title, Line: from + 1, End: end, Text: strings.TrimSpace(body.String())})
		from = end
		says = false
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

// RelevantSection is a section of a document that concerns a task, with the reason.
type RelevantSection struct {
	Section
	Why   string
	score float64
}

// RelevantSections returns the sections that bear on some tasks, most relevant first:
// those that cite what the tasks cite, and those that share their rarer words.
func RelevantSections(sections []Section, tasks []Task) []RelevantSection {
	var query, cited []string
	for _, task := range tasks {
		query = append(query, text.Words(task.Text)...)
		cited = append(cited, task.Requirements...)
	}
	// Bare numbers are ids, which mean nothing once they are taken apart.
	query = slices.DeleteFunc(query, func(word string) bool { return strings.Trim(word, "0123456789") == "" })
	passages := make([][]string, len(sections))
	for i, section := range sections {
		passages[i] = text.Words(section.Title + "\n" + section.Text)
	}
	scores := text.Relevance(query, passages)
	best := slices.Max(append(scores, 0))
	var found []RelevantSection
	for i, section := range sections {
		at := slices.IndexFunc(cited, func(id string) bool { return holdsID(section.Text, id) })
		if at >= 0 {
			found = append(found, RelevantSection{section, "it cites requirement " + cited[at], best + scores[i]})
		} else if scores[i] > 0.4*best {
			found = append(found, RelevantSection{section, "it shares words with the task", scores[i]})
		}
	}
	slices.SortStableFunc(found, func(a, b RelevantSection) int { return cmp.Compare(b.score, a.score) })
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
		start := from + at
		end := from + at + len(id)
		longer := capital(start) && capital(start-1) // FR-1 is not NFR-1
		if !longer && !digit(start-1) && !digit(end) && (start == 0 || body[start-1] != '.') && (!digit(end+1) || body[end] != '.') {
			return true
		}
		from = end
	}
}
