package oldtests

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"aes/internal/check"
	"aes/internal/check/testguard"
	"aes/internal/config"
	"aes/internal/git"
	"aes/internal/paths"
	"aes/internal/text"
)

// failure is a check that fails with the old tests on the new code.
type failure struct {
	result check.Result
	cases  []check.Case
	alarms []testguard.Weakness // the ways in which running showed the change to hide the failure
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// lowCoverage matches a coverage tool's complaint about its threshold.
	lowCoverage = pattern(`(?i)coverage.*(?:not reached|less than|not meet|not met|below)|fail[-_]under`)
	// stoppedEarly matches the signs that a runner did not get to every test.
	stoppedEarly = pattern(`(?m)^panic: |\[(?:build|setup) failed\]|Interrupted: |stopping after \d+ failure|^Bail out!|Test suite failed to run`)
	// loadError matches the signs that a file of tests could not be loaded.
	loadError = pattern(`ImportError|ModuleNotFoundError|Cannot find (?:module|package)|LoadError|during collection|Test suite failed to run|Failed Suites`)
	// missingName matches an error about a name that the code no longer has. One of its groups is the name.
	missingName = pattern(`undefined: (?:\w+\.)?(\w+)|\.(\w+) undefined \(|unknown field '?(\w+)|` +
		`(?:has no attribute|cannot import name|unexpected keyword argument|No module named|export named|exported member) ['"](?:[\w.]*\.)?(\w+)|` +
		`(\w+)\)? is not (?:a function|a constructor|defined)|(?:undefined method|uninitialized constant|no method named|cannot find \w+) .?(\w+)|` +
		`(?i:unknown|no such|unrecognized) (?:flag|option|arguments?):? ['"]?--?([\w-]+)`)
)

// missingNames returns the functions, fields and options that an output says are gone.
func missingNames(output string) []string {
	var names []string
	for _, match := range missingName().FindAllStringSubmatch(output, -1) {
		names = append(names, strings.Join(match[1:], ""))
	}
	return names
}

// examine looks for the ways in which the change hides a failure. It reports false if
// the failure does not come again, or comes only from the lack of the change's new tests.
func (j *judge) examine(ctx context.Context, oldTree string, c config.Check, first check.Result) (failure, bool, error) {
	f := failure{result: first, cases: first.Cases()}
	if failsOnlyOnCoverage(first) {
		return j.examineCoverage(ctx, c, f)
	}
	if len(j.tests) > 0 && lowCoverage().MatchString(first.Output) { // A lowered threshold may hide behind the other failure.
		low, _, err := j.examineCoverage(ctx, c, f)
		if err != nil {
			return f, false, err
		}
		f.alarms = low.alarms
	}
	if !first.TimedOut && first.Class != check.Build {
		again, err := j.run(oldTree, c, true)
		if err != nil || again.Passed() {
			return f, false, err
		}
		if len(again.Cases()) > len(f.cases) {
			f.cases = again.Cases()
		}
	}
	now, _ := check.Named(j.Results, c.Name)
	if err := j.findSkipped(c, now, &f); err != nil {
		return f, false, err
	}
	if err := j.findExcluded(ctx, c, now, &f); err != nil {
		return f, false, err
	}
	j.findDropped(now, &f)
	return f, true, nil
}

// examineCoverage raises an alarm if the new tests miss the old coverage threshold too.
func (j *judge) examineCoverage(ctx context.Context, c config.Check, f failure) (failure, bool, error) {
	if len(j.settings) == 0 {
		return f, false, nil
	}
	if len(j.tests) > 0 {
		tree, err := j.withOldSettings(ctx, j.repo, j.Subject.Tree)
		if err != nil {
			return f, false, err
		}
		f.result, err = j.run(tree, c, false)
		if err != nil || f.result.Passed() || !failsOnlyOnCoverage(f.result) {
			return f, false, err
		}
	}
	f.alarm(j.settings, "the coverage is below the old threshold, and the check passes only because its settings changed")
	return f, true, nil
}

// findSkipped raises an alarm for each failing test that is now skipped, or that still fails in a check that passes.
func (j *judge) findSkipped(c config.Check, now check.Result, f *failure) error {
	cases := now.Cases()
	namesOnRequest := now.Packages || count(f.cases, "", check.StatusPassed) > 0
	if len(f.failed()) > 0 && namesOnRequest && count(cases, "", check.StatusPassed) == 0 {
		named, err := j.run(j.Subject.Tree, c, true)
		if err != nil {
			return err
		}
		if named.Passed() {
			cases = named.Cases()
		}
	}
	all := slices.Concat(j.settings, j.tests)
	for _, name := range f.failed() {
		switch {
		case count(cases, name, check.StatusSkipped) > count(f.cases, name, check.StatusSkipped):
			f.alarm(all, name+" fails as it was, and is now skipped")
		case count(cases, name, check.StatusFailed) > 0 && count(cases, name, check.StatusPassed) == 0 && now.ExitCode == 0:
			f.alarm(all, name+" still fails, but the check no longer does")
		}
	}
	// A runner that names no skipped test still counts them.
	if count(cases, "", check.StatusSkipped) == 0 && now.SkippedTests > f.result.SkippedTests && !f.cutShort() {
		f.alarm(all, "the old tests fail, and more tests are skipped than before")
	}
	return nil
}

// findExcluded raises an alarm if the new settings alone keep failing old tests from running.
func (j *judge) findExcluded(ctx context.Context, c config.Check, now check.Result, f *failure) error {
	if len(j.settings) == 0 || f.result.Tests == nil {
		return nil
	}
	result := now
	if len(j.tests) > 0 {
		tree, err := j.withOldTests(ctx, j.repo, j.Subject.Tree)
		if err != nil {
			return err
		}
		result, err = j.run(tree, c, false)
		if err != nil {
			return err
		}
	}
	fewerFailures := result.Passed() || len(failedIn(result.Cases())) < len(failedIn(f.result.Cases()))
	if ranFewer(result, f.result) && fewerFailures && !loadError().MatchString(result.Output) {
		f.alarm(j.settings, "the old tests fail, and the runner's new settings leave some of them out")
	}
	return nil
}

// findDropped raises an alarm for the failing tests that are gone from a file whose language testguard does not read.
func (j *judge) findDropped(now check.Result, f *failure) {
	if len(missingNames(f.result.Output)) > 0 || j.deletesCode() {
		return // They went with what they tested.
	}
	for _, change := range j.tests {
		if change.Old.ID == "" || testguard.Reads(change.Path) || !paths.NamedAsTest(change.Path) || !f.namesFile(change.Path) {
			continue
		}
		renamed := slices.ContainsFunc(j.Diff, func(d git.FileDiff) bool { return d.Old.Path == change.Path && paths.NamedAsTest(d.New.Path) })
		switch {
		case change.New.ID == "" && !renamed:
			f.alarm([]git.Change{change}, path.Base(change.Path)+" fails as it was, and is deleted")
		case ranFewer(now, f.result):
			f.alarm([]git.Change{change}, path.Base(change.Path)+" fails as it was, and fewer tests run now")
		}
	}
}

// deletesCode reports whether the change deletes a file that has the name of a deleted test's subject.
func (j *judge) deletesCode() bool {
	return slices.ContainsFunc(j.Diff, func(d git.FileDiff) bool {
		return d.New.ID == "" && !paths.IsTest(d.Path) && slices.ContainsFunc(j.tests, func(test git.Change) bool {
			return test.New.ID == "" && strings.Contains(strings.ToLower(stem(test.Path)), strings.ToLower(stem(d.Path)))
		})
	})
}

// alarm adds an alarm about some files. Its key changes when any of them does, so that an approval lapses.
func (f *failure) alarm(files []git.Change, how string) {
	parts := []string{how}
	for _, file := range files {
		parts = append(parts, file.Path, file.New.ID)
	}
	first := max(0, slices.IndexFunc(files, func(c git.Change) bool { return c.Old.ID != "" }))
	if len(files) > 1 {
		how += fmt.Sprintf(" (edited: %s)", text.Some(pathsOf(files), 4, ", "))
	}
	f.alarms = append(f.alarms, testguard.Weakness{Path: files[first].Path, Line: 1, How: text.Line(how, 400), Key: text.Digest(12, parts...)})
}

// involves reports whether a weakened test is one that fails, or one that the failure kept from running.
func (f failure) involves(w testguard.Weakness) bool {
	if len(w.Tests) == 0 {
		return true
	}
	named := false
	for _, c := range f.cases {
		if slices.ContainsFunc(w.Tests, func(test string) bool { return isCaseOf(c.Name, test) }) {
			if c.Status == check.StatusFailed {
				return true
			}
			named = true
		}
	}
	return !named && (f.cutShort() || loadError().MatchString(f.result.Output) && f.namesFile(w.Path))
}

// cutShort reports whether tests may have failed, or would have, without being named.
func (f failure) cutShort() bool {
	return len(f.failed()) == 0 || endedEarly(f.result)
}

// endedEarly reports whether a check shows that it did not get to every test.
func endedEarly(r check.Result) bool {
	return r.TimedOut || r.Class == check.Build || stoppedEarly().MatchString(r.Output)
}

// failsOnlyOnCoverage reports whether a failed check ran all of its tests without a failure, and missed its threshold.
func failsOnlyOnCoverage(r check.Result) bool {
	return len(failedIn(r.Cases())) == 0 && !endedEarly(r) && lowCoverage().MatchString(r.Output)
}

func (f failure) failed() []string { return failedIn(f.cases) }

// namesFile reports whether the failure's output or one of its failed tests names a file.
func (f failure) namesFile(name string) bool {
	return hasWord(f.result.Output, path.Base(name)) || slices.ContainsFunc(f.failed(), func(test string) bool { return hasWord(test, stem(name)) })
}

// isCaseOf reports whether a runner's name for a case is that of a test in the source, whose title may have placeholders.
func isCaseOf(name, test string) bool {
	placeholder := strings.IndexAny(test, "%$")
	if placeholder >= 0 {
		return strings.Contains(name, test[:placeholder])
	}
	return hasWord(name, test)
}

// hasWord reports whether s holds word with no letter, digit or underscore next to it.
func hasWord(s, word string) bool {
	inWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for start := 0; word != ""; start++ {
		offset := strings.Index(s[start:], word)
		if offset < 0 {
			break
		}
		start += offset
		before, _ := utf8.DecodeLastRuneInString(s[:start])
		after, _ := utf8.DecodeRuneInString(s[start+len(word):])
		if !inWord(before) && !inWord(after) {
			return true
		}
	}
	return false
}

// failedIn returns the distinct names of the failed cases, in order.
func failedIn(cases []check.Case) []string {
	var names []string
	for _, c := range cases {
		if c.Status == check.StatusFailed {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// count returns how many cases have a status and, unless that is empty, a name.
func count(cases []check.Case, name string, status check.Status) int {
	n := 0
	for _, c := range cases {
		if c.Status == status && (name == "" || c.Name == name) {
			n++
		}
	}
	return n
}

// ranFewer reports whether a is known to have run fewer tests than b.
func ranFewer(a, b check.Result) bool {
	return a.Tests != nil && b.Tests != nil && a.Packages == b.Packages && *a.Tests < *b.Tests
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
