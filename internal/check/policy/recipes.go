package policy

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"aes/internal/text"
)

// recipeFiles are the files that each runner looks for, in its order.
var recipeFiles = map[string]string{
	"make":  "GNUmakefile makefile Makefile",
	"gmake": "GNUmakefile makefile Makefile",
	"just":  "justfile Justfile .justfile",
	"task":  "Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml Taskfile.dist.yml Taskfile.dist.yaml",
}

// block is a line at the margin with the lines indented under it: a recipe, a variable or a directive.
type block struct {
	names    []string // none for a directive, which concerns every recipe
	variable bool
	head     string // what follows the names
	body     []string
}

var (
	variableHead = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:override\s+)?([\w.-]+)\s*(?::{1,3}|[?+!])?=(.*)`)
	})
	recipeHead = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@?([^:#]+)::?([^=].*|)$`) })
	taskHead   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^["']?([\w:.-]+)["']?:(\s.*|)$`) })
	reference  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[({]([\w.-]+)[)}]|\{\{\s*\.?([\w-]+)\s*\}\}`) })
)

// recipeRunner follows the recipes that a call of make, just or task uses. Other recipes may change freely.
func (r *checkInputs) recipeRunner(program string, args []string, dir string) {
	candidates := strings.Fields(recipeFiles[program])
	var goals []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case text.OneOf(arg, "-C", "-d", "--directory", "--dir") && i+1 < len(args):
			i++
			dir = path.Join(dir, args[i])
		case text.OneOf(arg, "-f", "-t", "--file", "--justfile", "--taskfile") && i+1 < len(args):
			i++
			candidates = args[i : i+1]
		case !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && strings.Trim(arg, "0123456789") != "":
			goals = append(goals, arg)
		}
	}
	for _, name := range candidates {
		name = path.Join(dir, name)
		if r.find(r.tree, name).ID != "" {
			r.useRecipes(program, name, dir, goals)
			return
		}
	}
}

func (r *checkInputs) useRecipes(program, file, dir string, goals []string) {
	if !r.once("goals", file, strings.Join(goals, " ")) {
		return
	}
	blocks := splitBlocks(program, r.content(r.find(r.tree, file)))
	values := map[string]string{"MAKE": "make"}
	wanted := map[string]bool{"SHELL": true, ".SHELLFLAGS": true, "MAKEFLAGS": true, "PATH": true, ".DEFAULT_GOAL": len(goals) == 0, "default": len(goals) == 0}
	for _, b := range blocks {
		if b.variable {
			values[b.names[0]] = strings.TrimSpace(values[b.names[0]] + " " + b.head)
		} else if len(goals) == 0 && len(b.names) > 0 && b.names[0][0] != '.' {
			goals = b.names[:1]
		}
	}
	for _, goal := range goals {
		wanted[goal] = true
	}
	used := make([]bool, len(blocks))
	for grew := true; grew; {
		grew = false
		for i, b := range blocks {
			if used[i] || len(b.names) > 0 && !slices.ContainsFunc(b.names, func(n string) bool { return wanted[n] || strings.ContainsAny(n, "%$") }) {
				continue
			}
			used[i] = true
			grew = true
			for _, name := range b.needs(program) {
				wanted[name] = true
			}
		}
	}
	for i, b := range blocks {
		if !used[i] {
			continue
		}
		r.recipes[strings.ToLower(file)] += digest(strings.Join(b.names, " "), strings.TrimSpace(b.head), digest(b.body...))
		words := strings.Fields(b.head)
		if len(b.names) == 0 && len(words) > 1 && text.OneOf(words[0], "include", "-include", "import") {
			for _, name := range words[1:] {
				r.useRecipes(program, path.Join(dir, strings.Trim(name, `"'`)), dir, sortedKeys(wanted))
			}
		}
		for _, line := range b.body {
			for range 3 { // variables that hold variables
				line = reference().ReplaceAllStringFunc(line[:min(len(line), 4096)], func(ref string) string { return values[strings.Trim(ref, "${}(). ")] })
			}
			line = strings.TrimPrefix(strings.TrimLeft(line, "@-+ "), "cmd:")
			r.shell(strings.ReplaceAll(line, "$$", "$"), dir, "")
		}
	}
}

// needs returns the recipes and variables that a block may use.
func (b block) needs(program string) []string {
	parts := []string{b.head}
	for _, line := range b.body {
		if program == "task" {
			parts = append(parts, line)
		}
		for _, m := range reference().FindAllStringSubmatch(line, -1) {
			parts = append(parts, m[1]+m[2])
		}
	}
	return strings.FieldsFunc(strings.Join(parts, " "), func(c rune) bool { return strings.ContainsRune(" \t$(){}[],|&\"'", c) })
}

func splitBlocks(program, content string) []block {
	var blocks []block
	inTasks := false
	margin := 0
	for line := range strings.Lines(strings.ReplaceAll(content, "\\\n", " ")) {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || trimmed[0] == '#' || strings.HasPrefix(trimmed, ".PHONY") {
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if program == "task" && indent == 0 {
			inTasks = trimmed == "tasks:"
			margin = 0
		} else if inTasks && margin == 0 {
			margin = indent
		}
		if indent > margin && len(blocks) > 0 {
			last := &blocks[len(blocks)-1]
			last.body = append(last.body, trimmed)
			continue
		}
		b := block{head: trimmed}
		if program == "task" {
			m := taskHead().FindStringSubmatch(trimmed)
			if m != nil && indent > 0 {
				b = block{names: m[1:2], body: m[2:3]}
			}
		} else if m := variableHead().FindStringSubmatch(trimmed); m != nil {
			b = block{names: m[1:2], variable: true, head: m[2]}
		} else if m := recipeHead().FindStringSubmatch(trimmed); m != nil && !strings.HasPrefix(m[1], "export ") && m[1] != ".IGNORE" {
			head, _, _ := strings.Cut(m[2], "#")
			b = block{names: strings.Fields(m[1]), head: head}
			if _, command, ok := strings.Cut(head, ";"); ok {
				b.body = []string{command}
			}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
