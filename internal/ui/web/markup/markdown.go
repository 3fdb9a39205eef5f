// Package markup turns Markdown and source code into plain data that the page
// draws. It never makes HTML, so no text can become an element.
package markup

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
)

// maxDepth bounds the nesting of a document. What lies deeper is left out, and the reader is told.
const maxDepth = 60

// Node is an element of a document or, if it has no Tag, a piece of text.
type Node struct {
	Tag  string `json:"tag,omitempty"`
	Text string `json:"text,omitempty"`
	// Class is the colour of a piece of code.
	Class string `json:"class,omitempty"`
	// Href is a link's address, which is always one of the web.
	Href string `json:"href,omitempty"`
	// Start is the first number of an ordered list.
	Start int `json:"start,omitempty"`
	// Line is where a block of text starts in the source, from 1.
	Line     int    `json:"line,omitempty"`
	Children []Node `json:"children,omitempty"`
}

// Markdown parses a document. HTML in it is kept as visible text, and an image becomes a link.
func Markdown(source string) []Node {
	c := converter{source: []byte(source), lineStarts: []int{0}}
	for i, b := range c.source {
		if b == '\n' {
			c.lineStarts = append(c.lineStarts, i+1)
		}
	}
	p := parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewTaskListItemParser()))
	return c.children(p.Parse(c.source), 0)
}

type converter struct {
	source     []byte
	lineStarts []int
}

func (c converter) children(parent ast.Node, depth int) []Node {
	if depth > maxDepth {
		return []Node{{Text: "(nested too deeply to show)"}}
	}
	nodes := []Node{}
	for child := range parent.Children() {
		node := c.node(child, depth+1)
		last := len(nodes) - 1
		if node.Tag == "" && last >= 0 && nodes[last].Tag == "" {
			nodes[last].Text += node.Text
			continue
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func (c converter) node(n ast.Node, depth int) Node {
	switch n := n.(type) {
	case *ast.Text:
		if n.SoftLineBreak() || n.HardLineBreak() {
			return Node{Text: n.Value.Value(c.source) + "\n"}
		}
		return Node{Text: n.Value.Value(c.source)}
	case *ast.RawHTML:
		return Node{Text: n.Value.Str(c.source)}
	case *ast.CodeSpan:
		return Node{Tag: "code", Children: []Node{{Text: n.Value.Value(c.source)}}}
	case *ast.AutoLink:
		return link(n.Destination.Value(c.source), nil)
	case *ast.Link:
		return link(n.Destination.Value(c.source), titled(c.children(n, depth), n.Title.Str(c.source)))
	case *ast.Image:
		label := append([]Node{{Text: "Image: "}}, c.children(n, depth)...)
		return link(n.Destination.Value(c.source), titled(label, n.Title.Str(c.source)))
	case *ast.CodeBlock:
		return c.code(n)
	case *ast.HTMLBlock:
		return c.rawBlock(n)
	case *ast.LinkReferenceDefinition: // other renderers hide it, so it could carry words past a reader
		return c.verbatim(n, strings.TrimSpace(fmt.Sprintf("[%s]: %s %s", n.Label.Str(c.source), n.Destination.Str(c.source), n.Title.Str(c.source))))
	case *ast.Paragraph:
		return Node{Tag: "p", Line: c.line(n), Children: append(checkBox(n), c.children(n, depth)...)}
	case *ast.Heading, *gfm.Table:
		return Node{Tag: tagOf(n), Line: c.line(n), Children: c.children(n, depth)}
	case *ast.List:
		if n.IsOrdered() {
			return Node{Tag: "ol", Start: n.Start, Children: c.children(n, depth)}
		}
	}
	return Node{Tag: tagOf(n), Children: c.children(n, depth)}
}

// checkBox returns the box with which a paragraph starts, if it is the first of a task.
func checkBox(n *ast.Paragraph) []Node {
	state, isTask := extension.TaskStatusOf(n.Parent())
	switch {
	case !isTask || n.PreviousSibling() != nil:
		return nil
	case state == extension.TaskStatusCompleted:
		return []Node{{Tag: "ticked"}}
	}
	return []Node{{Tag: "unticked"}}
}

func tagOf(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Heading:
		return fmt.Sprint("h", n.Level)
	case *ast.ThematicBreak:
		return "hr"
	case *ast.Blockquote:
		return "blockquote"
	case *ast.List:
		return "ul"
	case *ast.ListItem:
		return "li"
	case *ast.Strong:
		return "strong"
	case *ast.Emphasis:
		return "em"
	case *gfm.Strikethrough:
		return "del"
	case *gfm.Table:
		return "table"
	case *gfm.TableBody:
		return "tbody"
	case *gfm.TableHeader, *gfm.TableRow:
		return "tr"
	case *gfm.TableCell:
		if n.Parent().Kind() == gfm.KindTableHeader {
			return "th"
		}
		return "td"
	}
	return "span"
}

// line returns the line at which a block starts.
func (c converter) line(n ast.Node) int {
	line, _ := slices.BinarySearch(c.lineStarts, n.Pos()+1)
	return line
}

func (c converter) code(n *ast.CodeBlock) Node {
	source := n.Value.Str(c.source)
	language, named := n.Language(c.source)
	var lexer chroma.Lexer
	if named {
		lexer = lexers.Get(language)
	}
	coloured := colour(lexer, source)
	block := Node{Tag: "pre", Line: c.line(n)}
	info := n.Info.Value(c.source)
	if len(strings.Fields(info)) > 1 { // words after the language would else pass a reader unseen
		block.Children = append(block.Children, Node{Class: "comment", Text: info + "\n"})
	}
	for i, line := range strings.Split(strings.TrimSuffix(source, "\n"), "\n") {
		for _, token := range Line(coloured, i+1, strings.TrimSuffix(line, "\r")) {
			block.Children = append(block.Children, Node{Class: token[0], Text: token[1]})
		}
		block.Children = append(block.Children, Node{Text: "\n"})
	}
	return block
}

// rawBlock shows HTML as it is written, except for the folds of a pull request's text, which are shown open.
func (c converter) rawBlock(n *ast.HTMLBlock) Node {
	raw := strings.TrimSpace(n.Value.Str(c.source))
	if raw == "</details>" {
		return Node{}
	}
	summary, opens := strings.CutPrefix(strings.ReplaceAll(raw, "\n", ""), "<details><summary>")
	summary, closes := strings.CutSuffix(summary, "</summary>")
	if opens && closes {
		return Node{Tag: "h3", Line: c.line(n), Children: []Node{{Text: html.UnescapeString(summary)}}}
	}
	return c.verbatim(n, raw)
}

func (c converter) verbatim(n ast.Node, source string) Node {
	return Node{Tag: "pre", Line: c.line(n), Children: []Node{{Class: "comment", Text: source}}}
}

// titled adds a link's title to its label, since an agent reads those words too.
func titled(label []Node, title string) []Node {
	if title == "" {
		return label
	}
	return append(label, Node{Text: " (" + title + ")"})
}

// link leads only to the web. Any other address is shown as text.
func link(address string, label []Node) Node {
	web := strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
	if len(label) == 0 {
		label = []Node{{Text: address}}
	} else if !web {
		label = append(label, Node{Text: " (" + address + ")"})
	}
	if !web {
		return Node{Tag: "span", Children: label}
	}
	return Node{Tag: "a", Href: address, Children: label}
}
