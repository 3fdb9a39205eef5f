package detect

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"aes/internal/config"
	"aes/internal/text"
)

// maxDepth bounds how far scripts that call scripts are taken apart.
const maxDepth = 4

// split returns commands that do, one after another, what a command does. Each test runner among them goes on after a failure.
func (f finder) split(dir, run string, depth int) []string {
	commands, isChain := parseChain(run)
	if !isChain || len(commands) != 1 || depth > maxDepth {
		return []string{run}
	}
	args := commands[0].words
	var parts []string
	name := scriptName(args)
	switch {
	case name != "" && f.packageJSON(dir).scripts[name] != nil && flawOfName(name) == 0:
		parts = f.splitScript(dir, args[0], name, depth)
	case len(args) == 2 && args[0] == "make" && flawOfName(args[1]) == 0:
		parts = f.splitTarget(dir, args[1], depth)
	}
	if parts == nil {
		return []string{f.withKeepGoing(dir, run)}
	}
	return parts
}

// scriptName returns the package script that a command runs with no arguments, or nothing.
func scriptName(args []string) string {
	switch {
	case !text.OneOf(args[0], "npm", "pnpm", "yarn", "bun"):
		return ""
	case len(args) == 3 && text.OneOf(args[1], "run", "run-script"):
		return args[2]
	case len(args) == 2 && (text.OneOf(args[0], "pnpm", "yarn") || args[0] == "npm" && args[1] == "test"):
		return args[1]
	}
	return ""
}

// splitScript returns the parts of a package script with its pre and post scripts, or nothing if it is best run whole.
func (f finder) splitScript(dir, manager, name string, depth int) []string {
	scripts := f.packageJSON(dir).scripts
	script := asText(scripts[name])
	if strings.Contains(script, "npm_") {
		return nil // Only the manager sets these variables.
	}
	root := f.workspaceRoot(dir)
	_, version := f.nodeManager(root)
	berry := manager == "yarn" && version != "" && !strings.HasPrefix(version, "1")
	hook := func(name string) []string {
		if scripts[name] == nil || berry {
			return nil
		}
		return f.split(dir, manager+" run "+quote(name), depth+1)
	}
	commands, isChain := parseChain(script)
	if !isChain {
		commands = []link{{source: "sh -c " + quote(script), words: []string{"sh"}}}
	}
	parts := hook("pre" + name)
	changed := false
	for _, c := range commands {
		inner := f.split(dir, c.source, depth+1)
		changed = changed || inner[0] != c.source
		names := namesInSeries(c.words, scripts)
		switch {
		case names != nil:
			inner = nil
			for _, name := range names {
				inner = append(inner, f.split(dir, manager+" run "+quote(name), depth+1)...)
			}
		case scripts[scriptName(c.words)] == nil:
			for i := range inner {
				inner[i] = f.withPackages(dir, manager, berry, inner[i])
			}
		}
		parts = append(parts, inner...)
	}
	parts = append(parts, hook("post"+name)...)
	if len(parts) == 1 && !changed || len(parts) > maxParts {
		return nil
	}
	return parts
}

// maxParts bounds the number of checks that one script becomes.
const maxParts = 30

// namesInSeries returns the scripts that run-s or npm-run-all runs, or nothing for any other command.
func namesInSeries(args []string, scripts map[string]any) []string {
	if !text.OneOf(args[0], "run-s", "npm-run-all", "npm-run-all2") {
		return nil
	}
	for _, name := range args[1:] {
		if scripts[name] == nil {
			return nil
		}
	}
	return slices.Concat(args[1:])
}

// workspaceRoot returns the package that installs the one in dir.
func (t *tree) workspaceRoot(dir string) *packageJSON {
	for above := dir; above != "." && above != "/"; {
		above = path.Dir(above)
		if t.has(above, "package.json") && slices.Contains(t.packageJSON(above).members, dir) {
			return t.packageJSON(above)
		}
	}
	return t.packageJSON(dir)
}

// withPackages returns one command of a package script so that it finds the installed programs.
func (f finder) withPackages(dir, manager string, berry bool, run string) string {
	root := f.workspaceRoot(dir)
	program := firstWord(run)
	known := identify(dir, strings.Fields(run))
	installed := known.stack == node && known.kind != other && !text.OneOf(program, "node", "bun") && !containsAny(program, "/", "=")
	switch {
	case berry:
		return "yarn exec sh -c " + quote(run)
	case program == manager, root.dir == dir && len(root.dependencies) == 0:
		return run
	case installed && manager == "npm":
		return "npx --no -- " + run
	case installed && manager == "pnpm":
		return "pnpm exec " + run
	}
	folders := "$PWD/node_modules/.bin:"
	if root.dir != dir {
		folders += "$PWD/" + strings.Repeat("../", strings.Count(relative(dir, root.dir), "/")+1) + "node_modules/.bin:"
	}
	return `PATH="` + folders + `$PATH" ` + run
}

// splitTarget returns the prerequisites and the lines of a make target, or nothing if it is best run whole.
func (f finder) splitTarget(dir, name string, depth int) []string {
	file := f.first(dir, runnerFiles("make")...)
	all := f.readRecipes("make", file)
	target := all.targets[name]
	// A target's own variables also hold for its prerequisites, and conditions are not evaluated.
	if target == nil || regexp.MustCompile(`(?m)^(?:[^\t#=\n]*:[^=#\n]+=|ifn?(?:eq|def)|-?include)`).MatchString(f.read(".", file)) {
		return nil
	}
	var parts, lines []string
	rest := []string{"make"}
	for needed := range strings.FieldsSeq(all.expand(strings.Join(target.needs, " "))) {
		if all.targets[needed] == nil {
			return nil
		}
		parts = append(parts, f.split(dir, line("make", needed), depth+1)...)
		rest = append(rest, "-o", needed)
	}
	changed := parts != nil
	plain := !containsAny(f.read(".", file), "export", "SHELL", "PATH", ".EXPORT", ".IGNORE")
	for _, row := range target.lines {
		row = strings.TrimSpace(strings.TrimLeft(all.expand(row), "@ \t"))
		if row == "" {
			continue
		}
		plain = plain && !containsAny(row, "$", "#", "\n") && !strings.ContainsAny(row[:1], "-+")
		commands, isChain := parseChain(row)
		if !isChain {
			commands = []link{{source: "sh -c " + quote(row)}}
		}
		for _, c := range commands {
			lines = append(lines, f.split(dir, c.source, depth+1)...)
			changed = changed || plain && lines[len(lines)-1] != c.source
		}
	}
	if !plain && lines != nil {
		lines = []string{line(append(rest, name)...)}
	}
	parts = append(parts, lines...)
	if len(parts) == 1 && !changed || len(parts) > maxParts {
		return nil
	}
	return parts
}

// pieces reads the commands of a split check. One that only prepares or tidies up stays with its neighbour.
func (f finder) pieces(dir string, commands []string) []candidate {
	var found []candidate
	var waiting []string
	for _, run := range commands {
		waiting = append(waiting, run)
		c := f.candidate(dir, run, other)
		if prepares(c) {
			continue
		}
		c.run = strings.Join(waiting, " && ")
		found = append(found, c)
		waiting = nil
	}
	if found != nil && waiting != nil {
		found[len(found)-1].run += " && " + strings.Join(waiting, " && ")
	}
	return found
}

func prepares(c candidate) bool {
	judges := slices.ContainsFunc(c.calls, func(c call) bool {
		return !c.script && c.kind != install && (!isPlumbing(c.tool) || text.OneOf(c.tool, "diff", "grep", "test", "["))
	})
	return !judges || generates(c)
}

// withoutUnsafeParts returns a script without the commands that keep it from being a check.
func (f finder) withoutUnsafeParts(whole candidate) (candidate, bool) {
	var kept []string
	dropped := false
	works := false
	for _, run := range f.split(whole.dir, whole.run, 0) {
		c := f.candidate(whole.dir, run, other)
		if slices.ContainsFunc(c.calls, runsTestFile) {
			c.kind = test
		}
		switch {
		case c.flaws() != 0:
			dropped = true
		case c.kind > install || !dropped: // An unknown command may finish what a dropped one began.
			kept = append(kept, run)
			works = works || c.kind == whole.kind || c.kind > install && max(c.kind, whole.kind) < build || c.kind == other && !prepares(c) && whole.kind != test
		}
	}
	if !works || !dropped {
		return candidate{}, false
	}
	c := f.candidate(whole.dir, strings.Join(kept, " && "), whole.kind)
	c.calls = append(whole.calls[:1:1], c.calls...)
	c.commands = kept
	return c, true
}

// parts returns the checks that can run in place of a whole one, still without names.
func (f finder) parts(c candidate, whole config.Check) []config.Check {
	commands := c.commands
	if commands == nil {
		commands = f.split(c.dir, c.run, 0)
	}
	pieces := f.pieces(c.dir, commands)
	if len(pieces) == 1 && (pieces[0].run == c.run || len(commands) > 1 && pieces[0].kind != test) {
		return nil
	}
	plain := slices.ContainsFunc(pieces, func(piece candidate) bool { return piece.kind == test })
	var parts []config.Check
	for _, piece := range pieces {
		part := whole
		part.Run = piece.run
		part.Tests = piece.kind == test || whole.Tests && piece.kind == other && (!plain || slices.ContainsFunc(piece.calls, runsTestFile))
		parts = append(parts, part)
	}
	return parts
}

// nameParts numbers the parts of each check, such as node-test-1, and gives them its time limit.
func nameParts(checks []config.Check) {
	taken := map[string]bool{}
	for _, check := range checks {
		taken[check.Name] = true
	}
	for _, check := range checks {
		for i := range check.Parts {
			prefix := check.Name + "-"
			number := strconv.Itoa(i + 1)
			for taken[prefix+number] {
				prefix += "part-"
			}
			taken[prefix+number] = true
			check.Parts[i].Name = prefix + number
			check.Parts[i].Timeout = check.Timeout
		}
	}
}
