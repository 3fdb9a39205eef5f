package policy

import (
	"path"
	"slices"
	"strings"

	"aes/internal/index/symbol"
	"aes/internal/paths"
	"aes/internal/text"
)

// symbolDeclarations returns the public declarations of a Python, JavaScript, TypeScript, Rust or Java file.
func symbolDeclarations(name, source string) (found []declaration) {
	base := path.Base(name)
	language := symbol.Language(name)
	switch {
	case language == "python" && (base[0] == '_' && base != "__init__.py" || text.OneOf(base, "setup.py", "conftest.py")),
		language == "rust" && (text.OneOf(base, "main.rs", "build.rs") || paths.InFolder(name, "bin")),
		language == "", strings.Contains(base, ".config."):
		return nil
	}
	file := symbol.Parse(name, []byte(source))
	script := language == "javascript" || language == "typescript"
	owners := map[string]int{} // an index into found, by full name
	hidden := map[string]bool{}
	for _, s := range file.Symbols {
		if !s.Exported {
			hidden[s.FullName()] = text.OneOf(s.Kind, "class", "interface", "struct", "enum", "trait", "module")
		}
	}
	for _, s := range file.Symbols {
		if !s.Exported || hidden[s.Parent] || !isPublicAPI(language, s) {
			hidden[s.FullName()] = hidden[s.FullName()] || hidden[s.Parent]
			continue
		}
		d := declaration{name: s.FullName(), shape: strings.ReplaceAll(squeeze(s.Type), ",", ""), params: params(language, s.Call)}
		d.alias = s.Kind == "type" || language != "rust" && text.OneOf(s.Kind, "const", "var")
		if owner, ok := owners[s.Parent]; ok {
			if script && s.Name == "constructor" { // A class has one whether or not it is written.
				found[owner].params = d.params
				continue
			}
			d.name = found[owner].name + "." + s.Name
		} else if strings.HasPrefix(s.Signature, "export default") {
			d.name = "default"
		}
		owners[s.FullName()] = len(found)
		found = append(found, d)
	}
	for _, name := range file.Forwards {
		if script && strings.HasPrefix(name, "* from ") { // Each spelling names the same module.
			name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, ".js"), ".ts"), "/index")
		}
		if owner, _, member := strings.Cut(name, "."); !member || !hidden[owner] {
			found = append(found, declaration{name: name, alias: true})
		}
	}
	return found
}

// isPublicAPI reports whether its language's conventions make an exported symbol part of the public
// interface.
func isPublicAPI(language string, s symbol.Symbol) bool {
	switch language {
	case "python":
		return s.Kind != "field" && s.FullName() != "main" && (s.Name[0] != '_' || s.Name == "__init__")
	case "javascript", "typescript":
		return s.Parent == "" || s.Name[0] != '_'
	}
	return true
}

// params returns the parts of a parameter list that callers depend on: names in Python, types in Rust and
// Java, and elsewhere only the order and which are required.
func params(language string, call *symbol.Call) (list []param) {
	if call == nil {
		return nil
	}
	for _, p := range call.Params {
		shape := ""
		switch language {
		case "python":
			shape = p.Name
		case "rust", "java":
			shape = squeeze(p.Type)
		}
		list = append(list, param{shape, p.Optional, p.ByName})
	}
	return list
}

// stillImportable reports whether one of same can be imported as it was from file.
// Python imports by module, so only that module or its package will do.
func stillImportable(same []declaration, file string) bool {
	return symbol.Language(file) != "python" || slices.ContainsFunc(same, func(d declaration) bool {
		return d.file == file || path.Base(d.file) == "__init__.py"
	})
}
