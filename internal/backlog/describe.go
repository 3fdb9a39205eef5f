package backlog

import (
	"strings"

	"aes/internal/forge"
	"aes/internal/text"
)

// describe returns what a run is told to build: the issue, and what its maintainers said about it.
func describe(ticket forge.Ticket) string {
	parts := []string{text.Line(withoutTags(ticket.Title), 0), withoutHidden(ticket.Body)}
	for _, c := range ticket.Comments {
		verb, _ := forge.Command(c.Body)
		if verb == "" {
			parts = append(parts, c.Author+" commented:\n"+c.Body)
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.Join(parts, "\n\n"), "\r\n", "\n"))
}

const (
	codePattern = "^ {0,3}```.*?^ {0,3}```|^ {0,3}~~~.*?^ {0,3}~~~|\\\\.|`[^`\n]*`"
	// An HTML comment that starts a line needs no end.
	commentPattern = `^ {0,3}<!--.*?(?:-->|\z)|<!--.*?-->`
	// A link's definition has a label, an address and perhaps a title. A footnote, whose label starts with ^, is shown.
	definitionPattern = `^ {0,3}(?P<label>\[[^^\]][^\]]*\]):\s*(?P<address><[^>\n]*>|\S+)(?:\s+(?:"[^"]*"|'[^']*'|\([^)]*\)))?[ \t\r]*$`
)

var codeOrHidden = text.LazyPattern("(?sm)(?P<code>" + codePattern + ")|" + commentPattern + "|" + definitionPattern)

// withoutHidden removes from Markdown what the forge hides from whoever sets the label: HTML comments,
// Unicode tag characters, the definitions of links that nothing uses, and the titles of the others.
func withoutHidden(markdown string) string {
	pattern := codeOrHidden()
	markdown = withoutTags(markdown)
	shown := strings.ToLower(pattern.ReplaceAllString(markdown, ""))
	return pattern.ReplaceAllStringFunc(markdown, func(match string) string {
		groups := pattern.FindStringSubmatch(match)
		label := groups[pattern.SubexpIndex("label")]
		if label != "" && strings.Contains(shown, strings.ToLower(label)) {
			return label + ": " + groups[pattern.SubexpIndex("address")]
		}
		return groups[pattern.SubexpIndex("code")]
	})
}

// withoutTags removes Unicode's tag characters, which spell ASCII that no screen shows.
func withoutTags(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0xE0000 && r <= 0xE007F {
			return -1
		}
		return r
	}, s)
}
