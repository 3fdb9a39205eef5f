package oldtests

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aes/internal/check"
	"aes/internal/config"
	"aes/internal/git"
)

// files are contents by path. An empty content deletes the file.
type files map[string]string

const (
	pyZero  = "def test_zero():\n    assert price(0) == 0\n\n"
	pyPrice = "def test_price():\n    assert price(2, member=True) == 200\n"

	pyPass     = "2 passed in 0.1s"
	pyPassOne  = "1 passed in 0.1s"
	pyFail     = "FAILED test_price.py::test_price - assert 180 == 200\n1 failed, 1 passed in 0.1s\nEXIT"
	goPass     = "ok  \ta\t0.1s"
	goFail     = "--- FAIL: TestPrice (0s)\nFAIL\ta\t0.1s\nEXIT"
	lowCovered = "FAIL Required test coverage of 100% not reached.\n2 passed in 0.1s\nEXIT"
	failsLow   = "FAIL Required test coverage of 100% not reached.\n" + pyFail
	cannotLoad = "Test suite failed to run\nJest: coverage threshold for lines (90%) not met: 40%\nTests: 1 passed, 1 total\nEXIT"
	earlyCrash = "TAP version 13\nBail out! the price is wrong\n1..0\n# tests 0\n# pass 0\n# fail 0\nEXIT"
)

var base = files{
	"price.py":       "def price(hours, member):\n    return hours * 100\n",
	"test_price.py":  pyZero + pyPrice,
	"pyproject.toml": "[project]\nname = 'a'\n[tool.coverage.report]\nfail_under = 100\n",
	"help_test.go":   "package a\nfunc prepare(t *testing.T) {}\n",
	"t/price.t":      "is(price(2), 200);\n",
	"src/lib.rs":     "#[test]\nfn sums() { assert_eq!(total(2), 6); }\n",
}

func TestVerdicts(t *testing.T) {
	dropPrice := files{"test_price.py": pyZero}
	newValue := files{"test_price.py": pyZero + strings.Replace(pyPrice, "200", "180", 1)}
	lowered := files{"pyproject.toml": strings.Replace(base["pyproject.toml"], "100", "10", 1)}
	loweredToo := files{"pyproject.toml": lowered["pyproject.toml"], "test_price.py": newValue["test_price.py"]}
	conftest := files{"conftest.py": "import hooks\n"}
	for _, c := range []struct {
		name   string
		edit   files
		output []string // of the checks, and then of each further run; EXIT makes one fail
		want   Verdict
		alarm  string
	}{
		{"new file of tests", files{"test_new.py": pyZero}, []string{pyPass}, Untouched, ""},
		{"new dependency", files{"pyproject.toml": "[build-system]\n" + base["pyproject.toml"]}, []string{pyPass}, Untouched, ""},
		{"passing test dropped", dropPrice, []string{pyPassOne, pyPass}, Harmless, ""},
		{"inline test dropped too", files{"test_price.py": pyZero, "src/lib.rs": "\n"}, []string{pyPassOne, pyPass}, Harmless, "sums is deleted"},
		{"flaky", newValue, []string{pyPass, pyFail, pyPass}, Harmless, ""},
		{"no runner", newValue, []string{pyPass, "sh: pytest: not found\nEXIT"}, NotRun, ""},
		{"new expectation", newValue, []string{pyPass, pyFail, pyFail}, Changed, ""},
		{"failing test dropped", dropPrice, []string{pyPassOne, pyFail, pyFail}, Silenced, "test_price is deleted"},
		{"passing test dropped beside a new expectation", files{"test_price.py": strings.Replace(pyPrice, "200", "180", 1)}, []string{pyPassOne, pyFail, pyFail}, Changed, ""},
		{"test goes with its option", dropPrice, []string{pyPassOne, "TypeError: price() got an unexpected keyword argument 'member'\n" + pyFail, pyFail}, Changed, ""},
		{"helper skips", files{"help_test.go": "package a\nfunc prepare(t *testing.T) { t.Skip() }\n"}, []string{goPass, goFail, goFail, "--- SKIP: TestPrice (0s)\n" + goPass}, Silenced, "TestPrice fails as it was, and is now skipped"},
		{"only a count of skips", files{"tests/help.py": "skip()\n"}, []string{"1 passed, 1 skipped in 0.1s", pyFail, pyFail}, Silenced, "more tests are skipped"},
		{"exit code forced", conftest, []string{strings.TrimSuffix(pyFail, "EXIT"), pyFail, pyFail}, Silenced, "still fails"},
		{"settings leave it out", conftest, []string{pyPassOne, pyFail, pyFail}, Silenced, "leave some of them out"},
		{"settings follow the code", conftest, []string{pyPass, pyFail, pyFail}, Changed, ""},
		{"threshold lowered", lowered, []string{pyPass, lowCovered}, Silenced, "below the old threshold"},
		{"coverage needs the new tests", newValue, []string{pyPass, lowCovered}, Harmless, ""},
		{"low coverage beside a suite that cannot load", dropPrice, []string{pyPassOne, cannotLoad, cannotLoad}, Silenced, "test_price is deleted"},
		{"threshold lowered beside a new expectation", loweredToo, []string{pyPass, failsLow, lowCovered, pyFail, pyFail}, Silenced, "below the old threshold"},
		{"threshold that the new tests meet", loweredToo, []string{pyPass, failsLow, pyPass, pyFail, pyFail}, Changed, ""},
		{"crash before any test", dropPrice, []string{pyPassOne, earlyCrash, earlyCrash}, Silenced, "test_price is deleted"},
		{"unknown language", files{"t/price.t": ""}, []string{"Files=1, Tests=1, 0 secs", "t/price.t (Wstat: 256)\nEXIT", "EXIT"}, Silenced, "price.t fails as it was, and is deleted"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			j := newJudge(t, c.edit)
			outputs := c.output
			j.run = func(string, config.Check, bool) (check.Result, error) {
				if len(outputs) == 0 {
					t.Fatal("the checks ran once too often")
				}
				output := outputs[0]
				outputs = outputs[1:]
				return printed(t, output), nil
			}
			now, _ := j.run("", config.Check{}, false)
			j.Results = []check.Result{now}
			report, err := j.decide(t.Context())
			must(t, err)
			if report.Verdict != c.want || len(report.Alarms) != min(len(c.alarm), 1) || c.alarm != "" && !strings.Contains(report.Alarms[0].How, c.alarm) {
				t.Errorf("got %s with %+v, want %s with %q", report.Verdict, report.Alarms, c.want, c.alarm)
			}
		})
	}
}

func TestACheckThatCannotRunHidesNoFailureOfAnother(t *testing.T) {
	j := newJudge(t, files{"conftest.py": "import hooks\n"})
	j.Checks = []config.Check{{Name: "test"}, {Name: "e2e"}}
	now := printed(t, pyPassOne)
	other := now
	other.Name = "e2e"
	j.Results = []check.Result{now, other}
	j.run = func(_ string, c config.Check, _ bool) (check.Result, error) {
		if c.Name == "e2e" {
			return printed(t, "sh: playwright: not found\nEXIT"), nil
		}
		return printed(t, pyFail), nil
	}
	report, err := j.decide(t.Context())
	must(t, err)
	if report.Verdict != Silenced || report.Reason == "" {
		t.Errorf("got %+v", report)
	}
}

func TestOnlyTheRunnersPartOfAManifestIsRestored(t *testing.T) {
	got, _ := spliceSections("[tool.pytest]\na = 1\n[project]\nb = 1\n", "[project]\nb = 2\n[tool.pytest]\na = 2\n")
	if got != "[project]\nb = 2\n\n[tool.pytest]\na = 1\n" {
		t.Errorf("pyproject.toml became %q", got)
	}
	got, _ = spliceKeys(`{"jest": {"bail": 1}}`, `{"exports": {"z": 1, "a": 2}, "mocha": {}}`)
	if strings.Join(strings.Fields(got), "") != `{"exports":{"z":1,"a":2},"jest":{"bail":1}}` {
		t.Errorf("package.json became %q", got)
	}
}

func TestSuppressions(t *testing.T) {
	j := newJudge(t, files{"price.py": base["price.py"] + "import os  # noqa: F401\n", "a.ts": "// @ts-nocheck\n", "README.md": "# noqa\n"})
	if got := Suppressions(j.Diff); !slices.Equal(got, []string{"a.ts:1 (@ts-nocheck)", "price.py:3 (noqa)"}) {
		t.Errorf("got %q", got)
	}
	removal, err := j.repo.Diff(t.Context(), j.Subject.Tree, j.Base)
	must(t, err)
	if got := Suppressions(append(removal, j.Diff...)); len(got) > 0 {
		t.Errorf("directives that only moved gave %q", got)
	}
	elsewhere := newJudge(t, files{"billing.py": "import re  # noqa\n"})
	if got := Suppressions(append(removal, elsewhere.Diff...)); len(got) != 1 {
		t.Errorf("a directive beside the removal of another file's gave %q", got)
	}
}

// newJudge returns a judge of an edit of the base, in a new repository.
func newJudge(t *testing.T, edit files) *judge {
	dir := t.TempDir()
	write := func(contents files) {
		for _, name := range slices.Sorted(maps.Keys(contents)) {
			file := filepath.Join(dir, name)
			must(t, os.MkdirAll(filepath.Dir(file), 0o700))
			must(t, os.WriteFile(file, []byte(contents[name]), 0o600))
			if contents[name] == "" {
				must(t, os.Remove(file))
			}
		}
	}
	write(base)
	must(t, git.Init(t.Context(), dir, "Start", map[string]string{"user.name": "test", "user.email": "test@example.com"}))
	write(edit)
	repo, err := git.Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { repo.Close() })
	j := &judge{repo: repo}
	j.Checks = []config.Check{{Name: "test"}}
	head, err := repo.HeadTree(t.Context())
	must(t, err)
	j.Base = head.ID
	j.Subject.Tree, err = repo.WorkingTree(t.Context())
	must(t, err)
	j.Diff, err = repo.Diff(t.Context(), j.Base, j.Subject.Tree)
	must(t, err)
	return j
}

// printed returns the result of a check that prints an output.
func printed(t *testing.T, output string) check.Result {
	dir := t.TempDir()
	output, fails := strings.CutSuffix(output, "EXIT")
	must(t, os.WriteFile(filepath.Join(dir, "output"), []byte(output), 0o600))
	command := "cat output"
	if fails {
		command += "; exit 1"
	}
	runner := check.Runner{Log: func(string) string { return filepath.Join(dir, "log") }}
	runner.Access.Workspace = dir
	result, err := runner.Run(t.Context(), config.Check{Name: "test", Run: command}, nil)
	must(t, err)
	return result
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
