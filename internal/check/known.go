package check

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"aes/internal/text"
)

// A known-failing check may report this many failures, of this many kinds.
const (
	maxFailures   = 50_000
	maxSignatures = 5_000
)

// reports are the forms in which tools report one failure.
var reports = sync.OnceValue(func() (r struct{ located, under, arrow, test, other, frame, summary, warning, position, noise *regexp.Regexp }) {
	re := regexp.MustCompile
	// path:12:3: message, path(12,3): message, and Maven's [ERROR] path:[12,3] message
	r.located = re(`^(?:\[\w+\] |vet: )?(?:[A-Za-z]:)?[^\s:][^:]*(?:\.\w+|file)(?::\d+|\(\d+,\d+\)|:\[\d+,\d+\]).*\S`)
	// ESLint, under a line with the path
	r.under = re(`^\s+\d+:\d+\s+(?:error|warning)\s`)
	// rustc and Ruff, under a line with the message
	r.arrow = re(`^\s*--> \S+:\d+`)
	r.test = re(`^\s*(?:(--- FAIL: \S+)|((?:FAILED|ERROR|SUBFAILED[(\[].*?[)\]]) \S+\.py.*?)(?: - .*)?$|(FAIL: .*|ERROR: \w+ \(.*)|(Would reformat: .*|would reformat .*|\[warn\] \S+$)|(not ok )\d*(.*)|(● .*)|(✖ \D.*)|` +
		`(FAIL  .* > .*)|(test .* \.\.\. FAILED)|\d+(\) .*[^:])$|(\S.* > .* FAILED)$|(?:\[ERROR\] )?(\S+) .*Time elapsed.*<<< (?:FAILURE|ERROR)!$|` +
		// CTest, RSpec, Minitest and dotnet test
		`\d+ - (\S.*) \((?:Failed|SEGFAULT|Timeout|Not Run|ILLEGAL|NUMERICAL|OTHER_FAULT|Subprocess aborted|Child aborted)\)|` +
		`rspec \S+ (# .*)|([A-Z][\w:]*#test_.*?)(?: \[.*\])?:$|(Failed \S.*) \[[^\]]*s\]$)`)
	r.other = re(`(?i)^(?:FAIL\b|panic: |fatal\b|error\b|\w*(?:Error|Exception)\b|segmentation fault|killed$)`)
	r.frame = re(`^\S+\.py:\d+: (?:in \S+|\w*(?:Error|Exception|Failed))$`)
	r.summary = re(`(?i)^(?:FAIL$|FAIL\t\S+\t[\d.]+s$|AssertionError|error: test failed|FAILED \(\w+=)|\b\d+ (?:previous )?(?:errors?|problems?|warnings?|issues?)\b`)
	r.warning = re(`(?i)(?:^|[:\]] )\w*warning[: ]|^\[WARN`)
	r.position = re(`:\d+|\(\d+,\d+\)|\[\d+,\d+\]|\blines? \d+|^\s*\d+:\d+`)
	r.noise = re(`\(?\b[\d.]+ ?m?s\b\)?|\b0x[0-9a-f]+|` +
		// Temporary paths, UUIDs and times differ from run to run.
		`(?:/private)?/(?:tmp|var/tmp|var/folders)/[^\s'":]+|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d\S*`)
	return r
})

// symptom marks the signature of a line such as "Error: timeout", which does not
// say what failed. A new one blocks, but it is not counted as a known failure.
const symptom = "~"

// failure is one line that reports a failure.
type failure struct {
	signature string
	line      string
}

// failures collects what a known-failing check reports.
type failures struct {
	root      *strings.Replacer // the base is checked in another folder
	previous  string            // the last line that was not indented
	repeating bool              // the runner is listing its failures a second time
	found     []failure
	tests     bool // the check runs tests, so a warning is not what makes it fail
}

func newFailures(dir string, tests bool) *failures {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		resolved = dir
	}
	const separator = string(filepath.Separator)
	return &failures{tests: tests, root: strings.NewReplacer(resolved+separator, "", dir+separator, "")}
}

func (f *failures) read(line string) {
	if line == "" || len(f.found) > maxFailures {
		return
	}
	line = f.root.Replace(line)
	r := reports()
	test := r.test.FindStringSubmatch(line)
	switch {
	case line == "✖ failing tests:" || line == "Summary of all failing tests" || strings.HasPrefix(line, "  ") && strings.HasSuffix(line, " failing") && test == nil:
		f.repeating = true
	case strings.HasPrefix(line, "ℹ tests ") || strings.HasPrefix(line, "Test Suites:"):
		f.repeating = false
	case strings.Contains(line, ": note: "), strings.HasPrefix(line, "thread '"), strings.HasPrefix(line, "test at "):
	case strings.TrimSpace(line) == "● Console", test == nil && r.summary.MatchString(line) && !r.located.MatchString(line):
	case test != nil && f.repeating:
		f.add(symptom, strings.Join(test[1:], ""), line)
	case test != nil:
		f.add("", strings.Join(test[1:], ""), line)
	case f.tests && (r.warning.MatchString(line) || r.arrow.MatchString(line) && r.warning.MatchString(f.previous)):
	case r.under.MatchString(line), r.arrow.MatchString(line):
		f.add("", f.previous+r.position.ReplaceAllString(line, ""), f.previous+" "+strings.TrimSpace(line))
	case r.other.MatchString(line) && !r.located.MatchString(line), r.frame.MatchString(line):
		f.add(symptom, r.position.ReplaceAllString(line, ""), line)
	case r.located.MatchString(line):
		f.add("", r.position.ReplaceAllString(line, ""), line)
	}
	if line[0] != ' ' && line[0] != '\t' {
		f.previous = line
	}
}

func (f *failures) add(mark, identity, line string) {
	identity = strings.Join(strings.Fields(reports().noise.ReplaceAllString(identity, "")), " ")
	sum := sha256.Sum256([]byte(identity))
	f.found = append(f.found, failure{fmt.Sprintf("%s%x", mark, sum[:6]), text.Line(line, failureWidth)})
}

// record puts the failures in a result, unless there are too many to compare.
func (f *failures) record(r *Result) {
	counts := map[string]int{}
	for _, found := range f.found {
		counts[found.signature]++
	}
	switch {
	case len(f.found) > maxFailures || len(counts) > maxSignatures:
		r.WhyNotKnown = "it is marked known_failing, but has too many failures to compare"
	case countFailures(counts) == 0:
		r.WhyNotKnown = "it is marked known_failing, but names no failure in a form that aes can read"
	default:
		r.Failures = counts
		r.lines = f.found
	}
}

func countFailures(signatures map[string]int) (n int) {
	for signature, count := range signatures {
		if !strings.HasPrefix(signature, symptom) {
			n += count
		}
	}
	return n
}

func countAll(signatures map[string]int) (n int) {
	for _, count := range signatures {
		n += count
	}
	return n
}

// compareWithBase sets Known if a known-failing check has no failure that the base lacks, and otherwise
// says why not in WhyNotKnown.
func (r *Result) compareWithBase(base Result) {
	lines := r.lines
	r.lines = nil
	fresh := map[string]int{}
	for signature, count := range r.Failures {
		more := count - base.Failures[signature]
		if more > 0 {
			fresh[signature] = more
		}
	}
	// The same failures with as many messages as before: a message may hold a random value.
	if countFailures(fresh) == 0 && countFailures(r.Failures) == countFailures(base.Failures) && countAll(r.Failures) <= countAll(base.Failures) {
		clear(fresh)
	}
	switch {
	case len(base.Failures) == 0:
		r.WhyNotKnown = "the base has no known failure to compare with"
	case len(fresh) > 0:
		r.WhyNotKnown = text.Count(max(1, countFailures(fresh)), "new failure")
		// Of several alike, there is no telling which is the new one.
		e := &excerpt{}
		for _, f := range lines {
			if fresh[f.signature] > 0 {
				fmt.Fprintln(e, f.line)
			}
		}
		r.Output = e.String() + "[… failures that the base has too are left out; the log has the details …]\n"
	case r.ExitCode != base.ExitCode && r.ExitCode != countFailures(r.Failures): // Mocha exits with the number of failures.
		r.WhyNotKnown = fmt.Sprintf("on the base it fails with exit code %d", base.ExitCode)
	default:
		r.Known = true
		r.Class = ""
	}
}
