package detect

import (
	"slices"
	"strings"

	"aes/internal/text"
)

// keepGoing returns the flags with which a runner reports every failure. A check that fails on
// the base is excused by its failures, so one that stops early would hide new ones.
func (t *tree) keepGoing(c call) []string {
	bails := func(files ...string) bool {
		return hasAny(c.args, "-b") || strings.Contains(strings.Join(c.args, " "), "--bail") || slices.ContainsFunc(t.under(c.dir), func(name string) bool {
			return matchesAny(relative(name, c.dir), files...) && strings.Contains(t.read(".", name), "bail")
		})
	}
	switch {
	case c.tool == "cargo test", c.tool == "cargo nextest":
		return []string{"--no-fail-fast"}
	case c.stack == maven && c.kind == test:
		return []string{"--fail-at-end"}
	case c.stack == gradle && c.kind == test:
		return []string{"--continue"}
	case c.tool == "pytest":
		return []string{"--maxfail=0", "--continue-on-collection-errors"}
	case c.tool == "jest" && bails("package.json", "jest.config.*"), c.tool == "vitest" && bails("vitest.config.*", "vite.config.*"):
		return []string{"--bail=0"}
	case c.tool == "mocha" && bails("package.json", ".mocharc.*"):
		return []string{"--no-bail"}
	case c.tool == "rspec" && containsAny(t.read(c.dir, ".rspec")+t.read(c.dir, "spec/spec_helper.rb"), "fail-fast", "fail_fast"):
		return []string{"--no-fail-fast"}
	}
	return nil
}

// withKeepGoing returns a call of a test runner so that it goes on after a failure, and any other command as it is.
func (t *tree) withKeepGoing(dir, run string) string {
	commands, isChain := parseChain(run)
	calls := t.callsOf(run, dir).calls
	if !isChain || len(commands) != 1 || len(calls) != 1 || calls[0].script || calls[0].kind != test || containsAny(run, ">", "<", "$(", "`") {
		return run
	}
	c := calls[0]
	written := commands[0].words
	own := max(len(written)-len(c.args), 0) + 1 // where the runner's own arguments start
	kept := slices.Clone(written[:own])
	rest := written[own:]
	wanted := t.keepGoing(c)
	for len(rest) > 0 && rest[0] != "--" {
		flag, _, _ := strings.Cut(rest[0], "=")
		switch {
		case !stopsEarly(c.tool, flag), slices.Contains(wanted, rest[0]):
			kept = append(kept, rest[0])
		case text.OneOf(rest[0], "--bail", "--maxfail") && len(rest) > 1 && strings.Trim(rest[1], "0123456789") == "":
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	for _, flag := range wanted {
		if !slices.Contains(kept, flag) {
			kept = append(kept, flag)
		}
	}
	return strings.Join(append(kept, rest...), " ")
}

// stopsEarly reports whether a flag makes a runner stop at a failure.
func stopsEarly(tool, flag string) bool {
	return text.OneOf(flag, "--bail", "--maxfail", "--exitfirst", "--fail-fast", "--failfast", "-failfast", "--stop-on-failure", "--stop-on-error", "--stop-on-defect") ||
		text.OneOf(tool+" "+flag, "pytest -x", "jest -b", "mocha -b", "unittest -f")
}
