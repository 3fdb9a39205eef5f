package detect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"aes/internal/config"
	"aes/internal/text"
)

// candidate is a command that may become a check.
type candidate struct {
	dir        string
	run        string
	kind       kind
	calls      []call
	paths      []string // what it depends on, if not its project's folders
	commands   []string // what it runs, if aes joined them
	share      bool     // it runs only some of its project's tests
	ci         bool     // CI runs it
	afterBuild bool     // CI builds before it, in the same job
}

// candidate reads a command. With the kind other, it takes the kind from what the command starts.
func (t *tree) candidate(dir, run string, k kind) candidate {
	c := candidate{dir: dir, run: run, kind: k, calls: t.callsOf(run, dir).calls}
	if k != other || len(c.calls) == 0 {
		return c
	}
	unknown := false
	for _, call := range c.calls {
		if !call.script {
			c.kind = max(c.kind, call.kind)
			unknown = unknown || call.kind == other && !isPlumbing(call.tool)
		}
	}
	named := c.calls[0].kind
	switch {
	case !c.calls[0].script:
	case named == other && unknown:
		c.kind = other
	case named != other && c.kind != test:
		c.kind = named
	}
	return c
}

func (c candidate) flaws() flaw {
	var all flaw
	for _, call := range c.calls {
		all |= call.flaw
	}
	return all
}

// usable reports whether the command can be a check. Tests are worth running even if they format the code first.
func (c candidate) usable() bool {
	return len(c.calls) > 0 && c.kind > install && (c.flaws() == 0 || c.flaws() == rewrites && c.kind == test)
}

// work returns a key for each thing that the command checks. Keys that are not
// exact take all tests of a stack, and all uses of a tool, as one thing.
func (c candidate) work(exact bool) []string {
	var keys []string
	for _, call := range c.calls {
		key := call.tool
		switch {
		case call.kind <= install, call.script && (exact || call.stack == ""):
			continue
		case c.kind == build && call.kind != build:
			continue // A build that happens to lint does not stand for the linter.
		case exact:
			key += " " + strings.Join(slices.DeleteFunc(slices.Clone(call.args[1:]), isReportFlag), " ")
		case call.kind == test || call.kind == build || call.script:
			key = call.stack + " " + call.kind.String()
		}
		keys = append(keys, call.dir+"\x00"+key)
	}
	if keys == nil {
		return []string{c.dir + "\x00" + c.run}
	}
	return keys
}

// isReportFlag reports whether an argument changes only how a tool reports, or whether it watches.
func isReportFlag(arg string) bool {
	return text.OneOf(arg, "run", "--run", "-v", "--verbose", "--ci", "--no-fail-fast", "--fail-at-end", "--continue", "--maxfail=0", "--continue-on-collection-errors", "--bail=0", "--no-bail") ||
		strings.HasPrefix(arg, "--cov") || strings.HasPrefix(arg, "--reporter")
}

// choose returns the candidates that do work of their own, preferring the earlier ones.
func choose(candidates []candidate) []candidate {
	var chosen []candidate
	done := map[string]bool{}
	for _, c := range candidates {
		// CI may split one tool's work over several scripts.
		keys := c.work(c.share || c.ci && c.calls[0].script && c.kind != build)
		if !slices.ContainsFunc(keys, func(key string) bool { return !done[key] }) {
			continue
		}
		chosen = append(chosen, c)
		for _, key := range append(c.work(true), c.work(false)...) {
			done[key] = true
		}
	}
	return withoutRepeats(chosen)
}

// withoutRepeats drops each check whose work a later one also does.
func withoutRepeats(checks []candidate) []candidate {
	var kept []candidate
	holders := map[string][]int{} // the later checks that do a piece of work
	for i, c := range slices.Backward(checks) {
		keys := c.work(true)
		repeated := slices.ContainsFunc(holders[keys[0]], func(later int) bool {
			lacks := func(key string) bool { return !slices.Contains(holders[key], later) }
			return checks[later].kind >= c.kind && !slices.ContainsFunc(keys, lacks)
		})
		if repeated {
			continue
		}
		kept = append(kept, c)
		for _, key := range keys {
			holders[key] = append(holders[key], i)
		}
	}
	slices.Reverse(kept)
	return kept
}

// order puts cheap checks first. A build goes before them where they may read its output: in a
// workspace, and where CI builds first.
func order(checks []candidate, all projects) {
	early := map[string]bool{}
	for _, c := range checks {
		p := all.owner(node, c.dir)
		if c.kind == build && p != nil && p.workspace || c.afterBuild && c.kind < build {
			early[c.dir] = true
		}
	}
	rank := func(c candidate) kind {
		if c.kind == build && early[c.dir] {
			return install
		}
		return c.kind
	}
	slices.SortStableFunc(checks, func(a, b candidate) int { return cmp.Compare(rank(a), rank(b)) })
}

// name returns a name such as go-vet, make-test or node-lint-web.
func (c candidate) name() string {
	first := c.calls[0]
	switch {
	case first.tool == "go vet":
		return stepName("go-vet", c.dir)
	case first.script && text.OneOf(first.tool, "make", "just", "task"):
		return stepName(first.tool+"-"+strings.Join(words(first.args[1]), "-"), c.dir)
	}
	return stepName(cmp.Or(first.stack, "script")+"-"+c.kind.String(), c.dir)
}

func stepName(name, dir string) string {
	return strings.Join(append([]string{name}, words(dir)...), "-")
}

// numberRepeats makes names unique.
func numberRepeats(steps []config.Check) {
	uses := map[string]int{}
	for i, step := range steps {
		for uses[steps[i].Name] > 0 {
			uses[step.Name]++
			steps[i].Name = step.Name + "-" + strconv.Itoa(uses[step.Name])
		}
		uses[steps[i].Name] = 1
	}
}
