package convention

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"aes/internal/text"
)

// Draft is a message before it is fitted. Only its Kind and its Trailers are trusted.
type Draft struct {
	// Kind is the type that the subject gets if it needs one and has none.
	Kind    string
	Subject string
	Body    string
	// Trailers are aes's own last lines.
	Trailers []string
	// Merge is set if Subject is git's wording of a merge, which linters know as it is.
	Merge bool
}

// header is a first line in its parts.
type header struct {
	kind     string
	scope    string
	breaking bool
	subject  string
}

var (
	typePrefix = text.LazyPattern(`^([A-Za-z]+)(?:\(([^()]*)\))?(!)?(?:: +|： *)`)
	areaPrefix = text.LazyPattern(`^([\w./-]+(?:, ?[\w./-]+)*): +`)
	plainScope = text.LazyPattern(`^[\pL\pN_@./, -]{1,30}$`)
	// quotedBug matches the title that aes gives the task of a bug's report.
	quotedBug = text.LazyPattern(`^[Ff]ix "([^"]+)"$`)
	// emptyPlace matches a placeholder that has no value, with the marks that belong to it.
	emptyPlace = text.LazyPattern(`^[\[(]?\x00[\])]?(:| -| \|)? *|\(\x00\)| *\[\x00\]| *\x00`)
)

var (
	usualTypes = strings.Fields("feat fix docs chore refactor test build ci perf style revert")
	// synonyms are the other names of the usual types.
	synonyms = map[string][]string{"feat": {"feature"}, "fix": {"bugfix", "hotfix"}, "docs": {"doc"}, "test": {"tests"}}
)

// usualType returns the usual name of a type, or "" for a word that is none.
func usualType(word string) string {
	word = strings.ToLower(word)
	for _, kind := range usualTypes {
		if kind == word || slices.Contains(synonyms[kind], word) {
			return kind
		}
	}
	return ""
}

// parse splits a first line into its parts.
func (s Style) parse(line string) header {
	line = s.withoutTicket(line)
	h := header{subject: line}
	typed := typePrefix().FindStringSubmatch(line)
	area := areaPrefix().FindStringSubmatch(line)
	switch {
	case s.Prefix == AreaPrefix && area != nil && !text.OneOf(area[1], "feat", "fix", "chore", "refactor"):
		h = header{scope: area[1], subject: line[len(area[0]):]}
	case typed != nil && (usualType(typed[1]) != "" || slices.Contains(s.Types, typed[1])):
		h = header{kind: typed[1], scope: strings.TrimSpace(typed[2]), breaking: typed[3] != "", subject: line[len(typed[0]):]}
	}
	h.subject = s.withoutTicket(h.subject)
	return h
}

// typeFor returns the first of some types that the style allows, under the name that it has there.
func (s Style) typeFor(wishes ...string) string {
	for _, wish := range wishes {
		kind := usualType(wish)
		if s.Types == nil && kind != "" {
			return kind
		}
		for _, allowed := range s.Types {
			if strings.EqualFold(allowed, wish) || kind != "" && usualType(allowed) == kind {
				return allowed
			}
		}
	}
	return s.Types[0]
}

func (s Style) scopeFor(wish string) string {
	allowed := func(scope string) bool {
		return plainScope().MatchString(scope) && !s.isTicket(scope) && (s.Scopes == nil || slices.Contains(s.Scopes, scope))
	}
	if s.ticketLayout == keyAsScope && s.Ticket != "" && s.Template == "" {
		return s.Ticket
	}
	wishes := []string{wish, strings.ToLower(wish)}
	switch s.ScopeUse {
	case ScopeNever:
		return ""
	case ScopeAlways:
		wishes = slices.Concat(wishes, []string{s.Spec, s.usualScope}, s.Scopes)
	}
	i := slices.IndexFunc(wishes, allowed)
	if i < 0 {
		return ""
	}
	return wishes[i]
}

// layout returns the template of the first line, and those of the footers.
func (s Style) layout() (first string, footers []string) {
	template := strings.TrimSpace(s.Template)
	if template == "" {
		template = map[Prefix]string{NoPrefix: "{subject}", TypePrefix: "{type}({scope}): {subject}", AreaPrefix: "{scope}: {subject}"}[s.Prefix]
		switch s.ticketLayout {
		case "", keyAsScope:
		case keyAfterType:
			template = strings.Replace(template, "{subject}", "{ticket} {subject}", 1)
		default:
			template = strings.Replace(s.ticketLayout, "{line}", template, 1)
		}
	}
	lines := strings.Split(template, "\n")
	return strings.TrimSpace(lines[0]), lines[1:]
}

// fill puts values in a template's places. One that is empty leaves a NUL.
func (s Style) fill(template string, h header) string {
	values := []string{"{type}", h.kind, "{scope}", h.scope, "{subject}", h.subject, "{ticket}", s.Ticket, "{spec}", s.Spec, "{user}", s.User}
	for i := range values {
		values[i] = cmp.Or(values[i], "\x00")
	}
	return strings.NewReplacer(values...).Replace(template)
}

func (s Style) firstLine(h header) string {
	template, _ := s.layout()
	if h.breaking {
		template = strings.NewReplacer("{type}({scope}):", "{type}({scope})!:", "{type}:", "{type}!:").Replace(template)
	}
	return text.Line(emptyPlace().ReplaceAllString(s.fill(template, h), ""), 0)
}

// fit returns a draft's header and, if that had to be shortened, the whole of its subject.
func (s Style) fit(d Draft) (h header, whole string) {
	h = s.parse(s.defuseSubject(d.Subject))
	h.kind = s.typeFor(h.kind, d.Kind, "chore")
	h.scope = s.scopeFor(h.scope)
	h.subject = cmp.Or(trimEnd(h.subject), s.Spec)
	bug := quotedBug().FindStringSubmatch(h.subject)
	if bug != nil && s.Prefix == TypePrefix {
		h.subject = trimEnd(bug[1])
	}
	if startsWithIssue().MatchString(h.subject) { // after "fix: ", it would close the issue
		h.subject = "Address " + h.subject
	}
	whole = h.subject
	h.subject = s.Case.apply(h.subject)
	around := utf8.RuneCountInString(s.firstLine(h)) - utf8.RuneCountInString(h.subject)
	const leastRoom = 10
	short := shorten(h.subject, max(s.Limit-around, leastRoom))
	if short == h.subject {
		return h, ""
	}
	h.subject = short
	return h, whole
}

// Subject returns the first line of a draft's message. The draft's subject may have a type and a scope already.
func (s Style) Subject(d Draft) string {
	if d.Merge && !s.fitMerges {
		return d.Subject
	}
	h, _ := s.fit(d)
	return s.firstLine(h)
}

// Message returns a draft's whole message.
func (s Style) Message(d Draft) string {
	h, whole := s.fit(d)
	paragraphs := []string{s.Subject(d)}
	if !d.Merge && !s.noBody {
		paragraphs = append(paragraphs, wrap(whole, s.Width), wrap(s.defuseBody(d.Body), s.Width))
	}
	var last []string
	_, footers := s.layout()
	for _, footer := range footers {
		filled := s.fill(strings.TrimSpace(footer), h)
		if filled != "" && !strings.Contains(filled, "\x00") {
			last = append(last, filled)
		}
	}
	last = append(last, d.Trailers...)
	signOff := "Signed-off-by: " + s.User
	if s.SignOff && s.User != "" && !slices.Contains(last, signOff) {
		last = append(last, signOff)
	}
	paragraphs = append(paragraphs, strings.Join(last, "\n"))
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n") + "\n"
}

// apply gives a subject's first word the case. A name from the code keeps its spelling, if need be in backticks.
func (c Case) apply(subject string) string {
	first, size := utf8.DecodeRuneInString(subject)
	end := strings.IndexFunc(subject, func(r rune) bool { return r == ' ' || text.Unspaced(r) })
	if end < 0 {
		end = len(subject)
	}
	word := strings.TrimRight(subject[:end], ",:;")
	if len(word) < size {
		return subject
	}
	acronym := strings.TrimSuffix(word, "s")
	isAcronym := !strings.ContainsFunc(acronym, func(r rune) bool { return !unicode.IsUpper(r) })
	isName := strings.ContainsFunc(word[size:], unicode.IsUpper) || strings.ContainsAny(word, "_./(")
	switch {
	case c == Upper && !isName:
		return string(unicode.ToUpper(first)) + subject[size:]
	case c != Lower || !unicode.IsUpper(first):
		return subject
	case isName && !isAcronym:
		return "`" + word + "`" + subject[len(word):]
	}
	return strings.ToLower(word) + subject[len(word):]
}
