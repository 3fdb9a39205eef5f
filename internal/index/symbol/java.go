//go:build cgo

package symbol

import (
	"slices"
	"strings"
)

// java reads the declarations of a file, or the members of parent.
func (r *reader) java(block *node, parent Symbol) {
	block.each(func(n *node, line int) {
		name := n.get("name")
		body := n.get("body")
		modifiers := strings.Fields(n.get("modifiers").text)
		s := Symbol{Parent: parent.FullName(), Line: line, Type: n.get("type").text}
		s.Exported = slices.Contains(modifiers, "public") || slices.Contains(modifiers, "protected") ||
			parent.Kind == "interface" && !slices.Contains(modifiers, "private")
		switch n.kind {
		case "import_declaration":
			imported := n.get("scoped_identifier").text + n.get("identifier").text
			if n.get("asterisk").kind != "" {
				imported += ".*"
			}
			r.imports.add(imported)
		case "class_declaration", "record_declaration":
			s.Kind = "class"
			r.java(body, r.add(s, n, name, body))
		case "interface_declaration", "annotation_type_declaration":
			s.Kind = "interface"
			r.java(body, r.add(s, n, name, body))
		case "enum_declaration":
			s.Kind = "enum"
			r.java(body, r.add(s, n, name, body))
		case "enum_constant":
			s.Kind = "variant"
			s.Exported = true
			r.add(s, n, name, body)
		case "method_declaration", "constructor_declaration", "annotation_type_element_declaration":
			s.Kind = "method"
			s.Call = javaCall(n.get("parameters"))
			r.add(s, n, name, body)
		case "field_declaration", "constant_declaration":
			s.Kind = "field"
			for _, item := range n.children {
				if item.field == "declarator" {
					r.add(s, n, item.get("name"), item.get("value"))
				}
			}
		case "enum_body_declarations", "ERROR":
			r.java(n, parent)
		}
	})
}

func javaCall(list *node) *Call {
	call := &Call{}
	list.each(func(p *node, _ int) {
		param := Param{Name: p.get("name").text, Type: p.get("type").text + p.get("dimensions").text}
		if p.kind == "spread_parameter" {
			param = Param{Name: p.get("variable_declarator").text, Optional: true}
			for _, part := range p.children {
				if strings.Contains(part.kind, "type") {
					param.Type = part.text + "..."
				}
			}
		}
		call.Params = append(call.Params, param)
	})
	return call
}
