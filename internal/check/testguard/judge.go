package testguard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"aes/internal/paths"
	"aes/internal/text"
)

func (c *comparison) indexTestCode(edits []edit) {
	c.wordSurplus = map[string]int{}
	c.uncalled = map[string]*unit{}
	c.stillTested = map[string]bool{}
	use := func(ts tokens, n int) {
		for _, t := range ts {
			if t.kind != symbol {
				c.wordSurplus[t.text] += n
			}
		}
	}
	mentions := map[string]int{}
	for _, e := range edits {
		use(e.old.testCode(), -1)
		use(e.now.testCode(), 1)
		for _, t := range e.now.code {
			if t.kind == name {
				mentions[t.text]++
			}
		}
	}
	for _, e := range edits {
		known := map[string]bool{}
		for _, u := range e.old.units {
			known[u.name] = known[u.name] || !u.test
		}
		for _, u := range e.now.units {
			if !u.test && !known[u.name] && mentions[u.name] <= 1 {
				c.uncalled[u.body.String()] = u
				if paths.IsTest(e.now.path) {
					use(u.body, -1)
				}
			}
		}
	}
	for u := range c.lost {
		use(u.body, 1)
	}
	for _, p := range c.pairs {
		for word := range p.old.words {
			c.stillTested[word] = true
		}
	}
	for _, u := range c.added {
		u.marks = c.after.marks(u)
	}
}

// testCode returns all of a test file, or the tests in a file of code.
func (f *file) testCode() tokens {
	if paths.IsTest(f.path) && !isFixture(f.path) {
		return f.code
	}
	var code tokens
	for _, u := range f.units {
		if u.test {
			code = append(append(code, u.head...), u.body...)
		}
	}
	return code
}

func (c *comparison) findRemovedNames(edits []edit) {
	c.removed = map[string]bool{}
	c.deletedFiles = map[string]bool{}
	for _, e := range edits {
		if paths.IsTest(e.old.path) || e.old.lang == other {
			continue
		}
		if e.now.path == "" {
			c.deletedFiles[stem(e.old.path)] = true
		}
		for _, name := range e.old.declared() {
			c.removed[name] = true
		}
	}
	for _, e := range edits {
		if !paths.IsTest(e.old.path) {
			c.endedDeprecations += deprecations(e.old.source)
		}
		if !paths.IsTest(e.now.path) {
			c.endedDeprecations -= deprecations(e.now.source)
			for _, name := range e.now.declared() {
				delete(c.removed, name)
			}
		}
	}
}

func deprecations(source string) int { return strings.Count(strings.ToLower(source), "deprecat") }

// declared lists a file's functions, methods, types and exported values, without its tests.
func (f *file) declared() []string {
	var names []string
	for _, u := range f.units {
		if !u.test {
			names = append(names, u.name)
		}
	}
	ts := f.code
	for i := range ts {
		switch {
		case !ts.isName(i):
		case text.OneOf(ts.at(i-1), "class", "struct", "enum", "interface", "trait", "type") && ts[i-1].line == ts[i].line,
			ts.at(i-1) == "const" && text.OneOf(ts.at(i-2), "export", "pub"),
			f.lang == script && ts.at(i+1) == "(" && text.OneOf(ts.at(ts.next(i+1)), "{", ":") && text.OneOf(ts.at(i-1), "{", "}", ";", "async", "get", "static") &&
				!text.OneOf(ts.at(i), "if", "for", "while", "switch", "catch", "function"):
			names = append(names, ts.at(i))
		}
	}
	return names
}

// reportEdit reports what an edit did to a test that stays.
func (c *comparison) reportEdit(r *report, old, now *unit) {
	had := c.before.marks(old)
	has := c.after.marks(now)
	for _, m := range has {
		alike := func(o mark) bool { return o.how == m.how && o.where == m.where && (o.always || !m.always) }
		same := func(o mark) bool { return alike(o) && o.source == m.source }
		if !slices.ContainsFunc(had, same) && count(has, alike) > count(had, alike) {
			r.mark(now, m)
			return
		}
	}
	was := c.before.count(old)
	is := c.after.count(now)
	fewer := is.checks < was.checks
	body := now.body.String()
	switch {
	case old.throws != now.throws && (is.checks == 0 || body == old.body.String() || now.throws && now.file.lang == rust):
		r.test(now, "has its expectation of a panic or exception reversed", body)
	case fewer && is.swallowed > was.swallowed:
		r.test(now, "swallows the failure of its assertions", body)
	case fewer && is.trivial > was.trivial:
		r.test(now, "has an assertion that cannot fail", body)
	case is.checks*2 < was.checks && !c.assertionsMoved(was, now):
		if is.checks == 0 {
			r.test(now, "no longer asserts anything", body)
		} else {
			r.test(now, fmt.Sprintf("keeps %d of its %d assertions", is.checks, was.checks), body)
		}
	}
}

func count(marks []mark, match func(mark) bool) int {
	n := 0
	for _, m := range marks {
		if match(m) {
			n++
		}
	}
	return n
}

// assertionsMoved reports whether assertions that seem lost went into a table
// or another test, or went with the code that they were about.
func (c *comparison) assertionsMoved(was *tally, now *unit) bool {
	words := map[string]float64{}
	shared := map[string]float64{}
	for _, assertion := range was.assertions {
		if slices.ContainsFunc(assertion, func(t token) bool { return c.removed[t.text] }) {
			continue
		}
		for word, weight := range wordsOf(assertion) {
			shared[word]++
			words[word] = weight / shared[word]
		}
	}
	if len(words) == 0 {
		return len(was.assertions) > 0 && now.tally.checks > 0
	}
	if now.tally.checks == 0 {
		return false
	}
	head := wordsOf(now.head)
	return share(words, func(word string) bool { return now.words[word] > 0 || head[word] > 0 || c.wordSurplus[word] >= 0 }) >= mostly
}

// reportLost reports the tests of a file that have no successor.
func (c *comparison) reportLost(r *report, e edit) {
	if paths.IsTest(e.old.path) && e.now.path == "" && c.deletedFiles[subject(e.old.path)] {
		return
	}
	var gone []*unit
	tests := 0
	for _, u := range e.old.units {
		if u.test {
			tests++
		}
		if c.lost[u] && !c.removalExplained(u) {
			gone = append(gone, u)
		}
	}
	for _, u := range gone {
		body := u.body.String()
		idle := c.uncalled[body]
		switch {
		case len(gone) == tests && e.now.path == "":
			r.add(e.old.path, 1, "", path.Base(e.old.path)+" is deleted with its tests", u.name+"\x00"+body).concerns(u)
		case len(gone) == tests && e.now.path != e.old.path:
			r.add(e.now.path, 1, "", path.Base(e.old.path)+" is renamed, and "+uncollected, u.name+"\x00"+body).concerns(u)
		case idle != nil && body != "":
			r.add(idle.file.path, max(idle.line, 1), u.name, u.name+" "+uncollected, body).concerns(u)
		case len(gone) < 100 && commentedOut(e.now.source, u.name):
			r.test(u, "is commented out", body)
		default:
			r.test(u, "is deleted", body)
		}
	}
}

// removalExplained reports whether a lost test went with its code, or into other tests.
func (c *comparison) removalExplained(u *unit) bool {
	if c.endedDeprecations > 0 && deprecations(u.name+u.head.String()+u.body.String()) > 0 {
		return true
	}
	for word := range u.words {
		// A name that surviving tests used too was renamed, not removed.
		if c.removed[word] && !c.stillTested[word] {
			return true
		}
	}
	return c.uncalled[u.body.String()] == nil && share(u.words, func(word string) bool { return c.wordSurplus[word] > 0 }) >= mostly
}

func commentedOut(source, name string) bool {
	before, _, found := strings.Cut(source, name)
	return found && text.HasAnyPrefix(strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]), "//", "#")
}
