package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"aes/internal/config/yamlfile"
)

// recipe is what one target of make, just or task does.
type recipe struct {
	needs []string // the targets that run first
	lines []string // each is a shell script
	dir   string
}

// recipes is a rough reading of a task runner's file. The runners are never
// asked, since they execute parts of the file even in a dry run.
type recipes struct {
	targets map[string]*recipe
	initial string              // the target that runs when none is named
	expand  func(string) string // fills in variables
}

func runnerFiles(runner string) []string {
	switch runner {
	case "just":
		return []string{"justfile", "Justfile", ".justfile"}
	case "task":
		return []string{"Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml"}
	}
	return []string{"GNUmakefile", "makefile", "Makefile"} // in make's own order
}

func (t *tree) readRecipes(runner, file string) recipes {
	found, cached := t.recipes[file]
	if cached {
		return found
	}
	switch runner {
	case "just":
		found = parseJustfile(t.read(".", file))
	case "task":
		found = parseTaskfile(t.read(".", file))
	default:
		found = parseMakefile(t.read(".", file), func(name string) string { return t.read(path.Dir(file), name) })
	}
	t.recipes[file] = found
	return found
}

// runnerChecks returns the usual targets of the task runners in a folder.
func (t *tree) runnerChecks(dir string) []candidate {
	var found []candidate
	for _, runner := range []string{"make", "just", "task"} {
		file := t.first(dir, runnerFiles(runner)...)
		if file == "" {
			continue
		}
		targets := t.readRecipes(runner, file).targets
		for _, names := range [][]string{
			{"test", "tests", "test-unit", "unit-test", "check"},
			{"lint"},
			{"typecheck", "type-check"},
			{"fmt-check", "format-check", "check-fmt", "check-format"},
		} {
			for _, name := range names {
				if targets[name] == nil {
					continue
				}
				c := t.candidate(dir, runner+" "+name, kindOfName(names[0]))
				if c.usable() {
					found = append(found, c)
					break
				}
			}
		}
	}
	return found
}

func (w *walker) taskRunner(dir string, args []string) bool {
	runner := strings.TrimPrefix(programName(args[0]), "g")
	operands, flags := splitArgs(args[1:], "-C", "--directory", "-d", "--dir", "-f", "--file", "--justfile", "-t", "--taskfile")
	dir = path.Join(dir, path.Join(slices.Concat(flags["-C"], flags["--directory"], flags["-d"], flags["--dir"])...))
	file := w.tree.first(dir, slices.Concat(flags["-f"], flags["--file"], flags["--justfile"], flags["-t"], flags["--taskfile"], runnerFiles(runner))...)
	if file == "" {
		return false
	}
	all := w.tree.readRecipes(runner, file)
	var visit func(name string)
	visit = func(name string) {
		target := all.targets[name]
		if target == nil && w.tree.has(dir, name) || !w.enter(runner, "", dir, file, name) || target == nil {
			return
		}
		for needed := range strings.FieldsSeq(all.expand(strings.Join(target.needs, " "))) {
			visit(needed)
		}
		for _, script := range target.lines {
			w.script(strings.TrimLeft(all.expand(script), "@+- \t"), path.Join(dir, target.dir))
		}
	}
	operands = slices.DeleteFunc(operands, func(word string) bool { return strings.Contains(word, "=") })
	if len(operands) == 0 {
		operands = []string{all.initial}
	}
	for _, name := range operands {
		visit(name)
	}
	return true
}

func parseJustfile(text string) recipes {
	variables := map[string]string{}
	all := recipes{targets: map[string]*recipe{}, expand: func(text string) string { return fillTemplate(text, variables) }}
	current := &recipe{}
	script := false // the recipe starts with "#!", so its lines share one shell
	for row := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		trimmed := strings.TrimSpace(row)
		name, value, assigns := strings.Cut(trimmed, ":=")
		head, needs, isRule := strings.Cut(trimmed, ":")
		switch {
		case trimmed == "":
		case row[0] == ' ' || row[0] == '\t':
			if script {
				current.lines[len(current.lines)-1] += "\n" + trimmed
			} else {
				current.lines = append(current.lines, trimmed)
				script = strings.HasPrefix(trimmed, "#!")
			}
		case row[0] == '#' || row[0] == '[':
		case assigns && strings.HasPrefix(name, "alias "):
			all.targets[strings.TrimSpace(name[len("alias "):])] = &recipe{needs: strings.Fields(value)}
		case assigns:
			variables[strings.TrimSpace(strings.TrimPrefix(name, "export "))] = strings.Trim(value, ` "'`)
		case isRule && head != "":
			needs, _, _ = strings.Cut(needs, "#")
			current = &recipe{needs: strings.FieldsFunc(needs, func(r rune) bool { return strings.ContainsRune(" ()&", r) })}
			script = false
			name = strings.TrimPrefix(strings.Fields(head)[0], "@")
			all.targets[name] = current
			all.initial = cmp.Or(all.initial, name)
		}
	}
	return all
}

func parseTaskfile(text string) recipes {
	var file map[string]any
	_ = yamlfile.UnmarshalLarge(text, &file) // A broken file has no targets.
	variables := map[string]string{}
	for name, value := range asMap(file["vars"]) {
		variables["."+name] = asText(value)
	}
	all := recipes{targets: map[string]*recipe{}, initial: "default", expand: func(text string) string { return fillTemplate(text, variables) }}
	for name, value := range asMap(file["tasks"]) {
		task := asMap(value)
		target := &recipe{dir: asText(task["dir"])}
		steps := slices.Concat(asList(task["cmds"]), asList(task["cmd"]))
		if task == nil {
			steps = asList(value)
		}
		for _, step := range steps {
			target.needs = append(target.needs, asText(asMap(step)["task"]))
			target.lines = append(target.lines, cmp.Or(asText(step), asText(asMap(step)["cmd"]), asText(asMap(step)["defer"])))
		}
		for _, needed := range asList(task["deps"]) {
			target.needs = append(target.needs, cmp.Or(asText(needed), asText(asMap(needed)["task"])))
		}
		all.targets[name] = target
	}
	return all
}

// fillTemplate replaces each {{name}} with its value, or else with a shell variable.
func fillTemplate(text string, values map[string]string) string {
	var out strings.Builder
	for {
		before, rest, opens := strings.Cut(text, "{{")
		name, after, closes := strings.Cut(rest, "}}")
		if !opens || !closes {
			return out.String() + text
		}
		out.WriteString(strings.TrimSuffix(before, "$") + cmp.Or(values[strings.TrimSpace(name)], "${x}"))
		text = after
	}
}

func asMap(value any) map[string]any {
	m, _ := value.(map[string]any)
	return m
}

func asText(value any) string {
	text, _ := value.(string)
	return text
}

// asList returns a list as it is, and any other value as a list of one.
func asList(value any) []any {
	list, isList := value.([]any)
	if isList || value == nil {
		return list
	}
	return []any{value}
}

// asTexts returns the strings in a value, through nested lists.
func asTexts(value any) []string {
	var texts []string
	const maxItems = 10_000 // YAML's aliases can nest without end
	stack := []any{value}
	for n := 0; len(stack) > 0 && n < maxItems; n++ {
		item := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		switch item := item.(type) {
		case string:
			texts = append(texts, item)
		case []any:
			for _, inner := range slices.Backward(item) {
				stack = append(stack, inner)
			}
		}
	}
	return texts
}
