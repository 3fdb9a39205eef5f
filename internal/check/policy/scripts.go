package policy

import (
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

// checkInputs is the set of scripts, recipes and tools that the check commands use in one tree.
type checkInputs struct {
	*evaluation
	tree    string
	files   map[string]bool   // scripts and settings, by lower-case path
	recipes map[string]string // by lower-case path, the used parts of a Makefile or the like
	words   map[string]bool   // programs and their arguments, among which are the tools
	seen    map[string]bool
}

func (s *evaluation) findCheckInputs(tree string) *checkInputs {
	r := &checkInputs{s, tree, map[string]bool{}, map[string]string{}, map[string]bool{}, map[string]bool{}}
	for _, command := range s.Commands {
		r.shell(command, ".", "")
	}
	return r
}

func (s *evaluation) checkScripts() (m match) {
	before := s.findCheckInputs(s.Base)
	after := s.findCheckInputs(s.Tree)
	hooks := globs("{.husky,.githooks,.pre-commit-config.yaml,lefthook.yml,.lefthook.yml,.lintstagedrc*,lint-staged.config.*}", "!testdata/")
	for _, f := range s.Diff {
		name := strings.ToLower(f.Path)
		run := slices.ContainsFunc(names(f), func(n string) bool {
			return before.files[strings.ToLower(n)] || hooks(n) || before.configures(n)
		})
		if f.Old.ID == "" && after.files[name] { // it may stand in front of another program
			run = true
		}
		old := before.recipes[strings.ToLower(f.Old.Path)] + before.settings(f.Old)
		now := after.recipes[name] + before.settings(f.New)
		switch {
		case !run && old == now:
		case f.Old.ID == "" && !s.hasSource(path.Dir(f.Path)) && (s.startsProject(path.Dir(f.Path)) || !s.hasSource(".")):
			// A new project brings its own tooling, and there is no old code for that to excuse.
		case run:
			s.addEdit(&m, f)
		default:
			m.add(f.Path, "changes what the checks run in "+f.Path, now)
		}
	}
	return m
}

// hasSource reports whether the base has code below a folder.
func (s *evaluation) hasSource(dir string) bool {
	files, folders, err := s.Repo.Tree(s.Base).Dir(dir)
	s.fail(err)
	return slices.ContainsFunc(files, paths.IsSource) ||
		slices.ContainsFunc(folders, func(name string) bool { return name[0] != '.' && s.hasSource(path.Join(dir, name)) })
}

// startsProject reports whether the change adds a manifest in a folder.
func (s *evaluation) startsProject(dir string) bool {
	return slices.ContainsFunc(s.Diff, func(f git.FileDiff) bool { return f.Old.ID == "" && path.Dir(f.Path) == dir && reader(f.Path) != nil })
}

// once reports whether this is the first visit to a place, so that cycles end.
func (r *checkInputs) once(place ...string) bool {
	key := strings.Join(place, "\x00")
	first := !r.seen[key]
	r.seen[key] = true
	return first && len(r.seen) < 5000
}

// shell follows every command in a script. home is the script's own folder, if it is a file.
func (r *checkInputs) shell(script, dir, home string) {
	if !r.once("shell", script, dir, home) {
		return
	}
	file, err := parseShell(script)
	if err != nil { // Make's or another shell's syntax: each line's words are the best guess.
		for line := range strings.FieldsFuncSeq(script, func(c rune) bool { return strings.ContainsRune("\n;&|", c) }) {
			r.call(strings.Fields(line), dir, home)
		}
		return
	}
	dirs := []string{dir} // A cd may be undone by a subshell or a branch, so every folder stays possible.
	syntax.Walk(file, func(n syntax.Node) bool {
		call, ok := n.(*syntax.CallExpr)
		if !ok {
			return true
		}
		var args []string
		for _, word := range call.Args {
			args = append(args, literal(word.Parts))
		}
		if len(args) > 1 && text.OneOf(args[0], "cd", "pushd") && len(dirs) < 16 {
			dirs = slices.Compact(append(dirs, possiblePaths(args[1], dirs[len(dirs)-1], home)...))
			dirs = append(dirs, possiblePaths(args[1], dir, "")...)
			return true
		}
		for _, dir := range dirs {
			r.call(args, dir, home)
		}
		return true
	})
}

// parseShell refuses a long script, which could nest deeper than the parser's stack allows.
func parseShell(script string) (*syntax.File, error) {
	const maxScript = 64 << 10
	if len(script) > maxScript {
		return nil, errors.New("the script is too long to parse")
	}
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

// literal returns a word's text, with "$" for each part that only running it would tell.
func literal(parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(part.Value)
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(literal(part.Parts))
		default:
			b.WriteString("$")
		}
	}
	return b.String()
}

// possiblePaths returns the paths that a word may mean. An unknown prefix is most often the script's folder or the top.
func possiblePaths(word, dir, home string) []string {
	i := strings.LastIndex(word, "$")
	if i >= 0 {
		return []string{path.Join(".", word[i+1:]), path.Join(".", home, word[i+1:]), path.Join(dir, word[i+1:])}
	}
	return []string{path.Join(dir, word)}
}

const (
	shells       = "sh bash zsh dash ksh source . pwsh powershell"
	interpreters = "python py node ruby perl php tsx ts-node"
	wrappers     = "env exec command time timeout nice sudo xargs npx bunx uv uvx poetry pipenv pdm hatch bundle cross-env xvfb-run $"
)

// call follows one command.
func (r *checkInputs) call(args []string, dir, home string) {
	if len(args) == 0 {
		return
	}
	for i, arg := range args {
		r.words[strings.ToLower(path.Base(arg))] = true
		if flag, value, joined := strings.Cut(arg, "="); text.OneOf(flag, "--config", "--config-file", "--rcfile", "--settings") {
			if !joined && i+1 < len(args) {
				value = args[i+1]
			}
			r.files[strings.ToLower(path.Join(dir, value))] = true
		}
	}
	program := strings.TrimRight(path.Base(args[0]), "0123456789")
	rest := args[1:]
	if strings.HasPrefix(program, "python") {
		program = "python"
	}
	if strings.Contains(args[0], "/") && r.script(args[0], dir, home) {
		r.wrapped(rest, dir, home) // it may run its arguments
	}
	switch {
	case slices.Contains(strings.Fields(shells), program):
		i := slices.IndexFunc(rest, func(a string) bool { return len(a) > 1 && a[0] == '-' && a[1] != '-' && strings.HasSuffix(a, "c") })
		if i >= 0 && i+1 < len(rest) {
			r.shell(rest[i+1], dir, home)
		} else {
			_ = slices.ContainsFunc(rest, func(a string) bool { return r.script(a, dir, home) })
		}
	case program == "node" && slices.Contains(rest, "--run"):
		r.packageScripts(program, rest, dir)
	case slices.Contains(strings.Fields(interpreters), program):
		r.interpreted(rest, dir, home)
	case text.OneOf(program, "go", "deno") && len(rest) > 0 && rest[0] == "run":
		r.interpreted(rest[1:], dir, home)
	case text.OneOf(program, "make", "gmake", "just", "task"):
		r.recipeRunner(program, rest, dir)
	case text.OneOf(program, "npm", "yarn", "pnpm", "bun", "composer", "npm-run-all", "run-s", "run-p", "turbo"):
		r.packageScripts(program, rest, dir)
	case slices.Contains(strings.Fields(wrappers), program):
		r.wrapped(rest, dir, home)
		if program == "$" { // as in $PYTHON tools/check.py
			r.interpreted(rest, dir, home)
		}
	}
}

// wrapped follows the command that comes after a wrapper's own options.
func (r *checkInputs) wrapped(args []string, dir, home string) {
	for i, arg := range args {
		if arg == "" || arg[0] == '-' || arg[0] >= '0' && arg[0] <= '9' || strings.Contains(arg, "=") || text.OneOf(arg, "run", "exec") {
			continue
		}
		if paths.IsSource(arg) {
			r.interpreted(args[i:], dir, home)
		} else {
			r.call(args[i:], dir, home)
		}
		return
	}
}

// interpreted marks the file that an interpreter runs as a check script if it is clearly tooling. Any
// other file is code under test, which a task may change.
func (r *checkInputs) interpreted(args []string, dir, home string) {
	i := slices.IndexFunc(args, func(a string) bool { return !strings.HasPrefix(a, "-") })
	if i < 0 || slices.ContainsFunc(args[:i], func(a string) bool { return text.OneOf(a, "-m", "-c", "-e", "-l", "--check", "--test") }) {
		return
	}
	stem := strings.ToLower(strings.TrimSuffix(path.Base(args[i]), path.Ext(args[i])))
	runner := text.OneOf(squeeze(strings.NewReplacer("_", "", "-", "").Replace(stem)), "runtests", "runchecks", "check", "checks", "verify", "lint", "ci", "build")
	if runner || paths.InFolder(path.Join(dir, args[i]), "scripts", "script", "tools", "ci", "hack") && !paths.IsTest(args[i]) {
		r.script(args[i], dir, home)
	}
}

// script marks a file that is run, follows it if it is a shell script or a link, and reports whether it exists.
func (r *checkInputs) script(word, dir, home string) (found bool) {
	for _, name := range possiblePaths(word, dir, home) {
		e := r.find(r.tree, name)
		content := r.content(e)
		if content == "" {
			continue
		}
		found = true
		if !r.once("script", name, dir) {
			continue
		}
		first, _, _ := strings.Cut(content, "\n")
		r.files[strings.ToLower(name)] = !paths.IsSource(name) || !paths.IsTest(name) || strings.Contains(path.Base(name), "run")
		if e.Mode == git.ModeSymlink {
			r.script(path.Join(path.Dir(name), content), ".", "")
		} else if !paths.IsSource(name) && (!strings.HasPrefix(first, "#!") || strings.Contains(first, "sh")) {
			r.shell(content, dir, path.Dir(name))
		}
	}
	return found
}

// content returns the text of a file that is small enough to be a script, and "" for anything else.
func (r *checkInputs) content(e git.Entry) string {
	if !strings.HasPrefix(e.Mode, "1") || r.size(e) > 1<<20 {
		return ""
	}
	return r.text(e)
}

// packageScripts follows the scripts of package.json or composer.json that a command names.
func (r *checkInputs) packageScripts(program string, args []string, dir string) {
	manifest := "package.json"
	dirs := []string{dir}
	if program == "composer" {
		manifest = "composer.json"
	}
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		switch {
		case text.OneOf(flag, "--prefix", "--cwd", "--dir", "-C"):
			dirs = []string{path.Join(dir, value)}
		case text.OneOf(flag, "-r", "--recursive", "--workspaces", "-ws", "workspaces", "workspace", "--workspace", "-w", "--filter") || program == "turbo":
			for _, f := range r.Diff { // Only a workspace whose manifest changed can differ.
				if path.Base(f.Path) == manifest && f.Old.ID != "" {
					dirs = append(dirs, path.Dir(f.Path))
				}
			}
		case text.OneOf(arg, "exec", "dlx", "x"):
			r.wrapped(args[i+1:], dir, "")
		}
	}
	wanted := slices.Clone(args)
	if slices.Contains(args, "t") {
		wanted = append(wanted, "test")
	}
	if len(args) == 0 || text.OneOf(args[0], "ci", "i", "install") {
		wanted = append(wanted, "install", "prepare")
	}
	for _, dir := range dirs {
		name := path.Join(dir, manifest)
		var file struct{ Scripts map[string]json.RawMessage }
		if json.Unmarshal([]byte(r.content(r.find(r.tree, name))), &file) != nil {
			continue
		}
		for _, key := range sortedKeys(file.Scripts) {
			used := slices.ContainsFunc(wanted, func(w string) bool {
				matched, _ := path.Match(w, key)
				return matched || key == "pre"+w || key == "post"+w
			})
			if used && r.once("recipe", name, key) {
				body := string(file.Scripts[key]) // Composer also allows a list
				_ = json.Unmarshal(file.Scripts[key], &body)
				r.recipes[strings.ToLower(name)] += key + ": " + body + "\n"
				r.shell(body, dir, "")
			}
		}
	}
}
