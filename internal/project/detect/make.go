package detect

import (
	"strings"

	"aes/internal/text"
)

type makefile struct {
	recipes
	variables map[string]string
	included  map[string]bool
	read      func(name string) string
}

// parseMakefile reads a Makefile and the files that it includes. It takes both branches of a condition.
func parseMakefile(source string, read func(name string) string) recipes {
	m := makefile{variables: map[string]string{"MAKE": "make"}, included: map[string]bool{}, read: read}
	m.targets = map[string]*recipe{}
	m.expand = func(source string) string {
		budget := 500 // bounds the work on variables that name each other
		return m.fill(source, &budget)
	}
	m.parse(source)
	goal := m.variables[".DEFAULT_GOAL"]
	if goal != "" {
		m.initial = goal
	}
	return m.recipes
}

func (m *makefile) parse(source string) {
	var current []*recipe
	defining := ""
	for row := range strings.Lines(strings.ReplaceAll(source, "\\\n", " ")) {
		code, _, _ := strings.Cut(row, "#")
		fields := strings.Fields(code)
		switch {
		case len(fields) == 0:
		case fields[0] == "endef":
			defining = ""
		case defining != "":
			m.variables[defining] += strings.TrimLeft(row, "@\t ")
		case row[0] == '\t' && current != nil:
			for _, target := range current {
				target.lines = append(target.lines, row)
			}
		case fields[0] == "define" && len(fields) > 1:
			defining = fields[1]
		case text.OneOf(fields[0], "include", "-include", "sinclude"):
			for name := range strings.FieldsSeq(m.expand(strings.Join(fields[1:], " "))) {
				if !m.included[name] {
					m.included[name] = true
					m.parse(m.read(name))
				}
			}
		case text.OneOf(fields[0], "ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"):
		case m.assign(code):
			current = nil
		default:
			current = m.rule(code)
		}
	}
}

// assign records a variable, and reports whether the line sets one.
func (m *makefile) assign(code string) bool {
	left, value, found := strings.Cut(code, "=")
	names := strings.Fields(strings.TrimRight(left, ":?+! \t"))
	if !found || len(names) == 0 || strings.Contains(strings.Join(names, ""), ":") {
		return false
	}
	name := names[len(names)-1]
	if strings.HasSuffix(left, "+") {
		value = m.variables[name] + " " + value
	}
	m.variables[name] = strings.TrimSpace(value)
	return true
}

// rule records a rule's first line, and returns its targets.
func (m *makefile) rule(code string) []*recipe {
	names, rest, isRule := strings.Cut(code, ":")
	needs, inline, _ := strings.Cut(rest, ";")
	if !isRule || strings.Contains(needs, "=") {
		return nil
	}
	var targets []*recipe
	for name := range strings.FieldsSeq(m.expand(names)) {
		if m.targets[name] == nil {
			m.targets[name] = &recipe{}
		}
		if m.initial == "" && name[0] != '.' {
			m.initial = name
		}
		target := m.targets[name]
		target.needs = append(target.needs, strings.Trim(needs, ": \t\n"))
		target.lines = append(target.lines, inline)
		targets = append(targets, target)
	}
	return targets
}

// fill turns make's text into the shell's.
func (m *makefile) fill(source string, budget *int) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(source, "$")
		out.WriteString(before)
		if !found || rest == "" {
			return out.String()
		}
		end := closingBracket(rest)
		switch {
		case rest[0] == '$':
			out.WriteByte('$')
		case end == 0 || *budget <= 0:
			out.WriteString("${x}")
		default:
			*budget--
			out.WriteString(m.reference(rest[1:end], budget))
		}
		source = rest[end+1:]
	}
}

// reference returns the value of what stands inside "$(" and ")".
func (m *makefile) reference(inner string, budget *int) string {
	function, args, isCall := strings.Cut(inner, " ")
	first, rest, _ := strings.Cut(args, ",")
	value, defined := m.variables[inner]
	switch {
	case !isCall && defined:
		return m.fill(value, budget)
	case function == "shell":
		return "$(" + m.fill(args, budget) + ")"
	case function == "call":
		return m.fill(m.variables[strings.TrimSpace(first)]+" "+rest, budget)
	case function == "if" || function == "foreach":
		return strings.ReplaceAll(m.fill(rest, budget), ",", "\n")
	}
	return "${x}"
}

// closingBracket returns the place of the bracket that closes the one with which text starts, or 0.
func closingBracket(source string) int {
	depth := 0
	for i := range len(source) {
		switch source[i] {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
		}
		if depth <= 0 {
			return i
		}
	}
	return 0
}
