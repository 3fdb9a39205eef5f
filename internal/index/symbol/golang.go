package symbol

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

type goReader struct {
	source   []byte
	lines    *token.File
	symbols  []Symbol
	declared map[token.Pos]bool
}

func parseGo(source []byte) File {
	set := token.NewFileSet()
	tree, err := parser.ParseFile(set, "", source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return File{}
	}
	r := goReader{source: source, lines: set.File(tree.Pos()), declared: map[token.Pos]bool{}}
	var refs, imports distinct
	for _, spec := range tree.Imports {
		imports.add(strings.Trim(spec.Path.Value, "\"`"))
	}
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			kind := "func"
			parent := ""
			if decl.Recv != nil && len(decl.Recv.List) > 0 {
				kind = "method"
				parent = typeName(decl.Recv.List[0].Type)
			}
			r.add(decl.Name, kind, parent, r.text(decl.Pos(), decl.Type.End()), decl.Doc, decl)
		case *ast.GenDecl:
			r.general(decl)
		}
		ast.Inspect(decl, func(node ast.Node) bool {
			if id, ok := node.(*ast.Ident); ok && id.Name != "_" && !r.declared[id.NamePos] {
				refs.add(id.Name)
			}
			return true
		})
		clear(r.declared)
	}
	return File{Symbols: r.symbols, Refs: refs.list, Imports: imports.list}
}

func (r *goReader) general(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		place := func(own *ast.CommentGroup) (*ast.CommentGroup, ast.Node) {
			if decl.Lparen.IsValid() {
				return own, spec
			}
			return decl.Doc, decl
		}
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			doc, node := place(spec.Doc)
			kind := decl.Tok.String()
			typ := ""
			if spec.Type != nil {
				typ = " " + r.text(spec.Type.Pos(), spec.Type.End())
			}
			for _, name := range spec.Names {
				r.add(name, kind, "", kind+" "+name.Name+typ, doc, node)
			}
		case *ast.TypeSpec:
			doc, node := place(spec.Doc)
			kind := "type"
			member := ""
			end := spec.End()
			var members []*ast.Field
			switch typ := spec.Type.(type) {
			case *ast.StructType:
				kind = "struct"
				member = "field"
				end = typ.Fields.Opening
				members = typ.Fields.List
			case *ast.InterfaceType:
				kind = "interface"
				member = "method"
				end = typ.Methods.Opening
				members = typ.Methods.List
			}
			r.add(spec.Name, kind, "", "type "+r.text(spec.Pos(), end), doc, node)
			for _, field := range members {
				for _, name := range field.Names {
					r.add(name, member, spec.Name.Name, r.text(field.Pos(), field.Type.End()), field.Doc, field)
				}
			}
		}
	}
}

func (r *goReader) add(name *ast.Ident, kind, parent, signature string, doc *ast.CommentGroup, node ast.Node) {
	if name.Name == "_" {
		return
	}
	start := node.Pos()
	if doc != nil {
		start = doc.Pos()
	}
	r.declared[name.NamePos] = true
	r.symbols = append(r.symbols, Symbol{
		Name: name.Name, Kind: kind, Parent: parent, Signature: signature,
		Line: r.line(start), End: r.line(node.End() - 1), Exported: name.IsExported(),
	})
}

// line ignores //line directives, which speak of another file.
func (r *goReader) line(pos token.Pos) int { return r.lines.PositionFor(pos, false).Line }

func (r *goReader) text(from, to token.Pos) string {
	return oneLine(r.source[r.lines.Offset(from):r.lines.Offset(to)])
}

// typeName returns T for a receiver such as *T[K, V].
func typeName(receiver ast.Expr) (name string) {
	ast.Inspect(receiver, func(node ast.Node) bool {
		if id, ok := node.(*ast.Ident); ok && name == "" {
			name = id.Name
		}
		return name == ""
	})
	return name
}
