//go:build cgo

package symbol

import "strings"

// rust reads the items of a file, or the members of parent.
func (r *reader) rust(block *node, parent Symbol) {
	block.each(func(n *node, line int) {
		name := n.get("name")
		body := n.get("body")
		s := Symbol{Parent: parent.FullName(), Line: line}
		s.Exported = n.get("visibility_modifier").text == "pub" || parent.Kind == "trait" || parent.Kind == "enum"
		switch n.kind {
		case "function_item", "function_signature_item":
			s.Kind = "func"
			s.Type = n.get("return_type").text
			s.Call = &Call{}
			if parent.Name != "" && parent.Kind != "module" {
				s.Kind = "method"
			}
			n.get("parameters").each(func(p *node, _ int) {
				param := Param{Name: p.get("pattern").text, Type: p.get("type").text}
				if p.kind == "self_parameter" {
					param = Param{Name: "self", Type: strings.TrimPrefix(p.text, "mut ")}
				}
				s.Call.Params = append(s.Call.Params, param)
			})
			r.add(s, n, name, body)
		case "struct_item", "union_item", "enum_item", "trait_item", "mod_item":
			s.Kind = strings.TrimSuffix(n.kind, "_item")
			switch s.Kind {
			case "union":
				s.Kind = "struct"
			case "mod":
				s.Kind = "module"
				if body.kind == "" {
					r.imports.add("self::" + strings.ReplaceAll(Symbol{Name: name.text, Parent: s.Parent}.FullName(), ".", "::"))
				}
			}
			r.rust(body, r.add(s, n, name, body))
		case "impl_item":
			typ := n.get("type")
			for typ.get("type").kind != "" {
				typ = typ.get("type")
			}
			if typ.kind == "scoped_type_identifier" {
				typ = typ.get("name")
			}
			r.rust(body, Symbol{Name: typ.text, Parent: s.Parent})
		case "field_declaration":
			s.Kind = "field"
			s.Type = n.get("type").text
			r.add(s, n, name, body)
		case "enum_variant":
			s.Kind = "variant"
			body.each(func(part *node, _ int) { s.Type += part.text + ";" })
			r.add(s, n, name, body)
		case "const_item", "static_item":
			s.Kind = "const"
			r.add(s, n, name, n.get("value"))
		case "type_item", "associated_type":
			s.Kind = "type"
			r.add(s, n, name, body)
		case "macro_definition":
			s.Kind = "macro"
			r.add(s, n, name, n.get("macro_rule"))
		case "use_declaration":
			if s.Exported {
				rustUses(n.get("argument"), "", func(_, as string) {
					r.file.Forwards = append(r.file.Forwards, Symbol{Name: as, Parent: s.Parent}.FullName())
				})
			}
		case "foreign_mod_item":
			r.rust(body, parent)
		case "ERROR":
			r.rust(n, parent)
		}
	})
}

// rustUses visits each path in the tree of a use declaration, and the name that it gets.
func rustUses(n *node, prefix string, visit func(imported, as string)) {
	switch n.kind {
	case "scoped_use_list":
		rustUses(n.get("list"), prefix+n.get("path").text+"::", visit)
	case "use_list":
		n.each(func(item *node, _ int) { rustUses(item, prefix, visit) })
	case "use_as_clause":
		visit(prefix+n.get("path").text, n.get("alias").text)
	case "use_wildcard":
		visit(prefix+n.text, "* from "+strings.TrimSuffix(prefix+n.text, "::*"))
	default:
		imported := strings.TrimSuffix(prefix+n.text, "::self")
		visit(imported, imported[strings.LastIndex(imported, ":")+1:])
	}
}
