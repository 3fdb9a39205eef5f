//go:build cgo

package symbol

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"time"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

const (
	maxSource    = 1 << 20 // bytes
	maxParseTime = 5 * time.Second
	maxDepth     = 500 // deeper syntax is not read
	maxSignature = 400 // bytes
)

var overload = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^([ \t]*)[ \t]<`) })

// Lacks names the languages that this build cannot parse.
func Lacks() []string { return []string{} }

// node is a named node of the syntax tree, copied out of C memory.
type node struct {
	kind     string
	field    string
	text     string
	start    int // in bytes
	line     int
	end      int
	children []*node
}

type reader struct {
	source   string
	file     File
	refs     distinct
	imports  distinct
	declared map[*node]bool
	kinds    map[sitter.Symbol]string
}

func parseTree(language, path string, content []byte) File {
	if len(content) > maxSource {
		return File{}
	}
	r := &reader{source: string(content), declared: map[*node]bool{}, kinds: map[sitter.Symbol]string{}}
	// TSX's grammar reads JavaScript too, but not TypeScript's <T>casts.
	grammar := tsx.GetLanguage()
	read := r.script
	switch {
	case language == "python":
		grammar = python.GetLanguage()
		read = r.python
	case language == "rust":
		grammar = rust.GetLanguage()
		read = r.rust
	case language == "java":
		grammar = java.GetLanguage()
		read = r.java
	case language == "typescript" && extension(path) != ".tsx":
		grammar = typescript.GetLanguage()
	}
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(grammar)
	parser.SetOperationLimit(int(maxParseTime.Microseconds()))
	tree, err := parser.ParseCtx(context.Background(), nil, content)
	if err != nil {
		return File{}
	}
	defer tree.Close()
	if language == "typescript" && tree.RootNode().HasError() {
		// The grammar reads a generic overload that follows no semicolon as part of the type before it.
		mended := overload().ReplaceAll(content, []byte("$1;<"))
		if second, err := parser.ParseCtx(context.Background(), nil, mended); err == nil {
			defer second.Close()
			if !second.RootNode().HasError() {
				tree = second
			}
		}
	}
	cursor := sitter.NewTreeCursor(tree.RootNode())
	defer cursor.Close()
	root := r.copy(cursor, tree.RootNode(), 0)
	read(root, Symbol{})
	r.uses(root)
	r.file.Refs = r.refs.list
	r.file.Imports = r.imports.list
	return r.file
}

func (r *reader) copy(cursor *sitter.TreeCursor, from *sitter.Node, depth int) *node {
	id := from.Symbol()
	span := from.Range()
	if r.kinds[id] == "" {
		r.kinds[id] = from.Type()
	}
	n := &node{
		kind: r.kinds[id], field: cursor.CurrentFieldName(), text: r.source[span.StartByte:span.EndByte],
		start: int(span.StartByte), line: int(span.StartPoint.Row) + 1, end: int(span.EndPoint.Row) + 1,
	}
	if strings.HasSuffix(n.text, "\n") {
		n.end--
	}
	if depth < maxDepth && cursor.GoToFirstChild() {
		for more := true; more; more = cursor.GoToNextSibling() {
			child := cursor.CurrentNode()
			if child.IsNamed() {
				n.children = append(n.children, r.copy(cursor, child, depth+1))
			}
		}
		cursor.GoToParent()
	}
	return n
}

// get returns the first child with a field name or kind, or else an empty node.
func (n *node) get(name string) *node {
	for _, child := range n.children {
		if child.field == name || child.kind == name {
			return child
		}
	}
	return &node{}
}

func (n *node) isComment() bool { return strings.HasSuffix(n.kind, "comment") }

// each visits the children that are code, with the line where the comments
// and attributes right above each begin.
func (n *node) each(visit func(child *node, line int)) {
	first := 0
	last := 0
	code := 0
	for _, child := range n.children {
		if first == 0 || child.line > last+1 {
			first = child.line
		}
		last = child.end
		switch {
		case child.isComment() && child.line == code: // it trails the code before it
			first = 0
		case child.isComment(), child.kind == "attribute_item", child.kind == "decorator":
		default:
			visit(child, first)
			first = 0
			code = child.end
		}
	}
}

// add completes and records s, which n declares as name. Its signature ends where body begins.
func (r *reader) add(s Symbol, n, name, body *node) Symbol {
	if s.Name == "" {
		s.Name = name.text
	}
	if s.Name == "" {
		return s
	}
	head := n.text
	if body.kind != "" {
		head = head[:body.start-n.start]
	}
	if len(head) > maxSignature {
		head = strings.ToValidUTF8(head[:maxSignature], "") + "…"
	}
	s.Signature = strings.TrimRight(oneLine([]byte(head)), " :;=")
	s.End = n.end
	r.declared[name] = true
	r.file.Symbols = append(r.file.Symbols, s)
	return s
}

func (r *reader) uses(n *node) {
	switch {
	case len(n.children) == 0 && strings.Contains(n.kind, "identifier") && !r.declared[n]:
		r.refs.add(n.text)
	case n.kind == "import_statement", n.kind == "import_from_statement":
		r.imports.add(unquote(n.get("source").text))
		r.imports.add(unquote(n.get("import_require_clause").get("string").text))
		pythonImports(n, func(imported, _ string) { r.imports.add(imported) })
	case n.kind == "export_statement":
		r.imports.add(unquote(n.get("source").text))
	case n.kind == "call_expression":
		callee := n.get("function").text
		if callee == "require" || callee == "import" {
			r.imports.add(unquote(n.get("arguments").get("string").text))
		}
	case n.kind == "use_declaration":
		rustUses(n.get("argument"), "", func(imported, _ string) { r.imports.add(imported) })
	}
	for _, child := range n.children {
		r.uses(child)
	}
}

func unquote(s string) string { return strings.Trim(s, `"'`) }
