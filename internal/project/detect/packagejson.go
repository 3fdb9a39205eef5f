package detect

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"aes/internal/config/yamlfile"
	"aes/internal/text"
)

// packageJSON is a Node package's manifest.
type packageJSON struct {
	dir          string
	name         string
	manager      string // such as pnpm@9.1.0
	scripts      map[string]any
	dependencies map[string]any // of every sort
	members      []string       // the folders of its workspace's packages
	broken       bool
}

func (t *tree) packageJSON(dir string) *packageJSON {
	if t.packages[dir] != nil {
		return t.packages[dir]
	}
	var content map[string]any
	err := json.Unmarshal([]byte(t.read(dir, "package.json")), &content)
	p := &packageJSON{
		dir:          dir,
		name:         asText(content["name"]),
		manager:      asText(content["packageManager"]),
		scripts:      asMap(content["scripts"]),
		dependencies: map[string]any{},
		broken:       err != nil,
	}
	for _, key := range []string{"peerDependencies", "optionalDependencies", "devDependencies", "dependencies"} {
		maps.Copy(p.dependencies, asMap(content[key]))
	}
	globs := append(asTexts(content["workspaces"]), asTexts(asMap(content["workspaces"])["packages"])...)
	source := t.read(dir, "pnpm-workspace.yaml")
	if source != "" {
		var workspace struct{ Packages []string }
		_ = yamlfile.UnmarshalLarge(source, &workspace) // Set-up reports a broken file.
		globs = workspace.Packages
	}
	for _, name := range t.known[node] {
		if len(globs) > 0 && path.Base(name) == "package.json" && path.Dir(name) != dir && isMember(path.Dir(name), dir, globs) {
			p.members = append(p.members, path.Dir(name))
		}
	}
	t.packages[dir] = p
	return p
}

func isMember(name, root string, globs []string) bool {
	member := false
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if within(name, root) && doublestar.MatchUnvalidated(path.Clean(glob), relative(name, root)) {
			if excludes {
				return false
			}
			member = true
		}
	}
	return member
}

// packageManager follows a command of npm, pnpm, Yarn or Bun.
func (w *walker) packageManager(dir string, args []string) bool {
	manager := programName(args[0])
	valued := []string{"--prefix", "-C", "--dir", "--cwd", "--filter", "-F", "--workspace", "--workspace-concurrency", "--include", "--exclude", "--from"}
	if manager == "npm" {
		valued = append(valued, "-w")
	}
	rest := afterFlags(args[1:], valued...)
	own := args[1 : len(args)-len(rest)]
	if manager == "npm" || len(rest) > 0 && rest[0] == "run" {
		own = args[1:]
	}
	_, flags := splitArgs(own, valued...)
	dir = path.Join(dir, path.Join(slices.Concat(flags["--prefix"], flags["-C"], flags["--dir"], flags["--cwd"])...))
	filters := slices.DeleteFunc(slices.Concat(flags["--filter"], flags["-F"], flags["--workspace"], flags["-w"]), func(s string) bool { return s == "" })
	inMembers := len(filters) > 0 || hasAny(own, "-r", "--recursive", "--workspaces", "-ws")
	switch {
	case len(rest) > 2 && rest[0] == "workspace":
		filters = rest[1:2]
		inMembers = true
		rest = rest[2:]
	case len(rest) > 2 && rest[0] == "workspaces":
		inMembers = true
		rest = afterFlags(slices.DeleteFunc(slices.Clone(rest[1:]), func(s string) bool { return s == "foreach" }), valued...)
	}
	switch {
	case len(rest) == 0 && manager != "yarn":
		return false
	case len(rest) == 0 || text.OneOf(rest[0], "install", "i", "ci", "add"):
		w.calls = append(w.calls, call{dir: dir, args: args, tool: manager, stack: node, kind: install})
		return true
	case text.OneOf(rest[0], "exec", "dlx", "x"):
		w.command(dir, afterFlags(rest[1:]), node)
		return true
	case text.OneOf(rest[0], "run", "run-script"):
		rest = afterFlags(rest[1:], valued...)
	case rest[0] == "t":
		rest = []string{"test"}
	case manager == "npm" && rest[0] != "test", manager == "bun" && text.OneOf(rest[0], "test", "build"), text.OneOf(rest[0], "publish", "deploy", "audit"):
		return false
	}
	switch {
	case len(rest) == 0:
		return false
	case inMembers:
		for _, member := range w.tree.selectMembers(dir, filters) {
			w.packageScript(manager, member, rest[0], nil)
		}
		if hasAny(own, "--include-workspace-root") {
			w.packageScript(manager, dir, rest[0], nil)
		}
	case !w.packageScript(manager, dir, rest[0], rest[1:]):
		w.command(dir, rest, node) // an installed program
	}
	return true
}

// selectMembers returns the workspace's packages that filters name. It returns all of them if it cannot tell.
func (t *tree) selectMembers(dir string, filters []string) []string {
	members := t.packageJSON(dir).members
	chosen := slices.DeleteFunc(slices.Clone(members), func(member string) bool {
		return !slices.Contains(filters, t.packageJSON(member).name) && !isMember(member, dir, filters)
	})
	if len(chosen) == 0 || len(chosen) < len(filters) {
		return members
	}
	return chosen
}

// packageScript follows the scripts that a name or pattern stands for, and reports whether there are any.
func (w *walker) packageScript(manager, dir, pattern string, extra []string) bool {
	scripts := w.tree.packageJSON(dir).scripts
	names := []string{pattern}
	switch {
	case strings.HasPrefix(pattern, "/"): // pnpm's regular expression, taken as its plain start
		pattern = strings.TrimLeft(pattern, "/^")
		pattern = pattern[:strings.IndexAny(pattern+"/", `/.*([\$`)] + "*"
		fallthrough
	case strings.Contains(pattern, "*"):
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(scripts)), func(name string) bool { return !matchesAny(name, pattern) })
	case scripts[pattern] == nil:
		return false
	}
	extra = slices.DeleteFunc(slices.Clone(extra), func(arg string) bool { return arg == "--" })
	for _, name := range names {
		if w.enter(manager, node, dir, path.Join(dir, "package.json"), name) {
			w.hook(asText(scripts["pre"+name]), dir)
			from := len(w.calls)
			w.script(asText(scripts[name])+" "+line(extra...), dir)
			if strings.HasPrefix(name, "pre") || strings.HasPrefix(name, "post") {
				w.takeAsHelpers(from)
			}
			w.hook(asText(scripts["post"+name]), dir)
		}
	}
	return true
}

// hook follows a pre or post script.
func (w *walker) hook(script, dir string) {
	from := len(w.calls)
	w.script(script, dir)
	w.takeAsHelpers(from)
}

// takeAsHelpers judges the latest calls' files by their names even in a test folder, since a pre or post script runs helpers from there.
func (w *walker) takeAsHelpers(from int) {
	for i := from; i < len(w.calls); i++ {
		if runsTestFile(w.calls[i]) {
			w.calls[i].flaw |= flawOfOperands(w.calls[i].tool, w.calls[i].args[1:])
		}
	}
}

// installScripts follows the scripts that an install runs.
func (w *walker) installScripts(dir string) {
	for _, dir := range append([]string{dir}, w.tree.packageJSON(dir).members...) {
		for _, name := range []string{"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"} {
			w.script(asText(w.tree.packageJSON(dir).scripts[name]), dir)
		}
	}
}

// scriptRunner follows a program that runs several package scripts.
func (w *walker) scriptRunner(dir string, args []string) bool {
	operands, flags := splitArgs(args[1:], "--filter", "--scope")
	before := len(w.calls)
	switch programName(args[0]) {
	case "concurrently":
		for _, operand := range operands {
			manager, name, short := strings.Cut(operand, ":")
			if short && text.OneOf(manager, "npm", "pnpm", "yarn", "bun") {
				operand = manager + " run " + name
			}
			w.script(operand, dir)
		}
	case "turbo", "lerna", "nx":
		names := strings.Split(strings.Join(slices.Concat(operands, flags["--target"], flags["--targets"]), ","), ",")
		if flawOfName(strings.Join(names, " "))&unsafe != 0 {
			return false
		}
		names = w.tree.withTurboNeeds(dir, names)
		for _, member := range w.tree.selectMembers(dir, append(flags["--filter"], flags["--scope"]...)) {
			for _, name := range names {
				w.packageScript("npm", member, name, nil)
			}
		}
	default:
		for _, operand := range operands {
			w.packageScript("npm", dir, firstWord(operand), nil)
		}
	}
	return len(w.calls) > before
}

// withTurboNeeds adds the tasks that turbo.json runs before the named ones.
func (t *tree) withTurboNeeds(dir string, names []string) []string {
	var config map[string]any
	_ = json.Unmarshal([]byte(t.read(dir, "turbo.json")), &config) // Most projects have none.
	for i := 0; i < len(names); i++ {
		for _, key := range []string{"tasks", "pipeline"} {
			for _, needed := range asTexts(asMap(asMap(config[key])[names[i]])["dependsOn"]) {
				_, task, _ := strings.Cut(needed, "#")
				task = cmp.Or(task, strings.TrimPrefix(needed, "^"))
				if !slices.Contains(names, task) {
					names = append(names, task)
				}
			}
		}
	}
	return names
}
