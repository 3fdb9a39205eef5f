package testguard

import (
	"slices"
	"strings"

	"aes/internal/paths"
	"aes/internal/text"
)

// tally counts the assertions and skips of a function and of the helpers that it calls.
type tally struct {
	checks     int      // assertions that can fail
	assertions []tokens // those of the function itself
	trivial    int
	swallowed  int
	skips      []mark
}

// side holds the functions of the changed files, by name, either before or after the change.
type side map[string][]*unit

// helper finds the function that a call means: one in the same file, or else in a test file.
func (s side) helper(from *file, name string) *unit {
	var found *unit
	for _, u := range s[name] {
		switch {
		case u.file == from:
			return u
		case u.file.lang == from.lang && paths.IsTest(u.file.path):
			found = u
		}
	}
	return found
}

func (s side) count(u *unit) *tally {
	if u.tally == nil {
		u.tally = &tally{} // set first, since helpers may call each other
		s.scan(u, u.body, u.tally)
		if u.throws {
			u.tally.checks++
		}
	}
	return u.tally
}

func (s side) scan(u *unit, ts tokens, t *tally) {
	for i := 0; i < len(ts); i++ {
		word := ts.at(i)
		switch {
		case word == "{" && neverRuns(ts, i):
			i = ts.next(i) - 1
		case word == "{" && swallows(ts, i):
			var inner tally
			s.scan(u, ts.inside(i), &inner)
			t.swallowed += inner.checks
			i = ts.next(i) - 1
		case !ts.isName(i):
		case isSkip(ts, i):
			t.skips = append(t.skips, newMark(skipped, ts[conditionStart(ts, i):statementEnd(ts, i)], isUnconditional(u.body, ts, i)))
		default:
			checks := s.checksAt(u, ts, i, t)
			if checks > 0 {
				t.checks += checks
				t.assertions = append(t.assertions, ts[conditionStart(ts, i):statementEnd(ts, i)])
			}
		}
	}
}

// checksAt counts the assertions that the name at i stands for, and adds to t
// whatever else a call of it brings.
func (s side) checksAt(u *unit, ts tokens, i int, t *tally) int {
	if ts.at(i+1) == "(" && (ts.at(i-1) != "." || text.OneOf(ts.at(i-2), "self", "this", "s", "suite")) {
		helper := s.helper(u.file, ts.at(i))
		if helper != nil && helper != u {
			called := s.count(helper)
			// The caps keep helpers that call helpers from multiplying without end.
			t.trivial += min(called.trivial, 1)
			t.swallowed += min(called.swallowed, 1)
			for _, m := range called.skips[:min(len(called.skips), 4)] {
				m.always = m.always && isUnconditional(u.body, ts, i)
				t.skips = append(t.skips, m)
			}
			if called.checks+called.trivial+called.swallowed > 0 || len(helper.body) <= 2 {
				return min(called.checks, 1000)
			}
		}
	}
	switch {
	case !isAssertion(u.file.lang, ts, i):
		return 0
	case isTrivial(ts[i:statementEnd(ts, i)]):
		t.trivial++
		return 0
	case text.OneOf(ts.at(i), "raises", "warns") && ts.inside(i+1).has("match"):
		return 2 // the type and the message
	}
	return 1
}

// marks returns all that keeps a test from running, its set-up included.
func (s side) marks(u *unit) []mark {
	marks := slices.Concat(u.marks, s.count(u).skips, earlyReturns(u.body, s.count(u)))
	for _, name := range []string{"setUp", "setUpClass", "setup_method", "SetupTest"} {
		setup := s.helper(u.file, name)
		if setup != nil && setup.file == u.file && setup.scope == u.scope {
			marks = within(marks, u.scope, s.count(setup).skips)
		}
	}
	return marks
}

// statementEnd returns the index after the statement that holds token i.
func statementEnd(ts tokens, i int) int {
	end := ts.next(i)
	for steps := 0; end < len(ts) && steps < 200 && !text.OneOf(ts.at(end), ";", "}", ")"); steps++ {
		if ts[end].line != ts[end-1].line && ts.at(end) != "." {
			break
		}
		end = ts.next(end)
	}
	return end
}

// conditionStart returns where the line of token i starts, or the if that it directly follows.
func conditionStart(ts tokens, i int) int {
	start := lineStart(ts, i)
	if ts.at(start-1) == "{" {
		above := lineStart(ts, start-1)
		if ts.at(above) == "if" {
			return above
		}
	}
	return start
}

func lineStart(ts tokens, i int) int {
	start := i
	for start > 0 && i-start < 60 && ts[start-1].line == ts[i].line {
		start--
	}
	return start
}

// isUnconditional reports whether token i of ts is a statement of the body itself.
func isUnconditional(body, ts tokens, i int) bool {
	at := 0
	for at < i {
		at = ts.next(at)
	}
	return at == i && len(ts) == len(body) && !ts[lineStart(ts, i):i].has("if")
}

func isSkip(ts tokens, i int) bool {
	owner := ""
	if ts.at(i-1) == "." {
		owner = ts.at(i - 2)
	}
	switch ts.at(i) {
	case "Skip", "Skipf", "SkipNow":
		return ts.at(i+1) == "(" && (text.OneOf(owner, "t", "tb", "tt", "f", "s", "suite") || owner == ")" && ts.at(i-4) == "T")
	case "skip", "xfail", "fixme", "todo", "importorskip":
		return ts.at(i+1) == "(" && (text.OneOf(owner, "pytest", "this", "t", "ctx", "context", "test") || text.OneOf(ts.at(i-1), "", ";", "{"))
	case "skipTest", "SkipTest", "assumeTrue", "assumeFalse", "assumeThat", "SkipException", "TestAbortedException":
		return true
	case "abort":
		return owner == "Assumptions"
	}
	return false
}

func isAssertion(lang language, ts tokens, i int) bool {
	word := ts.at(i)
	next := ts.at(i + 1)
	member := ts.at(i-1) == "."
	switch {
	case word == "assert", word == "should" && member:
		return true
	case lang == golang && word == "require":
		return next == "."
	case lang == golang && text.OneOf(word, "Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"):
		return member && next == "(" && (text.OneOf(ts.at(i-2), "t", "tb", "tt", "f") || text.HasAnyPrefix(word, "Fa"))
	case next != "(" && next != "!" && next != "<":
		return false
	case member && text.OneOf(ts.at(i-2), "assert", "require"):
		return false // counted at its first word
	case lang == golang && ts.at(i+2) == "t" && text.OneOf(ts.at(i+3), ",", ")"):
		return text.HasAnySuffix(word, "Equal", "Equals") || text.HasAnyPrefix(strings.ToLower(word), "assert", "check", "verify", "expect", "require", "must", "test", "run", "compare")
	case member && text.OneOf(ts.at(i-2), "t", "s", "suite"):
		return text.OneOf(word, "is", "ok", "equal", "deepEqual", "throws", "Equal", "True", "False", "NoError", "Error", "Nil", "Require")
	}
	return text.OneOf(word, "fail", "raises", "warns", "panic", "unreachable", "unwrap_err", "Expect", "strictEqual", "deepStrictEqual") ||
		text.HasAnyPrefix(strings.TrimPrefix(word, "_"), "assert", "Assert", "expect", "verify", "check", "prop_assert")
}

// isTrivial reports whether an assertion holds whatever the code does.
func isTrivial(ts tokens) bool {
	var args []tokens
	if ts.at(0) == "assert" && !text.OneOf(ts.at(1), "!", ".", "(") {
		args = ts[1:].split()
	} else {
		if !text.HasAnyPrefix(ts.at(0), "assert", "expect", "require") || ts.at(1) == "<" {
			return false
		}
		for i := 0; i < len(ts); i = ts.next(i) {
			if ts.at(i) == "(" {
				args = append(args, ts.inside(i).split()...)
			}
		}
	}
	if len(args) > 0 && args[0].String() == "t" {
		args = args[1:]
	}
	if len(args) == 0 {
		return false
	}
	first := args[0].String()
	left, right, _ := strings.Cut(first, " = = ")
	if text.HasAnySuffix(first, " or True", " | | true") || text.HasAnyPrefix(first, "True or ", "true | | ") || left == right ||
		len(args) > 1 && first == args[1].String() {
		return true
	}
	if text.OneOf(first, "false", "False", "0") && text.OneOf(ts.at(0), "assert", "assertTrue") && ts.at(2) != "False" {
		return false // marks a line that must not be reached
	}
	if ts.at(0) == "expect" && ts.next(1) == len(ts) && ts.at(2)[0] != '"' {
		return true // no matcher
	}
	standard := text.OneOf(ts.at(0), "assert", "require", "expect", "assert_eq", "assertTrue", "assertFalse", "assertEqual", "assertEquals", "assertThat")
	return standard && (ts.at(0) != "expect" || ts.next(1) < len(ts)) && !slices.ContainsFunc(args, func(arg tokens) bool {
		return slices.ContainsFunc(arg, func(t token) bool { return t.kind == name || strings.Contains(t.text, "${") })
	})
}

// neverRuns reports whether the block at i stands under a false condition.
func neverRuns(ts tokens, i int) bool {
	head := ts[lineStart(ts, i):i]
	if head.at(0) != "if" {
		return false
	}
	condition := strings.Trim(head[1:].String(), "( )")
	return text.OneOf(condition, "false", "False", "0") || text.HasAnyPrefix(condition, "false & &", "False and") || text.HasAnySuffix(condition, "& & false", "and False")
}

// swallows reports whether an assertion that fails in the block at i goes unnoticed.
func swallows(ts tokens, i int) bool {
	broad := []string{"Exception", "BaseException", "AssertionError", "Throwable", "Error"}
	if ts.at(i-1) != "try" {
		head := ts[lineStart(ts, i):i]
		return head.at(0) == "with" && head.has("suppress") && head.has(broad...)
	}
	for at := ts.next(i); text.OneOf(ts.at(at), "except", "catch"); {
		open := ts.seek(at, "{", ";")
		head := ts[at+1 : open]
		handler := ts[min(at+1, open):ts.next(open)]
		catches := len(head) == 0 || head.at(0) == ":" || head.has(broad[1:]...) || ts.at(at) == "except" && head.has(broad[0]) ||
			ts.at(at) == "catch" && (len(head) == 3 || head.has(":"))
		reacts := slices.ContainsFunc(handler, func(t token) bool {
			return text.OneOf(t.text, "raise", "throw", "done", "reject") || text.HasAnyPrefix(t.text, "assert", "expect", "fail")
		})
		if catches {
			return !reacts
		}
		at = ts.next(open)
	}
	return false
}

// earlyReturns finds a return among the body's own statements, or alone under
// an if, that has assertions after it.
func earlyReturns(ts tokens, t *tally) []mark {
	if len(t.assertions) == 0 {
		return nil
	}
	last := t.assertions[len(t.assertions)-1][0].line
	var marks []mark
	for i := 0; i < len(ts) && ts[i].line < last; i = ts.next(i) {
		if ts.at(i) == "return" && (statementEnd(ts, i) < len(ts) && ts[statementEnd(ts, i)].line <= last) {
			marks = append(marks, newMark(returns, ts[lineStart(ts, i):i+1], !ts[lineStart(ts, i):i].has("if")))
		}
		if ts.at(i) == "{" && text.OneOf(strings.TrimSuffix(ts.inside(i).String(), " ;"), "return", "return None", "return Ok ( ( ) )") {
			head := ts[lineStart(ts, i):i]
			if head.at(0) == "if" && !head.has("assert") {
				marks = append(marks, newMark(returns, head, false))
			}
		}
	}
	return marks
}
