//go:build cgo

package symbol

import "strings"

// python reads the statements of a module or class.
func (r *reader) python(block *node, parent Symbol) {
	block.each(func(n *node, line int) {
		if n.kind == "decorated_definition" {
			n = n.get("definition")
		}
		name := n.get("name")
		body := n.get("body")
		s := Symbol{Parent: parent.FullName(), Line: line, Exported: pythonPublic(name.text)}
		switch n.kind {
		case "function_definition":
			s.Kind = "func"
			s.Call = pythonCall(n.get("parameters"))
			if parent.Name != "" {
				s.Kind = "method"
			}
			r.add(s, n, name, body)
		case "class_definition":
			s.Kind = "class"
			r.python(body, r.add(s, n, name, body))
		case "expression_statement":
			name = n.get("assignment").get("left")
			if name.kind == "identifier" {
				s.Kind = "var"
				s.Exported = pythonPublic(name.text)
				if parent.Name != "" {
					s.Kind = "field"
				}
				r.add(s, n, name, n.get("assignment").get("right"))
			}
		case "import_from_statement":
			pythonImports(n, func(imported, as string) {
				module, _, _ := strings.Cut(imported, ".")
				if parent.Name == "" && pythonPublic(as) && !pythonTooling(module) {
					r.file.Forwards = append(r.file.Forwards, as)
				}
			})
		case "if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "block", "ERROR":
			if !strings.Contains(n.get("condition").text, "__main__") {
				r.python(n, parent)
			}
		}
	})
}

// pythonTooling reports whether a module's names are imported only to be used.
func pythonTooling(module string) bool {
	return module == "typing" || module == "dataclasses" || module == "pathlib"
}

func pythonPublic(name string) bool {
	return !strings.HasPrefix(name, "_") || strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}

// pythonImports visits each thing that a statement imports, and the name that it gets.
func pythonImports(n *node, visit func(imported, as string)) {
	module := n.get("module_name").text
	prefix := module
	if strings.Trim(module, ".") != "" {
		prefix += "."
	}
	for _, item := range n.children {
		switch {
		case item.kind == "wildcard_import":
			visit(module, "* from "+module)
		case item.kind == "aliased_import":
			visit(prefix+item.get("name").text, item.get("alias").text)
		case item.field == "name":
			visit(prefix+item.text, item.text)
		}
	}
}

func pythonCall(list *node) *Call {
	call := &Call{}
	byName := false
	list.each(func(p *node, _ int) {
		name := p.text
		if p.kind != "identifier" && len(p.children) > 0 && !strings.HasPrefix(name, "*") {
			name = p.children[0].text
		}
		stars := name[:len(name)-len(strings.TrimLeft(name, "*"))]
		switch {
		case name == "/":
		case name == "*":
			byName = true
		case stars != "":
			byName = true
			call.Params = append(call.Params, Param{Name: stars, Optional: true, ByName: true})
		default:
			call.Params = append(call.Params, Param{Name: name, Type: p.get("type").text, Optional: p.get("value").kind != "", ByName: byName})
		}
	})
	return call
}
