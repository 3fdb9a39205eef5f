package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// scanDeclarations returns the public declarations of a Python, JavaScript,
// TypeScript, Rust or Java file. It reads statements by their shape, and parses no grammar.
func scanDeclarations(name, source string) []declaration {
	base, p := path.Base(name), scanPatterns()
	switch ext := strings.ToLower(path.Ext(name)); {
	case ext == ".py" && (base[0] != '_' || base == "__init__.py") && !oneOf(base, "setup.py conftest.py"):
		return scanPython(p.pythonNoise.ReplaceAllString(source, ""))
	case oneOf(ext, ".js .jsx .mjs .cjs .ts .tsx .mts .cts") && !strings.Contains(base, ".config."):
		return scanScript(p.scriptNoise.ReplaceAllStringFunc(source, blank))
	case ext == ".rs" && !oneOf(base, "main.rs build.rs") && !inFolder(name, "bin"):
		return scanRust(p.rustNoise.ReplaceAllStringFunc(source, blank), "", false)
	case ext == ".java":
		return scanJava(p.annotation.ReplaceAllString(p.scriptNoise.ReplaceAllStringFunc(source, blank), "$1"), "", false)
	}
	return nil
}

// blank drops a comment, and empties a string so that its brackets do not count.
func blank(s string) string {
	if strings.ContainsRune("/#", rune(s[0])) {
		return " "
	}
	return `""`
}

type patterns struct {
	pythonNoise, scriptNoise, rustNoise, annotation, python, pythonImport *regexp.Regexp
	export, exportList, commonJS, member, function, rust, impl, javaType  *regexp.Regexp
	javaMember                                                            *regexp.Regexp
}

var scanPatterns = sync.OnceValue(func() patterns {
	const comments, double, single = `//.*|/\*(?s:.*?)\*/`, `"(?:\\.|[^"\\\n])*"`, `'(?:\\.|[^'\\\n])*'`
	re := regexp.MustCompile
	return patterns{
		pythonNoise:  re(`#.*|"""(?s:.*?)"""|'''(?s:.*?)'''|` + double + `|` + single),
		scriptNoise:  re(comments + `|"""(?s:.*?)"""|` + double + `|` + single + "|`(?:\\\\.|[^`\\\\])*`"),
		rustNoise:    re(comments + `|r#+"(?s:.*?)"#+|#!?\[.*\]|"(?s:\\.|[^"\\])*"|'(?:\\.|[^'\\])'`),
		annotation:   re(`@(interface\b)|@[\w.]+(?:\([^()]*\))?`),
		python:       re(`(?m)^([ \t]*)(?:async +)?(def|class) +([\pL\w]+)|^([\pL\w]+) *(?::[^=\n]+)?=`),
		pythonImport: re(`(?m)^from +(\S+) +import +(\([^)]*\)|.*)`),
		export:       re(`^export\s+(default\b\s*)?(?:(?:declare|abstract|async)\s+)*(?:(function\b\s*\*?|(?:class|const\s+enum|const|let|var|interface|type|enum|namespace)\b)\s*([\pL\w$]*))?`),
		exportList:   re(`^(?:export\s*(?:type\s*)?|module\.exports\s*=\s*)\{`),
		commonJS:     re(`^(?:module\.)?exports\.([\w$]+)\s*=`),
		member:       re(`^((?:(?:public|private|protected|static|async|readonly|abstract|override|get|set)\s+)*)([\pL\w$]+)\s*\??\s*(<[^(]*>)?(\()?`),
		function:     re(`^\s*(?::[^=]+)?=\s*(?:async\s*)?(?:function\b[^(]*\(|(?:<[^(]*>)?\((?s:.*)\)[^=]*=>)`),
		rust:         re(`^(pub\s+)?(?:(?:const|async|unsafe|extern\s*(?:"")?)\s+)*(fn|struct|enum|trait|type|const|static|mod|use)\s+(?:mut\s+)?(\w*)`),
		impl:         re(`^impl\b(?:\s*<[^{]*?>\s)?\s*(?:\w+::)*(\w+)`),
		javaType:     re(`\b(class|interface|enum|record)\s+(\w+)`),
		javaMember:   re(`(\S*?)\s*\b(\w+)\s*(\(|=|$)`),
	}
})

// split cuts s at the separators that stand outside brackets. With blocks, the end of a {block} cuts too.
func split(s, separators string, blocks bool) (parts []string) {
	depth, start := 0, 0
	cut := func(end, next int) {
		if part := strings.TrimSpace(s[start:end]); part != "" {
			parts = append(parts, part)
		}
		start = next
	}
	for i := range len(s) {
		switch c := s[i]; {
		case c == '(' || c == '[' || c == '{' || c == '<' && !blocks:
			depth++
		case c == ')' || c == ']' || c == '}' || c == '>' && !blocks && i > 0 && s[i-1] != '=' && s[i-1] != '-':
			if depth = max(depth-1, 0); depth == 0 && c == '}' && blocks {
				cut(i+1, i+1)
			}
		case depth == 0 && strings.IndexByte(separators, c) >= 0:
			cut(i, i+1)
		}
	}
	cut(len(s), len(s))
	return parts
}

// enclosed returns what is in the first pair of brackets, and what follows it.
func enclosed(s string, open, shut byte) (inside, after string) {
	depth, start := 0, 0
	for i := range len(s) {
		if s[i] == open {
			if depth++; depth == 1 {
				start = i + 1
			}
		} else if s[i] == shut && depth > 0 {
			if depth--; depth == 0 {
				return s[start:i], s[i+1:]
			}
		}
	}
	return "", ""
}

func parameters(s string) []string {
	inside, _ := enclosed(s, '(', ')')
	return split(inside, ",", false)
}

// aliases returns the names that a list such as "a, b as c" brings in.
func aliases(list string) (found []declaration) {
	for _, item := range split(list, ",", false) {
		if !strings.Contains(item, "::") {
			item, _, _ = strings.Cut(item, ":")
		}
		item, _, _ = strings.Cut(item, "(")
		if words := strings.Fields(strings.ReplaceAll(item, "::", " ")); len(words) > 0 {
			found = append(found, declaration{name: words[len(words)-1], alias: true})
		}
	}
	return found
}

func scanPython(source string) (found []declaration) {
	p := scanPatterns()
	for _, m := range p.pythonImport.FindAllStringSubmatch(source, -1) {
		if m[1][0] == '.' || !oneOf(m[1], "typing __future__ dataclasses pathlib") {
			found = append(found, aliases(strings.Trim(m[2], "()"))...)
		}
	}
	class, margin := "", ""
	for _, at := range p.python.FindAllStringSubmatchIndex(source, -1) {
		if at[8] >= 0 { // An assignment can keep an old name alive.
			class, found = "", append(found, declaration{name: source[at[8]:at[9]], alias: true})
			continue
		}
		indent, kind, name := source[at[2]:at[3]], source[at[4]:at[5]], source[at[6]:at[7]]
		if indent == "" {
			if class, margin = "", ""; kind == "class" {
				class = name
			}
		} else {
			if margin == "" {
				margin = indent
			}
			if class == "" || indent != margin || name[0] == '_' && name != "__init__" {
				continue
			}
			name = class + "." + name
		}
		d := declaration{name: name}
		if kind == "def" {
			d.params = pythonParams(source[at[1]:])
		}
		found = append(found, d)
	}
	return slices.DeleteFunc(found, func(d declaration) bool { return d.name[0] == '_' || d.name == "main" })
}

func pythonParams(s string) (params []param) {
	byName := false
	for _, p := range parameters(s) {
		name := strings.TrimSpace(p[:strings.IndexAny(p+":", ":=")])
		switch {
		case name == "/":
		case name == "*":
			byName = true
		case strings.HasPrefix(name, "*"):
			byName = true
			params = append(params, param{name[:strings.LastIndex(name, "*")+1], true, true})
		default:
			params = append(params, param{name, strings.Contains(p, "="), byName})
		}
	}
	return params
}

func scanScript(source string) (found []declaration) {
	p := scanPatterns()
	// Each export is read from its own start, so that a bracket in JSX or a regular expression spoils only one.
	source = "\n" + source
	for at := 0; at < len(source); at++ {
		if source[at] != '\n' && source[at] != ';' {
			continue
		}
		s := strings.TrimLeft(source[at+1:min(len(source), at+1<<17)], " ")
		if !strings.HasPrefix(s, "export") && !strings.HasPrefix(s, "module.exports") {
			continue
		}
		if end := strings.Index(s, "\nexport"); end >= 0 {
			s = s[:end]
		}
		if p.exportList.MatchString(s) {
			list, _ := enclosed(s, '{', '}')
			found = append(found, aliases(list)...)
		} else if m := p.commonJS.FindStringSubmatch(s); m != nil {
			found = append(found, declaration{name: m[1], alias: true})
		} else if m := p.export.FindStringSubmatch(s); m != nil && m[1]+m[3] != "" {
			if m[1] != "" {
				m[3] = "default"
			}
			found = append(found, scriptExport(m[3], m[2], s[len(m[0]):])...)
		}
	}
	return found
}

func scriptExport(name, kind, rest string) []declaration {
	p := scanPatterns()
	found := []declaration{{name: name}}
	head, _, _ := strings.Cut(rest, ";")
	switch {
	case strings.HasPrefix(kind, "function"), oneOf(kind, "const let var") && p.function.MatchString(head):
		found[0].params = scriptParams(rest)
	case kind == "class" || kind == "interface":
		body, _ := enclosed(rest, '{', '}')
		for _, s := range split(body, ";\n", true) {
			m := p.member.FindStringSubmatch(s)
			if m == nil || strings.Contains(m[1], "private") || m[2][0] == '_' || m[4] == "" && kind == "class" {
				continue
			}
			d := declaration{name: name + "." + m[2]}
			if m[4] != "" {
				d.params = scriptParams(s)
			}
			if m[2] == "constructor" { // A class has one whether or not it is written.
				found[0].params = d.params
				continue
			}
			found = append(found, d)
		}
	case !strings.HasSuffix(kind, "enum"):
		found[0].alias = true
	}
	return found
}

// scriptParams keeps only the order and the need of parameters, since callers use no names and types may be inferred.
func scriptParams(s string) (params []param) {
	for _, p := range parameters(s) {
		p = strings.ReplaceAll(p, "=>", "")
		name := append(split(p, ":", false), "")[0]
		params = append(params, param{optional: strings.HasPrefix(p, "...") || strings.HasSuffix(name, "?") || len(split(p+" x", "=", false)) > 1})
	}
	return params
}

// scanRust reads the items of a file or block. In a trait, they are public without saying so.
func scanRust(source, owner string, trait bool) (found []declaration) {
	p := scanPatterns()
	for _, s := range split(source, ";", true) {
		head, _, _ := strings.Cut(s, "{")
		body, _ := enclosed(s, '{', '}')
		if m := p.impl.FindStringSubmatch(head); m != nil && !strings.Contains(head, " for ") {
			if !regexp.MustCompile(`(?m)^\s*(pub\(\w+\) )?(struct|enum) ` + m[1] + `\b`).MatchString(source) {
				found = append(found, scanRust(body, m[1]+".", false)...)
			}
			continue
		}
		m := p.rust.FindStringSubmatch(head)
		if m == nil || m[1] == "" && !trait {
			continue
		}
		d := declaration{name: owner + m[3]}
		switch m[2] {
		case "use":
			if body == "" {
				body = s
			}
			found = append(found, aliases(body)...)
			continue
		case "fn":
			_, result := enclosed(head, '(', ')')
			result, _, _ = strings.Cut(result, "where")
			d.shape = squeeze(result)
			for _, item := range parameters(head) {
				d.params = append(d.params, param{shape: squeeze(strings.TrimPrefix(item[strings.Index(item, ":")+1:], "mut "))})
			}
		case "type":
			d.alias = true
		}
		found = append(found, d)
		switch m[2] {
		case "mod", "trait":
			found = append(found, scanRust(body, d.name+".", m[2] == "trait")...)
		case "struct", "enum":
			for _, item := range split(body, ",", false) {
				if item, public := strings.CutPrefix(item, "pub "); public || m[2] == "enum" {
					end := strings.IndexAny(item+" ", " :({=")
					found = append(found, declaration{name: d.name + "." + item[:end], shape: strings.ReplaceAll(squeeze(item[end:]), ",", "")})
				}
			}
		}
	}
	return found
}

// scanJava reads the members of a file or type. In an interface, they are public without saying so.
func scanJava(source, owner string, open bool) (found []declaration) {
	p := scanPatterns()
	for _, s := range split(source, ";", true) {
		head, _, _ := strings.Cut(s, "{")
		words := strings.Fields(head)
		if !slices.Contains(words, "public") && !slices.Contains(words, "protected") && (!open || slices.Contains(words, "private")) {
			continue
		}
		if m := p.javaType.FindStringSubmatch(head); m != nil {
			body, _ := enclosed(s, '{', '}')
			found = append(found, declaration{name: owner + m[2]})
			found = append(found, scanJava(body, owner+m[2]+".", m[1] == "interface")...)
		} else if m := p.javaMember.FindStringSubmatch(strings.TrimSpace(head)); m != nil && owner != "" {
			d := declaration{name: owner + m[2], shape: m[1]}
			if m[3] == "(" {
				for _, item := range parameters(head) {
					kind := squeeze(strings.TrimPrefix(item[:strings.LastIndexAny(item, " \t\n.")+1], "final "))
					d.params = append(d.params, param{shape: kind, optional: strings.HasSuffix(kind, "...")})
				}
			}
			found = append(found, d)
		}
	}
	return found
}
