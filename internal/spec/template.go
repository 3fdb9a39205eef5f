package spec

import (
	"slices"
	"strings"

	"aes/internal/text"
)

// ProseBeyondTemplates returns the prose of a document that is in none of the templates.
// It is empty for a copy, whatever became of its headings.
func ProseBeyondTemplates(data []byte, templates [][]byte) string {
	stock := map[string]bool{}
	for _, template := range templates {
		for _, l := range scanLoosely(template) {
			stock[squeezed(l.raw)] = true
		}
	}
	own := slices.DeleteFunc(scanLoosely(data), func(l line) bool { return l.empty() || l.level > 0 || stock[squeezed(l.raw)] })
	return rawText(own)
}

// HasPlaceholders reports whether a document has every one of some placeholders, and there are some.
func HasPlaceholders(data []byte, placeholders []string) bool {
	doc := decodeLoosely(data)
	return len(placeholders) > 0 && !slices.ContainsFunc(placeholders, func(p string) bool { return !strings.Contains(doc, p) })
}

var clarification = text.LazyPattern(`\[NEEDS CLARIFICATION ?[:：] *((?:[^\[\]]|\[[^\[\]]*\])+)\]`)

// Questions returns what a document's [NEEDS CLARIFICATION: ...] markers ask.
func Questions(data []byte) []string {
	var prose, questions []string
	for _, l := range scanLoosely(data) {
		prose = append(prose, codeSpan().ReplaceAllStringFunc(l.body, func(code string) string { return strings.ReplaceAll(code, "[NEEDS", "") }))
	}
	for _, m := range clarification().FindAllStringSubmatch(strings.Join(prose, " "), -1) {
		questions = append(questions, strings.TrimSpace(m[1]))
	}
	return distinct(questions)
}
