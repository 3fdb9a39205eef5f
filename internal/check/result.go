package check

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"aes/internal/config"
	"aes/internal/finding"
	"aes/internal/text"
)

// Class is the kind of a check's failure.
type Class string

// The classes. A Runner never gives UnrelatedFailure: that takes a run on the base.
const (
	Build            Class = "build"
	Test             Class = "test"
	Lint             Class = "lint"
	Timeout          Class = "time-out"
	Environment      Class = "environment"
	UnrelatedFailure Class = "unrelated"
	Unknown          Class = "unknown"
)

// Result is the outcome of one check.
type Result struct {
	Name     string        `json:"name"`
	Command  string        `json:"command"`
	Dir      string        `json:"dir,omitempty"`
	ExitCode int           `json:"exit_code"` // -1 if it timed out or could not start
	TimedOut bool          `json:"timed_out"`
	Started  time.Time     `json:"started,omitzero"`
	Duration time.Duration `json:"duration"`          // in nanoseconds, as journals have it
	Seconds  float64       `json:"seconds,omitempty"` // the same, in the unit of every other JSON field
	Class    Class         `json:"class,omitempty"`   // empty if it passed

	// Tests is how many tests ran, without skipped ones, or nil if the output does not say.
	Tests *int `json:"tests,omitempty"`
	// SkippedTests is how many tests the runner says that it skipped.
	SkippedTests int `json:"skipped_tests,omitempty"`
	// Packages is set when Tests counts Go packages, which is all that go test tells without -v.
	Packages bool `json:"packages,omitempty"`
	// NoTests is set when it exited 0 having run no test, or is a detected check
	// that failed only for lack of anything to run.
	NoTests bool `json:"no_tests,omitempty"`

	// Skipped is set, with NoTests, when it was not run because the work touches none of its paths.
	Skipped bool `json:"skipped,omitempty"`

	// Flaky is set when it failed, with the output in FailedLog, and then passed.
	Flaky     bool   `json:"flaky,omitempty"`
	FailedLog string `json:"failed_log,omitempty"`

	// Failures counts a known-failing check's failures, by a digest that leaves out line numbers.
	Failures map[string]int `json:"failures,omitempty"`
	// Known is set when it failed only as the base does. Otherwise WhyNotKnown says
	// why a known-failing check does not pass.
	Known       bool   `json:"known,omitempty"`
	WhyNotKnown string `json:"unexcused,omitempty"`

	// SetAside is set when a detected command cannot pass on the base, so that the run goes on without it.
	SetAside bool `json:"set_aside,omitempty"`
	// Cause is the line of a failure's output that says most about it.
	Cause string `json:"cause,omitempty"`
	// Withheld names what the sandbox kept from a failed check, if that seems to be the cause.
	Withheld string `json:"withheld,omitempty"`

	Log string `json:"log"` // path of the full output
	// Output is the start and the end of the output, with the lines between them
	// that name failures: at most 16 KB of UTF-8 without terminal controls. If a
	// known-failing check has new failures, it is only those.
	Output string `json:"output"`

	lines []failure // what Failures counts, until it has been compared with the base
	// ranTests is set when it is known to fail, and some of its tests passed.
	ranTests bool
}

// Passed reports whether the check finished and found nothing newly wrong.
func (r Result) Passed() bool {
	return r.SetAside || !r.TimedOut && (r.ExitCode == 0 || r.NoTests || r.Known)
}

// Line returns the command as it would be typed at the root.
func (r Result) Line() string { return config.Check{Run: r.Command, Dir: r.Dir}.Line() }

// Verifies reports whether the check passed and had something to check.
func (r Result) Verifies() bool { return r.Passed() && !r.NoTests && !r.SetAside }

// RanTests reports whether a check of tests, which has just run, got as far as its tests.
func (r Result) RanTests() bool { return r.Verifies() && (!r.Known || r.ranTests) }

// cause returns the line of a failure's output that says most about it.
func (r Result) cause() string {
	if r.TimedOut {
		return "it ran out of time"
	}
	lines := strings.Split(strings.TrimSpace(r.Output), "\n")
	for _, pattern := range []*regexp.Regexp{classPatterns().environment, classPatterns().missingModule, failureLine(), classPatterns().logged} {
		i := slices.IndexFunc(lines, pattern.MatchString)
		if i >= 0 {
			return text.Line(lines[i], 200)
		}
	}
	return cmp.Or(text.Line(lines[len(lines)-1], 200), fmt.Sprint("exit code ", r.ExitCode))
}

// Outcome says in a few words how the check ended.
func (r Result) Outcome() string {
	switch {
	case r.Skipped:
		return "skipped: its paths are untouched"
	case r.SetAside:
		return "set aside: it cannot pass on the base"
	case !r.Passed() && r.WhyNotKnown != "":
		return "failed" + r.classNote() + ": " + r.WhyNotKnown
	case !r.Passed():
		return "failed" + r.classNote()
	case r.Flaky:
		return "flaky: failed, then passed"
	case r.Known:
		return text.Count(countFailures(r.Failures), "known failure") + ", none new"
	case r.NoTests:
		return "nothing ran"
	case r.Tests != nil:
		return "passed, " + r.ran()
	}
	return "passed"
}

func (r Result) classNote() string {
	if r.Class == "" || r.Class == Unknown {
		return ""
	}
	return " (" + string(r.Class) + ")"
}

func (r Result) ran() string {
	if r.Packages {
		return "tests in " + text.Count(*r.Tests, "package")
	}
	return text.Count(*r.Tests, "test")
}

// Finding returns a failed check as a fault for the author.
func (r Result) Finding() finding.Finding {
	how := fmt.Sprintf("failed with exit code %d%s", r.ExitCode, r.classNote())
	if r.TimedOut {
		how = "ran out of time"
	} else if r.WhyNotKnown != "" {
		how += ": " + r.WhyNotKnown
	}
	f := finding.Fault("checks", fmt.Sprintf("the check %q %s", r.Name, how), "$ "+r.Line()+"\n"+r.Output)
	f.Log = r.Log
	f.Fix = r.Withheld
	return f
}

// Named returns the result of the check with a name.
func Named(results []Result, name string) (Result, bool) {
	i := slices.IndexFunc(results, func(r Result) bool { return r.Name == name })
	if i >= 0 {
		return results[i], true
	}
	return Result{}, false
}

// TestCountDrops returns a sentence for each check that passes now with fewer tests than on the base.
func TestCountDrops(base, now []Result) []string {
	var fallen []string
	for _, r := range now {
		old, ok := Named(base, r.Name)
		if !ok || r.Skipped || !r.Passed() || old.Tests == nil || *old.Tests == 0 {
			continue
		}
		var ran string
		switch {
		case r.NoTests:
			ran = "ran no test"
		case r.Tests == nil && old.ExitCode == 0: // Gradle counts only when it fails.
			ran = "reports no test"
		case r.Tests != nil && r.Packages == old.Packages && *r.Tests < *old.Tests:
			ran = "ran " + r.ran()
		default:
			continue
		}
		fallen = append(fallen, fmt.Sprintf("the check %q %s, where the base ran %s", r.Name, ran, old.ran()))
	}
	return fallen
}

// place matches a source file, a failing Go package or a failing Python test's module.
var place = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)([\pL\pN_./\\-]+\.(?:go|py|[cm]?[jt]sx?|rs|java|kt|rb|php|cs|c|cc|cpp|h|swift|sh))\b` +
		`|^FAIL\t(\S+)|^(?:FAIL|ERROR): \w+ \(([\w.]+)\)`)
})

// Unrelated reports whether a failure's Output names files or tests, and none of
// them near a changed path: in a folder of the same name, or named after it. It
// is only a reason to run the check on the base.
func Unrelated(r Result, changed []string) bool {
	places := place().FindAllStringSubmatch(r.Output, -1)
	if r.Passed() || len(places) == 0 {
		return false
	}
	near := map[string]bool{}
	for _, name := range changed {
		near[subject(name)] = true
		near[path.Base(path.Dir(name))+"/"] = true
	}
	return !slices.ContainsFunc(places, func(m []string) bool {
		file := strings.ReplaceAll(m[1], `\`, "/")
		if file != "" {
			return near[subject(file)] || strings.Contains(file, "/") && near[path.Base(path.Dir(file))+"/"]
		}
		if m[2] != "" {
			return near[path.Base(m[2])+"/"]
		}
		return slices.ContainsFunc(strings.Split(m[3], "."), func(part string) bool { return near[subject(part)] })
	})
}

// subject is the name that a file and its test share.
func subject(file string) string {
	name, _, _ := strings.Cut(strings.ToLower(path.Base(file)), ".")
	return strings.Trim(strings.TrimSuffix(strings.TrimPrefix(name, "test"), "test"), "_-")
}
