package convention

import (
	"strings"

	"aes/internal/secret"
	"aes/internal/text"
)

const (
	// trailerNames are the trailers that programs act on.
	trailerNames = `aes-\w+|(?:\w+-)+by|change-id|skip-checks|release-as`
	closingWords = `clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed)?`
	issuePattern = `(?:issues?\s+)?(?:[\w./-]*[#!]\d+|gh-\d+|https?://\S+/(?:issues|pulls?|work_items)/\d+)`
)

var (
	// trailerLine also matches the lines at which git takes a message to end.
	trailerLine     = text.LazyPattern(`(?im)^(?:[ \t]*(?:` + trailerNames + `)[ \t]*:|---|.* >8 ).*\n?`)
	trailerInLine   = text.LazyPattern(`(?i)\b(` + trailerNames + `)[\s:]*:`)
	closingWord     = text.LazyPattern(`(?i)^(?:` + closingWords + `)$`)
	closesIssue     = text.LazyPattern(`(?i)\b(` + closingWords + `)(?::\s*|\s+)(` + issuePattern + `|` + keyPattern + `)`)
	startsWithIssue = text.LazyPattern(`(?i)^` + issuePattern)
	skipsCI         = text.LazyPattern(`(?i)\[\s*((?:skip|no)[\s_-]+\w+|\w+[\s_-]+skip)\s*\]`)
	skipsAzure      = text.LazyPattern(`(?i)\*+(NO_CI)\*+`)
	autosquash      = text.LazyPattern(`^((fixup|squash|amend)! *)+`)
	blankLines      = text.LazyPattern(`\n{3,}`)
)

// defuseSubject returns a subject as one line that no program acts on.
func (s Style) defuseSubject(subject string) string {
	line := text.Line(strings.ReplaceAll(secret.Redact(subject), "**", ""), 0)
	line = autosquash().ReplaceAllString(line, "")
	typed := typePrefix().FindStringSubmatch(line)
	if typed == nil || usualType(typed[1]) == "" {
		return s.defuse(line)
	}
	return s.defuse(typed[0]) + s.defuse(line[len(typed[0]):]) // the type "fix" stays, whatever follows it
}

// defuseBody returns a body without its trailers, and with nothing else that a program acts on.
func (s Style) defuseBody(body string) string {
	body = text.Terminal(strings.ReplaceAll(secret.Redact(body), "\r", ""))
	return blankLines().ReplaceAllString(s.defuse(trailerLine().ReplaceAllString(body, "")), "\n\n")
}

// defuse removes secrets, and rewords what would be a trailer at the start of a line, skip CI or close an issue.
func (s Style) defuse(words string) string {
	words = trailerInLine().ReplaceAllString(secret.Redact(words), "$1")
	words = skipsCI().ReplaceAllString(words, "($1)")
	words = skipsAzure().ReplaceAllString(words, "$1")
	return closesIssue().ReplaceAllStringFunc(words, func(phrase string) string {
		m := closesIssue().FindStringSubmatch(phrase)
		if !startsWithIssue().MatchString(m[2]) && !s.isTicket(m[2]) {
			return phrase
		}
		return addressing(m[1]) + " " + m[2]
	})
}

// addressing returns the form of "address" that can stand for a verb.
func addressing(verb string) string {
	word := "address"
	if verb[0] < 'a' {
		word = "Address"
	}
	for _, ending := range [][2]string{{"s", "es"}, {"ed", "ed"}, {"ing", "ing"}} {
		if strings.HasSuffix(strings.ToLower(verb), ending[0]) {
			return word + ending[1]
		}
	}
	return word
}
