package check

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestCasesInOutput(t *testing.T) {
	for line, want := range map[string]Case{
		"    --- SKIP: TestPrice/two (0.00s)":             {"TestPrice/two", StatusSkipped},
		`{"Action":"pass","Package":"a","Test":"TestA"}`:  {"TestA", StatusPassed},
		`{"Action":"run","Package":"a","Test":"TestA"}`:   {},
		"FAILED t/test_a.py::test_b[1 2] - assert 1 == 2": {"t/test_a.py::test_b[1 2]", StatusFailed},
		"ERROR t/test_a.py":                               {"t/test_a.py", StatusFailed},
		"t/test_a.py::test_b SKIPPED (slow)   [ 50%]":     {"t/test_a.py::test_b", StatusSkipped},
		"FAIL: test_割引 (test_cart.CartTest.test_割引)":      {"test_割引 (test_cart.CartTest.test_割引)", StatusFailed},
		"test cart::sums ... ignored, slow":               {"cart::sums", StatusSkipped},
		"not ok 2 - adds tax":                             {"adds tax", StatusFailed},
		"ok 3 - adds tax # SKIP later":                    {"adds tax", StatusSkipped},
		"t/price.t (Wstat: 256 Tests: 1 Failed: 1)":       {"t/price.t", StatusFailed},
		"  ✓ 合計を出す (3 ms)":                                {"合計を出す", StatusPassed},
		" FAIL  price.test.mjs > price":                   {"price.test.mjs > price", StatusFailed},
		" ✓ src/new.test.mjs (1 test) 2ms":                {},
		"✖ 3 problems (3 errors, 0 warnings)":             {},
		"ok  \texample.com/a\t0.002s":                     {},
	} {
		var reader caseReader
		reader.read(line)
		if got := append(reader.cases, Case{})[0]; got != want {
			t.Errorf("%q: got %v, want %v", line, got, want)
		}
	}
}

func TestOnlyFreshJUnitReportsAreRead(t *testing.T) {
	dir := t.TempDir()
	const report = `<testsuites><testsuite><testcase classname="Cart" name="sums"/>
<testcase name="refuses"><failure/></testcase><testcase name="later"><skipped/></testcase></testsuite></testsuites>`
	if err := os.WriteFile(filepath.Join(dir, "out.xml"), []byte(report), 0o600); err != nil {
		t.Fatal(err)
	}
	want := []Case{{"Cart.sums", StatusPassed}, {"refuses", StatusFailed}, {"later", StatusSkipped}}
	if got := readJUnit(dir, "", "pytest --junitxml=out.xml", time.Now().Add(-time.Hour)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := readJUnit(dir, "", "pytest --junitxml=out.xml", time.Now().Add(time.Hour)); len(got) > 0 {
		t.Errorf("an old report gave %v", got)
	}
}

func TestAFailedSubtestFailsItsTest(t *testing.T) {
	var reader caseReader
	for _, line := range []string{
		"PASSED a.py::T::test_a",
		"PASSED a.py::T::test_b",
		"SUBFAILED[a word (x)] (n=2) a.py::T::test_a - AssertionError: 2 != 1",
		"SUBFAILED(<subtest>) a.py::T::test_a - AssertionError: 3 != 1",
	} {
		reader.read(line)
	}
	want := []Case{{"a.py::T::test_b", StatusPassed}, {"a.py::T::test_a", StatusFailed}}
	if !slices.Equal(reader.cases, want) {
		t.Errorf("got %v, want %v", reader.cases, want)
	}
	const known = "SUBFAILED(n=2) a.py::T::test_a - AssertionError\n"
	base := printing(t, known, 1)
	if !printing(t, known, 1, base).Passed() || printing(t, known+strings.Replace(known, "2", "3", 1), 1, base).Passed() {
		t.Error("only the subtest that fails on the base should be excused")
	}
}
