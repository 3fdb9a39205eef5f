//go:build cgo

package symbol

import (
	"slices"
	"strings"
)

// script reads the statements of a JavaScript or TypeScript file or namespace.
func (r *reader) script(block *node, parent Symbol) {
	listed := map[string]bool{}
	block.each(func(n *node, line int) {
		s := Symbol{Parent: parent.FullName(), Line: line}
		forward := func(name string) {
			r.file.Forwards = append(r.file.Forwards, Symbol{Name: name, Parent: s.Parent}.FullName())
		}
		switch n.kind {
		case "ERROR":
			r.script(n, parent)
		case "export_statement":
			s.Exported = true
			from := unquote(n.get("source").text)
			value := n.get("value")
			switch {
			case n.get("declaration").kind != "":
				r.scriptDeclaration(s, n, n.get("declaration"))
			case value.kind == "class" || scriptCall(value) != nil:
				s.Name = "default"
				r.scriptValue(s, n, &node{}, value)
			case value.kind != "":
				forward("default")
			case n.get("namespace_export").kind != "":
				forward(n.get("namespace_export").get("identifier").text)
			case n.get("export_clause").kind != "":
				n.get("export_clause").each(func(item *node, _ int) {
					name := item.get("name").text
					alias := item.get("alias").text
					if alias != "" {
						name = alias
					} else if from == "" {
						listed[name] = true
					}
					forward(name)
				})
			case from != "":
				forward("* from " + from)
			}
		case "expression_statement":
			left := n.get("assignment_expression").get("left")
			right := n.get("assignment_expression").get("right")
			object := left.get("object").text
			switch {
			case object == "exports" || object == "module.exports":
				s.Kind = "var"
				s.Exported = true
				r.scriptValue(s, n, left.get("property"), right)
			case left.text == "module.exports" && right.kind == "object":
				right.each(func(item *node, _ int) {
					name := item.get("key").text + item.get("name").text
					if name != "" {
						forward(unquote(name))
					} else if item.kind == "shorthand_property_identifier" {
						listed[item.text] = true
						forward(item.text)
					}
				})
			default:
				r.scriptDeclaration(s, n, n.get("internal_module"))
			}
		default:
			r.scriptDeclaration(s, n, n)
		}
	})
	if len(listed) == 0 {
		return
	}
	for i, s := range r.file.Symbols {
		if listed[s.Name] && s.Parent == parent.FullName() {
			r.file.Symbols[i].Exported = true
		}
	}
}

// scriptDeclaration reads n, which outer may wrap in "export" or "declare".
func (r *reader) scriptDeclaration(s Symbol, outer, n *node) {
	name := n.get("name")
	body := n.get("body")
	switch n.kind {
	case "ambient_declaration":
		n.each(func(inner *node, _ int) { r.scriptDeclaration(s, outer, inner) })
	case "function_declaration", "generator_function_declaration", "function_signature",
		"class_declaration", "abstract_class_declaration":
		r.scriptValue(s, outer, name, n)
	case "interface_declaration":
		s.Kind = "interface"
		r.scriptMembers(body, r.add(s, outer, name, body))
	case "enum_declaration":
		s.Kind = "enum"
		r.add(s, outer, name, body)
	case "type_alias_declaration":
		s.Kind = "type"
		r.add(s, outer, name, n.get("value"))
	case "internal_module", "module":
		s.Kind = "module"
		s.Name = unquote(name.text)
		r.script(body, r.add(s, outer, name, body))
	case "lexical_declaration", "variable_declaration":
		s.Kind = "var"
		if strings.HasPrefix(n.text, "const") {
			s.Kind = "const"
		}
		n.each(func(item *node, _ int) {
			name := item.get("name")
			value := item.get("value")
			switch {
			case !s.Exported && value.get("function").text == "require":
			case name.kind == "identifier":
				r.scriptValue(s, outer, name, value)
			default:
				name.each(func(part *node, _ int) {
					if part.kind == "pair_pattern" {
						part = part.get("value")
					}
					if strings.Contains(part.kind, "identifier") {
						r.add(s, outer, part, value)
					}
				})
			}
		})
	}
}

// scriptValue records a name as the function or class that it stands for, if it does.
func (r *reader) scriptValue(s Symbol, outer, name, value *node) {
	s.Call = scriptCall(value)
	switch {
	case s.Call != nil:
		if s.Kind == "field" {
			s.Kind = "method"
		} else {
			s.Kind = "func"
		}
		r.add(s, outer, name, value.get("body"))
	case value.get("class_body").kind != "":
		s.Kind = "class"
		r.scriptMembers(value.get("body"), r.add(s, outer, name, value.get("body")))
	default:
		r.add(s, outer, name, value)
	}
}

func (r *reader) scriptMembers(body *node, parent Symbol) {
	body.each(func(n *node, line int) {
		name := n.get("name")
		value := n.get("value")
		if scriptCall(n) != nil {
			value = n
		}
		private := n.get("accessibility_modifier").text == "private" || strings.HasPrefix(name.text, "#")
		r.scriptValue(Symbol{Kind: "field", Parent: parent.FullName(), Line: line, Exported: !private}, n, name, value)
	})
}

func scriptCall(n *node) *Call {
	only := n.get("parameter")
	if only.kind != "" {
		return &Call{Params: []Param{{Name: only.text}}}
	}
	list := n.get("formal_parameters")
	if list.kind == "" {
		return nil
	}
	call := &Call{}
	list.each(func(p *node, _ int) {
		name := p.get("pattern")
		call.Params = append(call.Params, Param{
			Name: name.text, Type: strings.TrimLeft(p.get("type").text, ": "),
			Optional: p.kind == "optional_parameter" || p.get("value").kind != "" || name.kind == "rest_pattern",
		})
	})
	call.Params = slices.DeleteFunc(call.Params, func(p Param) bool { return p.Name == "this" })
	return call
}
