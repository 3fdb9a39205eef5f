package check

import (
	"regexp"
	"sync"

	"aes/internal/config"
)

// classPatterns are what, in a line of output or a check's name, shows the class of a failure.
var classPatterns = sync.OnceValue(func() (s struct{ build, test, timeout, environment, missingModule, logged, lintName, testName, buildName *regexp.Regexp }) {
	re := regexp.MustCompile
	s.build = re(`^(?:FAIL\t.*\[(?:build|setup) failed\]|error\[E\d+\]|error: could not compile|\S+ ?(?:- )?error TS\d+|` +
		`(?:E +|# )?(?:Syntax|Indentation)Error: |\[ERROR\] COMPILATION ERROR|> Task \S*:compile\w* FAILED|vet: |\S+\.(?:c|cc|cpp|h|java):[\d:]+ (?:fatal )?error: )`)
	s.test = re(`^\s*(?:--- FAIL: |FAIL[:\t ]|FAILED |SUBFAILED[(\[]|ERROR: \w+ \(|not ok |[●✕✖✗×] |\(fail\)|test .* \.\.\. FAILED|\d+ failing$|` +
		`AssertionError|(?:\[ERROR\] )?Tests run: .*(?:Failures|Errors): [1-9]|\S.* > .* FAILED$)`)
	s.timeout = re(`^panic: test timed out after `)
	s.environment = re(`(?im)no space left on device|read-only file system|cannot allocate memory|too many open files|command not found|: not found$|` +
		`could not resolve host|temporary failure in name resolution|network is unreachable|no such host|cannot connect to the docker daemon|` +
		`^\S*python[\d.]*: No module named|^bwrap: |^g?make(?:\[\d+\])?: [\w.-]+: No such file`)
	s.missingModule = re(`ModuleNotFoundError|ImportError|Cannot find (?:module|package)|LoadError|errors? during collection`)
	s.logged = re(`^\[ERROR\] \S`)
	s.lintName = re(`(?i)lint|\b(?:vet|clippy|ruff|flake8|mypy|pyright|staticcheck|shellcheck|rubocop|biome|prettier|black|format|\w*fmt)\b`)
	s.testName = re(`(?i)test|\b(?:jest|mocha|rspec|tox)\b`)
	s.buildName = re(`(?i)\b(?:build|compile|tsc|typecheck)\b`)
	return s
})

// outputReader collects test counts, failures and hints of a failure's class from each line of a check's
// output.
type outputReader struct {
	tally    testCounter
	names    caseReader
	failures *failures // nil unless the check is known to fail

	build   bool
	test    bool
	timeout bool
}

func newOutputReader(dir string, check config.Check) *outputReader {
	if check.KnownFailing {
		return &outputReader{failures: newFailures(dir, check.Tests)}
	}
	return &outputReader{}
}

func (r *outputReader) read(line string) {
	r.tally.read(line)
	r.names.read(line)
	if r.failures != nil {
		r.failures.read(line)
	}
	s := classPatterns()
	start := line[:min(len(line), failureWidth)]
	r.build = r.build || s.build.MatchString(start)
	r.test = r.test || s.test.MatchString(start)
	r.timeout = r.timeout || s.timeout.MatchString(start)
}

// count sets the numbers of tests in a result, and returns the tests that the runner named. The numbers come
// from the runner's summary, or else from a report that lists every test: JUnit XML or TAP.
func (r *outputReader) count(result *Result, junit []Case) []Case {
	result.Tests, result.Packages = r.tally.total()
	result.SkippedTests = r.tally.skipped
	cases := r.names.cases
	if len(junit) > 0 {
		cases = junit
	}
	if result.Tests == nil && (len(junit) > 0 || r.names.hasTAP && len(cases) > 0) {
		ran, skipped := countCases(cases)
		result.Tests = &ran
		result.SkippedTests = skipped
	}
	return cases
}

// classify names the kind of a failure. What the tools reported comes before
// words such as "no such host", which a test may print on purpose.
func (r *outputReader) classify(result Result) Class {
	s := classPatterns()
	switch {
	case result.TimedOut || r.timeout:
		return Timeout
	case result.ExitCode < 0 || result.ExitCode == 126 || result.ExitCode == 127:
		return Environment
	case r.build:
		return Build
	case r.test:
		return Test
	case s.environment.MatchString(result.Output):
		return Environment
	}
	for _, words := range []string{result.Name, result.Command} {
		switch {
		case s.lintName.MatchString(words):
			return Lint
		case s.testName.MatchString(words):
			return Test
		case s.buildName.MatchString(words):
			return Build
		}
	}
	return Unknown
}

// somePassed reports whether a check that failed shows that its tests can be run at all. A
// linter's failure does not, nor does a suite in which every test lacks a module or a database.
func (r *outputReader) somePassed(result Result) bool {
	switch {
	case r.tally.passed:
		return true
	case result.Tests != nil && !result.Packages:
		return *result.Tests > countFailures(result.Failures)
	}
	return r.test && !r.build && !classPatterns().missingModule.MatchString(result.Output)
}

// Builds reports whether a check's name or command says that it builds what later checks may need.
func Builds(check config.Check) bool {
	return classPatterns().buildName.MatchString(check.Name) || classPatterns().buildName.MatchString(check.Run)
}

// RunsTests reports whether a check was detected as one of tests, or its name or command says that it is.
func RunsTests(check config.Check) bool {
	words := check.Name + " " + check.Run
	return check.Tests || classPatterns().testName.MatchString(words) && !classPatterns().lintName.MatchString(words)
}

// Lints reports whether a check's name or command says that it is a linter, a formatter or a type checker.
func Lints(check config.Check) bool {
	return classPatterns().lintName.MatchString(check.Name + " " + check.Run)
}
