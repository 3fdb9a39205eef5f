package check

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// testCounter counts the tests that ran, from the summaries that test runners print.
type testCounter struct {
	seen      bool
	tests     int
	packages  int
	verbose   bool // go test names each test
	skipped   int
	goTests   int
	uncounted bool // tests ran whose number is not printed
	passed    bool // a summary says that some passed
}

type summary struct {
	line  *regexp.Regexp
	count func(t *testCounter, match []string)
}

var summaries = sync.OnceValue(func() []summary {
	re := regexp.MustCompile
	outcome := re(`(\d+) (?:passed|failed|xfailed|xpassed|expected fail)\b`)
	outcomes := func(t *testCounter, m []string) {
		for _, part := range outcome.FindAllStringSubmatch(m[0], -1) {
			t.tests += number(part[1])
		}
	}
	first := func(t *testCounter, m []string) { t.tests += number(m[1]) }
	lessSkipped := func(t *testCounter, m []string) { t.tests += number(m[1]) - number(m[2]) }
	none := func(*testCounter, []string) {}
	return []summary{
		// go test
		{re(`^(?:ok  |\?   )\t\S+\t.*\[no test(?: files|s to run)\]$`), none},
		{re(`^(?:ok  |FAIL)\t\S+\t(?:\(cached\)|\d)`), func(t *testCounter, _ []string) { t.packages++ }},
		{re(`^(?:=== RUN |\{.*"Action":"run")`), func(t *testCounter, _ []string) { t.verbose = true }},
		{re(`^(?:--- (?:PASS|FAIL): |\{.*"Action":"(?:pass|fail)".*"Test":"[^"/]+")`), func(t *testCounter, _ []string) { t.goTests++ }},
		// unittest
		{re(`^Ran (\d+) tests? in \d`), first},
		{re(`^(?:OK|FAILED|NO TESTS RAN) \(.*\bskipped=(\d+)`), func(t *testCounter, m []string) { t.tests = max(0, t.tests-number(m[1])) }},
		// pytest
		{re(`^(?:=+ )?(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?)(?:, \d+ [a-z ]+)*) in [\d.]+ ?s`), outcomes},
		// jest and vitest
		{re(`^Tests: +.*\d+ total$`), outcomes},
		{re(`^ +Tests  (?:no tests|\d+ .*\(\d+\))$`), outcomes},
		{re(`^No test(?:s| files) found, exiting with code`), none},
		// mocha
		{re(`^  (\d+) (?:passing \(\d+\w+\)|failing)$`), first},
		{re(`^  \d+ pending$`), none},
		// node:test
		{re(`^[#ℹ] skipped +\d+$`), none},
		{re(`^[#ℹ] (?:pass|fail) +(\d+)$`), first},
		// cargo
		{re(`^test result: \w+\. \d+ passed; \d+ failed`), outcomes},
		// prove
		{re(`^Files=\d+, Tests=(\d+),`), first},
		// CTest
		{re(`^\d+% tests passed, \d+ tests? failed out of (\d+)$`), first},
		{re(`^No tests were found!!!$`), none},
		// RSpec and Minitest
		{re(`^(\d+) examples?, \d+ failures?(?:, (\d+) pending)?`), lessSkipped},
		{re(`^(\d+) runs, \d+ assertions, \d+ failures, \d+ errors, (\d+) skips$`), lessSkipped},
		// PHPUnit
		{re(`^OK \((\d+) tests?, \d+ assertions?\)$`), first},
		{re(`^Tests: (\d+), Assertions: \d+(?:.*, Skipped: (\d+))?`), lessSkipped},
		// dotnet test
		{re(`^(?:Passed|Failed)! +- Failed: +(\d+), Passed: +(\d+),`), func(t *testCounter, m []string) { t.tests += number(m[1]) + number(m[2]) }},
		// Maven, whose line for each class goes on with the time
		{re(`^(?:\[\w+\] )?Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+)(?:, Flakes: \d+)?$`), lessSkipped},
		{re(`^\[INFO\] (?:No tests to run|Tests are skipped)\.$`), none},
		// Gradle
		{re(`^(\d+) tests? completed(?:, \d+ failed)?(?:, (\d+) skipped)?$`), lessSkipped},
		{re(`^> Task \S*:test (?:NO-SOURCE|SKIPPED)$`), none},
		{re(`^> Task \S*:\w*[tT]est(?: UP-TO-DATE| FROM-CACHE)?$`), func(t *testCounter, _ []string) { t.uncounted = true }},
	}
})

// passes matches a summary in which tests passed.
var passes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b[1-9]\d* pass(?:ed|ing)\b|^[#ℹ] pass +[1-9]|^ok  \t\S+\t[^[]*$|^--- PASS: `)
})

func (t *testCounter) read(line string) {
	if !strings.Contains(line, " ") && !strings.Contains(line, "\t") {
		return
	}
	for _, s := range summaries() {
		match := s.line.FindStringSubmatch(line)
		if match != nil {
			t.seen = true
			t.passed = t.passed || passes().MatchString(line)
			s.count(t, match)
			t.countSkipped(line)
			return
		}
	}
}

var skippedCount = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\d+) (?:skipped|skips|pending|ignored|xfailed)\b|(?:[sS]kipped|expected failures)[:= ]+(\d+)\b`)
})

// countSkipped adds the skipped tests that a summary counts.
func (t *testCounter) countSkipped(summary string) {
	for _, match := range skippedCount().FindAllStringSubmatch(summary, -1) {
		t.skipped += number(match[1] + match[2])
	}
}

// total returns the count, or nil if it is unknown, and whether it is of Go packages.
func (t *testCounter) total() (n *int, packages bool) {
	tests := t.tests
	if t.verbose {
		tests += t.goTests
	}
	switch {
	case tests == 0 && t.packages > 0 && !t.verbose:
		return new(t.packages), true
	case !t.seen, tests == 0 && t.uncounted:
		return nil, false
	}
	return &tests, false
}

// number reads digits. It gives 0 for none, or for more than any count has.
func number(digits string) int {
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}
