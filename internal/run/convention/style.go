// Package convention learns how a repository words its commits, and fits a message to that. It does no I/O.
package convention

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"aes/internal/secret"
	"aes/internal/spec"
	"aes/internal/text"
)

// Case is the case of a subject's first letter.
type Case int

// The cases.
const (
	AnyCase Case = iota
	Lower
	Upper
)

// Prefix is what stands before a subject.
type Prefix int

// The prefixes.
const (
	NoPrefix   Prefix = iota
	TypePrefix        // "feat(api): "
	AreaPrefix        // "net/http: "
)

// ScopeUse says whether a type has a scope.
type ScopeUse int

// The uses of a scope.
const (
	ScopeOptional ScopeUse = iota
	ScopeNever
	ScopeAlways
)

// The usual limits of a subject's length, in characters.
const (
	shortLimit = 50
	usualLimit = 72
	longLimit  = 100
)

// How many commits it takes to show a habit, and to show that something is never or always done.
const (
	habitCommits = 3
	ruleCommits  = 10
)

const maxSamples = 3

// Style is how a repository words its commits.
type Style struct {
	// Language is the code of the subjects' language, or "" if the history shows none.
	// "en" stands for every language in Latin letters.
	Language string
	// Samples are a few recent subjects.
	Samples []string

	Prefix Prefix
	// Types are the only types allowed. If it is nil, any known type is.
	Types    []string
	ScopeUse ScopeUse
	// Scopes are the only scopes allowed. If it is nil, any is.
	Scopes []string
	Case   Case
	// Limit is the length of the longest first line.
	Limit int
	// Width is the length of the longest line of a body.
	Width   int
	SignOff bool
	// Template takes the place of the history's layout. Its first line is the message's, and the others are footers.
	Template string

	// Spec is the name of the run's spec.
	Spec string
	// Ticket is the key of the ticket that the run is for, or "".
	Ticket string
	// User is the name and address of whoever commits.
	User string

	english      bool     // the history's Latin letters spell English
	projects     []string // the parts before the dash of the history's ticket keys
	ticketLayout string   // where the key stands, around {line}
	usualScope   string
	noBody       bool
	fitMerges    bool // a merge's subject is fitted like any other
}

var (
	// boilerplate matches the subjects that programs write.
	boilerplate = text.LazyPattern(`(?i)^(merge |revert "|bump |initial commit|first commit|v?\d+\.\d+|\w+\((deps|deps-dev|release)\))`)
	englishWord = text.LazyPattern(`(?i)\b(add|fix|update|remove|use|make|the|for|to|of|and|with|when|from|on)(s|ed|es)?\b`)
)

// Learn returns the style that some recent messages show, given the newest first.
func Learn(messages []string) Style {
	s := Style{Limit: usualLimit, Width: usualLimit}
	var lines []string
	byPeople := slices.DeleteFunc(slices.Clone(messages), boilerplate().MatchString)
	for _, message := range byPeople {
		line, _, _ := strings.Cut(message, "\n")
		lines = append(lines, text.Line(line, 0))
	}
	s.SignOff = most(byPeople, func(message string) bool { return strings.Contains(message, "\nSigned-off-by: ") })
	s.learnTickets(byPeople)
	s.learnLimit(lines)
	s.learnPrefix(lines)
	var headers []header
	for _, line := range lines {
		headers = append(headers, s.parse(line))
	}
	s.learnScopes(headers)
	s.learnCase(headers)
	if len(lines) > 1 { // a first commit is often a tool's
		s.learnLanguage(headers)
		s.pickSamples(lines)
	}
	return s
}

func count[T any](all []T, match func(T) bool) int {
	n := 0
	for _, item := range all {
		if match(item) {
			n++
		}
	}
	return n
}

func most[T any](all []T, match func(T) bool) bool { return 2*count(all, match) > len(all) }

// commonest returns the value that is most often there, and the earliest of equals.
func commonest(values []string) string {
	best := ""
	times := 0
	for _, value := range values {
		n := count(values, func(other string) bool { return other == value })
		if n > times {
			best = value
			times = n
		}
	}
	return best
}

func (s *Style) learnLimit(lines []string) {
	over := func(limit int) int {
		return count(lines, func(line string) bool { return utf8.RuneCountInString(line) > limit })
	}
	switch {
	case len(lines) < ruleCommits:
	case over(shortLimit) == 0:
		s.Limit = shortLimit
	case 4*over(usualLimit) > len(lines):
		s.Limit = longLimit
	}
}

func (s *Style) learnPrefix(lines []string) {
	switch {
	case most(lines, func(line string) bool { return s.parse(line).kind != "" }):
		s.Prefix = TypePrefix
	case len(lines) >= habitCommits && most(lines, func(line string) bool { return areaPrefix().MatchString(s.withoutTicket(line)) }):
		s.Prefix = AreaPrefix
	}
}

func (s *Style) learnScopes(headers []header) {
	var scopes []string
	for _, h := range headers {
		if h.scope != "" {
			scopes = append(scopes, h.scope)
		}
	}
	s.usualScope = commonest(scopes)
	switch {
	case s.Prefix != TypePrefix || len(headers) < ruleCommits:
	case len(scopes) == 0:
		s.ScopeUse = ScopeNever
	case len(scopes) == len(headers):
		s.ScopeUse = ScopeAlways
	}
}

func (s *Style) learnCase(headers []header) {
	starts := func(is func(rune) bool) int {
		return count(headers, func(h header) bool { return is(firstRune(h.subject)) })
	}
	upper := starts(unicode.IsUpper)
	lower := starts(unicode.IsLower)
	switch {
	case upper >= habitCommits && upper > 2*lower:
		s.Case = Upper
	case s.Prefix == TypePrefix, lower >= habitCommits && lower > 2*upper:
		s.Case = Lower
	}
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

// learnLanguage prefers another language to English, since its writers also leave short English subjects.
func (s *Style) learnLanguage(headers []header) {
	var others []string
	for _, h := range headers {
		language := spec.Language(h.subject)
		if language != "en" {
			others = append(others, language)
		}
	}
	s.Language = "en"
	if 3*len(others) >= len(headers) {
		s.Language = commonest(others)
	}
	if slices.Contains(others, "ja") && strings.HasPrefix(s.Language, "zh") { // a short Japanese subject may have no kana
		s.Language = "ja"
	}
	s.english = 4*count(headers, func(h header) bool { return englishWord().MatchString(h.subject) }) >= len(headers)
}

func (s *Style) pickSamples(lines []string) {
	for _, line := range lines {
		h := s.parse(line)
		typical := (h.kind != "") == (s.Prefix == TypePrefix) && spec.Language(h.subject) == s.Language
		sample := secret.Redact(pullNumber().ReplaceAllString(line, ""))
		if typical && len(s.Samples) < maxSamples && utf8.RuneCountInString(sample) <= longLimit && !slices.Contains(s.Samples, sample) {
			s.Samples = append(s.Samples, sample)
		}
	}
}

// pullNumber matches what a forge adds to the subject of a squashed pull request.
var pullNumber = text.LazyPattern(` \(#\d+\)$`)

// UnnamedLanguage reports whether the history is in Latin letters and not in English.
func (s Style) UnnamedLanguage() bool { return s.Language == "en" && !s.english && len(s.Samples) > 0 }

// Describe tells an author the style, in one sentence that is followed by the samples. language is a name, or "" for that of the samples.
func (s Style) Describe(language string) string {
	sentence := "Write the commit's message in " + cmp.Or(language, "the language of the samples") + ", with a subject"
	switch {
	case s.Prefix == AreaPrefix:
		sentence += " like `area: what changed`"
	case s.Prefix == TypePrefix && s.ScopeUse == ScopeNever:
		sentence += " like `type: what changed`"
	case s.Prefix == TypePrefix:
		sentence += " like `type(scope): what changed`"
	}
	sentence += " of at most " + text.Count(s.Limit, "character")
	if s.Types != nil {
		sentence += "; the types are " + text.Line(strings.Join(s.Types, ", "), 200)
	}
	if s.Scopes != nil {
		sentence += "; the scopes are " + text.Line(strings.Join(s.Scopes, ", "), 300)
	}
	sentence += "."
	if len(s.Samples) > 0 {
		sentence += " Samples from the history:"
	}
	lines := []string{sentence}
	for _, sample := range s.Samples {
		lines = append(lines, "- "+text.Code(sample))
	}
	return strings.Join(lines, "\n")
}
