package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"aes/internal/text"
)

// Problem is a fault in a document, worded for whoever must fix it.
type Problem struct {
	Line    int
	Message string
}

const templateVariable = `\{\{ ?[A-Z][A-Z0-9_]* ?\}\}`

var (
	// placeholder matches the slots of the Kiro and cc-sdd templates, and a line that only says "later".
	placeholder = text.LazyPattern(templateVariable + `|\[NEEDS CLARIFICATION[^\]]*\]|` +
		`(?i:\[(?:event|trigger|precondition|condition|system|response|response/action|role|feature|benefit)\](?:$|[^(\[]))|` +
		`^[*_]*(?i:TBD|TODO|to be (?:written|determined|done)|未定)[.*_]*$`)
	bracketed = text.LazyPattern(`^\[[^\[\]]{2,}\]$`)
	sample    = text.LazyPattern(`^(?:` + templateVariable + `[. ]*)+$`)
	codeSpan  = text.LazyPattern("``.*?``|`[^`]*`")
)

// isSample reports whether a task's title consists of a template's variables.
func isSample(title string) bool {
	return strings.HasPrefix(title, "{{") && sample().MatchString(title)
}

func placeholderIn(body string) string {
	found := placeholder().FindString(codeSpan().ReplaceAllString(body, "code"))
	end := strings.Index(found, "]")
	if end >= 0 {
		return found[:end+1]
	}
	return found
}

// Check reports, in line order, what code can tell is wrong with a
// requirements document: no requirement, one without criteria, an id
// used twice, or a placeholder left in. It is meant for what aes writes; a
// person's document is taken as it is.
func (g Grammar) Check(data []byte) []Problem {
	doc, err := text.Decode(data)
	if err != nil {
		return []Problem{{1, err.Error()}}
	}
	var problems []Problem
	report := func(line int, message string) { problems = append(problems, Problem{line, message}) }
	lines := scan(doc)
	reqs := g.read(lines)
	message := g.missingInFile(lines, reqs)
	if message != "" {
		report(1, message)
	}
	first := map[string]int{}
	for _, r := range reqs {
		if line, ok := first[r.ID]; ok {
			report(r.Line, fmt.Sprintf("requirement %s is already on line %d: give each its own number or name", r.ID, line))
		} else {
			first[r.ID] = r.Line
		}
		message := g.missingInRequirement(r)
		if message != "" {
			report(r.Line, message)
		}
	}
	for _, l := range lines {
		found := placeholderIn(l.body)
		if found != "" {
			report(l.number, fmt.Sprintf("the placeholder %q is left: replace it, or put it in backticks if it is meant literally", text.Line(found, 60)))
		}
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return problems
}

// Blank reports whether a document says nothing: it is empty, or has only
// headings, comments and lines of a template that nobody filled in.
func Blank(data []byte) bool {
	inFence := false
	for _, l := range scanLoosely(data) {
		inFence = l.opens || inFence && l.hidden
		switch {
		case inFence && !l.opens && strings.Trim(l.raw, "`~ \t") != "":
			return false
		case l.body == "" || l.level > 0 || l.rule():
		case placeholderIn(l.body) == "" && !bracketed().MatchString(l.body):
			return false
		}
	}
	return true
}
