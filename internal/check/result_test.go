//go:build unix

package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"aes/internal/config"
)

// printing runs a known-failing check that prints output, as a baseline or against one.
func printing(t *testing.T, output string, code int, base ...Result) Result {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "out"), []byte(strings.ReplaceAll(output, "/project", dir)), 0o600); err != nil {
		t.Fatal(err)
	}
	checks := []config.Check{{Name: "c", Run: fmt.Sprint("cat out; exit ", code), KnownFailing: true}}
	var results []Result
	var err error
	if base == nil {
		results, err = runner(t, dir).Baseline(t.Context(), checks)
	} else {
		results, err = runner(t, dir).Suite(t.Context(), checks, From(base))
	}
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

// Each file is what a real runner printed for two passing tests, a failing and a skipped one.
func TestRecordedOutput(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txt")
	if len(names) == 0 {
		t.Fatal("no recordings")
	}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		base := printing(t, string(data), 1)
		if base.Tests == nil || *base.Tests != 3 || base.Outcome() != "1 known failure, none new" {
			t.Errorf("%s: %s, %+v", name, base.Outcome(), base)
		}
		if r := printing(t, strings.ReplaceAll(string(data), "ms", "7ms"), 1, base); !r.Passed() {
			t.Errorf("%s, slower: %s", name, r.Outcome())
		}
		other := strings.NewReplacer("breaks", "other", "Breaks", "Other").Replace(string(data))
		if r := printing(t, other, 1, base); r.Outcome() != "failed (test): 1 new failure" {
			t.Errorf("%s, another test fails: %s", name, r.Outcome())
		}
	}
}

func TestOutcome(t *testing.T) {
	for _, tt := range []struct {
		output string
		code   int
		want   string
	}{
		{"fine", 0, "passed"},
		{"ok  \ta\t(cached)\nok  \tb\t0.1s\n?   \tc\t[no test files]", 0, "passed, tests in 2 packages"},
		{"ok  \ta\t0.1s [no tests to run]\n?   \tc\t[no test files]", 0, "nothing ran"},
		{"=== RUN   TestA\n--- SKIP: TestA (0.00s)\nok  \ta\t0.1s", 0, "nothing ran"},
		{"Ran 2 tests in 0.0s\n\nOK (skipped=2)", 0, "nothing ran"},
		{"3 skipped in 0.01s", 0, "nothing ran"},
		{"no tests ran in 0.01s", 5, "failed"},
		{"\x1b[32mTests:       12 passed, 12 total\x1b[0m\r", 0, "passed, 12 tests"},
		{"[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1, Time elapsed: 0.1 s\n[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1", 0, "passed, 2 tests"},
		{"No tests were found!!!", 0, "nothing ran"},
		{"> Task :test NO-SOURCE", 0, "nothing ran"},
		{"> Task :test NO-SOURCE\n> Task :app:test", 0, "passed"},
		{"./a.go:3:1: undefined: x\nFAIL\ta [build failed]", 1, "failed (build)"},
		{"write /x: no space left on device", 1, "failed (environment)"},
		{"--- FAIL: TestA (0.00s)\n    no such host", 1, "failed (test)"},
		{"", 127, "failed (environment)"},
		{"panic: test timed out after 10m0s", 1, "failed (time-out)"},
	} {
		r := run(t, tree(t, files{"out": tt.output}), config.Check{Run: fmt.Sprint("cat out; exit ", tt.code)})
		if r.Outcome() != tt.want || r.Passed() != (tt.code == 0) {
			t.Errorf("%q: got %q, want %q", tt.output, r.Outcome(), tt.want)
		}
	}
}

func TestWhichFailuresShowThatTestsRun(t *testing.T) {
	for output, want := range map[string]bool{
		"a.js:1:1: no-var": false,
		"ERROR: test_a (t.T)\nERROR: test_b (t.T)\nRan 2 tests in 0.1s":                          false,
		"ERROR: test_a (t.T)\nRan 2 tests in 0.1s":                                               true,
		"ERROR a.py - ModuleNotFoundError\n1 error in 0.1s":                                      false,
		"ERROR a.py - ModuleNotFoundError\nERROR b.py - ImportError\n1 passed, 2 errors in 0.1s": true,
		"--- FAIL: TestA (0.00s)\nFAIL\ta\t0.1s":                                                 true,
		"./a.go:3:1: undefined: x\nFAIL\ta [build failed]":                                       false,
	} {
		if r := printing(t, output, 1); !r.Known || r.RanTests() != want {
			t.Errorf("%q: %s, ran tests: %t", output, r.Outcome(), r.RanTests())
		}
	}
}

func TestOldFailuresMayVaryInTheirMessages(t *testing.T) {
	const old = "ERROR: test_a (t.T)\nKeyError: 'k93jf'\n    a_test.go:3: open /tmp/a81/x at 2026-01-02T03:04:05Z\n"
	base := printing(t, old, 1)
	for output, pass := range map[string]bool{
		strings.NewReplacer("k93jf", "zz7", "a81", "b27", "03:04", "11:12").Replace(old): true,
		"SyntaxError: nothing ran\n":                  false,
		strings.ReplaceAll(old, "test_a ", "test_b "): false,
	} {
		if r := printing(t, output, 1, base); r.Passed() != pass {
			t.Errorf("%q: %s", output, r.Outcome())
		}
	}
}

func TestSharedFilesRunDetectedChecks(t *testing.T) {
	checks := []config.Check{{Paths: []string{"api"}, Detected: true}, {Paths: []string{"web"}, Detected: true}, {Paths: []string{"ops"}}}
	for name, want := range map[string]string{"api/a.js": "[false true true]", "shared/rates.json": "[false false true]", "README.md": "[true true true]"} {
		var skipped []bool
		for _, check := range ScopeTo(checks, []string{name}) {
			skipped = append(skipped, check.Skip)
		}
		if fmt.Sprint(skipped) != want {
			t.Errorf("%s: skipped %v", name, skipped)
		}
	}
}

func TestChainThatFailsOnTheBaseIsSplit(t *testing.T) {
	parts := []config.Check{{Name: "test-1", Run: "echo 'a.js:1:1: no-var'; exit 1", Detected: true}, {Name: "test-2", Run: "true", Detected: true}}
	whole := []config.Check{{Name: "test", Run: "exit 1", Detected: true, Parts: parts}}
	base, err := runner(t, t.TempDir()).Baseline(t.Context(), whole)
	if err != nil {
		t.Fatal(err)
	}
	if later := AsOnBase(whole, nil, base); len(later) != 2 || !later[0].KnownFailing || later[1].KnownFailing {
		t.Errorf("got %+v", later)
	}
	if sound := AsOnBase(whole, nil, []Result{{Name: "test", Command: "exit 1"}}); len(sound) != 1 {
		t.Errorf("a chain that passes became %+v", sound)
	}
}

func TestExcusesFollowTheirCommands(t *testing.T) {
	setAside := []Result{{Name: "test-1", Command: "lint", SetAside: true}}
	latest := []Result{{Name: "test-2", Command: "unit", Known: true}}
	var parts []config.Check
	for i, command := range []string{"data", "api", "lint", "unit"} {
		parts = append(parts, config.Check{Name: fmt.Sprint("test-", i+1), Run: command, Detected: true})
	}
	var got []string
	for _, check := range AsOnBase([]config.Check{{Name: "test", Run: "make test", Detected: true, Parts: parts}}, setAside, latest) {
		got = append(got, fmt.Sprint(check.Run, " ", check.Name, " ", check.KnownFailing))
	}
	if want := "data test-1-new false, api test-2-new false, unit test-2 true"; strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}

func TestMoreRunnersAreRead(t *testing.T) {
	for _, output := range []string{
		"67% tests passed, 1 tests failed out of 3\n\nThe following tests FAILED:\n\t  2 - breaks (Failed)\n",
		"4 examples, 1 failure, 1 pending\n\nrspec ./spec/a_spec.rb:12 # A breaks\n",
		"Failure:\nATest#test_breaks [test/a_test.rb:12]:\n\n3 runs, 3 assertions, 1 failures, 0 errors, 0 skips\n",
		"1) ATest::test_breaks\n\nTests: 3, Assertions: 3, Failures: 1.\n",
		"  Failed A.breaks [12 ms]\nFailed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3\n",
	} {
		base := printing(t, output, 1)
		if base.Tests == nil || *base.Tests != 3 || base.Outcome() != "1 known failure, none new" || !base.RanTests() {
			t.Errorf("%q: %s, %+v", output, base.Outcome(), base)
		}
		if r := printing(t, strings.ReplaceAll(output, "breaks", "other"), 1, base); r.Passed() {
			t.Errorf("%q: another test's failure is excused", output)
		}
	}
}

func TestWarningsAreNoFailuresOfTests(t *testing.T) {
	const old = "FAIL: test_a (t.T)\n"
	check := config.Check{Name: "c", Run: "cat out; exit 1", KnownFailing: true, Tests: true}
	base := From([]Result{printing(t, old, 1)})
	for added, pass := range map[string]bool{
		"calc.py:3: DeprecationWarning: old\n":        true,
		"warning: unused import\n --> src/a.rs:1:5\n": true,
		"error[E0425]: no x\n --> src/a.rs:1:5\n":     false,
	} {
		r, err := runner(t, tree(t, files{"out": added + old})).Run(t.Context(), check, base)
		if err != nil || r.Passed() != pass {
			t.Errorf("%q: %s, %v", added, r.Outcome(), err)
		}
	}
}

func TestKnownFailures(t *testing.T) {
	const old = "a.py:1:1: F401 unused os\na.py:2:1: E501 long\n/project/b.js\n  3:1  error  no var  no-var\nFound 3 errors.\n"
	base := printing(t, old, 1)
	for _, tt := range []struct {
		output string
		code   int
		want   string
	}{
		{strings.NewReplacer(":2:", ":40:", "3:1", "19:1").Replace(old), 1, "3 known failures, none new"},
		{"a.py:1:1: F401 unused os\nFound 1 error.\n", 1, "1 known failure, none new"},
		{"", 0, "passed"},
		{old + "a.py:9:1: E501 long\n", 1, "failed: 1 new failure"},
		{strings.ReplaceAll(old, "b.js", "c.js"), 1, "failed: 1 new failure"},
		{old + "TypeError: crashed\n", 1, "failed: 1 new failure"},
		{old, 2, "failed: on the base it fails with exit code 1"},
		{old, 127, "failed (environment)"},
		{"Error: something\n", 1, "failed: it is marked known_failing, but names no failure in a form that aes can read"},
	} {
		if got := printing(t, tt.output, tt.code, base).Outcome(); got != tt.want {
			t.Errorf("%q: got %q, want %q", tt.output, got, tt.want)
		}
	}
	if f := printing(t, old+"c.py:1:1: F821 undefined\n", 1, base).Finding(); !strings.Contains(f.Output, "F821") || strings.Contains(f.Output, "F401") {
		t.Errorf("finding: %s", f.Output)
	}
	if printing(t, "Error: something\n", 1).Passed() || printing(t, old, 1, Result{Name: "c"}).Passed() {
		t.Error("a failure passed with nothing to compare")
	}
}

func TestMovedFailuresKeepTheirSignature(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		form := rapid.SampledFrom([]string{"予約/a.go:%d:%d: x %s", "a.ts(%d,%d): error %s", "  %d:%d  error  %s."}).Draw(t, "form")
		message, f := rapid.StringMatching(`[a-z]{1,9}`).Draw(t, "message"), newFailures("/project", false)
		for range 2 {
			f.read(fmt.Sprintf(form, rapid.IntRange(1, 9999).Draw(t, "line"), rapid.IntRange(1, 200).Draw(t, "column"), message))
		}
		if len(f.found) != 2 || f.found[0].signature != f.found[1].signature {
			t.Fatal(f.found)
		}
	})
}

func TestFallen(t *testing.T) {
	base := []Result{{Tests: new(5)}}
	for want, now := range map[string]Result{
		"ran 4 tests":     {Tests: new(4)},
		"ran no test":     {Tests: new(0), NoTests: true},
		"reports no test": {},
	} {
		if got := TestCountDrops(base, []Result{now}); len(got) != 1 || !strings.Contains(got[0], want+", where the base ran 5 tests") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := TestCountDrops(base, []Result{{Tests: new(5)}, {Tests: new(1), Packages: true}, {Tests: new(1), ExitCode: 1}, {Name: "new"}}); got != nil {
		t.Error(got)
	}
}

func TestUnrelated(t *testing.T) {
	for output, want := range map[string]bool{
		"    mail_test.go:5: boom\nFAIL\tx/mail\t0.1s":    true,
		"    other_test.go:5: boom\nFAIL\tx/server\t0.1s": false,
		"FAILED tests/test_booking.py::test_a":            false,
		"FAIL: test_a (tests.test_mail.T.test_a)":         true,
		"it went wrong": false,
	} {
		if got := Unrelated(Result{ExitCode: 1, Output: output}, []string{"server/booking.py"}); got != want {
			t.Errorf("%q: got %v", output, got)
		}
	}
}
