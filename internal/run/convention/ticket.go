package convention

import (
	"regexp"
	"slices"
	"strings"

	"aes/internal/text"
)

const keyPattern = `[A-Z][A-Z0-9]{1,9}-\d+`

var (
	ticketKey    = text.LazyPattern(`\b` + keyPattern + `\b`)
	anyCaseKey   = text.LazyPattern(`(?i)\b` + keyPattern + `\b`)
	leadingKey   = text.LazyPattern(`^[\[(]?(` + keyPattern + `)[\])]?(:| -| \|)? +`)
	trailingKey  = text.LazyPattern(` +[\[(]?(` + keyPattern + `)[\])]?$`)
	scopeKey     = text.LazyPattern(`^\w+\((` + keyPattern + `)\)!?: `)
	afterTypeKey = text.LazyPattern(`^\w+(?:\([^)]*\))?!?: [\[(]?(` + keyPattern + `)\b`)
	footerKey    = text.LazyPattern(`(?m)^([A-Za-z-]+):? +(` + keyPattern + `)$`)
)

// standards are the names that look like a ticket's project and are none.
var standards = strings.Fields("UTF UCS SHA MD ISO RFC CVE CWE GHSA PEP AES RSA HTTP TLS GPT IEEE ECMA ES BSD GPL")

// The layouts in which the key does not stand around the first line.
const (
	keyAsScope   = "scope"
	keyAfterType = "after type"
)

func projectOf(key string) string {
	project, _, _ := strings.Cut(strings.ToUpper(key), "-")
	return project
}

// placeOfKey returns a message's ticket key, and the layout that would put it where it is.
func placeOfKey(message string) (key, layout string) {
	line, rest, _ := strings.Cut(message, "\n")
	line = pullNumber().ReplaceAllString(line, "")
	if m := leadingKey().FindStringSubmatch(line); m != nil {
		return m[1], strings.Replace(m[0], m[1], "{ticket}", 1) + "{line}"
	}
	if m := scopeKey().FindStringSubmatch(line); m != nil {
		return m[1], keyAsScope
	}
	if m := afterTypeKey().FindStringSubmatch(line); m != nil {
		return m[1], keyAfterType
	}
	if m := trailingKey().FindStringSubmatch(line); m != nil {
		return m[1], "{line}" + strings.Replace(m[0], m[1], "{ticket}", 1)
	}
	m := footerKey().FindStringSubmatch(rest)
	switch {
	case m == nil:
		return "", ""
	case closingWord().MatchString(m[1]): // nobody asked aes to close the ticket
		return m[2], "{line}\nRefs: {ticket}"
	}
	return m[2], "{line}\n" + m[1] + ": {ticket}"
}

func (s *Style) learnTickets(messages []string) {
	var layouts []string
	for _, message := range messages {
		key, layout := placeOfKey(message)
		if key != "" && !slices.Contains(standards, projectOf(key)) {
			s.projects = append(s.projects, projectOf(key))
			layouts = append(layouts, layout)
		}
	}
	if 3*len(layouts) >= len(messages) {
		s.ticketLayout = commonest(layouts)
	}
}

// FindTicket returns the first ticket key in some texts, or "". A key of a project that the history
// names may be in lower case, as in a branch's name. Where the history names none, any key in capitals counts.
func (s Style) FindTicket(texts ...string) string {
	for _, source := range texts {
		for _, key := range anyCaseKey().FindAllString(source, -1) {
			plausible := len(s.projects) == 0 && ticketKey().MatchString(key) && !slices.Contains(standards, projectOf(key))
			if plausible || slices.Contains(s.projects, projectOf(key)) {
				return strings.ToUpper(key)
			}
		}
	}
	return ""
}

func (s Style) isTicket(key string) bool {
	return ticketKey().MatchString(key) && (key == s.Ticket || slices.Contains(s.projects, projectOf(key)))
}

// withoutTicket takes a ticket's key off both ends of a line, if the style puts the key in a place of its own.
// An author may have copied the key from a sample.
func (s Style) withoutTicket(line string) string {
	if s.ticketLayout == "" && !strings.Contains(s.Template, "{ticket}") {
		return line
	}
	for _, end := range []*regexp.Regexp{leadingKey(), trailingKey()} {
		m := end.FindStringSubmatch(line)
		if m != nil && s.isTicket(m[1]) {
			line = end.ReplaceAllString(line, "")
		}
	}
	return line
}
