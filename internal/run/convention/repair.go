package convention

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aes/internal/text"
)

// maxTries is how many other messages a hook is shown.
const maxTries = 10

// A repair changes a style in answer to what a hook said.
type repair struct {
	// hint matches the output that calls for it.
	hint  func() *regexp.Regexp
	apply func(s *Style, output string)
}

var (
	listedNames = text.LazyPattern(`(type|scope) must be one of \[([^\]\n]+)\]`)
	namedLength = text.LazyPattern(`(?i)(?:than|exceeds?|over|most|max\w*|limit|under|within|>)\D{0,15}(\d{2,3})\b|\b(\d{2,3}) ?(?:char|col|文字)`)
)

var repairs = []repair{
	{text.LazyPattern(`(?i)sign(ed)?[- ]?off|\bDCO\b`), func(s *Style, _ string) { s.SignOff = true }},
	{listedNames, useListedNames},
	{text.LazyPattern(`(?i)conventional|\btype\b|\bfeat\b.*\bfix\b`), useTypes},
	{text.LazyPattern(`(?i)scope (may not be empty|is required)|(missing|needs a|requires a) scope`), func(s *Style, _ string) { s.ScopeUse = ScopeAlways }},
	{text.LazyPattern(`(?i)\bscope\b`), func(s *Style, _ string) { s.ScopeUse = ScopeNever }},
	{text.LazyPattern(`(?i)(body|footer).*(long|length|wrap|exceed)`), func(s *Style, output string) { s.Width = lowerLimit(s.Width, output) }},
	{text.LazyPattern(`(?i)\blong|length|exceed|\d ?(char|文字)`), func(s *Style, output string) { s.Limit = lowerLimit(s.Limit, output) }},
	{text.LazyPattern(`(?i)capital|\bcase\b|(upper|lower)case|[大小]文字`), func(s *Style, _ string) { s.Case = Lower }},
	{text.LazyPattern(`(?i)capital|\bcase\b|(upper|lower)case|[大小]文字`), func(s *Style, _ string) { s.Case = Upper }},
	{text.LazyPattern(`(?i)ticket|jira|issue|references|チケット`), func(s *Style, _ string) { s.ticketLayout = "{line}\nRefs: {ticket}" }},
	{text.LazyPattern(`(?i)ticket|jira|issue|チケット`), func(s *Style, _ string) { s.ticketLayout = "{ticket}: {line}" }},
	{text.LazyPattern(`(?i)ticket|jira|issue|チケット`), func(s *Style, _ string) { s.ticketLayout = "[{ticket}] {line}" }},
	{text.LazyPattern(`(?i)\b(body|footer)\b`), func(s *Style, _ string) { s.noBody = true }},
}

// guesses are tried one at a time on a hook whose output calls for no repair. A sign-off is never guessed.
var guesses = []func(s *Style, output string){
	useTypes,
	func(s *Style, _ string) {
		s.Prefix = NoPrefix
		s.Case = Upper
	},
	func(s *Style, _ string) {
		s.Limit = min(s.Limit, shortLimit)
		s.noBody = true
	},
}

func useTypes(s *Style, _ string) {
	if s.Prefix != TypePrefix {
		s.Case = Lower
	}
	s.Prefix = TypePrefix
	s.fitMerges = true
}

func useListedNames(s *Style, output string) {
	for _, m := range listedNames().FindAllStringSubmatch(output, -1) {
		names := strings.FieldsFunc(m[2], func(r rune) bool { return r == ',' || r == ' ' })
		switch {
		case len(names) == 0:
		case m[1] == "type":
			s.Types = names
		default:
			s.Scopes = names
		}
	}
}

// lowerLimit returns the lowest limit below the present one that a hook's output names, or the usual short one.
func lowerLimit(present int, output string) int {
	const least = 20
	limit := present
	for _, m := range namedLength().FindAllStringSubmatch(output, -1) {
		n, _ := strconv.Atoi(m[1] + m[2])
		if n >= least {
			limit = min(limit, n)
		}
	}
	if limit == present {
		return min(present, shortLimit)
	}
	return limit
}

// Mend looks for a style in which a hook accepts a draft that it has refused with some output.
// try shows the hook a message. The repairs that its output calls for add up.
func (s Style) Mend(d Draft, output string, try func(message string) (accepted bool, output string, err error)) (Style, bool, error) {
	shown := map[string]bool{s.Message(d): true}
	for range maxTries {
		next, hinted, found := s.nextTry(d, output, shown)
		if !found {
			break
		}
		message := next.Message(d)
		shown[message] = true
		accepted, said, err := try(message)
		if accepted || err != nil {
			return next, accepted, err
		}
		if hinted || said != output {
			s = next
			output = said
		}
	}
	return s, false, nil
}

// nextTry returns a style that gives a message which the hook has not been shown, and whether its output called for that.
func (s Style) nextTry(d Draft, output string, shown map[string]bool) (next Style, hinted, found bool) {
	output = text.StripEscapes(output)
	for line := range strings.Lines(s.Message(d)) { // many hooks repeat the message, whose words are no hints
		line = strings.TrimSpace(line)
		if line != "" {
			output = strings.ReplaceAll(output, line, "")
		}
	}
	isNew := func(apply func(*Style, string)) bool {
		next = s
		apply(&next, output)
		return !shown[next.Message(d)]
	}
	for _, r := range repairs {
		if r.hint().MatchString(output) && isNew(r.apply) {
			return next, true, true
		}
	}
	if slices.ContainsFunc(guesses, isNew) {
		return next, false, true
	}
	return s, false, false
}
