package policy

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// goDeclarations returns the exported declarations of a Go file, and false if it does not parse.
func goDeclarations(source string) (found []declaration, ok bool) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, source == ""
	}
	if file.Name.Name == "main" {
		return nil, true
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			d := goFunc(decl.Name.Name, decl.Type)
			if decl.Recv != nil && len(decl.Recv.List) > 0 {
				d.name = goTypeName(decl.Recv.List[0].Type) + "." + d.name
			}
			found = append(found, d)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					found = append(found, goType(spec)...)
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						found = append(found, declaration{name: name.Name})
					}
				}
			}
		}
	}
	return slices.DeleteFunc(found, func(d declaration) bool { return !all(strings.Split(d.name, "."), token.IsExported) }), true
}

func goFunc(name string, t *ast.FuncType) declaration {
	d := declaration{name: name, shape: "func(" + strings.Join(goFields(t.Results), ",") + ")"}
	for _, shape := range goFields(t.Params) {
		d.params = append(d.params, param{shape: shape, optional: strings.HasPrefix(shape, "...")})
	}
	return d
}

func goType(spec *ast.TypeSpec) []declaration {
	found := []declaration{{name: spec.Name.Name, alias: spec.Assign.IsValid()}}
	switch t := spec.Type.(type) {
	case *ast.StructType:
		found[0].shape = "struct"
		for _, field := range t.Fields.List {
			if len(field.Names) == 0 {
				found = append(found, declaration{name: spec.Name.Name + "." + goTypeName(field.Type)})
			}
			for _, name := range field.Names {
				found = append(found, declaration{name: spec.Name.Name + "." + name.Name, shape: goShape(field.Type)})
			}
		}
	case *ast.InterfaceType: // A new method breaks those who implement it.
		var methods []string
		for _, field := range t.Methods.List {
			name := ""
			if len(field.Names) > 0 {
				name = field.Names[0].Name
			}
			methods = append(methods, name+goShape(field.Type))
		}
		slices.Sort(methods)
		found[0].shape = "interface " + strings.Join(methods, ";")
	default:
		found[0].shape = goShape(t)
	}
	return found
}

// goShape writes a type without the names of parameters.
func goShape(t ast.Expr) string {
	if f, ok := t.(*ast.FuncType); ok {
		return "func(" + strings.Join(goFields(f.Params), ",") + ")" + strings.Join(goFields(f.Results), ",")
	}
	return strings.ReplaceAll(types.ExprString(t), "interface{}", "any")
}

func goFields(list *ast.FieldList) (shapes []string) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		shapes = append(shapes, slices.Repeat([]string{goShape(field.Type)}, max(len(field.Names), 1))...)
	}
	return shapes
}

// goTypeName returns T for *pkg.T[K].
func goTypeName(t ast.Expr) string {
	name, _, _ := strings.Cut(types.ExprString(t), "[")
	return name[strings.LastIndexAny(name, "*.")+1:]
}
