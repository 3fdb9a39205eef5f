// Package markup turns Markdown and source code into plain data that the page
// draws. It never makes HTML, so no text can become an element.
package markup

import (
	"bufio"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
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
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList)).Parser()
	return c.children(parser.Parse(text.NewReader(c.source)), 0)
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
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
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
		return Node{Text: c.text(n)}
	case *ast.String:
		return Node{Text: string(n.Value)}
	case *ast.RawHTML:
		return Node{Text: string(n.Segments.Value(c.source))}
	case *ast.AutoLink:
		return link(string(n.URL(c.source)), nil)
	case *ast.Link:
		return link(string(n.Destination), c.children(n, depth))
	case *ast.Image:
		return link(string(n.Destination), append([]Node{{Text: "Image: "}}, c.children(n, depth)...))
	case *ast.FencedCodeBlock:
		return c.code(n, string(n.Language(c.source)))
	case *ast.CodeBlock:
		return c.code(n, "")
	case *ast.HTMLBlock:
		return c.rawBlock(n)
	case *gfm.TaskCheckBox:
		if n.IsChecked {
			return Node{Tag: "ticked"}
		}
		return Node{Tag: "unticked"}
	case *ast.List:
		if n.IsOrdered() {
			return Node{Tag: "ol", Start: n.Start, Children: c.children(n, depth)}
		}
	}
	return Node{Tag: tagOf(n), Line: c.line(n), Children: c.children(n, depth)}
}

func tagOf(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Heading:
		return fmt.Sprint("h", n.Level)
	case *ast.Paragraph, *ast.TextBlock:
		return "p"
	case *ast.ThematicBreak:
		return "hr"
	case *ast.Blockquote:
		return "blockquote"
	case *ast.List:
		return "ul"
	case *ast.ListItem:
		return "li"
	case *ast.CodeSpan:
		return "code"
	case *ast.Emphasis:
		if n.Level > 1 {
			return "strong"
		}
		return "em"
	case *gfm.Strikethrough:
		return "del"
	case *gfm.Table:
		return "table"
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

// line returns the line at which a block's own text starts, or 0.
func (c converter) line(n ast.Node) int {
	for n.Kind() == gfm.KindTable || n.Kind() == gfm.KindTableHeader { // a table starts at its first cell
		n = n.FirstChild()
	}
	if n.Type() != ast.TypeBlock || n.Lines().Len() == 0 {
		return 0
	}
	line, _ := slices.BinarySearch(c.lineStarts, n.Lines().At(0).Start+1)
	return line
}

// text resolves the escapes and entities of a piece of prose.
func (c converter) text(n *ast.Text) string {
	value := string(n.Value(c.source))
	if !n.IsRaw() && strings.ContainsAny(value, `\&`) {
		var escaped strings.Builder
		w := bufio.NewWriter(&escaped)
		markdownhtml.DefaultWriter.Write(w, []byte(value))
		_ = w.Flush() // a builder cannot fail
		value = html.UnescapeString(escaped.String())
	}
	if n.SoftLineBreak() || n.HardLineBreak() {
		value += "\n"
	}
	return value
}

func (c converter) code(n ast.Node, language string) Node {
	source := string(n.Lines().Value(c.source))
	var lexer chroma.Lexer
	if language != "" {
		lexer = lexers.Get(language)
	}
	coloured := colour(lexer, source)
	block := Node{Tag: "pre", Line: c.line(n)}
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
	raw := string(n.Lines().Value(c.source))
	if n.HasClosure() {
		raw += string(n.ClosureLine.Value(c.source))
	}
	raw = strings.TrimSpace(raw)
	if raw == "</details>" {
		return Node{}
	}
	summary, opens := strings.CutPrefix(strings.ReplaceAll(raw, "\n", ""), "<details><summary>")
	summary, closes := strings.CutSuffix(summary, "</summary>")
	if opens && closes {
		return Node{Tag: "h3", Line: c.line(n), Children: []Node{{Text: html.UnescapeString(summary)}}}
	}
	return Node{Tag: "pre", Line: c.line(n), Children: []Node{{Class: "comment", Text: raw}}}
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
