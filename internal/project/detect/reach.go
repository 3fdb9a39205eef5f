package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"aes/internal/text"
)

// maxCalls bounds the work on generated or recursive scripts.
const maxCalls = 5_000

// walker follows a command through package scripts, task runners and the tree's shell scripts.
type walker struct {
	tree  *tree
	seen  map[string]bool
	calls []call
	files []string // the scripts and recipes that were read
}

// callsOf returns everything that a script starts when it runs in dir.
func (t *tree) callsOf(script, dir string) *walker {
	w := &walker{tree: t, seen: map[string]bool{}}
	w.script(script, dir)
	return w
}

func (w *walker) script(script, dir string) {
	for _, c := range parseShell(script, dir) {
		w.command(c.dir, c.args, "")
	}
}

// command follows one command. stack is that of the launcher that started it, if any.
func (w *walker) command(dir string, args []string, stack string) {
	if len(args) == 0 {
		return
	}
	if len(w.calls) >= maxCalls {
		w.calls[0].flaw |= unsafe // The rest is unknown.
		return
	}
	inner, launcher := launched(args)
	if len(inner) > 0 {
		w.command(dir, inner, cmp.Or(launcher, stack))
		return
	}
	if w.follow(dir, args) {
		return
	}
	c := identify(dir, args)
	switch {
	case strings.Contains(args[0], "node_modules/"):
		stack = node
	case strings.Contains(args[0], "venv/"):
		stack = python
	case strings.Contains(args[0], "vendor/bin/"):
		stack = php
	}
	c.stack = cmp.Or(c.stack, stack)
	w.calls = append(w.calls, c)
}

// follow reads the scripts that a command runs, and reports whether it runs any.
func (w *walker) follow(dir string, args []string) bool {
	program := programName(args[0])
	switch program {
	case "npm", "pnpm", "yarn", "bun":
		return w.packageManager(dir, args)
	case "run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently", "turbo", "lerna", "nx":
		return w.scriptRunner(dir, args)
	case "make", "gmake", "just", "task":
		return w.taskRunner(dir, args)
	case "composer":
		return w.composer(dir, args)
	case "sh", "bash", "dash", "zsh", "source", ".":
		operands, _ := splitArgs(args[1:], "-o")
		switch {
		case len(operands) == 0:
			return false
		case hasAny(args, "-c", "-ec", "-lc"):
			w.script(operands[0], dir)
		case text.OneOf(path.Base(operands[0]), "mvnw", "gradlew"):
			w.command(dir, args[slices.Index(args, operands[0]):], "")
		default:
			return w.shellFile(dir, operands[0])
		}
		return true
	case "mvnw", "gradlew":
		return false
	}
	if !strings.Contains(args[0], "/") {
		return false
	}
	first, _, _ := strings.Cut(w.tree.read(dir, args[0]), "\n")
	isShell := strings.HasPrefix(first, "#!") && hasAny(words(first), "sh", "bash", "dash", "zsh")
	return (isShell || path.Ext(args[0]) == ".sh") && w.shellFile(dir, args[0])
}

func (w *walker) shellFile(dir, name string) bool {
	file := w.tree.first(dir, name)
	if file == "" {
		return false
	}
	if w.enter("script", "", dir, file, path.Base(file)) {
		if isTestPath(file) {
			w.calls[len(w.calls)-1].flaw &^= unsafe // Its commands say what it does.
		}
		w.script(w.tree.read(".", file), dir)
	}
	return true
}

// enter records that a named script in a file runs, and reports whether it is yet to be read.
func (w *walker) enter(runner, stack, dir, file, name string) bool {
	key := file + "\x00" + name
	if w.seen[key] {
		return false
	}
	w.seen[key] = true
	w.files = append(w.files, file)
	w.calls = append(w.calls, call{
		dir: dir, args: []string{runner, name}, tool: runner, stack: stack, kind: kindOfName(name), flaw: flawOfName(name), script: true,
	})
	return true
}

func (w *walker) isUnsafe() bool {
	return slices.ContainsFunc(w.calls, func(c call) bool { return c.flaw&unsafe != 0 })
}
