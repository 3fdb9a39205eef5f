package check

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"aes/internal/text"
)

// Status is how one test ended.
type Status string

// The statuses. A test that is expected to fail counts as skipped.
const (
	StatusPassed  Status = "passed"
	StatusFailed  Status = "failed"
	StatusSkipped Status = "skipped"
)

// Case is one test, under the name that its runner gives it. A file that could not be loaded is a failed case too.
type Case struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
}

const (
	maxCases    = 50_000
	maxCaseName = 300
)

// Cases returns the tests that the runner named in its output or in a JUnit report. Many runners name
// only the failures unless they are asked for more, as [Runner.NameTests] does. The list is
// kept in a file beside the log, so that a stored result stays small; without that file it is empty.
func (r Result) Cases() []Case {
	data, err := text.ReadFile(casesFile(r.Log), 32<<20)
	var cases []Case
	if err != nil || json.Unmarshal(data, &cases) != nil {
		return nil
	}
	return cases
}

func casesFile(log string) string { return log + ".tests.json" }

func saveCases(log string, cases []Case) error {
	if len(cases) == 0 {
		_ = os.Remove(casesFile(log)) // An interrupted check may have had the same log.
		return nil
	}
	data, _ := json.Marshal(cases) // Strings always marshal.
	if err := os.WriteFile(casesFile(log), data, 0o600); err != nil {
		return fmt.Errorf("list the tests: %w", err)
	}
	return nil
}

// namingEnv returns the variables that make go test and pytest name every test.
func namingEnv() []string {
	return []string{
		"GOFLAGS=" + strings.TrimSpace(os.Getenv("GOFLAGS")+" -v"),
		"PYTEST_ADDOPTS=" + strings.TrimSpace(os.Getenv("PYTEST_ADDOPTS")+" -v -rpfEx"),
	}
}

// caseLines match the lines in which runners report one test. The group "name"
// is the test, and the group "status" is a key of statuses.
var caseLines = sync.OnceValue(func() []*regexp.Regexp {
	var all []*regexp.Regexp
	for _, pattern := range []string{
		// go test
		`^\s*--- (?P<status>PASS|FAIL|SKIP): (?P<name>\S+)`,
		// pytest
		`^(?P<status>PASSED|FAILED|ERROR|XFAIL) (?P<name>\S+\.py(?:::.*?)?)(?: - .*)?$`,
		`^(?P<name>\S+\.py::.+?) (?P<status>SKIPPED)\b`,
		// unittest
		`^(?P<status>FAIL|ERROR): (?P<name>\S+ \([\w.\pL]+\))`,
		`^(?P<name>\S+ \([\w.\pL]+\)) \.\.\. (?P<status>ok|skipped|expected failure)\b`,
		// cargo
		`^test (?P<name>.+) \.\.\. (?P<status>ok|FAILED|ignored)\b`,
		// TAP
		`^\s*(?:not )?ok \d+ (?:- )?(?P<name>.*?) ?# (?P<status>(?i:skip|todo))`,
		`^\s*(?P<status>ok|not ok) \d+ (?:- )?(?P<name>.+?)(?: # .*)?$`,
		// prove
		`^(?P<name>\S+\.t) \.+ (?P<status>ok|skipped)\b`,
		`^(?P<name>\S+\.t) +\((?P<status>Wstat): `,
		// Jest, Vitest, Mocha and node:test
		`^\s*(?P<status>✓|✔|✕|✖|×|↓|﹣|○ skipped) (?P<name>.+?)(?: \(?[\d.]+ ?m?s\)?)?(?: # .*)?$`,
		`^  (?P<status>●) (?P<name>.+)$`,
		`^ (?P<status>FAIL)  (?P<name>.+?)(?: \[ .* \])?$`,
		// RSpec
		`^(?P<status>rspec) (?P<name>\./\S+ # .*)$`,
	} {
		all = append(all, regexp.MustCompile(pattern))
	}
	return all
})

var statuses = map[string]Status{
	"pass": StatusPassed, "passed": StatusPassed, "ok": StatusPassed, "✓": StatusPassed, "✔": StatusPassed,

	"fail": StatusFailed, "failed": StatusFailed, "error": StatusFailed, "not ok": StatusFailed, "wstat": StatusFailed,
	"rspec": StatusFailed, "✕": StatusFailed, "✖": StatusFailed, "×": StatusFailed, "●": StatusFailed,

	"skip": StatusSkipped, "skipped": StatusSkipped, "xfail": StatusSkipped, "expected failure": StatusSkipped, "ignored": StatusSkipped,
	"todo": StatusSkipped, "↓": StatusSkipped, "﹣": StatusSkipped, "○ skipped": StatusSkipped,
}

// failedSubtest matches the line in which pytest names the test of a failed subtest. It has listed that test as passed.
var failedSubtest = text.LazyPattern(`^SUBFAILED[(\[].*?[)\]] (\S+\.py::.*?)(?: - .*)?$`)

// notATest matches the headings and totals that runners mark as they mark tests.
var notATest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:failing tests:|Console|\d+ problems? .*)$|\(\d+ tests?\b`)
})

// caseReader collects the tests that a check's output names.
type caseReader struct {
	cases  []Case
	hasTAP bool // the output has a TAP plan, so it names every test
}

func (r *caseReader) read(line string) {
	if rest, ok := strings.CutPrefix(line, "1.."); ok && number(rest) > 0 {
		r.hasTAP = true
	}
	if strings.HasPrefix(line, `{"`) && strings.Contains(line, `"Test":`) {
		var event struct{ Action, Test string } // of go test -json
		if json.Unmarshal([]byte(line), &event) == nil {
			r.add(event.Test, event.Action)
		}
		return
	}
	line = line[:min(len(line), 2*maxCaseName)]
	if match := failedSubtest().FindStringSubmatch(line); match != nil {
		name := text.Line(match[1], maxCaseName)
		r.cases = slices.DeleteFunc(r.cases, func(c Case) bool { return c.Name == name })
		r.add(name, "failed")
		return
	}
	for _, pattern := range caseLines() {
		match := pattern.FindStringSubmatch(line)
		if match != nil {
			r.add(match[pattern.SubexpIndex("name")], match[pattern.SubexpIndex("status")])
			return
		}
	}
}

func (r *caseReader) add(name, word string) {
	status, known := statuses[strings.ToLower(word)]
	if known && name != "" && len(r.cases) < maxCases && !notATest().MatchString(name) {
		r.cases = append(r.cases, Case{Name: text.Line(name, maxCaseName), Status: status})
	}
}

// countCases returns how many tests ran, and how many were skipped.
func countCases(cases []Case) (ran, skipped int) {
	for _, c := range cases {
		if c.Status == StatusSkipped {
			skipped++
		}
	}
	return len(cases) - skipped, skipped
}
