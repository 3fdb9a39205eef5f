package backlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"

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

// withoutHidden removes from Markdown what the forge hides from whoever sets the label.
func withoutHidden(markdown string) string {
	return withoutComments(withoutUnusedLinks(withoutTags(markdown)))
}

// codeOrComment matches a code block, an escape, a code span or an HTML comment. One that starts a line needs no end.
var codeOrComment = text.LazyPattern("(?sm)^ {0,3}```.*?^ {0,3}```|^ {0,3}~~~.*?^ {0,3}~~~|\\\\.|`[^`\n]*`|^ {0,3}<!--.*?(?:-->|\\z)|<!--.*?-->")

// withoutComments removes the HTML comments from Markdown.
func withoutComments(markdown string) string {
	return codeOrComment().ReplaceAllStringFunc(markdown, func(match string) string {
		if strings.HasPrefix(strings.TrimLeft(match, " "), "<!--") {
			return ""
		}
		return match
	})
}

// withoutUnusedLinks removes from Markdown the definitions of links that nothing uses, and the titles of the others.
func withoutUnusedLinks(markdown string) string {
	source := []byte(markdown)
	definitions, used := linksIn(source)
	var kept strings.Builder
	end := 0
	for _, definition := range definitions {
		kept.WriteString(markdown[end:max(end, definition.Pos())])
		label := definition.Label.Str(source)
		if used[labelKey(label)] {
			fmt.Fprintf(&kept, "[%s]: %s", label, definition.Destination.Str(source))
			delete(used, labelKey(label)) // only a label's first definition counts
		}
		for _, part := range slices.Concat(definition.Label.Indices(), definition.Destination.Indices(), definition.Title.Indices()) {
			end = max(end, part.Stop)
		}
		restOfLine, _, _ := strings.Cut(markdown[end:], "\n")
		end += len(restOfLine)
	}
	return kept.String() + markdown[end:]
}

// linksIn returns a document's definitions of links, in order, and the keys of the labels that its links and images use.
func linksIn(source []byte) (definitions []*ast.LinkReferenceDefinition, used map[string]bool) {
	used = map[string]bool{}
	_ = ast.Walk(parser.New().Parse(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it never fails
		var reference *ast.ReferenceLink
		switch node := node.(type) {
		case *ast.LinkReferenceDefinition:
			if entering {
				definitions = append(definitions, node)
			}
		case *ast.Link:
			reference = node.Reference
		case *ast.Image:
			reference = node.Reference
		}
		if reference != nil {
			used[labelKey(reference.Value.Str(source))] = true
		}
		return ast.WalkContinue, nil
	})
	return definitions, used
}

// labelKey is the same for all spellings of a link's label.
func labelKey(label string) string { return text.Fold(text.Line(label, 0)) }

// withoutTags removes Unicode's tag characters, which spell ASCII that no screen shows.
func withoutTags(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= 0xE0000 && r <= 0xE007F {
			return -1
		}
		return r
	}, s)
}
